"""Objects whose keys can change places. The 64-bit parameter of llguidance's rules holds the keys seen."""

from collections.abc import Iterator

from guided.grammar.json.lark import Punctuation, Scope
from guided.grammar.json.machine import Machine, Totals
from guided.grammar.json.object_form import Member, ObjectForm, named_keys
from guided.schema.algebra.objects import Objects

_BITS = 64


class UnorderedForm(ObjectForm):
    """Any order. Keys past the 64th get no bit, the required ones last of all, and a guard follows them."""

    __slots__ = ()

    waits_for_required = False

    @property
    def is_guarded(self) -> bool:
        return super().is_guarded or len(self.shape.required) > _BITS

    @property
    def can_repeat_keys(self) -> bool:
        return super().can_repeat_keys or len(self.named) > _BITS

    @property
    def has_scarce_keys(self) -> bool:
        return super().has_scarce_keys or len(self.named) > _BITS

    def may_follow(self, last_key: str | None, name: str) -> bool:
        return super().may_follow(None, name)

    def may_grow(self, last_key: str | None) -> bool:
        return True

    def lark(self, scope: Scope) -> str:
        named = [member for member in self.named.values() if member.value.is_live]
        return _Rules(self, scope, named).write() if named else super().lark(scope)


class LateOptionalForm(UnorderedForm):
    """Each key comes after the required keys that are declared before it, and is otherwise free.

    In strict order a model that skips an optional key can never return to it, and loses the field.
    """

    __slots__ = ()

    waits_for_required = True

    @staticmethod
    def suits(shape: Objects) -> bool:
        """Whether the keys fit the bits, and this order differs from the strict one."""
        if len(shape.required) == len(shape.properties):
            return False
        names = named_keys(shape)
        can_be_passed = names[:-1] if shape.is_closed else names
        return len(names) <= _BITS and not shape.required.issuperset(can_be_passed)


class _Rules:
    """For each state of the tally, rules that take a member and all that follows it."""

    def __init__(self, form: UnorderedForm, scope: Scope, named: list[Member]) -> None:
        self._tally = form.tally
        self._scope = scope
        self._marks: Punctuation = scope.punctuation("{}")
        by_bit = sorted(named, key=lambda member: member.hits)  # the required ones first
        self._once = by_bit[:_BITS]
        self._repeatable = by_bit[_BITS:] + [member for member in form.unnamed if member.value.is_live]
        self._required = sum(not member.hits for member in self._once)
        self._has_required = f" %if is_ones([0:{self._required}])" if self._required else ""
        self._when_repeatable = self._has_required if form.waits_for_required else ""
        self._awaited = dict(_required_before(named)) if form.waits_for_required else {}
        kinds = {member.hits for member in (*self._once, *self._repeatable)}

        def moves(totals: Totals) -> Iterator[tuple[None, Totals]]:
            return ((None, after) for hits in kinds if (after := self._tally.step(totals, hits)) is not None)

        machine: Machine[Totals, None] = Machine(self._tally.start, moves, self._tally.is_met)
        self._after = {totals: scope.new_name() for totals in machine.incoming}

    def write(self) -> str:
        choices = {totals: self._define(totals) for totals in self._after}
        start, marks = self._tally.start, self._marks
        first = [
            name
            for name, condition in choices[start].items()
            if not condition or condition != self._has_required
        ]
        ways = [f"{marks.open} {name}::0x0" for name in first]
        return " | ".join(ways + [marks.empty] * (not self._required and self._tally.is_met(start)))

    def _define(self, totals: Totals) -> dict[str, str]:
        """Define what follows a member in this state; return the next one's rules and their conditions."""
        scope, marks, own = self._scope, self._marks, self._after[totals]
        ends = [marks.close + self._has_required] if self._tally.is_met(totals) else []
        choices: dict[str, str] = {}
        if once := list(self._once_ways(totals)):  # they have the first bits: the required keys', or all
            choices[self._rule(once)] = f" %if not(is_ones([0:{len(once)}]))"
        steps = [(member.lark(scope, marks), self._next(totals, member.hits)) for member in self._repeatable]
        if moving := [f"{text} {after}::_" for text, after in steps if after not in (None, own)]:
            choices[self._rule(moving)] = self._when_repeatable
        if staying := [text for text, after in steps if after == own]:
            # A run of them is a list: through the parameter, a long map would take quadratic time.
            member = scope.either(staying)
            after_run = self._rule(self._continuations(ends, choices))
            choices[self._rule([f"{member} ({marks.comma} {member})* {after_run}::_"])] = (
                self._when_repeatable
            )
        scope.define(f"{own}::_ ", self._continuations(ends, choices))
        return choices

    def _once_ways(self, totals: Totals) -> Iterator[str]:
        afters: dict[tuple[int, ...], str | None] = {hits: self._next(totals, hits) for hits in ((), (0,))}
        for bit, member in enumerate(self._once):
            if after := afters[member.hits]:
                condition = f"bit_clear({bit})"
                if awaited := self._awaited.get(member.key):
                    condition = f"and({condition}, bit_set({awaited - 1}))"
                yield f"{member.lark(self._scope, self._marks)} {after}::set_bit({bit}) %if {condition}"

    def _continuations(self, ends: list[str], choices: dict[str, str]) -> list[str]:
        ways = ends + [f"{self._marks.comma} {name}::_{condition}" for name, condition in choices.items()]
        # llguidance refuses a parametric rule that does not use its parameter.
        return ways if choices or self._required else [f"{ends[0]} %if ge(_, 0)"]

    def _next(self, totals: Totals, hits: tuple[int, ...]) -> str | None:
        after = self._tally.step(totals, hits)
        return None if after is None else self._after.get(after)

    def _rule(self, alternatives: list[str]) -> str:
        name = self._scope.new_name()
        self._scope.define(f"{name}::_ ", alternatives)
        return name


def _required_before(named: list[Member]) -> Iterator[tuple[object, int]]:
    count = 0
    for member in named:
        yield member.key, count
        count += not member.hits
