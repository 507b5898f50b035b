"""An immutable set that is cheap to add to, since every token that is tried may add to it."""

from collections.abc import Hashable, Iterator
from itertools import chain
from typing import Any


class Seen:
    """Recent values are copied on each addition, and merged with the rest once there are √n of them."""

    __slots__ = ("_merged", "_recent", "_settled")

    def __init__(self, settled: frozenset[Any] = frozenset(), recent: frozenset[Any] = frozenset()) -> None:
        self._settled = settled
        self._recent = recent
        self._merged: frozenset[Any] | None = None

    def __contains__(self, value: Hashable) -> bool:
        return value in self._recent or value in self._settled

    def __iter__(self) -> Iterator[Any]:
        return chain(self._recent, self._settled)

    def plus(self, *values: Hashable) -> Seen:
        if len(self._recent) ** 2 <= len(self._settled) + 64:
            return Seen(self._settled, self._recent.union(values))
        if self._merged is None:
            self._merged = self._settled | self._recent
        return Seen(self._merged, frozenset(values))


NOTHING_SEEN = Seen()
