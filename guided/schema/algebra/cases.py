"""Cases: the alternatives of a rewritten term."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from guided.schema.algebra.arrays import Arrays
from guided.schema.algebra.literals import Literals
from guided.schema.algebra.numbers import NUMBERS
from guided.schema.algebra.objects import Mentions, Objects
from guided.schema.algebra.strings import STRINGS, Strings
from guided.schema.algebra.terms import AllOf, Atom, Not, Shape, Term, all_of, merged
from guided.schema.algebra.values import Verdict, every

_PATTERN_WEIGHT = 60


class Case(NamedTuple):
    """The values of `shape` that also match all of `checks`."""

    shape: Shape
    checks: tuple[Term, ...] = ()

    @property
    def weight(self) -> int:
        """How much work and grammar the case stands for."""
        shape = self.shape
        if isinstance(shape, Objects):
            return len(shape.properties) + len(shape.rules)
        if isinstance(shape, Strings):  # it takes a search to learn whether several patterns leave a string
            return _PATTERN_WEIGHT * max(0, len(shape.patterns) + len(shape.not_patterns) - 1)
        if isinstance(shape, Literals):
            return len(shape.values) // 16
        return len(shape.prefix) if isinstance(shape, Arrays) else 0

    @property
    def mentions(self) -> Mentions | None:
        return self.shape.mentions if isinstance(self.shape, Objects) else None

    def as_term(self) -> Term:
        return all_of(Atom((self.shape,)), *self.checks)

    def verdict(self, value: Any) -> Verdict:
        """Whether a value of the shape's kind belongs."""
        parts: tuple[Term | Shape, ...] = (*self.checks, self.shape)
        return every(part.verdict(value) for part in parts)

    def meet(self, other: Case) -> Cases:
        """The intersection with a case of the same kind: one case, or none."""
        first, second = (other, self) if isinstance(other.shape, Literals) else (self, other)
        shape = first.shape.intersect(second.shape)
        return () if shape is None else Case(shape).checked(merged(self.checks, other.checks))

    def checked(self, checks: tuple[Term, ...]) -> Cases:
        """This case with more checks. Literals need none: they are filtered at once."""
        if not checks:
            return (self,)
        if isinstance(self.shape, Literals):
            shape = self.shape.intersect(AllOf(checks))
            return () if shape is None else (Case(shape),)
        checks = merged(self.checks, checks)
        present = set(checks)
        if any(isinstance(check, Not) and check.term in present for check in checks):
            return ()
        return (Case(self.shape, checks),)


Cases = Sequence[Case]

_WHOLE_SCALARS = (Case(STRINGS), Case(NUMBERS))


def union(cases: Iterable[Case]) -> Cases:
    """The same values in fewer cases: literals of one kind join, and repeats and parts of a whole kind go."""
    cases = list(cases)
    if len(cases) < 2:
        return cases
    found: dict[object, Case] = {}
    values: dict[str, dict[Any, None]] = {}
    for case in cases:
        shape = case.shape
        if isinstance(shape, Literals):
            joined = values.setdefault(shape.kind, {})
            joined.update(shape.values)
            found[shape.kind] = Case(Literals(shape.kind, joined))
        elif isinstance(shape, Objects):
            members = (frozenset(shape.properties.items()), shape.required, shape.rules, shape.witnesses)
            found.setdefault((members, shape.min_keys, shape.max_keys, shape.mentions, case.checks), case)
        else:
            found.setdefault(case, case)
    whole = {case.shape.kind for case in _WHOLE_SCALARS if case in found}
    return [case for case in found.values() if case.shape.kind not in whole or case in _WHOLE_SCALARS]
