"""A position in a grammar, with the grammar's guards applied."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from guided.constraint.mask import Mask
from guided.constraint.matcher import DeadEndError, Matcher
from guided.constraint.vocabulary import Vocabulary
from guided.grammar import Grammar


class Position(Protocol):
    """What a `Constraint` asks of its cursor. See `Cursor`, and `Budget` for `overrule`."""

    @property
    def can_stop(self) -> bool: ...
    @property
    def is_stopped(self) -> bool: ...
    def copy(self) -> Position: ...
    def forced_bytes(self) -> bytes: ...
    def forced_tokens(self) -> list[int]: ...
    def accepts_bytes(self, data: bytes) -> int: ...
    def allows(self, token: int) -> bool: ...
    def compute_mask(self) -> Mask: ...
    def overrule(self, token: int, logits: NDArray[np.floating[Any]] | None) -> Mask | None: ...
    def commit(self, tokens: list[int]) -> None: ...


class Cursor:
    """What a grammar and its guards allow next. Moves are not checked: ask first."""

    __slots__ = ("_guard", "_matcher", "_token_bytes")

    def __init__(self, vocabulary: Vocabulary, grammar: Grammar[Any]) -> None:
        self._token_bytes = vocabulary.token_bytes
        self._matcher = Matcher(vocabulary, grammar.compiled)
        self._guard = None
        if grammar.guards is not None:
            from guided.constraint.guards import Guard

            self._guard = Guard(grammar.guards)

    def copy(self) -> Cursor:
        twin = object.__new__(Cursor)
        twin._token_bytes = self._token_bytes
        twin._matcher = self._matcher.copy()
        twin._guard = None if self._guard is None else self._guard.copy()
        return twin

    @property
    def can_stop(self) -> bool:
        return self._matcher.can_stop and self._guard_can_stop

    @property
    def is_stopped(self) -> bool:
        return self._matcher.is_stopped and self._guard_can_stop

    @property
    def _guard_can_stop(self) -> bool:
        return self._guard is None or self._guard.can_stop

    def forced_bytes(self) -> bytes:
        forced = self._matcher.forced_bytes()
        return forced if self._guard is None else forced[: self._guard.accepts(forced)]

    def forced_tokens(self) -> list[int]:
        """Tokens that must come next; it stops short of an end and of any that a guard vetoes."""
        forced = self._matcher.forced_tokens()
        if not forced:
            return forced
        ends = self._matcher.vocabulary.eos_tokens
        text = b"".join([self._token_bytes[token] for token in forced])
        room = len(text) if self._guard is None else self._guard.accepts(text)
        for index, token in enumerate(forced):
            room -= len(self._token_bytes[token])
            if room < 0 or token in ends:
                return forced[:index]
        return forced

    def accepts_bytes(self, data: bytes) -> int:
        """The length of the longest prefix of `data` that can come next."""
        length = self._matcher.accepts_bytes(data)
        return length if self._guard is None else self._guard.accepts(data[:length])

    def allows(self, token: int) -> bool:
        if not self._matcher.allows(token):
            return False
        if self._guard is None:
            return True
        piece = self._token_bytes[token]
        return self._guard.accepts(piece) == len(piece) if piece else self._guard.can_stop

    def compute_mask(self) -> Mask:
        mask = self._matcher.compute_mask()
        if self._guard is not None:
            vocabulary = self._matcher.vocabulary
            mask = mask.without(self._guard.vetoes(vocabulary, mask))
            if mask.allows(vocabulary.eos) and not self._guard.can_stop:
                mask = mask.without(vocabulary.masks.ends)
        if mask.count == 0:
            raise DeadEndError("dead end: no token of the vocabulary can continue the text validly")
        return mask

    def overrule(self, token: int, logits: object) -> Mask | None:
        return None

    def commit(self, tokens: list[int]) -> None:
        self._matcher.commit(tokens)
        if self._guard is not None:
            for token in tokens:
                self._guard.feed(self._token_bytes[token])

    def feed(self, data: bytes) -> None:
        self._matcher.feed(data)
        if self._guard is not None:
            self._guard.feed(data)


class FreeCursor:
    """A cursor for text with no grammar. It has no state."""

    can_stop = True
    is_stopped = False

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._mask = vocabulary.free_text_mask

    def copy(self) -> FreeCursor:
        return self

    def forced_bytes(self) -> bytes:
        return b""

    def forced_tokens(self) -> list[int]:
        return []

    def accepts_bytes(self, data: bytes) -> int:
        return len(data)

    def allows(self, token: int) -> bool:
        return self._mask.allows(token)

    def compute_mask(self) -> Mask:
        return self._mask

    def overrule(self, token: int, logits: object) -> Mask | None:
        return None

    def commit(self, tokens: list[int]) -> None:
        pass
