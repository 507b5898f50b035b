"""Repetition, frequency and presence penalties, with llama.cpp's arithmetic."""

import numpy as np

from guided.cache import cached_for
from guided.constraint import Vocabulary
from guided.sampling import checks
from guided.sampling.processor import LogitProcessor
from guided.sampling.rows import Logits, Tokens


class Penalties(LogitProcessor):
    """Lowers the logits of the last `last_n` tokens, the prompt's included (-1 is all, 0 is off)."""

    def __init__(
        self,
        *,
        repeat: float = 1.0,
        frequency: float = 0.0,
        presence: float = 0.0,
        last_n: int = 64,
        penalize_newline: bool = True,
    ) -> None:
        self._repeat = checks.number("repeat_penalty", repeat)
        self._frequency = checks.number("frequency_penalty", frequency)
        self._presence = checks.number("presence_penalty", presence)
        self._last_n = checks.integer("repeat_last_n", last_n)
        self._penalize_newline = checks.flag("penalize_newline", penalize_newline)

    def prepare(self, vocabulary: Vocabulary) -> None:
        if not self._penalize_newline:
            self._is_newline = cached_for(
                vocabulary,
                "newlines",
                lambda: np.array([bool(data) and not data.strip(b"\r\n") for data in vocabulary.token_bytes]),
            )

    def process(self, tokens: Tokens, logits: Logits) -> None:
        recent = last_tokens(tokens, self._last_n)
        if not self._penalize_newline:
            recent = recent[~self._is_newline[recent]]
        seen, counts = np.unique(recent, return_counts=True)
        values = logits[seen]
        # Dividing a negative logit would make its token likelier.
        scaled = np.where(values > 0, values / self._repeat, values * self._repeat)
        logits[seen] = scaled - (counts * self._frequency + self._presence)


def last_tokens(tokens: Tokens, count: int) -> Tokens:
    """The last `count` tokens; -1 is all."""
    return tokens if count < 0 else tokens[max(len(tokens) - count, 0) :]
