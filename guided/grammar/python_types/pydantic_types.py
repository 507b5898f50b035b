"""Types that Pydantic describes and validates."""

import json
from typing import Any

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter

from guided.errors import GrammarError
from guided.grammar.python_types.codec import Schema
from guided.grammar.python_types.pydantic_schema import StrictJsonSchema


class PydanticType:
    def __init__(self, hint: Any) -> None:
        self._hint = hint
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(hint)
        except (PydanticUserError, PydanticUndefinedAnnotation) as error:
            raise self._refusal(error.message) from None

    def schema(self, suffix: str) -> tuple[Schema, dict[str, Schema]]:
        """Its schema and the definitions in it, whose names end in `suffix`."""
        try:
            schema = self._adapter.json_schema(
                ref_template=f"#/$defs/{{model}}{suffix}", schema_generator=StrictJsonSchema
            )
        except (PydanticUserError, PydanticUndefinedAnnotation) as error:
            raise self._refusal(error.message) from None
        return schema, {name + suffix: definition for name, definition in schema.pop("$defs", {}).items()}

    def decode(self, value: Any) -> Any:
        # As JSON, since a strict model takes a date from a JSON string but not from a Python one.
        return self._adapter.validate_json(json.dumps(value))

    def _refusal(self, reason: str) -> GrammarError:
        return GrammarError(f"{self._hint!r} has no JSON Schema: {reason.partition('. Set ')[0]}")
