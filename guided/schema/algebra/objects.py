"""Objects: `properties`, `required`, the rules for other keys, and the number of keys."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.literals import names_among
from guided.schema.algebra.strings import Strings, checked_pattern
from guided.schema.algebra.terms import ANYTHING, NOTHING, Atom, Term, all_of, any_of, merged, negate
from guided.schema.algebra.values import Kind, Unfinished, Verdict, every, lower_cap, size_within, some
from guided.schema.refs import escape

KEYWORDS = frozenset(
    {"properties", "patternProperties", "additionalProperties", "required", "minProperties", "maxProperties"}
)


class Members(NamedTuple):
    """The members whose key matches `names`, and a term for their values."""

    names: Term
    value: Term


class Mentions(NamedTuple):
    """The keys that a schema speaks of, outside a negation. This decides nothing about validity."""

    declared: tuple[str, ...] | None = None  # by `properties`, in order
    required: tuple[str, ...] = ()
    others: tuple[Term, ...] = ()  # by `patternProperties` or `additionalProperties`

    def joined(self, other: Mentions) -> Mentions:
        declared = self.declared if other.declared is None else merged(self.declared or (), other.declared)
        return Mentions(declared, merged(self.required, other.required), merged(self.others, other.others))


@dataclass(slots=True)
class Objects:
    """`properties` has the whole term for each key that it names, the required ones among them.

    Each of `rules` binds all the members that it covers and `properties` does not name. Each of
    `witnesses` needs one member, named or not. So a rule and a witness are each other's negation.
    """

    kind: ClassVar[Kind] = "object"

    properties: dict[str, Term] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    rules: tuple[Members, ...] = ()
    witnesses: tuple[Members, ...] = ()
    min_keys: int = 0
    max_keys: int | None = None
    mentions: Mentions = Mentions()  # noqa: RUF009 - immutable

    @property
    def is_closed(self) -> bool:
        """Whether it is plain that there is no key but the named ones."""
        return Members(ANYTHING, NOTHING) in self.rules

    def member(self, name: str) -> Term:
        if name in self.properties:
            return self.properties[name]
        return all_of(*[rule.value for rule in self.rules if rule.names.verdict(name)])

    def intersect(self, other: Objects) -> Objects | None:
        properties = dict(self.properties)
        for name in {**properties, **other.properties} if other.rules else other.properties:
            properties[name] = all_of(self.member(name), other.member(name))
        return Objects(
            properties,
            self.required | other.required,
            merged(self.rules, other.rules),
            merged(self.witnesses, other.witnesses),
            max(self.min_keys, other.min_keys),
            lower_cap(self.max_keys, other.max_keys),
            self.mentions.joined(other.mentions),
        ).unless_contradictory()

    def unless_contradictory(self) -> Objects | None:
        if self.max_keys is not None and self.max_keys < max(self.min_keys, len(self.required)):
            return None
        return None if any(self.properties[name] is NOTHING for name in self.required) else self

    def complement(self) -> Iterator[Objects]:
        for name, term in self.properties.items():
            if name in self.required:
                yield Objects({name: negate(term)})
            elif term is not ANYTHING:
                yield Objects({name: negate(term)}, frozenset([name]))
        for names, value in self.rules:
            unnamed = all_of(names, negate(names_among(self.properties)))
            yield Objects(witnesses=(Members(unnamed, negate(value)),))
        for names, value in self.witnesses:
            yield Objects(rules=(Members(names, negate(value)),))
        if self.min_keys:
            yield Objects(max_keys=self.min_keys - 1)
        if self.max_keys is not None:
            yield Objects(min_keys=self.max_keys + 1)

    def verdict(self, value: Any) -> Verdict:
        if type(value) is Unfinished:
            return every(self._verdicts(value.content, value))
        return every(self._verdicts(value, None))

    def _verdicts(self, members: dict[str, Any], unfinished: Unfinished | None) -> Iterator[Verdict]:
        may_grow = unfinished is not None and unfinished.may_grow
        may_add = unfinished.may_add if unfinished is not None and may_grow else lambda name: False
        yield size_within(len(members), None if may_grow else len(members), self.min_keys, self.max_keys)
        yield from (may_add(name) and None for name in self.required if name not in members)
        yield from (self.member(name).verdict(value) for name, value in members.items())
        for names, term in self.witnesses:
            found = some(term.verdict(value) for name, value in members.items() if names.verdict(name))
            yield None if may_grow and not found else found
        if may_grow:
            bound = (name for name, term in self.properties.items() if term is not ANYTHING)
            if self.rules or any(name not in members and may_add(name) for name in bound):
                yield None

    def essentials(self) -> Iterable[Term]:
        named = [term for name, term in self.properties.items() if name in self.required]
        return named + [term for witness in self.witnesses for term in witness]


OBJECTS = Objects()


def read(keywords: Keywords) -> Objects | None:
    given = keywords.given
    properties = keywords.schema_map("properties")
    declared = tuple(properties) if "properties" in given else None
    required = keywords.names("required", given.get("required", []))
    rules = pattern_rules(keywords)
    for names, value in rules:
        properties.update(
            {name: all_of(term, value) for name, term in properties.items() if names.verdict(name)}
        )
    others = tuple(rule.names for rule in rules)
    if "additionalProperties" in given:
        rules.append(Members(negate(any_of(others)), keywords.schema("additionalProperties")))
        others = others if rules[-1].value is NOTHING else (ANYTHING,)
    shape = Objects(
        properties,
        frozenset(required),
        tuple(rule for rule in rules if rule.value is not ANYTHING),
        min_keys=keywords.count("minProperties") or 0,
        max_keys=keywords.count("maxProperties"),
        mentions=Mentions(declared, required, others),
    )
    properties.update({name: shape.member(name) for name in required if name not in properties})
    return shape.unless_contradictory()


def with_names(names: Term) -> Objects:
    """The objects whose keys all match `names`."""
    return Objects(rules=(Members(negate(names), NOTHING),))


def pattern_rules(keywords: Keywords) -> list[Members]:
    rules = []
    for pattern, term in keywords.schema_map("patternProperties").items():
        checked_pattern(pattern, f"{keywords.pointer('patternProperties')}/{escape(pattern)}")
        rules.append(Members(Atom((Strings(patterns=(pattern,)),)), term))
    return rules


def with_keys(names: Iterable[str]) -> Objects:
    """The objects that have all of `names`."""
    names = tuple(names)
    return Objects(dict.fromkeys(names, ANYTHING), frozenset(names), mentions=Mentions(required=names))
