"""Which tokens would complete a banned phrase, given the text so far."""

import codecs
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from guided.sampling.rows import Tokens

_SEPARATOR = "\ud800"  # a lone surrogate: in no decoded token and no phrase
_LAST_CHARACTER = "\U0010ffff"


class State(NamedTuple):
    """The longest end of the text that starts a phrase, and the bytes of an unfinished character after it."""

    tail: str
    pending: bytes


START = State("", b"")


class TokenTexts:
    """The whole characters of each token, case-folded or not, indexed for search."""

    def __init__(self, token_bytes: Sequence[bytes], ignore_case: bool) -> None:
        self.token_bytes = token_bytes
        self.continuations = [token for token, data in enumerate(token_bytes) if data and data[0] >> 6 == 2]
        self._ignore_case = ignore_case
        texts = [self.read(data)[0] for data in token_bytes]
        self._order = np.array(sorted(range(len(texts)), key=texts.__getitem__), dtype=np.intp)
        self._sorted = sorted(texts)
        self._joined = _SEPARATOR.join(texts)
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]

    def fold(self, text: str) -> str:
        return text.casefold() if self._ignore_case else text

    def read(self, data: bytes) -> tuple[str, bytes]:
        """The whole characters of `data`, and the bytes of an unfinished one at its end."""
        text, used = codecs.utf_8_decode(data, "replace", False)
        return self.fold(text), data[used:]

    def containing(self, phrase: str) -> Iterator[int]:
        position = 0
        while (position := self._joined.find(phrase, position)) >= 0:
            following = bisect_right(self._starts, position)
            yield following - 1
            position = self._starts[following]

    def starting_with(self, start: str) -> Tokens:
        past = start + _LAST_CHARACTER * 64
        return self._order[bisect_left(self._sorted, start) : bisect_left(self._sorted, past)]


class Phrases:
    """Banned phrases on one vocabulary. It holds no sequence's state, so all sequences share it."""

    def __init__(self, texts: TokenTexts, phrases: Iterable[str]) -> None:
        self._texts = texts
        self._phrases = {texts.fold(phrase) for phrase in phrases}
        self._lengths = {len(phrase) for phrase in self._phrases}
        self._rests: dict[str, list[str]] = defaultdict(list)  # by a phrase's start
        self.ceiling = np.full(len(texts.token_bytes), np.inf, dtype=np.float32)
        for phrase in self._phrases:
            self.ceiling[list(texts.containing(phrase))] = -np.inf
            for split in range(1, len(phrase)):
                self._rests[phrase[:split]].append(phrase[split:])
        # A token that starts inside a character reads differently after the start of one.
        continuations = np.array(texts.continuations, dtype=np.intp)
        self._banned_fragments = continuations[self.ceiling[continuations] < 0]
        self.ceiling[continuations] = np.inf
        self.completing = lru_cache(maxsize=1024)(self._completing)

    def after(self, state: State, token: int) -> State | None:
        """The state after a token, or None if it completes a phrase."""
        text, pending = self._texts.read(state.pending + self._texts.token_bytes[token])
        text = state.tail + text
        return None if self._holds_phrase(text) else State(next(self._open_starts(text), ""), pending)

    def _completing(self, state: State) -> Tokens:
        """The tokens that would complete a phrase here, besides those that `ceiling` always bans."""
        if not state.pending:
            return np.concatenate([self._banned_fragments, *self._finishing(state.tail)])
        continuations = self._texts.continuations
        banned = np.array([token for token in continuations if self.after(state, token) is None], np.intp)
        broken = state.tail + "\ufffd"  # what the unfinished character reads as before any other token
        others = [self._texts.starting_with("")] if self._holds_phrase(broken) else self._finishing(broken)
        return np.concatenate([banned, *(tokens[~np.isin(tokens, continuations)] for tokens in others)])

    def _finishing(self, text: str) -> list[Tokens]:
        """For each phrase that the end of `text` starts, the tokens that start with its rest."""
        rests = (rest for start in self._open_starts(text) for rest in self._rests[start])
        return [self._texts.starting_with(rest) for rest in rests]

    def _holds_phrase(self, text: str) -> bool:
        return any(
            text[start : start + length] in self._phrases
            for length in self._lengths
            for start in range(len(text) - length + 1)
        )

    def _open_starts(self, text: str) -> Iterator[str]:
        """The ends of `text` that start a phrase, longest first."""
        return (text[start:] for start in range(len(text)) if text[start:] in self._rests)
