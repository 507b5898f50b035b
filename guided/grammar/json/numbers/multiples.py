"""Divisibility as terminals.

A regex for the multiples of 7 is enormous and terminals cannot recurse, but numbers have few digits. So the
automaton of long division is unrolled: one named terminal for each count of digits left and each remainder.
"""

import math
import re
from fractions import Fraction

from guided.cache import bounded_cache

_MAX_DECIMALS = 15
_MAX_REMAINDERS = 500

_NAME = re.compile(r"\bMULTIPLE_([0-9]+)_([0-9]+)_([0-9]+)\b")
_OUTSIDE_LITERALS = re.compile(rf'"(?:[^"\\\n]|\\.)*+"|/(?:[^/\\\n]|\\.)*+/|{_NAME.pattern}')


def is_expressible_multiple(step: Fraction) -> bool:
    """Whether a mask can enforce `multipleOf: step`. If not, it needs a guard."""
    if 10**_MAX_DECIMALS % step.denominator or step >= 10**_MAX_DECIMALS:
        return False
    divisor, _ = _scaled(step)
    return divisor // math.gcd(divisor, 10) <= _MAX_REMAINDERS


def terminal(step: Fraction, digits: int) -> str:
    """The multiples of `step`, among numbers with no exponent and at most `digits` before the point."""
    divisor, places = _scaled(step)
    if divisor > 1:
        return f"MULTIPLE_{step.numerator}_{step.denominator}_{digits}"
    if places > 0:
        return rf"/-?[0-9]+(\.[0-9]{{1,{places}}}0*)?/"
    return rf"/-?(0|[0-9]+0{{{-places}}})(\.0+)?/"


def helper_terminals(grammar: str) -> str:
    """The definitions of the terminals that number terminals in `grammar` name."""
    if "MULTIPLE_" not in grammar:
        return ""
    names = dict.fromkeys(found.groups() for found in _OUTSIDE_LITERALS.finditer(grammar) if found[1])
    return "".join(
        _definitions(Fraction(int(top), int(bottom)), int(digits)) for top, bottom, digits in names
    )


def _scaled(step: Fraction) -> tuple[int, int]:
    """The step as `divisor / 10**places`, with a divisor that does not end in 0."""
    divisor, places = int(step * 10**_MAX_DECIMALS), _MAX_DECIMALS
    while divisor % 10 == 0:
        divisor, places = divisor // 10, places - 1
    return divisor, places


@bounded_cache(max_size=4_000_000)
def _definitions(step: Fraction, digits: int) -> str:
    return _LongDivision(step, digits).definitions()


class _LongDivision:
    """A state is what follows some digits: (past the point, digits left, ten times the remainder so far)."""

    def __init__(self, step: Fraction, digits: int) -> None:
        self._name = terminal(step, digits)
        self._divisor, self._places = _scaled(step)
        self._start = (False, digits, 0)
        self._states = [self._start]
        self._numbers = {self._start: 0}

    def definitions(self) -> str:
        zero = r" | /-?0(\.0+)?/" if self._places < 0 else ""
        lines = [f'{self._name}: "-"? {self._name}_0{zero}']
        for number, state in enumerate(self._states):  # grows as it goes
            lines.append(f"{self._name}_{number}: {self._next_digit(*state)}")
        return "\n" + "\n".join(lines) + "\n"

    def _next_digit(self, past_point: bool, left: int, carried: int) -> str:
        digits_by_rest: dict[str, str] = {}
        for digit in range(10):
            if rests := self._rests(past_point, left - 1, (carried + digit) % self._divisor):
                rest = f"({' | '.join(rests)})" if len(rests) > 1 else rests[0]
                digits_by_rest[rest] = digits_by_rest.get(rest, "") + str(digit)
        options = [f"/[{digits}]/ {rest}" for rest, digits in digits_by_rest.items()]
        return " | ".join(options) or r"/[^\s\S]/"

    def _rests(self, past_point: bool, left: int, remainder: int) -> list[str]:
        """What may follow a digit that leaves this remainder."""
        carried = remainder * 10 % self._divisor
        rests = [self._state(past_point, left, carried)] if left else []
        missing_places = left if past_point else max(self._places, 0)
        if remainder * 10**missing_places % self._divisor == 0:
            rests.append("/0*/" if past_point else rf"/0{{{max(-self._places, 0)}}}(\.0+)?/")
        if not past_point and self._places > 0:
            rests.append(f'"." {self._state(True, self._places, carried)}')
        return rests

    def _state(self, past_point: bool, left: int, carried: int) -> str:
        state = (past_point, left, carried)
        if state not in self._numbers:
            self._numbers[state] = len(self._states)
            self._states.append(state)
        return f"{self._name}_{self._numbers[state]}"
