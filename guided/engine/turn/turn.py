"""A cursor through a reply of several sections."""

from collections import deque
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from guided.constraint import Mask, Vocabulary
from guided.engine.turn.sections import Fragment, Section


class _Branch(NamedTuple):
    """A reading of the latest tokens, with what it has made of them while it had rivals."""

    section: Section
    unsaid: tuple[Fragment, ...] = ()


class Turn:
    """Where several sections may come next, it follows them all until the tokens tell them apart.

    `fragments` gets one entry for each token, in order, as soon as the token's section is known.
    """

    def __init__(self, vocabulary: Vocabulary, sections: list[Section], max_tokens: int) -> None:
        self.fragments: deque[Fragment] = deque()
        self.was_cut = False
        self.shortened: tuple[str, ...] = ()
        self._vocabulary = vocabulary
        self._branches = list(map(_Branch, sections))
        self._left = max_tokens
        self._call_count = 0

    def copy(self) -> Turn:
        twin = Turn(self._vocabulary, [], self._left)
        twin._branches = [_Branch(section.copy(), unsaid) for section, unsaid in self._branches]
        return twin

    @property
    def can_stop(self) -> bool:
        return any(section.can_stop for section, _ in self._branches)

    @property
    def is_stopped(self) -> bool:
        return all(section.is_stopped for section, _ in self._branches)

    def forced_tokens(self) -> list[int]:
        return self._branches[0].section.forced_tokens() if len(self._branches) == 1 else []

    def forced_bytes(self) -> bytes:
        return self._vocabulary.decode_bytes(self.forced_tokens())

    def accepts_bytes(self, data: bytes) -> int:
        return max(section.accepts_bytes(data) for section, _ in self._branches)

    def allows(self, token: int) -> bool:
        return any(section.allows(token) for section, _ in self._branches)

    def compute_mask(self) -> Mask:
        return self._union([section.compute_mask() for section, _ in self._branches])

    def overrule(self, token: int, logits: NDArray[np.floating[Any]] | None) -> Mask | None:
        """A section with no room for the token narrows its own mask, and so drops out if a rival has room."""
        masks = [section.overrule(token, logits) for section, _ in self._allowing(token)]
        narrowed = [mask for mask in masks if mask is not None]
        return self._union(narrowed) if len(narrowed) == len(masks) else None

    def commit(self, tokens: list[int]) -> None:
        for token in tokens:
            self._left -= 1
            self._advance(token)

    def finish(self) -> Fragment:
        """Settle on the answer among any rivals, since the reply ends here. Returns the bytes still held."""
        ending = [branch for branch in self._branches if branch.section.can_stop] or self._branches
        section, unsaid = ending[-1]
        self.fragments += unsaid
        self._note_cuts(section, "")
        return section.held

    def _allowing(self, token: int) -> list[_Branch]:
        """The branches that take a token which at least one of them does."""
        branches = self._branches
        return branches if len(branches) == 1 else [b for b in branches if b.section.allows(token)]

    def _union(self, masks: list[Mask]) -> Mask:
        if len(masks) == 1:
            return masks[0]
        union = self._vocabulary.masks.from_bits(reduce(or_, (mask.words for mask in masks)).tobytes())
        return union.at_temperature(masks[-1].temperature)  # the answer comes last

    def _advance(self, token: int) -> None:
        branches = [_Branch(s, (*unsaid, s.commit(token))) for s, unsaid in self._allowing(token)]
        claims = [branch for branch in branches if branch.section.sequel or branch.section.has_claimed]
        self._branches = claims[:1] or branches
        if len(self._branches) == 1:
            section, unsaid = self._branches[0]
            self.fragments += unsaid
            if unsaid[-1].ends_call:
                self._note_cuts(section, f"/tool_calls/{self._call_count}")
                self._call_count += 1
            self._branches = list(map(_Branch, section.sequel(self._left) if section.sequel else [section]))

    def _note_cuts(self, section: Section, prefix: str) -> None:
        self.was_cut |= section.was_cut
        self.shortened += tuple(prefix + pointer for pointer in section.shortened)
