"""Schemas in files, and in the wrappers that chat APIs put around them."""

from collections.abc import Mapping
from typing import Any

from guided.errors import GrammarError, InputError
from guided.files.data import read_data
from guided.files.text import FilePath
from guided.limits import MAX_SCHEMA_BYTES, MAX_SCHEMA_DEPTH

# No draft has these keywords, so a wrapper read as a schema would allow anything.
_PAYLOAD_KEYS = (
    "response_format",
    "json_schema",
    "function",
    "schema",
    "parameters",
    "input_schema",
    "inputSchema",
)
_WRAPPER_TYPES = (None, "json_schema", "function")
# With one of these it is a schema in its own right, whatever else it holds.
_SCHEMA_KEYS = frozenset(
    {"$ref", "allOf", "anyOf", "oneOf", "not", "if", "enum", "const", "items", "prefixItems", "required"}
    | {"properties", "patternProperties", "additionalProperties"}
)


def read_schema(path: FilePath) -> Any:
    """The schema in a JSON or YAML file, out of any wrapper. Its `$ref`s are left as they are."""
    schema = unwrap_schema(read_data(path, MAX_SCHEMA_BYTES, MAX_SCHEMA_DEPTH))
    if not isinstance(schema, dict | bool):
        raise InputError(f"{path} holds no schema: a schema is an object, true or false")
    return schema


def unwrap_schema(value: Any) -> Any:
    """The schema inside OpenAI's `{"name", "schema"}`, a `response_format` or a tool; else the value."""
    for _ in _PAYLOAD_KEYS:
        if not (payload := _payload_key(value)):
            break
        value = value[payload]
        if not isinstance(value, Mapping | bool):
            raise GrammarError(f'"{payload}" must hold a schema, which is an object, true or false')
    return value


def _payload_key(value: Any) -> str | None:
    if not isinstance(value, Mapping) or value.get("type") not in _WRAPPER_TYPES:
        return None
    return next((key for key in _PAYLOAD_KEYS if key in value and _SCHEMA_KEYS.isdisjoint(value)), None)
