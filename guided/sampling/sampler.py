"""From a row of logits and a mask to one token."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from guided.constraint import Mask, Vocabulary
from guided.errors import SamplingError
from guided.sampling import rows, truncation
from guided.sampling.chain import ProcessorChain
from guided.sampling.mirostat import Mirostat
from guided.sampling.options import SamplingOptions
from guided.sampling.rows import Logits, Tokens

_GREEDY_BELOW = 1e-6
# Where the mask allows less than this share of the row, gathering beats whole-row passes.
_FEW_ALLOWED = 1 / 8


class Choice(NamedTuple):
    """Probabilities are the model's own among what the mask allows, before processors and temperature."""

    token: int
    probability: float
    top: list[tuple[int, float]]


class Sampler:
    """Chooses the tokens of one sequence: mask, processors, truncations, temperature, then the draw."""

    def __init__(
        self, options: SamplingOptions, vocabulary: Vocabulary, prompt_tokens: Sequence[int]
    ) -> None:
        self._temperature = options.temperature
        self._processors = ProcessorChain(options, vocabulary, prompt_tokens)
        self._truncations = _truncations(options)
        self._random = random.Random(None if options.seed in (None, -1) else options.seed % 2**64)
        self._drawn_probability: float | None = None
        self.mirostat = (
            Mirostat(options.mirostat, options.mirostat_tau, options.mirostat_eta, len(vocabulary))
            if options.mirostat
            else None
        )

    def choose(self, logits: Logits, mask: Mask, alternatives: int = 0) -> Choice:
        """Choose the next token, and list the `alternatives` likeliest. It may overwrite `logits`."""
        ids = mask.tokens() if mask.count < _FEW_ALLOWED * len(logits) else None
        if ids is None or self._processors:
            mask.apply(logits)
        allowed = logits if ids is None else logits[ids]
        index = _best(allowed)
        weights, total = rows.softmax_parts(allowed, allowed[index])
        top = rows.largest(allowed, alternatives).tolist() if alternatives else ()

        if self._processors:
            self._processors.process(logits)
            allowed = logits if ids is None else logits[ids]
            index = int(allowed.argmax())
        temperature = self._temperature if mask.temperature is None else mask.temperature
        self._drawn_probability = None
        if temperature >= _GREEDY_BELOW:
            with np.errstate(over="ignore"):  # a logit far below the best rightly becomes minus infinity
                index = self._draw(allowed, temperature)

        def token_at(place: int) -> tuple[int, float]:
            return place if ids is None else int(ids[place]), float(weights[place]) / total

        return Choice(*token_at(index), [token_at(place) for place in top])

    def accept(self, token: int, forced: bool = False) -> None:
        """Record an output token: the one last chosen, or one that the grammar `forced`."""
        if self._processors:
            self._processors.accept(token)
        if self.mirostat and self._drawn_probability and not forced:
            self.mirostat.observe(self._drawn_probability)

    def _draw(self, logits: Logits, temperature: float) -> int:
        selections = []
        for truncate, setting in self._truncations:
            selections.append(truncate(logits, setting))
            logits = logits[selections[-1]]
        weights = rows.weights(logits, logits.max(), temperature)
        if self.mirostat:
            weights /= weights.sum()
            selections.append(self.mirostat.keep(weights))
            weights = weights[selections[-1]]
        index = rows.draw(weights, self._random.random())
        self._drawn_probability = float(weights[index])
        for selection in reversed(selections):
            index = int(selection[index])
        return index


def _truncations(options: SamplingOptions) -> list[tuple[Callable[[Logits, Any], Tokens], float]]:
    """Those that are on, with their settings, in llama.cpp's order."""
    steps: list[tuple[bool, Callable[[Logits, Any], Tokens], float]] = [
        (options.top_k > 0, truncation.top_k, options.top_k),
        (options.typical_p < 1, truncation.typical_p, options.typical_p),
        (options.top_p < 1, truncation.top_p, options.top_p),
        (options.min_p > 0, truncation.min_p, options.min_p),
    ]
    return [(truncate, setting) for is_on, truncate, setting in steps if is_on]


def _best(allowed: Logits) -> int:
    if not len(allowed):
        raise SamplingError("no token is left to choose: the grammar allows none")
    index = int(allowed.argmax())  # the first NaN, if there is one
    if not math.isfinite(allowed[index]):
        raise SamplingError(f"no token can be chosen: the model's best allowed logit is {allowed[index]}")
    return index
