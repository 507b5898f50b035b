"""Sorts the keys that an object does not name into classes whose members are all treated alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from guided.grammar.json.forms import Node
from guided.schema.algebra.kinds import TYPE_TERMS
from guided.schema.algebra.literals import names_among
from guided.schema.algebra.objects import Members, Objects
from guided.schema.algebra.terms import ANYTHING, NOTHING, Term, all_of, any_of, negate

_MOST_CLASSES = 48
_MOST_RULES = 16
MOST_WITNESSES = 4


class KeyClass(NamedTuple):
    """Keys, the term for their values, and the witnesses that such a member is then."""

    keys: Node
    value: Term
    witnessed: tuple[int, ...] = ()


def key_classes(shape: Objects, keys_of: Callable[[Term], Node]) -> list[KeyClass] | None:
    """None if the patterns overlap in too many ways."""
    allowed, rules = _allowed_keys(shape)
    if allowed is NOTHING:
        return []
    if len(rules) > _MOST_RULES:
        return None
    classes: list[tuple[Term, tuple[int, ...]]] = [(allowed, ())]
    for number, (names, _) in enumerate([*rules, *shape.witnesses]):
        sides = ((names, (number,)), (negate(names), ()))
        split = [(all_of(keys, side), inside + hit) for keys, inside in classes for side, hit in sides]
        classes = [(keys, inside) for keys, inside in split if keys_of(keys).forms]
        if len(classes) > _MOST_CLASSES:
            return None
    found = []
    for keys, inside in classes:
        value = all_of(*[rules[number].value for number in inside if number < len(rules)])
        witnesses = [number - len(rules) for number in inside if number >= len(rules)]
        for size in range(len(witnesses) + 1):
            for chosen in combinations(witnesses, size):
                term = all_of(value, *[shape.witnesses[number].value for number in chosen])
                found.append(KeyClass(keys_of(keys), term, chosen))
    return [entry for entry in found if entry.keys.forms]


def loose_key_classes(shape: Objects, keys_of: Callable[[Term], Node]) -> list[KeyClass]:
    """Classes that overlap, and so let a member obey just one of its rules."""
    allowed, rules = _allowed_keys(shape)
    unruled = Members(all_of(*[negate(rule.names) for rule in rules]), ANYTHING)
    classes = [KeyClass(keys_of(all_of(allowed, names)), value) for names, value in (*rules, unruled)]
    return [entry for entry in classes if entry.keys.forms]


def _allowed_keys(shape: Objects) -> tuple[Term, list[Members]]:
    """The term for the unnamed keys that can be there, and the rules on them, one for each term of values."""
    by_value: dict[Term, list[Term]] = {}
    for names, value in shape.rules:
        by_value.setdefault(value, []).append(names)
    banned = [negate(names) for names in by_value.pop(NOTHING, ())]
    if NOTHING in banned:
        return NOTHING, []
    allowed = all_of(TYPE_TERMS["string"], *banned, negate(names_among(shape.properties)))
    return allowed, [Members(any_of(names), value) for value, names in by_value.items()]


def with_witness_placed(
    shape: Objects, witness: Members, is_empty: Callable[[Term], bool]
) -> Iterator[Objects]:
    """The shapes in which a named member is `witness`, and last the one that leaves it to the unnamed."""
    others = tuple(other for other in shape.witnesses if other != witness)
    for name, term in shape.properties.items():
        if witness.names.verdict(name) and not is_empty(both := all_of(term, witness.value)):
            properties = shape.properties | {name: both}
            placed = replace(shape, properties=properties, required=shape.required | {name}, witnesses=others)
            if placed.unless_contradictory():
                yield placed
    yield shape
