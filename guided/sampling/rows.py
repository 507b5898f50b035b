"""Arithmetic on one row of logits. Minus infinity marks a token that is out."""

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]
Tokens = NDArray[np.intp]

LARGEST = float(np.finfo(np.float32).max)
_BLOCK = 1024


def log_probabilities(logits: Logits) -> Logits:
    """The log-softmax of a row."""
    shifted = logits - logits.max()
    shifted -= np.log(np.exp(shifted).sum())
    return shifted


def weights(logits: Logits, peak: float, temperature: float = 1.0) -> Logits:
    """The softmax before its division by the sum; `peak` is the largest logit."""
    shifted = logits - peak
    if temperature != 1:
        shifted /= temperature
    return np.exp(shifted, out=shifted)


def largest(values: Logits, count: int) -> Tokens:
    """The indexes of up to `count` largest values above minus infinity: in order, ties by index."""
    floor = -LARGEST
    if len(values) > max(count, _BLOCK // 4):
        # Any `count` values bound the answer from below. The maxima of columns give a tight bound in
        # one vectorised pass, several times faster than partitioning the whole row.
        columns = max(_BLOCK, 4 * count)
        rows = len(values) // columns
        sample = values[: rows * columns].reshape(rows, columns).max(axis=0) if rows > 1 else values
        floor = max(floor, np.partition(sample, -count)[-count])
    found = (values >= floor).nonzero()[0]
    return found[(-values[found]).argsort(kind="stable")[:count]]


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
