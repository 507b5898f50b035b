"""Ranges of numbers, and their ends among the integers and among the floats."""

import math
import sys
from fractions import Fraction
from typing import NamedTuple

from guided.schema.values import exact

_LARGEST_FLOAT = exact(sys.float_info.max)
_WIDEST_MEANT_BOUND = 80  # digits; a wider one, such as the largest double, says "any number"


class Interval(NamedTuple):
    low: Fraction | None = None
    high: Fraction | None = None
    open_low: bool = False
    open_high: bool = False

    def holds(self, number: Fraction) -> bool:
        above = self.low is None or number > self.low or (number == self.low and not self.open_low)
        below = self.high is None or number < self.high or (number == self.high and not self.open_high)
        return above and below

    def without(self, points: tuple[Fraction, ...]) -> list[Interval]:
        pieces = [self]
        for point in sorted(set(filter(self.holds, points))):
            rest = pieces.pop()
            pieces += [rest._replace(high=point, open_high=True), rest._replace(low=point, open_low=True)]
        return pieces

    def mirrored(self) -> Interval:
        low, high = (None if end is None else -end for end in (self.high, self.low))
        return Interval(low, high, self.open_high, self.open_low)

    def digits_needed(self, usual: int) -> int:
        """How many digits may stand before the point: `usual`, unless the bounds call for fewer or more."""
        widths = [None if end is None else len(str(abs(int(end)))) for end in (self.low, self.high)]
        meant = [width for width in widths if width and width <= _WIDEST_MEANT_BOUND]
        if len(meant) == 2:
            return max(meant)
        nearest_to_zero = max(self.low or 0, -(self.high or 0), 0)
        return max(usual, *meant, len(str(int(nearest_to_zero))) + 1)

    def in_units_of(self, unit: Fraction, digits: int) -> tuple[int, int]:
        """Its first and last multiple of `unit` with at most `digits` digits before the point, in units."""
        widest = math.ceil(10**digits / unit) - 1
        first, last = -widest, widest
        if self.low is not None:
            first = max(first, self.low // unit + 1 if self.open_low else -(-self.low // unit))
        if self.high is not None:
            last = min(last, -(-self.high // unit) - 1 if self.open_high else self.high // unit)
        return first, last

    def among_floats(self) -> Interval:
        """The closed range of decimals that are still inside when read as floats.

        0.99999999999999999999 is below 1, but is read as 1.0.
        """
        return Interval(self._lowest_float(), -self.mirrored()._lowest_float())

    def _lowest_float(self) -> Fraction:
        if self.low is None or self.low < -_LARGEST_FLOAT:
            return -_LARGEST_FLOAT
        if self.low >= _LARGEST_FLOAT:
            return self.low + self.open_low
        number = float(self.low)
        above = Interval(self.low, open_low=self.open_low)
        return exact(number if above.holds(exact(number)) else math.nextafter(number, math.inf))
