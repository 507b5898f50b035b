"""Walks a type, and gives each class in it one definition."""

import dataclasses
import re
from collections.abc import Callable
from enum import Enum
from itertools import count
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from guided.errors import GrammarError, requires_extra
from guided.grammar.python_types import containers, records
from guided.grammar.python_types.codec import PLAIN_TYPES, Codec, Schema, one_of

_PYDANTIC_PACKAGES = ("pydantic", "annotated_types")
_PYDANTIC_MARKS = ("__get_pydantic_core_schema__", "__pydantic_config__")


class Builder:
    def __init__(self) -> None:
        self._definitions: dict[str, Schema] = {}
        self._named: list[tuple[Any, Codec]] = []

    def document(self, python_type: Any) -> Codec:
        schema, decode = self._codec(python_type)
        if schema.keys() == {"$ref"}:
            schema = self._root_definition(schema["$ref"])
        return Codec({**schema, "$defs": self._definitions} if self._definitions else schema, decode)

    def _root_definition(self, reference: str) -> Schema:
        """The root class stands at the top, where readers of a tool's parameters look for it."""
        name = reference.removeprefix("#/$defs/")
        is_recursive = repr(reference) in repr(self._definitions)
        return self._definitions[name] if is_recursive else self._definitions.pop(name)

    def _codec(self, hint: Any) -> Codec:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if _is_pydantics(origin) or (origin is Annotated and any(map(_is_pydantics, arguments[1:]))):
            return self._from_pydantic(hint)
        if origin is Annotated:
            schema, decode = self._codec(arguments[0])
            texts = [note for note in arguments[1:] if isinstance(note, str)]
            return Codec({**schema, "description": texts[-1]} if texts else schema, decode)
        if origin is Literal:
            return one_of(arguments)
        if origin is Union:
            return containers.union([self._codec(option) for option in arguments], self._definitions)
        if isinstance(hint, TypeVar) and hint.has_default():
            return self._codec(hint.__default__)
        if isinstance(hint, TypeVar):
            return self._codec(hint.__bound__ or Union[hint.__constraints__ or (Any,)])  # noqa: UP007
        if hasattr(hint, "__supertype__"):
            return self._codec(hint.__supertype__)
        if type(origin).__name__ == "TypeAliasType":
            aliased = records.substitute(origin.__value__, records.type_arguments(origin, arguments))
            return self._defined(hint, origin.__name__, lambda: self._codec(aliased))
        if not isinstance(origin, type | None):
            raise GrammarError(f"{hint!r} is neither a schema nor a type")
        return self._class(hint, origin, arguments)

    def _class(self, hint: Any, cls: Any, arguments: tuple[Any, ...]) -> Codec:
        if cls in PLAIN_TYPES:
            return PLAIN_TYPES[cls]
        if issubclass(cls, Enum):
            return one_of(cls)
        if records.is_record(cls):
            return self._defined(hint, cls.__name__, lambda: self._record(cls, arguments))
        if cls is tuple and (hint == tuple[()] or (arguments and arguments[-1] is not Ellipsis)):
            return containers.fixed_tuple([self._codec(item) for item in arguments])
        if cls in containers.COLLECTIONS:
            return containers.collection(containers.COLLECTIONS[cls], self._codec((*arguments, Any)[0]))
        if cls in containers.MAPPINGS:
            key, value = map(self._codec, arguments or (str, Any))
            return containers.mapping(containers.MAPPINGS[cls], key, value, self._definitions)
        return self._from_pydantic(hint)

    def _defined(self, hint: Any, title: str, build: Callable[[], Codec]) -> Codec:
        """A reference that is known before its target is built, so that types can recurse."""
        for known, reference in self._named:
            if known == hint:
                return reference
        stem = re.sub(r"\W", "_", title, flags=re.ASCII)
        name = next(name for n in count(1) if (name := stem + _suffix(n)) not in self._definitions)
        self._definitions[name] = {}
        reference = Codec({"$ref": f"#/$defs/{name}"}, lambda value: target.decode(value))
        self._named.append((hint, reference))
        target = build()
        self._definitions[name] = target.schema
        return reference

    def _record(self, cls: Any, arguments: tuple[Any, ...]) -> Codec:
        variables = records.type_arguments(cls, arguments)
        fields = records.fields_of(cls)
        codecs = {field.name: self._codec(records.substitute(field.type, variables)) for field in fields}
        schema = {
            "title": cls.__name__,
            "type": "object",
            "properties": {name: codec.schema for name, codec in codecs.items()},
            "required": [field.name for field in fields if field.required],
            "additionalProperties": False,
        }
        return Codec(schema, lambda members: cls(**{k: codecs[k].decode(v) for k, v in members.items()}))

    def _from_pydantic(self, hint: Any) -> Codec:
        with requires_extra("pydantic"):
            from guided.grammar.python_types.pydantic_types import PydanticType

        described = PydanticType(hint)
        for attempt in count(1):
            schema, definitions = described.schema(_suffix(attempt))
            if all(self._definitions.get(name, own) == own for name, own in definitions.items()):
                break
        self._definitions.update(definitions)
        return Codec(schema, described.decode)


def _suffix(attempt: int) -> str:
    return f"_{attempt}" if attempt > 1 else ""


def _is_pydantics(thing: Any) -> bool:
    """Whether a class or an annotation means something that only Pydantic knows."""
    module = thing.__module__ if isinstance(thing, type) else type(thing).__module__
    if module.startswith(_PYDANTIC_PACKAGES) or any(hasattr(thing, mark) for mark in _PYDANTIC_MARKS):
        return True
    if not (isinstance(thing, type) and dataclasses.is_dataclass(thing)):
        return False
    defaults = (type(field.default).__module__ for field in dataclasses.fields(thing))
    return hasattr(thing, "__pydantic_fields__") or "pydantic.fields" in defaults
