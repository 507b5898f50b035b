"""Strict JSON: what `json.loads` takes, less what it would quietly change."""

import json
import math
import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NoReturn

from guided.errors import InputError
from guided.limits import MAX_DOCUMENT_DEPTH

_LEXEME = re.compile(r'"(?:[^"\\]|\\.)*+"?(?P<colon>\s*+:)?|[][{}]|[^][{}",:\s]+', re.DOTALL)
_UP_TO_A_BRACKET = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^][{}"]++)*+([][{}]?)', re.DOTALL)
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1, "": 0}
_NUMBER = re.compile(r"-?[0-9]+(?P<float>(\.[0-9]+)?([eE][+-]?[0-9]+)?)")
_HINTS = {
    "/": "JSON has no comments",
    "#": "JSON has no comments",
    "'": "JSON has no single quotes",
    "`": "remove the Markdown fence",
    **dict.fromkeys("“”„", "JSON has no curly quotes"),
    "\xa0": "this is a no-break space",
}


class JsonSyntaxError(InputError):
    """A text is not JSON; `cause` is the message without the place."""

    def __init__(self, cause: str, name: str = "", line: int = 1, column: int = 1) -> None:
        place = f"{name}:{line}:{column}" if name else f"line {line}, column {column}"
        super().__init__(f"{place}: {cause}")
        self.cause, self.name, self.line, self.column = cause, name, line, column

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, self.name, self.line, self.column)


class TooDeepError(JsonSyntaxError):
    """A text may well be JSON, but it nests past the limit."""


def parse_json(
    text: str,
    name: object = "",
    first_line: int = 1,
    max_depth: int = MAX_DOCUMENT_DEPTH,
    decimals: bool = False,
) -> Any:
    """The value of a JSON text. NaN, numbers that overflow, a repeated key and deep nesting are errors."""
    kind = JsonSyntaxError
    try:
        if (offset := _too_deep_at(text, max_depth)) is None:
            return (_DECIMAL_DECODER if decimals else _DECODER).decode(text)
        kind, cause = TooDeepError, f"nested deeper than the limit of {max_depth} levels"
    except json.JSONDecodeError as error:
        cause, offset = _explain(error), error.pos
    except ValueError:
        cause, offset = next(_faults(text), ("this is not JSON", 0))
    line = first_line + text.count("\n", 0, offset)
    raise kind(cause, str(name), line, offset - text.rfind("\n", 0, offset))


def _too_deep_at(text: str, max_depth: int) -> int | None:
    if text.count("[") + text.count("{") <= max_depth:
        return None
    depth = 0
    for match in _UP_TO_A_BRACKET.finditer(text):
        depth += _DEPTH_CHANGE[match[1]]
        if depth > max_depth:
            return match.start(1)
    return None


def _explain(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    before = error.doc[: error.pos].rstrip()
    if not found:
        return "the JSON ends too early" if before else "there is no JSON here, only an empty text"
    if error.msg == "Extra data" and found not in _HINTS:
        return "more text follows the JSON value"
    message = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"not JSON: {message[0].lower()}{message[1:]}" + (f" ({_HINTS[found]})" if found in _HINTS else "")


def _faults(text: str) -> Iterator[tuple[str, int]]:
    """What the decoder's hooks refuse, with the offsets that they are not told."""
    open_keys: list[set[str]] = []
    for match in _LEXEME.finditer(text):
        lexeme = match[0]
        if lexeme in "[{":
            open_keys.append(set())
        elif lexeme in "]}":
            del open_keys[-1:]
        elif match["colon"] and open_keys:
            key = _key_of(text[match.start() : match.start("colon")])
            if key in open_keys[-1]:
                yield f"the key {key} appears twice in one object", match.start()
            open_keys[-1].add(key)
        elif lexeme.lstrip("-").startswith(("NaN", "Infinity")):
            yield f"{lexeme} is not a JSON number", match.start()
        elif (number := _NUMBER.match(lexeme)) and _overflows(number):
            yield "the number is too large", match.start()


def _key_of(quoted: str) -> str:
    try:
        return json.dumps(json.loads(quoted), ensure_ascii=False)
    except ValueError:
        return quoted


def _overflows(number: re.Match[str]) -> bool:
    if number["float"]:
        return math.isinf(float(number[0]))
    return 0 < sys.get_int_max_str_digits() < len(number[0].lstrip("-"))


def _unique_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError
    return members


def _finite_float(spelling: str) -> float:
    if math.isinf(number := float(spelling)):
        raise ValueError
    return number


def _decimal(spelling: str) -> Decimal:
    # A number too small for a float reads as zero: exact arithmetic on 1e-999999999 would not end.
    return Decimal(spelling) if _finite_float(spelling) else Decimal("0.0")


def _refuse(spelling: str) -> NoReturn:
    raise ValueError


_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique_object, parse_float=_finite_float, parse_constant=_refuse
)
_DECIMAL_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique_object, parse_float=_decimal, parse_constant=_refuse
)
