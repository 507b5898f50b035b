"""Keywords in place of `jsonschema`'s, which match with `re`, divide floats, or take quadratic time.

These yield bare errors, and `messages` words them. An error's own message names the key at fault, if any.
"""

import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from jsonschema import ValidationError

from guided.schema.formats import format_matches, is_known_format
from guided.schema.patterns import pattern_matches
from guided.schema.validation.preparing import REFUSAL, Listed
from guided.schema.values import canonical, exact, is_number

Errors = Iterator[ValidationError]
Keyword = Callable[[Any, Any, Any, Any], Errors]


def _assertion(applies: Callable[[Any], bool], holds: Callable[[Any, Any], bool]) -> Keyword:
    def keyword(validator: Any, expected: Any, value: Any, schema: Any) -> Errors:
        if applies(value) and not holds(value, expected):
            yield ValidationError("")

    return keyword


def _on_numbers(holds: Callable[[Fraction, Fraction], bool]) -> Keyword:
    return _assertion(is_number, lambda value, expected: holds(exact(value), exact(expected)))


def _on_strings(holds: Callable[[Any, str], bool]) -> Keyword:
    return _assertion(lambda value: isinstance(value, str), lambda value, expected: holds(expected, value))


def _is_listed(value: Any, listed: Listed) -> bool:
    return canonical(value) in listed.keys


def _required(validator: Any, names: list[str], value: Any, schema: Any) -> Errors:
    if isinstance(value, dict):
        yield from (ValidationError(name) for name in names if name not in value)


def _dependent_required(validator: Any, needs: dict[str, list[str]], value: Any, schema: Any) -> Errors:
    if isinstance(value, dict):
        for key in needs.keys() & value.keys():
            yield from _required(validator, needs[key], value, schema)


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Errors:
    if wanted and isinstance(value, list):
        first_places: dict[Any, int] = {}
        for index, item in enumerate(value):
            if (first := first_places.setdefault(canonical(item), index)) != index:
                yield ValidationError(str(first), path=[index], instance=item)


def _property_names(validator: Any, subschema: Any, value: Any, schema: Any) -> Errors:
    for name in value if isinstance(value, dict) else ():
        if errors := list(validator.descend(name, subschema)):
            yield ValidationError(name, path=[name], context=errors)


def _pattern_properties(validator: Any, subschemas: dict[str, Any], value: Any, schema: Any) -> Errors:
    for name in value if isinstance(value, dict) else ():
        for pattern, subschema in subschemas.items():
            if pattern_matches(pattern, name):
                yield from validator.descend(value[name], subschema, path=name)


def _additional_properties(validator: Any, subschema: Any, value: Any, schema: Any) -> Errors:
    for name in value if isinstance(value, dict) and subschema is not True else ():
        if not is_declared(name, schema):
            yield from validator.descend(value[name], subschema, path=name)


def is_declared(name: str, schema: dict[str, Any]) -> bool:
    patterns = schema.get("patternProperties", ())
    return name in schema.get("properties", ()) or any(pattern_matches(pattern, name) for pattern in patterns)


KEYWORDS: dict[str, Keyword] = {
    REFUSAL: _assertion(lambda value: True, lambda value, holder: False),
    "enum": _assertion(lambda value: True, _is_listed),
    "const": _assertion(lambda value: True, _is_listed),
    "minimum": _on_numbers(operator.ge),
    "maximum": _on_numbers(operator.le),
    "exclusiveMinimum": _on_numbers(operator.gt),
    "exclusiveMaximum": _on_numbers(operator.lt),
    "multipleOf": _on_numbers(lambda value, step: value % step == 0),
    "pattern": _on_strings(pattern_matches),
    "format": _on_strings(lambda name, text: not is_known_format(name) or format_matches(name, text)),
    "required": _required,
    "dependentRequired": _dependent_required,
    "uniqueItems": _unique_items,
    "propertyNames": _property_names,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
}
