"""`jsonschema`, set up to read a schema exactly as the compiler does."""

import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from jsonschema import Draft202012Validator, validators

from guided.errors import InputError
from guided.limits import MAX_DOCUMENT_DEPTH
from guided.schema.refs import pointer_to
from guided.schema.source import parse_schema
from guided.schema.validation.keywords import KEYWORDS
from guided.schema.validation.messages import problems_of
from guided.schema.validation.preparing import STRICT_INTEGER, prepare
from guided.schema.validation.problems import Problem
from guided.schema.validation.references import reference, remembering_verdicts
from guided.schema.validation.unevaluated import unevaluated_items, unevaluated_properties
from guided.schema.values import is_number

_PreparedValidator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        **KEYWORDS,
        "$ref": reference,
        "unevaluatedItems": unevaluated_items,
        "unevaluatedProperties": unevaluated_properties,
    },
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "integer": lambda _, value: is_number(value) and value == int(value),
            STRICT_INTEGER: lambda _, value: is_number(value) and isinstance(value, int),
        }
    ),
)

_MOST_INTEGER_BITS = 14_000  # Python refuses to write longer ones as text


class Validator:
    def __init__(self, source: str) -> None:
        self._validator = _PreparedValidator(prepare(parse_schema(source)))

    def problems(self, value: Any) -> list[Problem]:
        if foreign := list(_foreign_parts(value)):
            return foreign
        with remembering_verdicts():
            return list(dict.fromkeys(problems_of(self._validator.iter_errors(value))))


def _foreign_parts(value: Any) -> Iterator[Problem]:
    """The parts of a Python value that JSON cannot hold."""
    waiting: list[tuple[Any, tuple[Any, ...]]] = [(value, ())]
    while waiting:
        part, path = waiting.pop()
        if fault := _fault(part):
            yield Problem(pointer_to(path), fault)
        elif isinstance(part, dict | list):
            if len(path) >= MAX_DOCUMENT_DEPTH:
                raise InputError(f"the value is nested deeper than the limit of {MAX_DOCUMENT_DEPTH} levels")
            members = part.items() if isinstance(part, dict) else enumerate(part)
            waiting += [(member, (*path, step)) for step, member in members if not isinstance(member, str)]


def _fault(part: Any) -> str | None:
    if isinstance(part, dict):
        return None if all(isinstance(key, str) for key in part) else "the keys of a JSON object are strings"
    if isinstance(part, float | Decimal):
        return None if math.isfinite(part) else f"{part} is not a JSON number"
    if isinstance(part, int):
        return None if part.bit_length() <= _MOST_INTEGER_BITS else "the number is too large"
    return None if isinstance(part, str | list | None) else f"a Python {type(part).__name__} is not JSON"
