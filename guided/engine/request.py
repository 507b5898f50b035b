"""`Request`: a prompt, a grammar, and every option, each declared once."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from difflib import get_close_matches
from typing import Any, Generic, NamedTuple, Self, TypeAlias

from typing_extensions import TypeVar

from guided.errors import RequestError
from guided.grammar import Grammar
from guided.sampling import SamplingOptions, checks

T = TypeVar("T", default=Any)

MAX_STOP_STRINGS = 256
MAX_TOP_PROBABILITIES = 1000


class Infill(NamedTuple):
    """The text before and after a gap for the model to fill."""

    prefix: str
    suffix: str


Prompt: TypeAlias = str | Sequence[Mapping[str, Any]] | tuple[str, str]


def _option(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True)
class Request(SamplingOptions, Generic[T]):
    """`prompt` is one user message, a list of messages, or an `Infill` pair."""

    prompt: Prompt
    grammar: Grammar[T] | type[T] | Mapping[str, Any] | bool | None = None
    _: KW_ONLY
    system: str | None = _option(None, "A system message to put before the prompt.")
    raw: bool = _option(False, "Continue the prompt as plain text, without the chat template.")
    max_tokens: int = _option(2048, "The most tokens to generate; the context may allow fewer.")
    close: bool = _option(False, "Always finish validly within max_tokens, shortening values if need be.")
    stop: Sequence[str] = _option((), "Texts that end the output and are left out of it.")
    top_probabilities: int = _option(0, "Report this many of the likeliest tokens at each choice.")
    drafts: bool = _option(True, "Guess ahead to save forward passes. It does not change what is sampled.")
    # The options of `Grammar.json_schema`, for a schema that is given as it is.
    extra_keys: bool | None = None
    any_order: bool | None = None
    layout: str | None = None

    def __new__(cls, *_: Any, **options: Any) -> Self:
        for name in options.keys() - cls.__dataclass_fields__.keys():
            similar = get_close_matches(name, [known.name for known in fields(cls)], n=1)
            hint = f"; did you mean {similar[0]!r}?" if similar else ""
            raise RequestError(f"unknown option {name!r}{hint}", name)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keep("prompt", _checked_prompt(self.prompt))
        for name in ("raw", "close", "drafts"):
            checks.flag(name, getattr(self, name))
        self._keep("max_tokens", _whole_number("max_tokens", self.max_tokens, 1, 2**31 - 1))
        self._keep(
            "top_probabilities",
            _whole_number("top_probabilities", self.top_probabilities, 0, MAX_TOP_PROBABILITIES),
        )
        self._keep("stop", checks.texts("stop", [self.stop] if isinstance(self.stop, str) else self.stop))
        if "" in self.stop or len(self.stop) > MAX_STOP_STRINGS:
            raise checks.refusal("stop", f"at most {MAX_STOP_STRINGS} texts, none empty", self.stop)
        if self.raw and isinstance(self.prompt, list):
            raise RequestError("raw=True continues a text; it cannot take a list of messages", "raw")
        if self.system is not None:
            checks.texts("system", [self.system])
            if self.raw or isinstance(self.prompt, Infill):
                raise RequestError("a system message needs the chat template: not raw, not infill", "system")

    def resolve_grammar(self) -> Grammar[T] | None:
        """The grammar, compiled with this request's schema options."""
        given = {name: getattr(self, name) for name in ("extra_keys", "any_order", "layout")}
        options = {name: value for name, value in given.items() if value is not None}
        if not options:
            return None if self.grammar is None else Grammar.of(self.grammar)
        if self.grammar is None or isinstance(self.grammar, Grammar):
            name = next(iter(options))
            raise RequestError(f"{name} needs a schema or type; a Grammar has its own options", name)
        return Grammar.json_schema(self.grammar, **options)


def _checked_prompt(prompt: object) -> Prompt:
    match prompt:
        case str():
            return checks.texts("prompt", [prompt])[0]
        case tuple((str(), str())):
            return Infill(*checks.texts("prompt", prompt))
        case list() | tuple():
            return list(prompt)  # the chat template checks each message
    raise checks.refusal("prompt", "a string, a list of messages or a (prefix, suffix) pair", prompt)


def _whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise checks.refusal(name, f"a whole number from {low} to {high}", value)
    return int(value)
