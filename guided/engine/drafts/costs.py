"""What a forward pass costs on this machine, learnt from the passes so far."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from guided.engine.drafts.drafter import Guess

Floats = NDArray[np.float64]

# Until passes say otherwise, one costs this many tokens' worth to start, and each row of logits this many.
_USUAL_START, _USUAL_ROW = 8.0, 0.3
# Kernels take tokens in blocks, and those that are left over cost more.
_BLOCK = 4
# The curve is too uneven for a line below this size, so each size has a correction of its own.
_UNEVEN_SIZES = 20
# How firmly each term is held to zero: scale, start, tokens, rows, left-over tokens, then the corrections.
_STIFFNESS = np.diag([1e-9, 0.01, 0.01, 0.05, 0.05] + [0.15] * _UNEVEN_SIZES)
_WINDOW = 512
_REFIT_EVERY = 16
# Errors past this share of a pass's time count for less: other programs make outliers.
_USUAL_ERROR = 0.1
_FORGETTING = 0.98


class CostModel:
    """A robust fit of seconds to tokens and rows, and from it how many guesses a pass should take."""

    def __init__(self) -> None:
        self._passes = np.zeros((_WINDOW, 3))  # tokens, rows, seconds
        self._count = -1  # the first pass also pays for setting up
        self._terms = np.zeros(len(_STIFFNESS))
        self._terms[0] = 1e-3
        self._token_seconds = self._row_seconds = 0.0
        self._note_slopes()
        self._spent = self._choices = 0.0

    def seconds(self, tokens: Floats, rows: Floats) -> Floats:
        """The expected time of passes of these sizes."""
        predicted: Floats = np.maximum(_features(tokens, rows) @ self._terms, 1e-9) * _usual(tokens, rows)
        return predicted

    def tokens_within(self, seconds: float) -> int:
        """How many prompt tokens take about this long; never so few that passes are mostly overhead."""
        return max(64, int(seconds / self._token_seconds)) // _BLOCK * _BLOCK

    def undrafted_seconds(self, jobs: int) -> float:
        """Each job's share of a pass in which this many get one token each."""
        size = np.array([float(jobs)])
        return float(self.seconds(size, size)[0]) / jobs

    def least_chance(self) -> float:
        """A guess that is less likely than this cannot pay, even where it fills a block."""
        return min(0.7, max(0.05, 0.6 * (self._token_seconds + self._row_seconds) / self._choice_seconds))

    def best_draft(self, tokens: int, rows: int, guesses: Sequence[Guess]) -> tuple[int, float]:
        """How many of the guesses save the most time in a pass of this size, and how many seconds."""
        if not guesses:
            return 0, 0.0
        sizes = np.array([0, *(len(guess.tokens) for guess in guesses)], float)
        chances = np.array([0, *(guess.chance for guess in guesses)])
        # A right guess earns one more choice, and the tokens that it forces had to be fed anyway.
        gains = chances * (self._choice_seconds + (sizes - 1) * self._token_seconds)
        costs = self.seconds(tokens + sizes.cumsum(), rows + np.arange(len(sizes), dtype=float))
        savings = gains.cumsum() - (costs - costs[0])
        return int(savings.argmax()), float(savings.max())

    def observe(
        self, *, tokens: int, rows: int, given: int, choices: int, seconds: float, guessing: float = 0.0
    ) -> None:
        """Record a pass that made `choices`, and in which `given` tokens were a prompt's or forced.

        `guessing` is the time that its drafts took before it.
        """
        self._count += 1
        if self._count == 0:
            return
        self._passes[(self._count - 1) % _WINDOW] = tokens, rows, max(seconds, 1e-9)
        expected = float(self.seconds(np.array([float(tokens)]), np.array([float(rows)]))[0])
        is_surprise = abs(seconds - expected) > 3 * _USUAL_ERROR * expected
        if is_surprise or self._count < _REFIT_EVERY or self._count % _REFIT_EVERY == 0:
            self._fit()
        if choices and given < _UNEVEN_SIZES * choices:  # a long prompt would drown the rest in its noise
            spent = min(seconds, 2 * expected) + min(guessing, 2 * expected) - given * self._token_seconds
            self._spent = _FORGETTING * self._spent + spent
            self._choices = _FORGETTING * self._choices + choices

    @property
    def _choice_seconds(self) -> float:
        """What choosing one token has cost of late, which is what a right guess saves."""
        least = self._token_seconds + self._row_seconds
        return max(least, (self._spent + 8 * least) / (self._choices + 3))

    def _fit(self) -> None:
        tokens, rows, seconds = self._passes[: self._count].T
        features, measured = _features(tokens, rows), seconds / _usual(tokens, rows)
        expected = features @ self._terms if self._count > 8 else np.median(measured)
        weights = 1 / np.maximum(1, np.abs(measured - expected) / (_USUAL_ERROR * np.median(measured)))
        weighted = features.T * weights
        # Not a matrix product: at this size it would wake BLAS's threads, which then spin beside the pass.
        normal = np.einsum("ij,jk->ik", weighted, features)
        self._terms = np.linalg.solve(normal + _STIFFNESS, (weighted * measured).sum(axis=1))
        self._note_slopes()

    def _note_slopes(self) -> None:
        scale, _, tokens, rows = self._terms[:4].tolist()
        self._token_seconds = max(scale + tokens, 1e-3 * abs(scale), 1e-9)
        self._row_seconds = max((scale + rows) * _USUAL_ROW, 0.0)


def _usual(tokens: Floats, rows: Floats) -> Floats:
    return _USUAL_START + tokens + _USUAL_ROW * rows


def _features(tokens: Floats, rows: Floats) -> Floats:
    """Terms relative to the usual curve, so that one fit serves any speed of machine."""
    usual = _usual(tokens, rows)
    features = np.empty((len(tokens), len(_STIFFNESS)))
    features[:, 0] = 1
    features[:, 1] = _USUAL_START / usual
    features[:, 2:5] = (np.array([tokens, _USUAL_ROW * rows, tokens % _BLOCK]) / usual).T
    features[:, 5:] = tokens[:, None] == np.arange(1, _UNEVEN_SIZES + 1)
    return features
