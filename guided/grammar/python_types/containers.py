"""The codecs of lists, sets, tuples, dictionaries and unions, from those of their parts."""

import json
from collections import OrderedDict, abc, deque
from collections.abc import Callable
from functools import cache
from typing import Any

from guided.grammar.python_types.codec import Codec, Schema
from guided.grammar.python_types.keys import key_schema
from guided.schema.source import schema_text
from guided.schema.validation import validator_for

COLLECTIONS: dict[Any, type] = {
    **dict.fromkeys((list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable), list),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), set),
    **{kind: kind for kind in (frozenset, deque, tuple)},
}
MAPPINGS: dict[Any, type] = {
    **dict.fromkeys((dict, abc.Mapping, abc.MutableMapping), dict),
    OrderedDict: OrderedDict,
}


def collection(kind: type, item: Codec) -> Codec:
    schema: Schema = {"type": "array", "items": item.schema}
    if kind in (set, frozenset):
        schema["uniqueItems"] = True
    return Codec(schema, lambda values: kind(map(item.decode, values)))


def fixed_tuple(items: list[Codec]) -> Codec:
    schema: Schema = {"type": "array", "minItems": len(items), "maxItems": len(items)}
    if items:
        schema["prefixItems"] = [item.schema for item in items]
    return Codec(schema, lambda values: tuple(item.decode(v) for item, v in zip(items, values, strict=True)))


def mapping(kind: type, key: Codec, value: Codec, definitions: dict[str, Schema]) -> Codec:
    def follow(schema: Schema) -> Schema:
        return definitions[schema["$ref"].removeprefix("#/$defs/")] if "$ref" in schema else schema

    schema: Schema = {"type": "object", "additionalProperties": value.schema}
    if names := key_schema(key.schema, follow):
        schema["propertyNames"] = names
    fits_as_text = _fits(key, definitions)

    def decode_key(name: str) -> Any:
        return key.decode(name if not names or fits_as_text(name) else json.loads(name))

    return Codec(schema, lambda members: kind({decode_key(k): value.decode(v) for k, v in members.items()}))


def union(options: list[Codec], definitions: dict[str, Schema]) -> Codec:
    """A value is decoded as the first option that it fits; 1 stays an int, though a float would take it."""
    ordered = sorted(options, key=lambda option: option.schema.get("type") not in ("null", "integer"))
    tests = [(_fits(option, definitions), option) for option in ordered[:-1]]

    def decode(value: Any) -> Any:
        return next((option for fits, option in tests if fits(value)), ordered[-1]).decode(value)

    return Codec({"anyOf": [option.schema for option in options]}, decode)


def _fits(codec: Codec, definitions: dict[str, Schema]) -> Callable[[Any], bool]:
    if codec.schema == {"type": "null"}:
        return lambda value: value is None

    @cache
    def source() -> str:  # on first use, when the definitions are complete
        return schema_text({**codec.schema, "$defs": definitions})

    return lambda value: not validator_for(source()).problems(value)
