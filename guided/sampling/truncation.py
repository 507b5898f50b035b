"""Top-k, typical-p, top-p and min-p. Each gives the indexes that it keeps: at least one, none that is out."""

import math

import numpy as np

from guided.sampling.rows import LARGEST, Logits, Tokens, largest, log_probabilities, weights

_FIRST_GUESS = 256


def top_k(logits: Logits, k: int) -> Tokens:
    return largest(logits, k)


def top_p(logits: Logits, p: float) -> Tokens:
    return _leading_share(logits, weights(logits, logits.max()), p)


def min_p(logits: Logits, p: float) -> Tokens:
    return (logits >= float(logits.max()) + math.log(p)).nonzero()[0]


def typical_p(logits: Logits, p: float) -> Tokens:
    """The tokens whose surprise is nearest the entropy (Meister et al., Locally Typical Sampling)."""
    logs = log_probabilities(logits)
    probabilities = np.exp(logs)
    entropy = -(probabilities * np.maximum(logs, -LARGEST)).sum()
    return _leading_share(-np.abs(logs + entropy), probabilities, p)


def _leading_share(scores: Logits, masses: Logits, share: float) -> Tokens:
    """The fewest best-scored indexes that hold `share` of the mass; sorts little more than those."""
    needed = share * float(masses.sum())
    count = _FIRST_GUESS
    while True:
        order = largest(scores, count)
        kept = int(masses[order].cumsum(dtype=np.float64).searchsorted(needed)) + 1
        if kept <= count or len(order) < count:
            return order[:kept]
        count *= 8
