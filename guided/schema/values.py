"""JSON values as JSON Schema sees them: numbers are decimals, 1.0 equals 1, and true does not."""

from collections.abc import Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def exact(number: float | Decimal) -> Fraction:
    """The number as it was written: 19.99 is 1999/100, which its float is not."""
    return Fraction(float.__repr__(number) if isinstance(number, float) else number)


def canonical(value: Any) -> Hashable:
    """A key that two values share exactly when they are equal."""
    if isinstance(value, dict):
        return frozenset((name, canonical(member)) for name, member in value.items())
    if isinstance(value, list):
        return tuple(map(canonical, value))
    if isinstance(value, bool):
        return str(value).encode()
    key: Hashable = exact(value) if isinstance(value, float | Decimal) else value
    return key
