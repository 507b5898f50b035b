"""DRY ("don't repeat yourself"): a penalty on the token that would extend a repeated sequence."""

import math
from collections.abc import Sequence

import numpy as np

from guided.constraint import Vocabulary
from guided.errors import RequestError
from guided.limits import MAX_DRY_BREAKERS
from guided.sampling import checks
from guided.sampling.dry_breakers import Breakers
from guided.sampling.penalties import last_tokens
from guided.sampling.processor import LogitProcessor
from guided.sampling.rows import Logits, Tokens

DEFAULT_BREAKERS = ("\n", ":", '"', "*")
# A penalty stays finite: where the grammar leaves only the repeat, the repeat is still allowed.
_LARGEST_GROWTH = 1e30


class Dry(LogitProcessor):
    """Subtracts `multiplier * base ** (n - allowed_length)` from a token that extends an n-token repeat."""

    def __init__(
        self,
        multiplier: float,
        *,
        base: float = 1.75,
        allowed_length: int = 2,
        last_n: int = -1,
        sequence_breakers: Sequence[str] = DEFAULT_BREAKERS,
    ) -> None:
        self._multiplier = checks.number("dry_multiplier", multiplier)
        self._base = checks.number("dry_base", base)
        self._allowed_length = checks.integer("dry_allowed_length", allowed_length)
        self._last_n = checks.integer("dry_penalty_last_n", last_n)
        self._breaker_texts = checked_breakers(sequence_breakers)
        self._largest_exponent = math.log(_LARGEST_GROWTH, self._base) if self._base > 1 else 0.0

    def prepare(self, vocabulary: Vocabulary) -> None:
        self._breakers = Breakers(vocabulary, self._breaker_texts)

    def reset(self) -> None:
        self._breakers.reset()
        self._seen = 0
        # Entry i: how many of the last tokens equal those i + 1 places before them.
        self._repeats: Tokens = np.zeros(0, dtype=np.intp)

    def process(self, tokens: Tokens, logits: Logits) -> None:
        if self._multiplier == 0 or self._base < 1 or self._last_n == 0:
            return
        self._catch_up(tokens)
        window = last_tokens(tokens, self._last_n)
        limit = self._breakers.tokens_since_last(len(window))
        if limit < self._allowed_length:
            return
        # A repeat counts only as far as its earlier occurrence lies in the window.
        repeats = self._repeats[: max(len(window) - max(self._allowed_length, 1), 0)]
        shifts = (repeats >= self._allowed_length).nonzero()[0]
        if not len(shifts):
            return
        positions = len(window) - 1 - shifts  # of the token that followed each earlier occurrence
        lengths = np.minimum(np.minimum(repeats[shifts], positions), limit)
        exponents = np.minimum(lengths - self._allowed_length, self._largest_exponent)
        followers = window[positions]
        penalties = self._multiplier * self._base**exponents * ~self._breakers.is_whole[followers]
        np.minimum.at(logits, followers, (logits[followers] - penalties).astype(logits.dtype))

    def _catch_up(self, tokens: Tokens) -> None:
        """Bring the repeat lengths up to date: one vectorised pass over the window for each new token."""
        if self._seen == 0:
            new = last_tokens(tokens, self._last_n).tolist()
            self._repeats = np.array(_prefix_matches(new[::-1])[1:], dtype=np.intp)
        else:
            new = tokens[self._seen :].tolist()
            for position, token in enumerate(new, self._seen):
                earlier = last_tokens(tokens[:position], self._last_n)[::-1]
                if len(self._repeats) < len(earlier):
                    self._repeats = np.append(self._repeats, 0)
                self._repeats += 1
                self._repeats *= earlier == token
        for token in new:
            self._breakers.add(token)
        self._seen = len(tokens)


def checked_breakers(breakers: object) -> tuple[str, ...]:
    name = "dry_sequence_breakers"
    found = tuple(dict.fromkeys(checks.texts(name, breakers)))
    if len(found) > MAX_DRY_BREAKERS:
        raise RequestError(f"{name} has {len(found)} strings; the limit is {MAX_DRY_BREAKERS}", name)
    return found


def _prefix_matches(items: list[int]) -> list[int]:
    """For each position but 0, how far the items from there equal those from the start (the Z-algorithm)."""
    size = len(items)
    matches = [0] * size
    start = end = 0  # the match that reaches furthest so far
    for position in range(1, size):
        length = min(matches[position - start], end - position) if position < end else 0
        while position + length < size and items[length] == items[position + length]:
            length += 1
        matches[position] = length
        if position + length > end:
            start, end = position, position + length
    return matches
