"""`unevaluatedProperties` and `unevaluatedItems`, on prepared schemas."""

from collections.abc import Iterator
from typing import Any

from guided.schema.validation.keywords import Errors, is_declared
from guided.schema.validation.preparing import CONTAINS_EVALUATES


def unevaluated_properties(validator: Any, subschema: Any, value: Any, schema: Any) -> Errors:
    if not isinstance(value, dict):
        return
    names = list(value)
    for applied in _applied_schemas(validator, value, schema):
        if "additionalProperties" in applied or (
            applied is not schema and "unevaluatedProperties" in applied
        ):
            return
        names = [name for name in names if not is_declared(name, applied)]
    for name in names:
        yield from validator.descend(value[name], subschema, path=name)


def unevaluated_items(validator: Any, subschema: Any, value: Any, schema: Any) -> Errors:
    if not isinstance(value, list):
        return
    indexes = list(range(len(value)))
    for applied in _applied_schemas(validator, value, schema):
        if "items" in applied or (applied is not schema and "unevaluatedItems" in applied):
            return
        indexes = [index for index in indexes if index >= len(applied.get("prefixItems", ()))]
        if CONTAINS_EVALUATES in applied:
            indexes = [
                index for index in indexes if not _passes(validator, value[index], applied["contains"])
            ]
    for index in indexes:
        yield from validator.descend(value[index], subschema, path=index)


def _applied_schemas(validator: Any, value: Any, schema: Any) -> Iterator[dict[str, Any]]:
    """The schema, and those within it that apply to the same value and whose keywords count as evaluated."""
    waiting, seen = [schema], set()
    while waiting:
        applied = waiting.pop()
        if not isinstance(applied, dict) or id(applied) in seen:
            continue
        seen.add(id(applied))
        yield applied
        waiting += applied.get("allOf", ())
        options = [*applied.get("anyOf", ()), *applied.get("oneOf", ())]
        waiting += [option for option in options if _passes(validator, value, option)]
        if "$ref" in applied:
            waiting.append(applied["$ref"].schema)
        if "if" in applied:
            keywords = ("if", "then") if _passes(validator, value, applied["if"]) else ("else",)
            waiting += [applied.get(keyword) for keyword in keywords]
        if isinstance(value, dict):
            waiting += [inner for name, inner in applied.get("dependentSchemas", {}).items() if name in value]


def _passes(validator: Any, value: Any, schema: Any) -> bool:
    return next(validator.descend(value, schema), None) is None
