"""Words `jsonschema`'s errors in the terms of JSON, and keeps them short."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from jsonschema import ValidationError

from guided.schema.refs import pointer_to
from guided.schema.validation.preparing import REFUSAL, STRICT_INTEGER
from guided.schema.validation.problems import Problem

_LONGEST_QUOTE = 60
_OPTIONS_SHOWN = 10

_MESSAGES = {
    "type": "{value} is not of type {expected}",
    "enum": "{value} is not one of {expected}",
    "const": "{value} is not {expected}",
    "minimum": "{value} is less than the minimum of {expected}",
    "maximum": "{value} is greater than the maximum of {expected}",
    "exclusiveMinimum": "{value} is not greater than {expected}",
    "exclusiveMaximum": "{value} is not less than {expected}",
    "multipleOf": "{value} is not a multiple of {expected}",
    "minLength": "{value} has {size} characters, and the minimum is {expected}",
    "maxLength": "{value} has {size} characters, and the maximum is {expected}",
    "pattern": "{value} does not match the pattern {expected}",
    "format": "{value} does not have the format {expected}",
    "minItems": "the array has {size} items, and the minimum is {expected}",
    "maxItems": "the array has {size} items, and the maximum is {expected}",
    "uniqueItems": "{value} repeats item {detail}, and the items must be unique",
    "contains": "no item fits the schema under contains",
    "minContains": "fewer than {expected} items fit the schema under contains",
    "maxContains": "more than {expected} items fit the schema under contains",
    "minProperties": "the object has {size} keys, and the minimum is {expected}",
    "maxProperties": "the object has {size} keys, and the maximum is {expected}",
    "required": "the required key {key} is missing",
    "dependentRequired": "the key {key} is missing, and another key requires it",
    "anyOf": "{value} fits none of the options of anyOf",
    "oneOf": "{value} fits none of the options of oneOf",
    "not": "{value} fits the schema under not",
}


def problems_of(errors: Iterable[ValidationError]) -> Iterator[Problem]:
    waiting = [("", error) for error in errors][::-1]
    while waiting:
        parent, error = waiting.pop()
        pointer = parent + pointer_to(error.path)
        if intended := _errors_of_the_intended_option(error):
            waiting += [(pointer, inner) for inner in reversed(intended)]
        elif error.validator == REFUSAL:
            yield _refusal(pointer, str(error.validator_value))
        else:
            yield Problem(pointer, _message(error), str(error.validator))


def _refusal(pointer: str, holder: str) -> Problem:
    """For a value under `false`; `holder` is the keyword that holds the `false`."""
    message = "the schema allows no value here"
    if holder.endswith(("Properties", "properties")):
        message = "this key is not allowed"
    elif holder.endswith(("Items", "items")):
        message = "the array allows no item here"
    return Problem(pointer, message, holder)


def _errors_of_the_intended_option(error: ValidationError) -> list[ValidationError]:
    """If all options but one have another type or tag, that one's errors say more than "none fits"."""
    if error.validator not in ("anyOf", "oneOf"):
        return []
    options: dict[Any, list[ValidationError]] = {}
    for inner in error.context:
        options.setdefault(inner.relative_schema_path[0], []).append(inner)
    for rules_out in (_has_other_type, _has_other_tag):
        options = {index: errors for index, errors in options.items() if not any(map(rules_out, errors))}
        if len(options) == 1:
            return options.popitem()[1]
    return []


def _has_other_type(error: ValidationError) -> bool:
    return error.validator == "type" and not error.path


def _has_other_tag(error: ValidationError) -> bool:
    return error.validator in ("const", "enum") and len(error.path) <= 1


def _message(error: ValidationError) -> str:
    keyword, value = str(error.validator), error.instance
    if keyword == "propertyNames":
        return f"this key is not allowed: {next(problems_of(error.context)).message}"
    if keyword == "oneOf" and not error.context and error.validator_value:
        return f"{quote(value)} fits more than one option of oneOf"
    template = _MESSAGES[keyword]
    return template.format(
        value=quote(value),
        size=len(value) if isinstance(value, str | list | dict) else 0,
        expected=_expectation(keyword, error.validator_value) if "{expected}" in template else "",
        detail=error.message,
        key=quote(error.message),
    )


def _expectation(keyword: str, expected: Any) -> str:
    if keyword == "type":
        return " or ".join("integer" if name == STRICT_INTEGER else name for name in expected)
    if keyword not in ("enum", "const"):
        return quote(expected)
    shown = ", ".join(map(quote, expected.values[:_OPTIONS_SHOWN]))
    return shown + ", ..." * (len(expected.values) > _OPTIONS_SHOWN)


def quote(value: Any) -> str:
    """The beginning of a value, as JSON on one line."""
    if isinstance(value, Decimal):
        return str(value)
    chunks = json.JSONEncoder(ensure_ascii=False, default=float).iterencode(value)
    text = "".join(chunk[: _LONGEST_QUOTE + 1] for chunk in islice(chunks, _LONGEST_QUOTE + 1))
    text = text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."
    return text.encode(errors="backslashreplace").decode()
