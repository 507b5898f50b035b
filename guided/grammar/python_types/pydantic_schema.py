"""Pydantic's JSON Schema, made as strict as Pydantic's validation.

Its own schemas leave much out: any string passes as a `Decimal`, or as the key of a `dict[int, str]`.
"""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from guided.grammar.json.numbers.spellings import FLOAT_DIGITS
from guided.grammar.python_types import pydantic_strings as strings
from guided.grammar.python_types.codec import CLOCK, DECIMAL, DURATION, Schema
from guided.grammar.python_types.keys import key_schema

_NUMBER_KEYWORDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
}


class StrictJsonSchema(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "skipped-discriminator", "non-serializable-default"}  # noqa: RUF012

    def generate_inner(self, schema: Any) -> Schema:
        generated = super().generate_inner(schema)
        name = generated.get("format")
        if isinstance(name, str) and name in strings.BY_FORMAT:
            _require(generated, strings.BY_FORMAT[name])
        return generated

    def str_schema(self, schema: Any) -> Schema:
        generated = super().str_schema(schema)
        is_stripped = schema.get("strip_whitespace", self._config.str_strip_whitespace)
        if is_stripped and generated.keys() & {"minLength", "pattern"}:
            _require(generated, {"pattern": r"^([^\s\x85]([^]*[^\s\x85])?)?$"})
        return generated

    def bytes_schema(self, schema: Any) -> Schema:
        generated = super().bytes_schema(schema)
        encoding = self._config.val_json_bytes
        if encoding == "utf8":  # lengths count bytes
            return {
                **generated,
                "format": "binary",
                **({"pattern": r"^[\x00-\x7f]*$"} if "max_length" in schema else {}),
            }
        return {"type": "string", "pattern": strings.encoded_bytes(encoding, schema)}

    def decimal_schema(self, schema: Any) -> Schema:
        number: Schema = {"type": "number"}
        number |= {
            keyword: float(schema[name]) for name, keyword in _NUMBER_KEYWORDS.items() if name in schema
        }
        digits, places = schema.get("max_digits"), schema.get("decimal_places")
        if digits is None and places is None:
            return number if len(number) > 1 else {"type": ["number", "string"], "pattern": DECIMAL}
        allowed_places = [places] if places is not None else range(min(digits, FLOAT_DIGITS) + 1)
        return {**number, "anyOf": [_fixed_point(digits, places) for places in allowed_places]}

    def uuid_schema(self, schema: Any) -> Schema:
        if not (version := schema.get("version")):
            return {"type": "string", "format": "uuid"}
        return {"type": "string", "pattern": strings.uuid(version)}

    def complex_schema(self, schema: Any) -> Schema:
        return {"type": "string", "pattern": strings.COMPLEX}

    def url_schema(self, schema: Any) -> Schema:
        return {**super().url_schema(schema), **strings.url(schema)}

    def multi_host_url_schema(self, schema: Any) -> Schema:
        return {**super().multi_host_url_schema(schema), **strings.url(schema)}

    def date_schema(self, schema: Any) -> Schema:
        return {"type": "string", "format": "date", **strings.date_bounds(schema)}

    def datetime_schema(self, schema: Any) -> Schema:
        generated = {"type": "string", **strings.date_bounds(schema)}
        if schema.get("tz_constraint") in (None, "aware"):
            return {**generated, "format": "date-time"}
        return _require(generated, {"pattern": strings.datetime_in_zone(schema["tz_constraint"])})

    def time_schema(self, schema: Any) -> Schema:
        return {"type": "string", "pattern": f"^{CLOCK}{strings.zone(schema.get('tz_constraint'))}$"}

    def timedelta_schema(self, schema: Any) -> Schema:
        generated = super().timedelta_schema(schema)
        return generated if generated["type"] != "string" else {"type": "string", "pattern": DURATION}

    def dict_schema(self, schema: Any) -> Schema:
        values = self.generate_inner(schema["values_schema"]) if "values_schema" in schema else {}
        generated: Schema = {"type": "object", "additionalProperties": values}
        keys = self.generate_inner(schema["keys_schema"]) if "keys_schema" in schema else {}
        if names := key_schema(keys, self._definition):
            generated["propertyNames"] = names
        self.update_with_validations(generated, schema, self.ValidationsMapping.object)
        return generated

    def _definition(self, schema: Schema) -> Schema:
        return self.resolve_ref_schema(schema) if "$ref" in schema else schema

    def tagged_union_schema(self, schema: Any) -> Schema:
        """Pydantic needs the tag even where it has a default; with the tag, no two options overlap."""
        generated = super().tagged_union_schema(schema)
        generated["anyOf"] = generated.pop("oneOf")
        discriminator = generated.pop("discriminator", {}).get("propertyName", schema["discriminator"])
        if isinstance(discriminator, str):
            generated["required"] = [discriminator]
        return generated


def _fixed_point(digits: int | None, places: int) -> Schema:
    step = {"multipleOf": float(f"1e-{places}")}
    if digits is None:
        return step
    limit = 10 ** max(digits - places, 0)
    return {**step, "exclusiveMinimum": -limit, "exclusiveMaximum": limit}


def _require(schema: Schema, keywords: Schema) -> Schema:
    """Add keywords in place, beside any of the same name."""
    if all(schema.get(keyword, value) == value for keyword, value in keywords.items()):
        schema.update(keywords)
    elif keywords not in schema.setdefault("allOf", []):
        schema["allOf"].append(keywords)
    return schema
