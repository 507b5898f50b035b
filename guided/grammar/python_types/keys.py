"""Dictionary keys. JSON has only strings for them, so `dict[int, ...]` must spell its keys as integers."""

import json
from collections.abc import Callable
from typing import Any

from guided.errors import GrammarError
from guided.grammar.json.numbers.intervals import Interval
from guided.grammar.json.numbers.spellings import integer_spellings
from guided.grammar.python_types.codec import Schema
from guided.schema.values import exact

_KEY_DIGITS = 18
_PATTERNS = {"number": r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?", "boolean": "true|false"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}


def key_schema(schema: Schema, follow: Callable[[Schema], Schema]) -> Schema:
    """The `propertyNames` for keys whose type has this schema. `follow` looks behind a `$ref`."""
    schema = follow(schema)
    kinds = schema.get("type", "string")
    if "anyOf" in schema:
        return {"anyOf": [key_schema(option, follow) for option in schema["anyOf"]]}
    if "enum" in schema or "const" in schema:
        return {"enum": [_as_key(value) for value in schema.get("enum", [schema.get("const")])]}
    if "string" in kinds:
        return {keyword: value for keyword, value in schema.items() if keyword != "type"}
    if kinds == "null":
        return {"enum": []}
    if kinds == "integer" and "multipleOf" not in schema:
        return {"pattern": f"^({'|'.join(integer_spellings(_interval(schema), _KEY_DIGITS))})$"}
    if kinds in _PATTERNS and not schema.keys() & {*_BOUNDS, "multipleOf"}:
        return {"pattern": f"^({_PATTERNS[kinds]})$"}
    raise GrammarError(
        f"a dictionary's keys cannot be generated for {json.dumps(schema)}; use a list of pairs"
    )


def _as_key(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _interval(schema: Schema) -> Interval:
    low = schema.get("exclusiveMinimum", schema.get("minimum"))
    high = schema.get("exclusiveMaximum", schema.get("maximum"))
    low, high = (None if end is None else exact(end) for end in (low, high))
    return Interval(low, high, "exclusiveMinimum" in schema, "exclusiveMaximum" in schema)
