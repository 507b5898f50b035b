"""Mirostat 1 and 2 (Basu et al., arXiv:2007.14966): truncation that holds the surprise near a target."""

import math

import numpy as np

from guided.sampling.rows import Logits, Tokens, largest

_ZIPF_SAMPLE = 100  # the paper's m


class Mirostat:
    """`mu` is the most surprise, in bits, that the next token may have."""

    def __init__(self, version: int, tau: float, eta: float, vocabulary_size: int) -> None:
        self.mu = 2 * tau
        self._version = version
        self._tau = tau
        self._eta = eta
        self._vocabulary_size = vocabulary_size

    def keep(self, probabilities: Logits) -> Tokens:
        """The indexes to sample from."""
        if self._version == 1:
            return largest(probabilities, self._zipf_count(probabilities))
        floor = min(2 ** -max(self.mu, 0), float(probabilities.max()))
        return (probabilities >= floor).nonzero()[0]

    def observe(self, probability: float) -> None:
        """Learn from the chosen token's probability before truncation."""
        self.mu -= self._eta * (-math.log2(probability) - self._tau)

    def _zipf_count(self, probabilities: Logits) -> int:
        """The paper's k, from the Zipf exponent fitted to the likeliest tokens."""
        top = probabilities[largest(probabilities, _ZIPF_SAMPLE)].astype(np.float64)
        top = top[top > 0]
        if top[0] == top[-1]:  # one token, or a flat row: no exponent to fit
            return len(probabilities)
        rank_steps = np.diff(np.log(np.arange(1, len(top) + 1)))
        exponent = float(rank_steps @ -np.diff(np.log(top)) / (rank_steps @ rank_steps))
        epsilon = exponent - 1 or 1e-9
        # In logarithms: where a grammar leaves little choice, mu grows until 2**mu overflows.
        log_count = (math.log2(epsilon / (1 - self._vocabulary_size**-epsilon)) + self.mu) / exponent
        return max(1, int(2 ** min(log_count, 31)))
