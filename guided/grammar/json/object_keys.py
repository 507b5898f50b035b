"""Sorts the keys that an object does not name into classes whose members are all treated alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from guided.grammar.json.forms import Node
from guided.schema.algebra.kinds import TYPE_TERMS
from guided.schema.algebra.literals import names_among
from guided.schema.algebra.objects import Members, Objects
from guided.schema.algebra.terms import ANYTHING, NOTHING, AllOf, AnyOf, Not, Term, all_of, negate, operands

_MOST_SHARED_CELLS = 28  # beyond one for each test
_MOST_TESTS = 40
MOST_WITNESSES = 4

KeysOf = Callable[[Term], Node]


class KeyClass(NamedTuple):
    """Keys, the term for their values, and the witnesses that such a member is then."""

    keys: Node
    value: Term
    witnessed: tuple[int, ...] = ()


class _Cell(NamedTuple):
    """The keys that pass just the tests in `passed`. `failed` has the others that they could have passed."""

    passed: tuple[Term, ...] = ()
    failed: tuple[Term, ...] = ()

    @property
    def term(self) -> Term:
        return all_of(TYPE_TERMS["string"], *self.passed, *map(negate, self.failed))

    def matches(self, names: Term) -> bool:
        if isinstance(names, Not):
            return not self.matches(names.term)
        if isinstance(names, AllOf | AnyOf):
            return (all if isinstance(names, AllOf) else any)(map(self.matches, names.parts))
        return names in self.passed


def key_classes(shape: Objects, keys_of: KeysOf) -> list[KeyClass] | None:
    """None if the patterns overlap in too many ways."""
    if shape.is_closed:
        return []
    tests = dict.fromkeys(test for names, _ in (*shape.rules, *shape.witnesses) for test in _tests(names))
    cells = _cells(list(tests), keys_of)
    if cells is None:
        return None
    found = []
    for cell in cells:
        value = all_of(*[rule.value for rule in shape.rules if cell.matches(rule.names)])
        if value is NOTHING or not (keys := _unnamed(cell.term, shape, keys_of)).forms:
            continue
        witnesses = [number for number, witness in enumerate(shape.witnesses) if cell.matches(witness.names)]
        for size in range(len(witnesses) + 1):
            for chosen in combinations(witnesses, size):
                found.append(
                    KeyClass(keys, all_of(value, *[shape.witnesses[n].value for n in chosen]), chosen)
                )
    return found


def loose_key_classes(shape: Objects, keys_of: KeysOf) -> list[KeyClass]:
    """Classes that overlap, and so let a member obey just one of its rules."""
    rules = [rule for rule in shape.rules if rule.value is not NOTHING]
    unruled = Members(all_of(*[negate(rule.names) for rule in shape.rules]), ANYTHING)
    classes = [
        KeyClass(_unnamed(all_of(TYPE_TERMS["string"], names), shape, keys_of), value)
        for names, value in (*rules, unruled)
    ]
    return [entry for entry in classes if entry.keys.forms]


def _tests(names: Term) -> Iterator[Term]:
    """The patterns, lists of names and `propertyNames` schemas that `names` combines."""
    if isinstance(names, Not | AllOf | AnyOf):
        yield from (test for part in operands(names) for test in _tests(part))
    elif names is not NOTHING:
        yield names


def _cells(tests: Sequence[Term], keys_of: KeysOf) -> list[_Cell] | None:
    """Most patterns of one object exclude each other, and that is much cheaper to find out by pairs."""
    if len(tests) > _MOST_TESTS:
        return None
    cells: list[_Cell] = []
    for index, test in enumerate(tests):
        met = tuple(earlier for earlier in tests[:index] if keys_of(_Cell((earlier, test)).term).forms)
        split = [_Cell((test,), met)]
        for cell in [cell for cell in cells if set(cell.passed) <= set(met)]:
            cells.remove(cell)
            split += [_Cell((*cell.passed, test), cell.failed), _Cell(cell.passed, (*cell.failed, test))]
        cells += [cell for cell in split if keys_of(cell.term).forms]
        if len(cells) > index + _MOST_SHARED_CELLS:
            return None
    return [*cells, _Cell((), tuple(tests))]


def _unnamed(keys: Term, shape: Objects, keys_of: KeysOf) -> Node:
    return keys_of(all_of(keys, negate(names_among(filter(keys.verdict, shape.properties)))))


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
