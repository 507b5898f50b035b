"""The three ways to write the numbers of a range: 12, 1.5 and 1e-07. Each function returns alternatives."""

from fractions import Fraction

from guided.grammar.json.numbers.digits import decimals, whole_numbers
from guided.grammar.json.numbers.intervals import Interval

# Enough for every float as Python and JavaScript print it without an exponent.
_DIGITS_BEFORE_POINT = 21
_PLACES = 22
_MANTISSA_PLACES = 16
_SMALLEST_FLOAT = Fraction("5e-324")

# Three-digit exponents stop where the number would be read as infinity.
ANY_NUMBER = (
    rf"-?((0|[1-9][0-9]{{0,29}})(\.[0-9]{{1,{_PLACES}}})?([eE][+-]?0?[0-9]{{1,2}})?"
    rf"|[1-9](\.[0-9]{{1,{_MANTISSA_PLACES}}})?[eE](-[1-3][0-9]{{2}}|\+?([12][0-9]{{2}}|30[0-7]))"
    rf"|1(\.[0-6][0-9]{{0,15}}|\.7|\.7976931348623157)?[eE]\+?308)"
)

# A float keeps this many significant digits. With more, a multiple may be read as none, or the reverse.
FLOAT_DIGITS = 15
SHORT_SPELLING = rf"/-?([0-9]+|[0.]*(\.?[0-9]){{1,{FLOAT_DIGITS}}}0*)/"


def integer_spellings(interval: Interval, digits: int) -> list[str]:
    first, last = interval.in_units_of(Fraction(1), digits)
    return whole_numbers(max(first, 0), last) + _negated(whole_numbers(max(-last, 1), -first))


def decimal_spellings(interval: Interval, digits: int) -> list[str]:
    unit = Fraction(1, 10**_PLACES)
    first, last = interval.among_floats().in_units_of(unit, min(digits, _DIGITS_BEFORE_POINT))
    negatives = decimals(max(-last, 0), -first, _PLACES) if first < 0 else []
    return decimals(max(first, 0), last, _PLACES) + _negated(negatives)


def exponent_spellings(interval: Interval, has_plain_spellings: bool) -> list[str]:
    """Scientific notation, with one digit before the point.

    A range that has plain spellings gets only mantissas that lie in it. Otherwise a model that wants 85 for a
    number up to 1 would be let write "8", and then be forced into "8e-1" or "8.5e-9".
    """

    def magnitudes(side: Interval) -> list[str]:
        low, high = max(side.low or _SMALLEST_FLOAT, _SMALLEST_FLOAT), side.high or Fraction(0)
        return _scientific(low, high, high if has_plain_spellings else Fraction(10)) if low <= high else []

    floats = interval.among_floats()
    return magnitudes(floats) + _negated(magnitudes(floats.mirrored()))


def _scientific(low: Fraction, high: Fraction, top_mantissa: Fraction) -> list[str]:
    lowest, highest = _exponent_of(low), _exponent_of(high)
    ten = Fraction(10)
    bands = [(lowest, lowest, low / ten**lowest, high / ten**lowest)]
    if highest > lowest:
        bands += [
            (lowest + 1, highest - 1, Fraction(1), ten),
            (highest, highest, Fraction(1), high / ten**highest),
        ]
    options = []
    for first, last, smallest, largest in bands:
        mantissas = Interval(smallest, min(largest, top_mantissa))
        spelt = whole_numbers(*mantissas.in_units_of(Fraction(1), 1))
        spelt += decimals(*mantissas.in_units_of(Fraction(1, 10**_MANTISSA_PLACES), 1), _MANTISSA_PLACES)
        exponents = _prefixed(r"\+?0?", whole_numbers(max(first, 0), last))
        exponents += _prefixed("-0?", whole_numbers(max(-last, 1), -first))
        if spelt and exponents:
            options.append(f"({'|'.join(spelt)})[eE]({'|'.join(exponents)})")
    return options


def _exponent_of(number: Fraction) -> int:
    estimate = len(str(number.numerator)) - len(str(number.denominator))
    return estimate - (number < Fraction(10) ** estimate)


def _negated(options: list[str]) -> list[str]:
    return _prefixed("-", options)


def _prefixed(prefix: str, options: list[str]) -> list[str]:
    return [f"{prefix}({'|'.join(options)})"] if options else []
