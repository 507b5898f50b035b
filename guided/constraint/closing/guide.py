"""What the search for an ending asks of a grammar's source."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import Protocol, Self

_MOST_SUFFIXES = 300


class Guide(Protocol):
    """Suggests texts at one position. The grammar judges each, so a wrong one only costs time.

    A grammar alone is not enough: all through `.*foo` it allows the same bytes, and it does not tell an
    optional key from a required one.
    """

    def after(self, data: bytes) -> Self: ...

    def surplus(self, start: Self) -> float:
        """How far the text has grown since `start` beyond what seems needed, in items of an array."""

    def endings(self) -> Iterable[bytes]:
        """Texts that may finish the whole output, shortest first."""

    def moves(self) -> Iterable[bytes]:
        """Texts that surely lead towards the end if the grammar takes them, best first."""

    def phrases(self) -> Sequence[bytes]:
        """Texts worth a blind try, like single bytes."""

    def detours(self, random: Random, length: int) -> Iterable[bytes]:
        """Random texts that add variety to a sample, which has `length` bytes so far."""


def suffixes(texts: Sequence[bytes]) -> Iterator[bytes]:
    """The ends of `texts`, shortest first. Of long ones only the whole is given."""
    ends = (
        end
        for length in range(1, max(map(len, texts), default=0) + 1)
        for end in dict.fromkeys(text[-length:] for text in texts if len(text) >= length)
    )
    yield from islice(ends, _MOST_SUFFIXES)
    if next(ends, None):
        yield from sorted(texts, key=len)
