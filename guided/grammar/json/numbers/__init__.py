"""The terminal for a JSON number, from all that a schema says about it."""

import math
from fractions import Fraction

from guided.cache import bounded_cache
from guided.grammar.json.numbers import multiples as divisibility
from guided.grammar.json.numbers.intervals import Interval
from guided.grammar.json.numbers.multiples import helper_terminals, is_expressible_multiple
from guided.grammar.json.numbers.spellings import (
    ANY_NUMBER,
    FLOAT_DIGITS,
    SHORT_SPELLING,
    decimal_spellings,
    exponent_spellings,
    integer_spellings,
)

__all__ = ["helper_terminals", "is_expressible_multiple", "number_terminal"]

_INTEGER_DIGITS = 30
_DIGITS_OF_A_MULTIPLE = 19  # each digit adds a layer of helper terminals
_WITNESSES_TRIED = 100


@bounded_cache(max_entries=512, max_size=4_000_000)
def number_terminal(
    *,
    minimum: Fraction | None = None,
    maximum: Fraction | None = None,
    exclusive_minimum: bool = False,
    exclusive_maximum: bool = False,
    integer: bool | None = None,
    multiples: tuple[Fraction, ...] = (),
    not_multiples: tuple[Fraction, ...] = (),
    excluded: tuple[Fraction, ...] = (),
) -> str | None:
    """A Lark terminal expression, or None if no number is left. `integer=False` asks for non-integers.

    A number in it meets the keywords both as written and as the float that it is read as. Every multiple
    must be expressible, and the grammar needs the `helper_terminals` of the result.
    """
    interval = Interval(minimum, maximum, exclusive_minimum, exclusive_maximum)
    if integer:
        # An integer is a multiple of 3/2 exactly when it is one of 3.
        multiples = tuple(Fraction(step.numerator) for step in multiples if step.numerator > 1)
        not_multiples = tuple(Fraction(step.numerator) for step in not_multiples)
    elif integer is False:
        not_multiples = (*not_multiples, Fraction(1))
    pieces = interval.without(excluded)
    if multiples or not_multiples:
        return _divisible_terminal(interval, pieces, bool(integer), multiples, not_multiples)
    if not integer and interval == Interval() and not excluded:
        return f"/{ANY_NUMBER}/"
    digits = interval.digits_needed(_INTEGER_DIGITS)
    options = [option for piece in pieces for option in _plain_spellings(piece, digits, bool(integer))]
    if not integer:
        options += [option for piece in pieces for option in exponent_spellings(piece, bool(options))]
    return f"/{'|'.join(options)}/" if options else None


def _plain_spellings(interval: Interval, digits: int, integer: bool) -> list[str]:
    return integer_spellings(interval, digits) + ([] if integer else decimal_spellings(interval, digits))


def _divisible_terminal(
    interval: Interval,
    pieces: list[Interval],
    integer: bool,
    multiples: tuple[Fraction, ...],
    not_multiples: tuple[Fraction, ...],
) -> str | None:
    digits = interval.digits_needed(_DIGITS_OF_A_MULTIPLE)
    pieces = [piece for piece in pieces if _has_member(piece, digits, integer, multiples, not_multiples)]
    options = [option for piece in pieces for option in _plain_spellings(piece, digits, integer)]
    if not options:
        return None
    parts = [f"/{'|'.join(options)}/", *([] if integer else [SHORT_SPELLING])]
    parts += [divisibility.terminal(step, digits) for step in multiples]
    parts += [f"~{divisibility.terminal(step, digits)}" for step in not_multiples]
    return f"({' & '.join(parts)})"


def _has_member(
    interval: Interval,
    digits: int,
    integer: bool,
    multiples: tuple[Fraction, ...],
    not_multiples: tuple[Fraction, ...],
) -> bool:
    """Looks for one among the integers, then among the short spellings with more and more decimals."""
    for places in range(1 if integer else FLOAT_DIGITS + 1):
        steps = (*multiples, Fraction(1, 10**places))
        grid = Fraction(math.lcm(*(s.numerator for s in steps)), math.gcd(*(s.denominator for s in steps)))
        first, last = interval.in_units_of(grid, FLOAT_DIGITS - places if places else digits)
        tried = range(first, min(last + 1, first + _WITNESSES_TRIED))
        if any(all(units * grid % step for step in not_multiples) for units in tried):
            return True
    return False
