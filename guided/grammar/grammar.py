"""`Grammar`: what an output must look like, as a value that knows no vocabulary."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, TypedDict, Unpack, cast, get_args, overload

from typing_extensions import TypeForm

from guided.errors import GrammarError
from guided.grammar import choice, json_source
from guided.grammar.grammar_files import read_grammar
from guided.grammar.json import JsonOptions, Layout, compile_schema
from guided.grammar.source import compile_source
from guided.schema.source import schema_file_text, schema_text

Kind = Literal["json_schema", "regex", "choice", "lark", "gbnf", "llguidance"]


class SchemaOptions(TypedDict, total=False):
    """The fields of `JsonOptions`, as keyword arguments."""

    extra_keys: bool
    any_order: bool
    layout: Layout | None
    final_newline: bool


@dataclass(frozen=True, repr=False)
class Grammar[T = Any]:
    """Immutable, hashable and picklable; `T` is the type of a result's value. Use the static methods.

    `source` is the text in the language that `kind` names (JSON for a schema or a choice). `compiled` is
    its translation for llguidance, and `guards` holds what that cannot say.
    """

    kind: Kind
    source: str
    options: JsonOptions | None = None
    python_type: Any = field(default=None, hash=False)  # an Annotated type may have no hash
    compiled: str = field(init=False, compare=False)
    guards: Any = field(init=False, compare=False, default=None)

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise GrammarError(f"a grammar is one of {', '.join(get_args(Kind))}, not {self.kind!r}")
        if not isinstance(self.source, str):
            raise GrammarError(f"a {self.kind} grammar is a string, not {type(self.source).__name__}")
        if self.kind == "json_schema":
            compiled = compile_schema(self.source, self.options or JsonOptions())
            self.__dict__.update(compiled=compiled.lark, guards=compiled.guards)
        else:
            self.__dict__.update(compiled=compile_source(self.kind, self.source))

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar, (self.kind, self.source, self.options, self.python_type)

    def __repr__(self) -> str:
        shown = self.source if len(self.source) <= 60 else self.source[:57] + "..."
        return f"<Grammar {self.kind} {shown!r}>"

    @overload
    @staticmethod
    def of[U](spec: Grammar[U]) -> Grammar[U]: ...
    @overload
    @staticmethod
    def of[U](spec: TypeForm[U]) -> Grammar[U]: ...
    @overload
    @staticmethod
    def of(spec: object) -> Grammar[Any]: ...
    @staticmethod
    def of(spec: object) -> Grammar[Any]:
        """A Grammar as it is, or the grammar of a schema or a Python type."""
        if isinstance(spec, Grammar):
            return spec
        if isinstance(spec, str | bytes | os.PathLike):
            raise GrammarError(
                "a text or a path could mean several grammars: use Grammar.json_schema, .regex, .lark, "
                ".gbnf or .from_file"
            )
        return Grammar.json_schema(spec)

    @overload
    @staticmethod
    def json_schema[U](schema: TypeForm[U], **options: Unpack[SchemaOptions]) -> Grammar[U]: ...
    @overload
    @staticmethod
    def json_schema(schema: object, **options: Unpack[SchemaOptions]) -> Grammar[Any]: ...
    @staticmethod
    def json_schema(schema: object, **options: Unpack[SchemaOptions]) -> Grammar[Any]:
        """JSON for a schema (a dict, a boolean, JSON text or a `Path`) or a Python type."""
        chosen = _json_options(options)
        if isinstance(schema, Mapping | bool | str):
            return Grammar("json_schema", schema_text(schema), chosen)
        if isinstance(schema, os.PathLike):
            return Grammar("json_schema", schema_file_text(schema), chosen)
        if isinstance(schema, list | tuple | set):
            raise GrammarError("a list is not a schema; for one of several texts use Grammar.choice")
        from guided.grammar.python_types import schema_of

        return Grammar("json_schema", schema_text(schema_of(schema)), chosen, schema)

    @staticmethod
    def regex(pattern: str | re.Pattern[str]) -> Grammar[str]:
        """The texts that `pattern` matches from start to end."""
        if isinstance(pattern, re.Pattern):
            if pattern.flags & ~(re.UNICODE | re.ASCII):
                raise GrammarError("a compiled regex may have no flags: pass its text, with (?i) or (?s)")
            pattern = pattern.pattern
        return Grammar("regex", pattern)

    @staticmethod
    def choice(options: Iterable[str]) -> Grammar[str]:
        """Exactly one of these texts."""
        return Grammar("choice", choice.source_of(options))

    @staticmethod
    def lark(text: str) -> Grammar[str]:
        """A grammar in llguidance's dialect of Lark."""
        return Grammar("lark", text)

    @staticmethod
    def gbnf(text: str) -> Grammar[str]:
        """A grammar in llama.cpp's GBNF."""
        return Grammar("gbnf", text)

    @staticmethod
    def llguidance(grammars: str | Mapping[str, Any]) -> Grammar[str]:
        """llguidance's own list of grammars, as in an `.ll.json` file."""
        return Grammar("llguidance", schema_text(grammars))

    @staticmethod
    def from_file(path: str | os.PathLike[str], **options: Unpack[SchemaOptions]) -> Grammar[Any]:
        """The grammar in a file, whose extension names the language. `options` are for a schema."""
        try:
            kind, source = read_grammar(path)
            if options and kind != "json_schema":
                raise GrammarError(f"this is a {kind} grammar, and {next(iter(options))} is for schemas")
            return Grammar(kind, source, _json_options(options) if kind == "json_schema" else None)
        except GrammarError as error:
            cause = error.args[0].removeprefix(f"{path}: ")
            raise GrammarError(f"{path}: {cause}", error.pointer) from None

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data for `from_dict`. A Python type is kept as its schema."""
        data: dict[str, Any] = {"kind": self.kind, "source": self.source}
        return data if self.options is None else {**data, "options": asdict(self.options)}

    @staticmethod
    def from_dict(data: Any) -> Grammar[Any]:
        match data:
            case {"kind": "json_schema", "source": str(source)}:
                return Grammar.json_schema(source, **asdict(_json_options(data.get("options", {}))))
            case {"kind": str(kind), "source": str(source)}:
                return Grammar(cast(Kind, kind), source)
        raise GrammarError('a saved grammar is an object with the strings "kind" and "source"')

    @property
    def schema(self) -> Any:
        """A fresh copy of the JSON Schema, or None for the other languages."""
        return json_source.schema_in(self.source) if self.kind == "json_schema" else None

    @cached_property
    def choices(self) -> tuple[str, ...] | None:
        """Every text of a choice, or of a schema that lists its values; else None."""
        if self.kind == "choice":
            return tuple(choice.options_of(self.source))
        return json_source.listed_texts(self.source) if self.kind == "json_schema" else None

    def parse(self, text: str) -> T:
        """The value of a finished text. JSON is checked against the original schema and type."""
        if self.kind != "json_schema":
            return cast(T, text)
        value = json_source.checked_value(self.source, text)
        if self.python_type is not None:
            from guided.grammar.python_types import instance_of

            value = instance_of(self.python_type, text)
        return cast(T, value)


def _json_options(options: object) -> JsonOptions:
    known = [option.name for option in fields(JsonOptions)]
    if not isinstance(options, Mapping):
        raise GrammarError(f"a schema's options are an object, not {options!r}")
    for name in options.keys() - known:
        raise GrammarError(f"unknown option {name!r}; a schema takes {', '.join(known)}")
    return JsonOptions(**options)
