"""What each sampling option may be; shared by the options and the processors that take them."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from guided.errors import RequestError

# Far past any useful setting, and small enough that float32 arithmetic on logits stays finite.
_HUGE = 1e6
MOST = 2**31 - 1

NUMBER_RANGES = {
    "temperature": (0, _HUGE),
    "top_p": (0, 1),
    "min_p": (0, 1),
    "typical_p": (0, 1),
    "repeat_penalty": (1 / _HUGE, _HUGE),
    "frequency_penalty": (-_HUGE, _HUGE),
    "presence_penalty": (-_HUGE, _HUGE),
    "dry_multiplier": (0, _HUGE),
    "dry_base": (0, _HUGE),
    "mirostat_tau": (0, _HUGE),
    "mirostat_eta": (0, _HUGE),
}
INTEGER_RANGES = {
    "top_k": (-1, MOST),
    "seed": (-(2**63), 2**64 - 1),
    "repeat_last_n": (-1, MOST),
    "dry_allowed_length": (0, MOST),
    "dry_penalty_last_n": (-1, MOST),
    "mirostat": (0, 2),
}
_LARGEST_LOGIT = 1e30

TokenKey = int | str
TokenTable = Mapping[Any, float] | Iterable[tuple[TokenKey, float]]


def refusal(name: str, expected: str, value: object) -> RequestError:
    return RequestError(f"{name} must be {expected}, not {reprlib.repr(value)}", name)


def number(name: str, value: Any) -> float:
    low, high = NUMBER_RANGES[name]
    if not (_is_a(Real, value) and low <= value <= high):
        raise refusal(name, f"a number from {low:g} to {high:g}", value)
    return float(value)


def integer(name: str, value: Any) -> int:
    return whole_number(name, value, *INTEGER_RANGES[name])


def whole_number(name: str, value: Any, low: int, high: int = MOST) -> int:
    if not (_is_a(Integral, value) and low <= value <= high):
        raise refusal(name, f"a whole number from {low} to {high}", value)
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise refusal(name, "true or false", value)
    return value


def items(name: str, values: object, expected: str) -> tuple[Any, ...]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise refusal(name, expected, values)
    return tuple(values)


def texts(name: str, values: object) -> tuple[str, ...]:
    found = items(name, values, "a list of strings")
    if not all(map(_is_text, found)):
        raise refusal(name, "a list of strings", values)
    return found


def token_key(name: str, key: Any) -> TokenKey:
    if _is_a(Integral, key) and key >= 0:
        return int(key)
    if _is_text(key) and key:
        return str(key)
    raise refusal(name, "given by token id or by a text that is not empty", key)


def token_table(name: str, table: object) -> tuple[tuple[TokenKey, float], ...]:
    """Pairs of a token id or a text, and a logit; `false` is minus infinity, as in llama.cpp's server."""
    expected = "a mapping or a list of pairs, each a token id or a text with a number"
    if isinstance(table, Mapping):
        table = [(_id_or_text(key), value) for key, value in table.items()]
    pairs = [items(name, pair, expected) for pair in items(name, table, expected)]
    if any(len(pair) != 2 for pair in pairs):
        raise refusal(name, expected, table)
    return tuple((token_key(name, key), _logit(name, value)) for key, value in pairs)


def _id_or_text(key: object) -> object:
    # A JSON object can spell an id only as a string.
    is_id = isinstance(key, str) and key.isascii() and key.isdigit() and len(key) <= 10
    return int(str(key)) if is_id else key


def _logit(name: str, value: Any) -> float:
    if value is False or (_is_a(Real, value) and value < -_LARGEST_LOGIT):
        return -math.inf
    if not (_is_a(Real, value) and value <= _LARGEST_LOGIT):
        raise refusal(name, "a finite number for each token (or false or -inf, to ban it)", value)
    return float(value)


def _is_a(kind: type, value: object) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _is_text(value: object) -> bool:
    """A string that UTF-8 can hold: JSON lets lone surrogates through."""
    return isinstance(value, str) and value.encode(errors="replace").decode() == value
