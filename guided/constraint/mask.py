"""The set of tokens that may come next."""

from collections.abc import Collection, Hashable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from guided.errors import InputError

if TYPE_CHECKING:
    from guided.constraint.vocabulary import Vocabulary

TokenIds = NDArray[np.intp]

_POOLED_MASKS = 256
_HASHED_BYTES = 512


class Mask:
    """Immutable. Token `t` is allowed when bit `t % 32` of `words[t // 32]` is set.

    `is_stop` says that only an end is left. `temperature` is what the current Lark rule asks for,
    or None. `memo` is a place for work that depends on the mask alone.
    """

    __slots__ = (
        "_bits",
        "_is_sparse",
        "_minority",
        "_pool",
        "count",
        "is_stop",
        "memo",
        "temperature",
        "words",
    )

    def __init__(self, pool: MaskPool, bits: bytes, temperature: float | None = None) -> None:
        self._pool = pool
        self._bits = bits
        self.words: NDArray[np.uint32] = np.frombuffer(bits, dtype="<u4")
        self.count = int(np.bitwise_count(self.words).sum(dtype=np.uint32))
        self.is_stop = 0 < self.count <= len(pool.ends) and self.count == sum(map(self.allows, pool.ends))
        self.temperature = temperature
        self.memo: dict[Hashable, Any] = {}
        # Most masks allow nearly nothing or nearly everything, so `apply` indexes the smaller side.
        self._is_sparse = 2 * self.count <= pool.size
        self._minority = _set_bits(self.words if self._is_sparse else self.words ^ pool.every_token)

    @staticmethod
    def of(vocabulary: Vocabulary, tokens: Sequence[int] | TokenIds) -> Mask:
        """The mask that allows just these tokens."""
        return vocabulary.masks.of(tokens)

    def __repr__(self) -> str:
        return f"<Mask of {self.count} tokens{', stop' if self.is_stop else ''}>"

    def allows(self, token: int) -> bool:
        return 0 <= token < self._pool.size and bool(self._bits[token >> 3] >> (token & 7) & 1)

    def tokens(self) -> TokenIds:
        """The allowed ids, in order."""
        return self._minority if self._is_sparse else _set_bits(self.words)

    def apply(self, logits: NDArray[np.floating[Any]]) -> None:
        """Set the logit of each forbidden token, and any past the vocabulary, to minus infinity."""
        size = self._pool.size
        if not (isinstance(logits, np.ndarray) and logits.dtype.kind == "f" and logits.flags.writeable):
            raise InputError("a mask is applied in place, to a writable NumPy array of floats")
        if logits.ndim == 0 or logits.shape[-1] < size:
            raise InputError(f"logits of shape {logits.shape} are too few for a vocabulary of {size} tokens")
        by_token = logits if logits.ndim == 1 else logits.T
        if self._is_sparse:
            kept = by_token[self._minority]
            by_token.fill(-np.inf)
            by_token[self._minority] = kept
        else:
            by_token[self._minority] = -np.inf
            if len(by_token) > size:
                by_token[size:] = -np.inf

    def without(self, tokens: Sequence[int] | TokenIds) -> Mask:
        """This mask with `tokens` forbidden."""
        if len(tokens) == 0:
            return self
        mask = self._pool.from_bits((self.words & ~self._pool.pack(tokens)).tobytes())
        return mask.at_temperature(self.temperature)

    def at_temperature(self, temperature: float | None) -> Mask:
        return self if temperature == self.temperature else Mask(self._pool, self._bits, temperature)


class _Bits(bytes):
    """Hashed by its start alone, where the single characters are: all of it would cost a fifth of a mask."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(self[:_HASHED_BYTES])


class MaskPool:
    """Makes the masks of one vocabulary. The same few recur all through a document, so they are kept."""

    def __init__(self, size: int, ends: Collection[int]) -> None:
        self.size = size
        self.ends = tuple(ends)
        self.word_count = (size + 31) // 32
        every_token = np.arange(32 * self.word_count) < size
        self.every_token = np.packbits(every_token, bitorder="little").view("<u4")
        self._pooled = lru_cache(_POOLED_MASKS)(lambda bits: Mask(self, bits))
        self.only = lru_cache(_POOLED_MASKS)(lambda token: Mask(self, self.pack([token]).tobytes()))
        self.stop = self.of(self.ends)

    def from_bits(self, bits: bytes) -> Mask:
        return self._pooled(_Bits(bits))

    def of(self, tokens: Sequence[int] | TokenIds) -> Mask:
        return self.from_bits(self.pack(tokens).tobytes())

    def pack(self, tokens: Sequence[int] | TokenIds) -> NDArray[np.uint32]:
        allowed = np.zeros(32 * self.word_count, dtype=bool)
        allowed[: self.size][np.asarray(tokens, dtype=np.intp)] = True
        return np.packbits(allowed, bitorder="little").view("<u4")


def _set_bits(words: NDArray[np.uint32]) -> TokenIds:
    """The positions of the set bits; only words that have one are unpacked."""
    (used,) = (words != 0).nonzero()
    (bits,) = np.unpackbits(words[used].view(np.uint8), bitorder="little").view(bool).nonzero()
    positions: TokenIds = (used << 5)[bits >> 5] | (bits & 31)
    positions.flags.writeable = False
    return positions
