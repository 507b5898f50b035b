"""What the decode loop runs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future
from time import perf_counter

from guided.engine.drafts import Guess
from guided.engine.usage import Usage
from guided.sampling.rows import Logits


class Job(ABC):
    """A list of tokens that needs logits from the token at `wanted` on.

    Any thread may set `is_cancelled` and wait for `ended`; the rest belongs to the loop once it is submitted.
    """

    def __init__(self, tokens: list[int], wanted: int) -> None:
        self.tokens = tokens
        self.wanted = wanted
        self.usage = Usage(prompt_tokens=len(tokens))
        self.is_cancelled = False
        self.ended: Future[None] = Future()
        self.turn_ends = 0.0
        self.is_slow = False
        self.patience = math.inf
        """Seconds of slow turns that it may still take. Any thread may set it, too."""

    @property
    def is_late(self) -> bool:
        """Whether its turn is over, so that it should do no more than it must."""
        return perf_counter() > self.turn_ends

    def guess(self, least_chance: float) -> list[Guess]:
        """What will probably follow the tokens."""
        return []

    def start_masks(self, draft: Sequence[Guess]) -> None:  # noqa: B027
        """Begin, on other threads, the masks for the rows that the coming pass will give."""

    @abstractmethod
    def read(self, rows: Sequence[Logits], draft: Sequence[Guess]) -> int:
        """Use the rows for the wanted tokens, then one for each guess. Returns how many were of use."""

    def cancel(self) -> None:
        """End because `is_cancelled` was set."""
        self.ended.set_result(None)
