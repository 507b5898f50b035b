"""Arithmetic on one row of logits. Minus infinity marks a token that is out."""

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]
Tokens = NDArray[np.intp]

LARGEST = float(np.finfo(np.float32).max)
_BLOCK = 1024
_SAFE_EXPONENT = 60  # a billion terms of this size still fit a float32


def log_probabilities(logits: Logits) -> Logits:
    """The log-softmax of a row."""
    shifted: Logits = logits - logits.max()
    shifted -= np.log(np.exp(shifted).sum())
    return shifted


def weights(logits: Logits, peak: float | np.float32, temperature: float = 1.0) -> Logits:
    """The softmax before its division by the sum; `peak` is the largest logit."""
    shifted: Logits = logits - peak
    if temperature != 1:
        shifted /= temperature
    np.exp(shifted, out=shifted)
    return shifted


def softmax_parts(logits: Logits, peak: float) -> tuple[Logits, float]:
    """The numerators of the softmax and their sum, in as few passes over the row as stay exact."""
    terms = np.exp(logits) if 0 <= peak <= _SAFE_EXPONENT else weights(logits, peak)
    grid, rest = _as_grid(terms, _BLOCK)
    return terms, float(np.einsum("ij->i", grid).sum() + rest.sum())  # `sum` alone is not vectorised


def largest(values: Logits, count: int) -> Tokens:
    """The indexes of up to `count` largest values above minus infinity: in order, ties by index."""
    found = _contenders(values, count)
    return found[(-values[found]).argsort(kind="stable")[:count]]


def _contenders(values: Logits, count: int) -> Tokens:
    """In order, a few more indexes than those of the `count` largest values."""
    if len(values) < 32 * max(count, _BLOCK // 4):
        return (values >= _floor(values, count)).nonzero()[0]
    # Any `count` values bound the answer from below. The maxima of columns give a tight bound in one
    # vectorised pass, several times faster than partitioning the row, and say which columns to search.
    width = max(_BLOCK, 16 * count)
    grid, rest = _as_grid(values, width)
    peaks = grid.max(axis=0)
    floor = _floor(peaks, count)
    columns = (peaks >= floor).nonzero()[0]
    lines, places = np.divmod((grid.take(columns, axis=1).ravel() >= floor).nonzero()[0], len(columns) or 1)
    return np.concatenate([lines * width + columns[places], grid.size + (rest >= floor).nonzero()[0]])


def _floor(values: Logits, count: int) -> float:
    """The least of the `count` largest values, but above minus infinity."""
    if len(values) <= max(count, _BLOCK // 4):  # few enough to sort whole
        return -LARGEST
    return max(-LARGEST, float(np.partition(values, -count)[-count]))


def draw(weights: Logits, uniform: float) -> int:
    """The index at which the running sum of `weights` passes the share `uniform`, in [0, 1), of it all."""
    start = 0
    if len(weights) > _BLOCK:  # a running sum is not vectorised, so find the block first
        block, uniform = _locate(np.add.reduceat(weights, np.arange(0, len(weights), _BLOCK)), uniform)
        start = block * _BLOCK
    return start + _locate(weights[start : start + _BLOCK], uniform)[0]


def _locate(weights: Logits, share: float) -> tuple[int, float]:
    """The index that holds `share`, never one of weight 0, and how far into its weight that lies."""
    sums = weights.cumsum(dtype=np.float64)
    target = min(share, 1 - 2**-40) * sums[-1]  # rounding must not carry it to the very end
    index = int(sums.searchsorted(target, side="right"))
    before = sums[index - 1] if index else 0.0
    return index, float((target - before) / (sums[index] - before))


def _as_grid(values: Logits, columns: int) -> tuple[Logits, Logits]:
    """The values in full rows of `columns`, and those that are left over."""
    whole = len(values) - len(values) % columns
    return values[:whole].reshape(-1, columns), values[whole:]
