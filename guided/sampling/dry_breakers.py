"""Finding DRY's sequence breakers in a stream of tokens."""

import logging
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from guided.constraint import Vocabulary
from guided.errors import VocabularyError

logger = logging.getLogger(__name__)

MAX_CHARACTERS = 40
MAX_TAIL_TOKENS = 20

Tail = tuple[int, ...]


class Breakers:
    """As in llama.cpp, a breaker is a head token that holds its start, then a tail: the tokens of the rest.

    Tokens are examined as they come up, so nothing scans the vocabulary.
    """

    def __init__(self, vocabulary: Vocabulary, texts: Sequence[str]) -> None:
        self.is_whole = np.zeros(len(vocabulary), dtype=bool)  # among the tokens added: holds a breaker
        self._vocabulary = vocabulary
        self._breakers: list[bytes] = []
        self._tails_by_start: dict[bytes, set[Tail]] = defaultdict(set)
        self._tails_by_head: dict[int, set[Tail]] = {}
        for text in texts:
            self._register(text)

    def reset(self) -> None:
        self._count = 0
        self._open: list[tuple[int, Tail]] = []  # a head's position, and what its tail still lacks
        self._last = (-1, -1)  # the positions of the latest complete breaker's first and last token

    def add(self, token: int) -> None:
        tails = self._tails_after(token)
        if tails or self._open:
            started = [(head, rest[1:]) for head, rest in self._open if rest[0] == token]
            started += [(self._count, tail) for tail in tails]
            self._last = max([self._last, *((head, self._count) for head, rest in started if not rest)])
            self._open = [(head, rest) for head, rest in started if rest]
        self._count += 1

    def tokens_since_last(self, window: int) -> int:
        """How many tokens follow the last breaker among the last `window`; all of them if there is none."""
        head, end = self._last
        return self._count - 1 - end if head >= self._count - window else window

    def _register(self, text: str) -> None:
        if not text:
            logger.warning("Skipping an empty DRY sequence breaker")
            return
        if len(text) > MAX_CHARACTERS:
            text = text[:MAX_CHARACTERS]
            logger.warning("Cutting a DRY sequence breaker to %d characters: %r", MAX_CHARACTERS, text)
        breaker = text.encode()
        self._breakers.append(breaker)
        longest = 0
        for split in range(1, len(breaker)):
            try:
                tail = self._vocabulary.encode(breaker[split:])
            except VocabularyError:
                continue  # no tokens spell this tail, so it never comes up
            self._tails_by_start[breaker[:split]].add(tuple(tail[:MAX_TAIL_TOKENS]))
            longest = max(longest, len(tail))
        if longest > MAX_TAIL_TOKENS:
            logger.warning(
                "Cutting the tail of the DRY sequence breaker %r to %d tokens", text, MAX_TAIL_TOKENS
            )

    def _tails_after(self, token: int) -> set[Tail]:
        if token not in self._tails_by_head:
            word = self._vocabulary.token_bytes[token] or self._vocabulary.name(token).encode()
            tails: set[Tail] = set()
            for breaker in self._breakers:
                if breaker in word:
                    self.is_whole[token] = True
                    tails.add(())
            for offset in range(len(word)):
                tails.update(self._tails_by_start.get(word[offset:], ()))
            self._tails_by_head[token] = tails
        return self._tails_by_head[token]
