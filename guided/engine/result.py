"""What a caller gets: outputs while a stream runs, and the result at its end."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic

import jiter

from guided.engine.confidence import confidence_by_pointer
from guided.engine.request import T
from guided.engine.sequence import FinishReason
from guided.engine.steps import Candidate, Step, Usage
from guided.errors import IncompleteError
from guided.grammar import Grammar

_WHY_INCOMPLETE = {
    "length": "it reached the limit of {count} tokens; raise max_tokens (the context must have room for "
    "them), or use close=True (--close)",
    "stop_string": "a stop string came after {count} tokens, before the grammar was satisfied",
    "cancelled": "it was cancelled after {count} tokens",
}


@dataclass(frozen=True)
class Result(Generic[T]):
    """A whole answer. With `finish_reason` "stop" or "closed" its value has passed the original schema."""

    text: str
    finish_reason: FinishReason
    usage: Usage
    shortened: list[str]
    """With close=True, the JSON pointers of the values that were cut short or filled in."""
    steps: list[Step] = field(repr=False)
    grammar: Grammar[T] | None = field(repr=False)
    _value: Any = field(repr=False)

    @property
    def value(self) -> T:
        """The parsed JSON or the instance of the type asked for; for other grammars, the text."""
        if why := _WHY_INCOMPLETE.get(self.finish_reason):
            reason = why.format(count=self.usage.completion_tokens)
            raise IncompleteError(f"the answer is incomplete: {reason}", self.text)
        value: T = self._value
        return value

    @cached_property
    def confidence(self) -> dict[str, float]:
        """A probability for each JSON pointer. Text that is not JSON has only the root, ""."""
        if self.grammar and self.grammar.kind == "json_schema":
            return confidence_by_pointer(self.steps)
        return {"": math.prod(step.probability for step in self.steps)}


@dataclass(frozen=True)
class Output:
    """The next piece of a stream: as a rule one sampled token, and the tokens that it forced."""

    text: str
    steps: list[Step] = field(repr=False)
    finish_reason: FinishReason | None
    _json_pieces: list[str] | None = field(repr=False, compare=False)
    _piece_count: int = field(repr=False, compare=False)

    @property
    def stop(self) -> bool:
        """Whether this is the stream's last output."""
        return self.finish_reason is not None

    @property
    def probabilities(self) -> list[Candidate]:
        """With `top_probabilities`, the likeliest tokens at this output's last choice, best first."""
        return next((list(step.top) for step in reversed(self.steps) if step.top), [])

    @cached_property
    def partial(self) -> Any:
        """The JSON value so far, with open strings, arrays and objects closed; None until there is one."""
        if self._json_pieces is None:
            return None
        text = "".join(self._json_pieces[: self._piece_count])
        try:
            return jiter.from_json(text.encode(), partial_mode="trailing-strings")
        except ValueError:  # nothing but the start of a number or a word
            return None
