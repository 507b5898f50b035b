"""What a logit processor is."""

from collections.abc import Callable
from typing import Protocol

from guided.constraint import Vocabulary
from guided.sampling import checks
from guided.sampling.rows import Logits, Tokens


class LogitProcessor:
    """Changes the logits before a token is chosen. Each request works on a deep copy of its own.

    Subclassing is optional: any object with `process` will do, and so will a plain function with
    its arguments.
    """

    def prepare(self, vocabulary: Vocabulary) -> None:
        """Called first, for what depends on the vocabulary."""

    def reset(self) -> None:
        """Called before a sequence starts: forget any earlier one."""

    def process(self, tokens: Tokens, logits: Logits) -> Logits | None:
        """Change `logits` in place or return a new row. `tokens` is the prompt and the output so far."""
        raise NotImplementedError

    def accept(self, token: int) -> None:
        """Called for every output token, whether sampled or forced by the grammar."""


class _Processes(Protocol):
    def process(self, tokens: Tokens, logits: Logits, /) -> Logits | None: ...


Processor = _Processes | Callable[[Tokens, Logits], Logits | None]


def checked_processors(processors: object) -> tuple[Processor, ...]:
    expected = "a list of functions (tokens, logits), or of objects with such a process method"
    found = checks.items("processors", processors, expected)
    for processor in found:
        if isinstance(processor, type) or not callable(getattr(processor, "process", processor)):
            raise checks.refusal("processors", expected, processor)
    return found
