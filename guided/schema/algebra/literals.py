"""Finite sets of scalars: what `enum` and `const` list, and the Booleans and null."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from guided.schema.algebra.numbers import Numbers
from guided.schema.algebra.strings import Strings
from guided.schema.algebra.terms import Atom, Shape, Term
from guided.schema.algebra.values import Kind, Unfinished, Verdict


@dataclass(slots=True)
class Literals:
    """`values` is an ordered set. They are of one kind, so `True` never meets `1`."""

    kind: Kind
    values: dict[Any, None]

    @staticmethod
    def of(kind: Kind, values: Iterable[Any]) -> Literals:
        return Literals(kind, dict.fromkeys(values))

    def intersect(self, other: Shape | Term) -> Literals | None:
        """Unlike other shapes, this one meets any shape of its kind, and any term."""
        if isinstance(other, Literals) and len(other.values) < len(self.values):
            return other.intersect(self)
        kept = Literals.of(self.kind, filter(other.verdict, self.values))
        return kept if kept.values else None

    def complement(self) -> Iterator[Shape]:
        if self.kind == "string":
            yield Strings(excluded=tuple(self.values))
        elif self.kind == "number":
            yield Numbers(excluded=tuple(self.values))
        elif self.kind == "boolean" and len(self.values) == 1:
            yield Literals.of("boolean", [not next(iter(self.values))])

    def verdict(self, value: Any) -> Verdict:
        return value.examine() if type(value) is Unfinished else value in self.values

    def essentials(self) -> Iterable[Term]:
        return ()


NULL = Literals.of("null", [None])
BOOLEANS = Literals.of("boolean", [True, False])


def names_among(names: Iterable[str]) -> Term:
    """The term for keys that are one of `names`."""
    literals = Literals.of("string", names)
    return Atom((literals,) if literals.values else ())
