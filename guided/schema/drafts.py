"""The drafts of JSON Schema, and the keywords that each one has."""

import re
from typing import Any

# A schema that names no draft is read as 2020-12, and may also use the spellings of the older ones.
UNNAMED = 9999

_DRAFT_IN_URI = re.compile(r"json-schema\.org/draft(?:-0([467])|/(2019|2020)-)")

_DRAFT_4 = frozenset(
    {"$ref", "type", "nullable", "enum", "allOf", "anyOf", "oneOf", "not"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "pattern", "format"}
    | {"items", "additionalItems", "minItems", "maxItems", "uniqueItems"}
    | {"properties", "patternProperties", "additionalProperties", "required", "dependencies"}
    | {"minProperties", "maxProperties"}
)
_DRAFT_6 = _DRAFT_4 | {"const", "contains", "propertyNames"}
_DRAFT_7 = _DRAFT_6 | {"if", "then", "else"}
_SINCE_2019 = _DRAFT_7 | {
    *("dependentRequired", "dependentSchemas", "minContains", "maxContains"),
    *("unevaluatedItems", "unevaluatedProperties"),
}
_DRAFT_2019 = _SINCE_2019 | {"$recursiveRef"}
_DRAFT_2020 = (_SINCE_2019 - {"additionalItems"}) | {"$dynamicRef", "prefixItems"}

# The keywords that can make a value invalid. All others are annotations.
ASSERTIONS = {
    4: _DRAFT_4,
    6: _DRAFT_6,
    7: _DRAFT_7,
    2019: _DRAFT_2019,
    2020: _DRAFT_2020,
    UNNAMED: _DRAFT_2019 | _DRAFT_2020,
}


def draft_of(schema: Any, default: int = UNNAMED) -> int:
    """4, 6, 7, 2019 or 2020, as `$schema` says."""
    uri = schema.get("$schema") if isinstance(schema, dict) else None
    named = _DRAFT_IN_URI.search(uri) if isinstance(uri, str) else None
    return int(named[1] or named[2]) if named else default


def assertions_of(schema: dict[str, Any], draft: int) -> dict[str, Any]:
    """The keywords of `schema` that count in `draft`. Up to draft 7, a `$ref` hides those beside it."""
    if draft <= 7 and "$ref" in schema:
        return {"$ref": schema["$ref"]}
    known = ASSERTIONS[draft]
    return {keyword: value for keyword, value in schema.items() if keyword in known}


def identifier_of(schema: dict[str, Any], draft: int) -> str | None:
    """The URI that `schema` gives itself."""
    if draft <= 7 and "$ref" in schema:
        return None
    uri = schema.get("id" if draft == 4 or (draft == UNNAMED and "$id" not in schema) else "$id")
    return uri if isinstance(uri, str) else None
