"""Objects in the grammar, with keys in strict order: named ones first, then the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from guided.grammar.json.forms import Form, Node
from guided.grammar.json.lark import Punctuation, Scope, literal
from guided.grammar.json.machine import MOST_MOVES, Machine, Tally, Totals
from guided.grammar.json.object_keys import key_classes, loose_key_classes
from guided.grammar.json.scalar_form import spell_string
from guided.schema.algebra.cases import Case
from guided.schema.algebra.objects import Objects
from guided.schema.algebra.terms import NOTHING, Term
from guided.schema.algebra.values import Unfinished

# The next named key, the totals, and whether the object is still empty.
_State = tuple[int, Totals, bool]

_RULES = ("patternProperties", "additionalProperties", "propertyNames")


class Member(NamedTuple):
    """`key` is a name, or the node of unnamed keys. `hits` are the counters that the member adds to."""

    key: str | Node
    value: Node
    hits: tuple[int, ...]

    def lark(self, scope: Scope, marks: Punctuation) -> str:
        key = literal(spell_string(self.key)) if isinstance(self.key, str) else scope.value(self.key)
        return f"{key} {marks.colon} {scope.value(self.value)}"


def named_keys(shape: Objects) -> list[str]:
    """The keys that `shape` names and does not forbid, in declared order."""
    order = dict.fromkeys(shape.mentions.declared or ()) | shape.properties
    return [name for name in order if shape.properties.get(name, NOTHING) is not NOTHING]


class ObjectForm(Form):
    """The tally counts the members beyond the required ones, and then each witness.

    `shape` may have fewer witnesses than the case; a guard then looks for them.
    """

    __slots__ = ("_last_asked", "named", "shape", "tally", "unnamed")

    def __init__(
        self, case: Case, shape: Objects, node_of: Callable[[Term], Node], keys_of: Callable[[Term], Node]
    ) -> None:
        super().__init__(case, () if shape is case.shape else _RULES)
        classes = key_classes(shape, keys_of)
        if classes is None:
            shape = replace(shape, witnesses=())
            classes = loose_key_classes(shape, keys_of)
            self.relaxed = _RULES
        elif any(form.is_guarded for entry in classes for form in entry.keys.forms):
            self.relaxed = _RULES
        self.shape = shape
        self._last_asked: tuple[str | int | None, list[Member]] = None, []
        self.tally = self._tally(len(classes))
        self.named = {
            name: Member(name, node_of(shape.properties[name]), () if name in shape.required else (0,))
            for name in named_keys(shape)
        }
        self.unnamed = [
            Member(keys, node_of(value), (0, *(1 + number for number in witnessed)))
            for keys, value, witnessed in classes
        ]

    def _tally(self, class_count: int) -> Tally:
        shape = self.shape
        witnesses: list[tuple[int, int | None]] = [(1, None)] * len(shape.witnesses)
        least = max(0, shape.min_keys - len(shape.required))
        is_unbounded = shape.max_keys is None or (not class_count and shape.max_keys >= len(shape.properties))
        most = None if shape.max_keys is None or is_unbounded else shape.max_keys - len(shape.required)
        tally = Tally([(least, most), *witnesses])
        if (least or most) and tally.size * (2 * len(shape.properties) + class_count) > MOST_MOVES:
            self.relaxed += ("minProperties", "maxProperties")
            return Tally([(0, None), *witnesses])
        return tally

    @property
    def can_repeat_keys(self) -> bool:
        return any(member.value.is_live for member in self.unnamed)

    @property
    def needs_watching(self) -> bool:
        """Where keys can run out, the guard has to steer clear of the ones that are taken."""
        return self.is_guarded or (not self.has_endless_keys and self.has_scarce_keys)

    @property
    def has_endless_keys(self) -> bool:
        return any(form.is_endless for form in self._key_forms())

    @property
    def has_scarce_keys(self) -> bool:
        """Whether a key can be begun that has only so many ways to end, each of which may be taken."""
        return not all(form.always_grows for form in self._key_forms())

    def _key_forms(self) -> Iterator[Form]:
        keys = (member.key for member in self.unnamed if member.value.is_live)
        return (form for key in keys if isinstance(key, Node) for form in key.forms)

    @property
    def hides_counts(self) -> bool:
        return bool(self.shape.witnesses) and any(member.value.is_watched for member in self.unnamed)

    def vast_keys(self) -> Iterator[str]:
        """The keys that can take a vast number of values, and that no other key can shut out."""
        last = (
            list(islice(reversed(self.named), 1)) if self.shape.max_keys is None and not self.unnamed else []
        )
        nodes = ((key, self.named[key].value) for key in (*self.shape.required, *last))
        return (key for key, node in nodes if any(form.is_vast for form in node.forms))

    def nodes_at(self, position: str | int) -> Sequence[Node]:
        members = [self.named[str(position)]] if position in self.named else self._members_for(position)
        return [member.value for member in members if member.value.is_live]

    def _members_for(self, key: str | int) -> list[Member]:
        """The answer is kept, as the guard asks about the same key for each token of its value."""
        asked, members = self._last_asked
        if asked != key:
            members = [m for m in self.unnamed if isinstance(m.key, Node) and m.key.term.verdict(key)]
            self._last_asked = key, members
        return members

    def unfinished(self, content: Any, last_key: str | None) -> Unfinished:
        return Unfinished("object", content, partial(self.may_follow, last_key), self.may_grow(last_key))

    def children(self) -> Iterator[Node]:
        return (member.value for member in (*self.named.values(), *self.unnamed))

    def may_follow(self, last_key: str | None, name: str) -> bool:
        """Whether the grammar still takes the key `name`."""
        if name not in self.named:
            return bool(self.unnamed) and self.shape.member(name) is not NOTHING
        if last_key is None or last_key not in self.named:
            return last_key is None
        return next(key for key in self.named if key in (name, last_key)) == last_key

    def may_grow(self, last_key: str | None) -> bool:
        return bool(self.unnamed) or last_key != next(reversed(self.named), None)

    def has_room(self, is_usable: Callable[[Member], bool]) -> bool:
        """Whether there are enough keys for `minProperties`, and one for each witness."""
        unnamed = list(filter(is_usable, self.unnamed))
        witnessed = {hit for member in unnamed for hit in member.hits if hit}
        keys = {member.key for member in unnamed if isinstance(member.key, Node)}
        room = sum(map(is_usable, self.named.values())) + sum(node.size() for node in keys)
        return room >= self.shape.min_keys and len(witnessed) == len(self.shape.witnesses)

    def is_possible(self) -> bool:
        if not all(self.named[name].value.is_live for name in self.shape.required):
            return False
        if not (self.shape.min_keys or self.shape.witnesses):
            return True
        return self.has_room(lambda member: member.value.is_live) and bool(self._in_order().ends)

    def lark(self, scope: Scope) -> str:
        marks = scope.punctuation("{}")
        return self._in_order().lark(
            scope, marks, lambda state: state[2], lambda member: member.lark(scope, marks)
        )

    def _in_order(self) -> Machine[_State, Member]:
        named = [member for member in self.named.values() if member.value.is_live]
        unnamed = [member for member in self.unnamed if member.value.is_live]
        tally, count = self.tally, len(named)

        def moves(state: _State) -> Iterator[tuple[Member | None, _State]]:
            index, totals, is_bare = state
            for member in unnamed if index == count else named[index : index + 1]:
                if (after := tally.step(totals, member.hits)) is not None:
                    yield member, (min(index + 1, count), after, False)
            if index < count and named[index].hits:
                yield None, (index + 1, totals, is_bare)

        return Machine(
            (0, tally.start, True), moves, lambda state: state[0] == count and tally.is_met(state[1])
        )
