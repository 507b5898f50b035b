"""What a caller gets: outputs while a stream runs, and the result at its end."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from guided.engine.confidence import confidence_by_pointer
from guided.engine.partial import PartialJson
from guided.engine.sequence import FinishReason
from guided.engine.tools import ToolCall
from guided.engine.usage import Usage
from guided.errors import IncompleteError, ResultError
from guided.grammar import Grammar
from guided.trace import Candidate, Step, Trace

_WHY_INCOMPLETE = {
    "length": "it reached the limit of {count} tokens; raise max_tokens (the context must have room for "
    "them), or use close=True (--close)",
    "stop_string": "a stop string cut it short after {count} tokens",
    "cancelled": "it was cancelled after {count} tokens",
}


@dataclass(frozen=True, kw_only=True)
class Result[T = Any]:
    """A whole reply. With `finish_reason` "stop" or "closed" its value has passed the original schema."""

    text: str
    """The answer alone, without reasoning or tool calls."""
    finish_reason: FinishReason
    usage: Usage
    reasoning: str
    tool_calls: list[ToolCall]
    shortened: list[str]
    """With close=True, the JSON pointers of the values that were cut short or filled in."""
    answer_steps: list[Step] = field(repr=False)
    """The tokens of `text`."""
    grammar: Grammar[T] | None = field(repr=False)
    trace: Trace = field(repr=False, compare=False)
    _value: Any = field(repr=False)
    _end_probability: float = field(repr=False)

    @property
    def value(self) -> T:
        """The parsed JSON or the instance of the type asked for; for other grammars, the text."""
        if why := _WHY_INCOMPLETE.get(self.finish_reason):
            reason = why.format(count=self.usage.completion_tokens)
            raise IncompleteError(f"the answer is incomplete: {reason}", self.text)
        if self.tool_calls:
            raise ResultError("the model called tools instead of answering: see tool_calls", self.text)
        value: T = self._value
        return value

    @property
    def is_call(self) -> bool:
        """Whether the reply is whole, and calls tools in place of an answer."""
        return bool(self.tool_calls) and self.finish_reason not in _WHY_INCOMPLETE

    @property
    def steps(self) -> list[Step]:
        """Every token of the reply."""
        return self.trace.steps

    @property
    def message(self) -> dict[str, Any]:
        """The assistant's message in OpenAI's shape, to append to the conversation."""
        message: dict[str, Any] = {"role": "assistant", "content": self.text}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        if self.tool_calls:
            message |= {"content": self.text or None, "tool_calls": [c.to_dict() for c in self.tool_calls]}
        return message

    @cached_property
    def confidence(self) -> dict[str, float]:
        """A probability for each JSON pointer of the answer. Text that is not JSON has only the root, ""."""
        if self.grammar and self.grammar.kind == "json_schema":
            found = confidence_by_pointer(self.answer_steps)
        else:
            found = {"": math.prod(step.probability for step in self.answer_steps)}
        if "" in found:
            found[""] *= self._end_probability  # ending is what chose "New" over "New York"
        return found

    def _repr_html_(self) -> str:
        return self.trace.to_html_fragment()


@dataclass(frozen=True, kw_only=True)
class Output:
    """The next piece of a stream: as a rule one sampled token, and the tokens that it forced."""

    text: str
    reasoning: str
    tool_calls: list[ToolCall]
    """The calls that ended here. Each comes once, whole and checked."""
    finish_reason: FinishReason | None
    steps: list[Step] = field(repr=False)
    answer_steps: list[Step] = field(repr=False)
    _top_count: int = field(repr=False)
    _json: PartialJson | None = field(repr=False, compare=False)

    @property
    def stop(self) -> bool:
        """Whether this is the stream's last output."""
        return self.finish_reason is not None

    @property
    def probabilities(self) -> list[Candidate]:
        """With `top_probabilities`, the likeliest tokens at this output's last choice, best first."""
        return next((list(step.top[: self._top_count]) for step in reversed(self.steps) if step.top), [])

    @cached_property
    def partial(self) -> Any:
        """The JSON value so far, with open strings, arrays and objects closed; None until there is one."""
        return self._json.parse() if self._json else None
