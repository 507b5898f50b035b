"""The sections of a reply whose text is fixed, or follows a grammar."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from guided.constraint import Constraint, Mask, Vocabulary
from guided.models.special_text import special_text

Part = Literal["reasoning", "answer", "call", "markup"]


class Fragment(NamedTuple):
    """What one token belongs to, and the bytes of that part which it makes certain."""

    part: Part
    data: bytes = b""
    ends_call: bool = False


Sequel = Callable[[int], list["Section"]]
"""From the number of tokens left to the sections that may come next."""


class Section(ABC):
    """Moves are not checked: ask first. Its fields are replaced, never changed, so that a copy is cheap."""

    vocabulary: Vocabulary
    sequel: Sequel | None = None
    """Set once the section is over."""
    has_claimed = False
    """Whether the text so far must be this section, and none of its rivals."""
    was_cut = False
    """Whether close=True changed it."""
    shortened: tuple[str, ...] = ()
    held = Fragment("markup")
    """Bytes that belong to it if the reply ends here."""
    can_stop = False
    is_stopped = False

    def copy(self) -> Self:
        return copy.copy(self)

    def forced_tokens(self) -> list[int]:
        return []

    def accepts_bytes(self, data: bytes) -> int:
        return 0

    def allows(self, token: int) -> bool:
        return self.compute_mask().allows(token)

    def overrule(self, token: int, logits: NDArray[np.floating[Any]] | None) -> Mask | None:
        return None

    @abstractmethod
    def compute_mask(self) -> Mask: ...

    @abstractmethod
    def commit(self, token: int) -> Fragment: ...


class End(Section):
    """The place where a reply may end."""

    can_stop = is_stopped = True

    def __init__(self, vocabulary: Vocabulary, was_cut: bool = False) -> None:
        self.vocabulary, self.was_cut = vocabulary, was_cut

    def compute_mask(self) -> Mask:
        return self.vocabulary.masks.stop

    def commit(self, token: int) -> Fragment:
        return Fragment("markup")


class Markup(Section):
    """A tag, then a gap of whitespace that the tag's last token may already hold."""

    def __init__(self, vocabulary: Vocabulary, tag: str, sequel: Sequel, gap: str = "") -> None:
        self.vocabulary = vocabulary
        self._rest, self._gap, self._next = tag.encode(), gap, sequel

    def forced_tokens(self) -> list[int]:
        return spell(self.vocabulary, self._rest.decode())

    def accepts_bytes(self, data: bytes) -> int:
        return len(data) if self._rest.startswith(data) else 0

    def compute_mask(self) -> Mask:
        return Mask.of(self.vocabulary, list(self.vocabulary.tokens_at(self._rest + b"\n\n", 0)))

    def allows(self, token: int) -> bool:
        return token in self.vocabulary.tokens_at(self._rest + b"\n\n", 0)

    def commit(self, token: int) -> Fragment:
        spelling = self.vocabulary.spellings[token]
        if len(spelling) >= len(self._rest):
            self.sequel = after_markup(
                self.vocabulary, self._gap[len(spelling) - len(self._rest) :], self._next
            )
        self._rest = self._rest[len(spelling) :]
        return Fragment("markup")


class Document(Section):
    """Text under a constraint. An answer ends the reply; a call, which has a `sequel`, need not.

    It claims the reply once its text matches `claim`.
    """

    def __init__(
        self, constraint: Constraint, sequel: Sequel | None = None, claim: re.Pattern[bytes] | None = None
    ) -> None:
        self.vocabulary = constraint.vocabulary
        self._constraint, self._next, self._claim = constraint, sequel, claim
        self._unclaimed = b""
        self._ahead = constraint.start()  # tokens that the constraint has taken, and the reply has not yet
        self._look()

    def copy(self) -> Self:
        twin = super().copy()
        twin._constraint = self._constraint.copy()
        return twin

    def forced_tokens(self) -> list[int]:
        return self._ahead

    def accepts_bytes(self, data: bytes) -> int:
        return 0 if self._ahead else self._constraint.accepts_bytes(data)

    def allows(self, token: int) -> bool:
        return token == self._ahead[0] if self._ahead else self._constraint.allows(token)

    def compute_mask(self) -> Mask:
        return self.vocabulary.masks.only(self._ahead[0]) if self._ahead else self._constraint.compute_mask()

    def overrule(self, token: int, logits: NDArray[np.floating[Any]] | None) -> Mask | None:
        return None if self._ahead else self._constraint.overrule(token, logits)

    def commit(self, token: int) -> Fragment:
        self._ahead = (self._ahead or self._constraint.commit(token))[1:]
        data = self.vocabulary.token_bytes[token]
        if self._claim and not self.has_claimed:
            self._unclaimed += data
            self.has_claimed = bool(self._claim.search(self._unclaimed))
        self._look()
        return Fragment("call" if self._next else "answer", data, ends_call=self.sequel is not None)

    def _look(self) -> None:
        constraint = self._constraint
        self.can_stop = not self._ahead and constraint.can_stop
        self.is_stopped = self.can_stop and constraint.is_stopped
        if self.can_stop:
            self.sequel = self._next
            self.was_cut, self.shortened = constraint.closed, tuple(constraint.shortened)


def after_markup(vocabulary: Vocabulary, text: str, sequel: Sequel) -> Sequel:
    return (lambda _: [Markup(vocabulary, text, sequel)]) if text else sequel


def spell(vocabulary: Vocabulary, markup: str) -> list[int]:
    """Tokens for our own text, in which the names of special tokens stand for them."""
    tokens: list[int] = []
    for index, piece in enumerate(special_text(vocabulary).split(markup)):
        tokens += [vocabulary.special_tokens[piece]] if index % 2 else vocabulary.encode(piece)
    return tokens
