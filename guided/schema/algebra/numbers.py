"""Numbers: `integer`, the four bounds, and `multipleOf`. All arithmetic is exact."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.terms import Term, merged
from guided.schema.algebra.values import Kind, Unfinished, Verdict

KEYWORDS = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"})


class Bound(NamedTuple):
    value: Fraction
    is_exclusive: bool

    def flipped(self) -> Bound:
        """The bound of the numbers on the other side."""
        return Bound(self.value, not self.is_exclusive)


@dataclass(slots=True, unsafe_hash=True)
class Numbers:
    """`integer` is True for integers alone, False for all but them, and None for both."""

    kind: ClassVar[Kind] = "number"

    integer: bool | None = None
    low: Bound | None = None
    high: Bound | None = None
    multiples: tuple[Fraction, ...] = ()
    not_multiples: tuple[Fraction, ...] = ()
    excluded: tuple[int | Decimal, ...] = ()

    def intersect(self, other: Numbers) -> Numbers | None:
        if {self.integer, other.integer} == {True, False}:
            return None
        both = Numbers(
            other.integer if self.integer is None else self.integer,
            _highest([self.low, other.low]),
            _lowest([self.high, other.high]),
            merged(self.multiples, other.multiples),
            merged(self.not_multiples, other.not_multiples),
            merged(self.excluded, other.excluded),
        )
        return None if both._is_contradictory() else both

    def _is_contradictory(self) -> bool:
        steps = self.multiples + ((Fraction(1),) if self.integer and self.not_multiples else ())
        if any(step % divisor == 0 for step in steps for divisor in self.not_multiples):
            return True
        low, high = self.low, self.high
        return bool(low and high and not (_is_above(high.value, low) and _is_below(low.value, high)))

    def complement(self) -> Iterator[Any]:
        from guided.schema.algebra.literals import Literals

        if self.integer is not None:
            yield Numbers(not self.integer)
        if self.low:
            yield Numbers(high=self.low.flipped())
        if self.high:
            yield Numbers(low=self.high.flipped())
        yield from (Numbers(not_multiples=(step,)) for step in self.multiples)
        yield from (Numbers(multiples=(step,)) for step in self.not_multiples)
        if self.excluded:
            yield Literals.of("number", self.excluded)

    def verdict(self, value: Any) -> Verdict:
        if type(value) is Unfinished:
            return self == NUMBERS or value.examine()
        number = Fraction(value)
        return (
            self.integer in (None, number.denominator == 1)
            and (self.low is None or _is_above(number, self.low))
            and (self.high is None or _is_below(number, self.high))
            and all(number % step == 0 for step in self.multiples)
            and all(number % step != 0 for step in self.not_multiples)
            and value not in self.excluded
        )

    def essentials(self) -> Iterable[Term]:
        return ()


NUMBERS = Numbers()
INTEGERS = Numbers(integer=True)


def read(keywords: Keywords) -> Numbers | None:
    step = keywords.number("multipleOf")
    if step is not None and step <= 0:
        raise keywords.malformed("multipleOf", "greater than zero")
    return Numbers(
        low=_highest(_bounds(keywords, "minimum", "exclusiveMinimum")),
        high=_lowest(_bounds(keywords, "maximum", "exclusiveMaximum")),
        multiples=() if step is None else (step,),
    ).intersect(NUMBERS)


def _bounds(keywords: Keywords, inclusive: str, exclusive: str) -> Iterator[Bound]:
    """In draft 4 the exclusive keyword is a flag on the other; since then it is a bound of its own."""
    flag = keywords.given.get(exclusive)
    if (value := keywords.number(inclusive)) is not None:
        yield Bound(value, flag is True)
    if not isinstance(flag, bool) and (value := keywords.number(exclusive)) is not None:
        yield Bound(value, True)


def _highest(bounds: Iterable[Bound | None]) -> Bound | None:
    return max(filter(None, bounds), default=None)


def _lowest(bounds: Iterable[Bound | None]) -> Bound | None:
    return min(filter(None, bounds), key=Bound.flipped, default=None)


def _is_above(number: Fraction, bound: Bound) -> bool:
    return number > bound.value if bound.is_exclusive else number >= bound.value


def _is_below(number: Fraction, bound: Bound) -> bool:
    return number < bound.value if bound.is_exclusive else number <= bound.value
