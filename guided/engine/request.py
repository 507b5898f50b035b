"""`Request`: a prompt, a grammar, and every option, each declared once."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from difflib import get_close_matches
from typing import Any, NamedTuple, Self

from typing_extensions import TypeForm

from guided.engine.tools import Tool, checked_choice, checked_tools
from guided.errors import RequestError
from guided.grammar import Grammar
from guided.limits import MAX_STOP_STRINGS, MAX_TOP_PROBABILITIES
from guided.sampling import SamplingOptions, checks
from guided.sampling.options import option

# What other libraries call an option, where its likeness to ours would not find it.
_OTHER_NAMES = {
    **dict.fromkeys(("schema", "json_schema", "response_format", "regex", "choice", "choices"), "grammar"),
    **dict.fromkeys(("logprobs", "n_probs", "top_n"), "top_probabilities"),
    "messages": "prompt",
    "n_predict": "max_tokens",
}


class Infill(NamedTuple):
    """The text before and after a gap for the model to fill."""

    prefix: str
    suffix: str


class Tokens(tuple[int, ...]):
    """A prompt that is already tokenised."""


type Prompt = str | Sequence[Mapping[str, Any]] | tuple[str, str] | Sequence[int]
type ToolSource = Mapping[str, Any] | Callable[..., Any] | Tool


@dataclass(frozen=True)
class Request[T = Any](SamplingOptions):
    """`prompt` is one user message, a list of messages, an `Infill` pair, or a list of token ids."""

    prompt: Prompt
    grammar: Grammar[T] | TypeForm[T] | Mapping[str, Any] | bool | None = None
    _: KW_ONLY
    system: str | None = option(None, "A system message to put before the prompt.")
    raw: bool = option(False, "Continue the prompt as plain text, without the chat template.")
    max_tokens: int = option(2048, "The most tokens to generate; the context may allow fewer.")
    close: bool = option(False, "Always finish validly within max_tokens, shortening values if need be.")
    stop: Sequence[str] = option((), "Texts that end the output and are left out of it.")
    top_probabilities: int = option(0, "Report this many of the likeliest tokens at each choice.")
    drafts: bool = option(True, "Guess ahead to save forward passes. It does not change what is sampled.")
    tools: Sequence[ToolSource] | None = ()
    tool_choice: str | Mapping[str, Any] | Callable[..., Any] | None = option(  # noqa: RUF009
        "auto", "Whether to call a tool: auto, required, none, or a tool's name."
    )
    parallel_tool_calls: bool = option(True, "Whether one reply may hold several tool calls.")
    reasoning_budget: int | None = option(
        None, "The most tokens that a thinking model may reason for; by default half of max_tokens."
    )
    trace: str | os.PathLike[str] | None = option(None, "Record the run in this file.")  # noqa: RUF009
    # The options of `Grammar.json_schema`, for tools and for a schema that is given as it is.
    extra_keys: bool | None = None
    any_order: bool | None = None
    layout: str | None = None

    def __new__(cls, *_: Any, **options: Any) -> Self:
        for name in options.keys() - cls.__dataclass_fields__.keys():
            similar = get_close_matches(name, [known.name for known in fields(cls)], n=1)
            meant = _OTHER_NAMES.get(name, next(iter(similar), None))
            hint = f"; did you mean {meant!r}?" if meant else ""
            raise RequestError(f"unknown option {name!r}{hint}", name)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keep("prompt", _checked_prompt(self.prompt))
        for name in ("raw", "close", "drafts", "parallel_tool_calls"):
            checks.flag(name, getattr(self, name))
        self._keep("max_tokens", checks.whole_number("max_tokens", self.max_tokens, 1))
        self._keep(
            "top_probabilities",
            checks.whole_number("top_probabilities", self.top_probabilities, 0, MAX_TOP_PROBABILITIES),
        )
        self._keep("stop", checks.texts("stop", [self.stop] if isinstance(self.stop, str) else self.stop))
        if "" in self.stop or len(self.stop) > MAX_STOP_STRINGS:
            raise checks.refusal("stop", f"at most {MAX_STOP_STRINGS} texts, none empty", self.stop)
        if self.reasoning_budget is not None:
            self._keep("reasoning_budget", checks.whole_number("reasoning_budget", self.reasoning_budget, 0))
        if not isinstance(self.trace, str | os.PathLike | None):
            raise checks.refusal("trace", "the path of a file", self.trace)
        tools = checked_tools(self.tools)
        self._keep("tools", tools)
        self._keep("tool_choice", checked_choice(self.tool_choice, tools))
        self._check_use_of_template()

    @property
    def schema_options(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in ("extra_keys", "any_order", "layout")}
        return {name: value for name, value in given.items() if value is not None}

    def resolve_grammar(self) -> Grammar[T] | None:
        """The answer's grammar, compiled with this request's schema options."""
        options = self.schema_options
        if self.grammar is not None and not isinstance(self.grammar, Grammar):
            return Grammar.json_schema(self.grammar, **options) if options else Grammar.of(self.grammar)
        if options and not self.tools:
            name = next(iter(options))
            raise RequestError(f"{name} needs a schema or type; a Grammar has its own options", name)
        return self.grammar

    def _check_use_of_template(self) -> None:
        if self.raw and isinstance(self.prompt, list):
            raise RequestError("raw=True continues a text; it cannot take a list of messages", "raw")
        if self.system is not None:
            _text("system", self.system)
        if self.raw or isinstance(self.prompt, Infill | Tokens):
            for name, is_given in (("system", self.system is not None), ("tools", self.tools)):
                if is_given:
                    raise RequestError(f"{name} needs the chat template: not raw, infill or token ids", name)


def _checked_prompt(prompt: object) -> Prompt:
    match prompt:
        case str():
            return _text("prompt", prompt)
        case tuple((str(prefix), str(suffix))):
            return Infill(_text("prompt", prefix), _text("prompt", suffix))
        case [int(), *_]:
            return Tokens(checks.whole_number("prompt", token, 0) for token in prompt)
        case list() | tuple():
            return list(prompt)  # the chat template checks each message
    raise checks.refusal("prompt", "a string, a list of messages or a (prefix, suffix) pair", prompt)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise checks.refusal(name, "a string", value)
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise RequestError(f"{name} holds a lone surrogate at character {error.start}", name) from None
    return value
