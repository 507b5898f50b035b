"""How likely each guess is, learnt from the tokens that the model then chose."""

import json
import math
from collections.abc import Mapping
from importlib.resources import files

Rivals = Mapping[int, set[str]]
"""The tokens that are guessed at one position, each with the signs of all the hints that gave it."""

# The weights that a model starts from; benchmarks/draft_priors.py fits them.
_PRIORS: dict[str, float] = json.loads((files(__package__) / "priors.json").read_bytes())
_LEARNING_RATE = 0.5
_MOST_SIGNS = 50_000
# An old sign must still be able to move when the work changes.
_MOST_EVIDENCE = 30.0


class Odds:
    """An online logistic model: a token scores the sum of its signs' weights, and "none of them" 0."""

    def __init__(self) -> None:
        self.weights: dict[str, float] = dict(_PRIORS)
        self._evidence: dict[str, float] = {}

    def chances(self, rivals: Rivals) -> dict[int, float]:
        weight = self.weights.get
        odds = {
            token: math.exp(min(30.0, sum([weight(sign, 0.0) for sign in signs])))
            for token, signs in rivals.items()
        }
        total = 1 + sum(odds.values())
        return {token: own / total for token, own in odds.items()}

    def learn(self, rivals: Rivals, chances: Mapping[int, float], chosen: int) -> None:
        """One step of AdaGrad."""
        if len(self.weights) > _MOST_SIGNS:
            self.weights, self._evidence = dict(_PRIORS), {}
        weights, evidence = self.weights, self._evidence
        for token, signs in rivals.items():
            error = (token == chosen) - chances[token]
            for sign in signs:
                seen = evidence[sign] = min(_MOST_EVIDENCE, evidence.get(sign, 1.0) + error * error)
                weights[sign] = weights.get(sign, 0.0) + _LEARNING_RATE * error / math.sqrt(seen)
