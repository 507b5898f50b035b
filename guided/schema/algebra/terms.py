"""Terms: Boolean formulas over shapes. A cycle of terms always passes through a `Source`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from guided.schema.algebra.values import Kind, Unfinished, Verdict, count_within, every, kind_of, some


class Shape(Protocol):
    """A set of values of one kind. Shapes are never changed once made."""

    @property
    def kind(self) -> Kind: ...

    def intersect(self, other: Self) -> Shape | None:
        """The values in both, or None where it is plain that there are none."""

    def complement(self) -> Iterator[Shape]:
        """Shapes that together hold the other values of this kind."""

    def verdict(self, value: Any) -> Verdict:
        """Whether a value of this kind belongs."""

    def essentials(self) -> Iterable[Term]:
        """The terms of the items or members that every value has."""


class Term:
    __slots__ = ()

    def verdict(self, value: Any) -> Verdict:
        raise NotImplementedError


@dataclass(slots=True, eq=False)
class Atom(Term):
    """The values of any of these shapes."""

    shapes: tuple[Shape, ...]

    def verdict(self, value: Any) -> Verdict:
        kind = kind_of(value)
        if kind is None:
            return None if self.shapes else False
        return some(shape.verdict(value) for shape in self.shapes if shape.kind == kind)


class Source(Term):
    """A subschema. Its `term` is filled in after it is made, so that schemas can refer to themselves."""

    __slots__ = ("_last", "pointer", "term")

    def __init__(self, pointer: str) -> None:
        self.pointer = pointer
        self.term: Term = ANYTHING
        self._last: tuple[Any, Verdict] = (self, None)

    def verdict(self, value: Any) -> Verdict:
        # Branches that share a subschema ask about the same value; without this, in exponential time.
        last = self._last
        if last[0] is not value:
            last = self._last = (value, self.term.verdict(value))
        return last[1]


@dataclass(slots=True, unsafe_hash=True)
class AllOf(Term):
    parts: tuple[Term, ...]

    def verdict(self, value: Any) -> Verdict:
        return every(part.verdict(value) for part in self.parts)


@dataclass(slots=True, unsafe_hash=True)
class AnyOf(Term):
    """`origin`, here and below, is the pointer of the keyword that the term stands for."""

    parts: tuple[Term, ...]
    origin: str = field(default="", compare=False)

    def verdict(self, value: Any) -> Verdict:
        return some(part.verdict(value) for part in self.parts)


@dataclass(slots=True, eq=False)
class OneOf(Term):
    parts: tuple[Term, ...]
    origin: str = ""

    def verdict(self, value: Any) -> Verdict:
        return count_within((part.verdict(value) for part in self.parts), 1, 1, may_grow=False)


@dataclass(slots=True, unsafe_hash=True)
class Not(Term):
    term: Term
    origin: str = field(default="", compare=False)

    def verdict(self, value: Any) -> Verdict:
        verdict = self.term.verdict(value)
        return None if verdict is None else not verdict


NOTHING: Term = Atom(())
ANYTHING: Term = Not(NOTHING)
PENDING = Unfinished()


def all_of(*terms: Term) -> Term:
    parts: dict[Term, None] = {}
    for term in terms:
        if term is NOTHING:
            return NOTHING
        if isinstance(term, AllOf):
            parts.update(dict.fromkeys(term.parts))
        elif term is not ANYTHING:
            parts[term] = None
    if len(parts) < 2:
        return next(iter(parts), ANYTHING)
    if any(isinstance(part, Not) and part.term in parts for part in parts):
        return NOTHING
    return AllOf(tuple(parts))


def any_of(terms: Iterable[Term], origin: str = "") -> Term:
    parts = tuple(term for term in dict.fromkeys(terms) if term is not NOTHING)
    return AnyOf(parts, origin) if len(parts) > 1 else parts[0] if parts else NOTHING


def negate(term: Term, origin: str = "") -> Term:
    if isinstance(term, Not):
        return term.term
    return ANYTHING if term is NOTHING else Not(term, origin)


def without_double_negation(negation: Not) -> Term:
    """Not all of some negations is any of their terms. Worked out by cases, it would multiply twice."""
    inner = _behind_sources(negation.term)
    parts = [_behind_sources(part) for part in inner.parts] if isinstance(inner, AllOf) else [inner]
    negated = [part.term for part in parts if isinstance(part, Not)]
    return any_of(negated, negation.origin) if len(negated) == len(parts) else negation


def _behind_sources(term: Term) -> Term:
    while isinstance(term, Source):
        term = term.term
    return term


def operands(term: Term) -> tuple[Term, ...]:
    """The terms that judge the same value as `term`."""
    if isinstance(term, Source | Not):
        return (term.term,)
    return term.parts if isinstance(term, AllOf | AnyOf | OneOf) else ()


def merged[T](first: tuple[T, ...], second: tuple[T, ...]) -> tuple[T, ...]:
    """Both, in order, without repeats."""
    return tuple(dict.fromkeys(first + second)) if first and second else first or second
