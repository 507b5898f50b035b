"""Fits the weights that drafts start from, on the tuning half of the workloads, and rewrites priors.json.

python -m benchmarks.draft_priors [MODEL]
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np

import guided
from guided.engine.drafts import odds

PRIORS = Path(odds.__file__).with_name("priors.json")
WORKLOADS = Path(__file__).with_name("workloads")
# A sign that few documents show says more about their wording than about models.
LEAST_DOCUMENTS = 5
PENALTY = 0.7


def observe(model, rows):
    """For each document, the rival guesses at each position, with the token that the model chose."""
    documents = []
    learn = model.drafting.odds.learn

    def recording(rivals, chances, chosen):
        documents[-1].append((rivals, chosen))
        learn(rivals, chances, chosen)

    model.drafting.odds.learn = recording
    for row in rows:
        documents.append([])
        model.generate(row["prompt"], row["schema"], max_tokens=256)
    return documents


def signs_in(document):
    return {sign for rivals, _ in document for signs in rivals.values() for sign in signs}


def fit(documents):
    """Newton's method on the penalised likelihood of the choices."""
    counts = Counter(sign for document in documents for sign in signs_in(document))
    names = sorted(sign for sign, count in counts.items() if count >= LEAST_DOCUMENTS)
    choices = [choice for document in documents for choice in document if choice[0]]
    features = np.array(
        [[name in signs for name in names] for rivals, _ in choices for signs in rivals.values()], float
    )
    was_chosen = np.array([token == chosen for rivals, chosen in choices for token in rivals])
    sizes = [len(rivals) for rivals, _ in choices]
    starts = np.cumsum([0, *sizes[:-1]])
    weights = np.zeros(len(names))
    for _ in range(20):
        scores = np.exp(features @ weights)
        chances = scores / np.repeat(1 + np.add.reduceat(scores, starts), sizes)
        expected = np.add.reduceat(features * chances[:, None], starts)
        curvature = features.T * chances @ features - expected.T @ expected + PENALTY * np.eye(len(names))
        weights += 0.5 * np.linalg.solve(curvature, features.T @ (was_chosen - chances) - PENALTY * weights)
    return {
        name: round(weight, 1)
        for name, weight in zip(names, weights.tolist(), strict=True)
        if abs(weight) > 0.15
    }


def write(weights):
    PRIORS.write_text(json.dumps(weights, indent=0) + "\n")


if __name__ == "__main__":
    rows = [json.loads(line) for path in sorted(WORKLOADS.glob("*.jsonl")) for line in path.open()]
    with guided.load(*sys.argv[1:2]) as model:
        write(fit(observe(model, [row for row in rows if row["split"] == "tuning"])))
