"""A schema as JSON text, which is what caches key on, and back."""

import json
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from guided.errors import GrammarError, InputError
from guided.files import FilePath, JsonSyntaxError, parse_json, read_schema, unwrap_schema
from guided.limits import MAX_SCHEMA_BYTES, MAX_SCHEMA_DEPTH
from guided.schema.drafts import ASSERTIONS, UNNAMED

_SIGNS_OF_A_SCHEMA = {"$schema", "$id", "$defs", "$comment", "definitions"}
_ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"}


def schema_text(schema: object) -> str:
    """A schema given as a value or as text."""
    if isinstance(schema, str):
        return schema
    try:
        return json.dumps(unwrap_schema(schema), allow_nan=False, default=_plain)
    except RecursionError:
        raise GrammarError(
            f"the schema is nested deeper than the limit of {MAX_SCHEMA_DEPTH} levels"
        ) from None
    except (TypeError, ValueError) as error:
        raise GrammarError(f"the schema is not JSON: {error}") from None


def schema_file_text(path: FilePath) -> str:
    """The schema of a file, with the files beside it that it refers to."""
    from guided.schema.bundle import bundle

    schema = read_schema(path)
    if _is_plain_data(schema):
        keys = ", ".join(json.dumps(key)[:40] for key in list(schema)[:3])
        raise InputError(
            f"{path} is not a JSON Schema: none of its keys ({keys}) constrains anything, so it would allow "
            "every value; write {} if that is meant"
        )
    return schema_text(bundle(schema, Path(path)))


def parse_schema(source: str) -> Any:
    """The schema in a JSON text, out of any wrapper, with `Decimal`s for its floats."""
    if len(source.encode(errors="surrogatepass")) > MAX_SCHEMA_BYTES:
        raise GrammarError(f"the schema is larger than the limit of {MAX_SCHEMA_BYTES:,} bytes")
    try:
        return unwrap_schema(parse_json(source, max_depth=MAX_SCHEMA_DEPTH, decimals=True))
    except JsonSyntaxError as error:
        raise GrammarError(f"the schema cannot be read: {error}") from None


def _is_plain_data(schema: Any) -> bool:
    """Whether it looks like a sample given in place of the schema, or an unknown wrapper around one."""
    keys = schema.keys() if isinstance(schema, dict) else set()
    return keys.isdisjoint(ASSERTIONS[UNNAMED] | _SIGNS_OF_A_SCHEMA) and not keys <= _ANNOTATIONS


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    raise TypeError(f"it holds {value!r}")
