"""A schema as the text that a `Grammar` keeps, and what is read back from that text."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from guided.errors import GrammarError


def schema_text(schema: object) -> str:
    return schema if isinstance(schema, str) else dump(schema)


def dump(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False, default=_plain)
    except RecursionError:
        raise GrammarError("the schema is nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise GrammarError(f"the schema is not JSON: {error}") from None


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    raise TypeError(f"it holds {value!r}")


def listed_values(source: str) -> tuple[str, ...] | None:
    return None


def checked_value(source: str, text: str) -> Any:
    return json.loads(text)
