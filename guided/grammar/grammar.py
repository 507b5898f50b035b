"""`Grammar`: what an output must look like, as a value that knows no vocabulary."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, TypedDict, TypeVar, Unpack, cast, overload

from guided.errors import GrammarError

T = TypeVar("T")
U = TypeVar("U")
Kind = Literal["json_schema", "regex", "choice", "lark", "gbnf", "llguidance"]


@dataclass(frozen=True)
class Grammar(Generic[T]):
    kind: Kind
    source: str
    options: Any = None
    python_type: Any = None
    compiled: str = field(default="", compare=False, repr=False)
    guards: Any = field(default=None, compare=False, repr=False)

    @staticmethod
    def of(spec: Any) -> "Grammar[Any]":
        if isinstance(spec, Grammar):
            return spec
        return Grammar.json_schema(spec)

    @staticmethod
    def json_schema(schema: Any, **options: Any) -> "Grammar[Any]":
        source = json.dumps(schema)
        try:
            from guided.grammar.json import JsonOptions, compile_schema
        except ImportError:  # TEMPORARY until the schema compiler lands
            return Grammar("json_schema", source, None, None, f"start: %json {source}")
        chosen = JsonOptions(**options)
        compiled = compile_schema(source, chosen)
        return Grammar("json_schema", source, chosen, None, compiled.lark, compiled.guards)

    @staticmethod
    def regex(pattern: str) -> "Grammar[str]":
        return Grammar("regex", pattern, compiled="start: /" + pattern.replace("/", "\\/") + "/")

    @staticmethod
    def choice(options: Iterable[str]) -> "Grammar[str]":
        options = list(options)
        return Grammar("choice", json.dumps(options), compiled="start: C\nC: " + " | ".join(map(json.dumps, options)))

    @staticmethod
    def lark(text: str) -> "Grammar[str]":
        return Grammar("lark", text, compiled=text)

    @property
    def schema(self) -> Any:
        return json.loads(self.source) if self.kind == "json_schema" else None

    @property
    def choices(self) -> tuple[str, ...] | None:
        return tuple(json.loads(self.source)) if self.kind == "choice" else None

    def parse(self, text: str) -> T:
        return cast(T, json.loads(text) if self.kind == "json_schema" else text)
