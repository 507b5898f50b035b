"""close=True on MaskBench: whether hostile models end validly, and what an ample budget costs.

    python -m benchmarks.closing CORPORA/maskbench CORPORA/vocabularies/ggml-vocab-llama-bpe.gguf [--every 20]

The cost is that of masks and commits along each schema's valid instances, with a budget and without one.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import numpy as np

import guided
from guided.errors import RequestError

FAVOURITES = {"random": b"", "whitespace": b" \n\t", "digits": b"0123456789", "more items": b',[{"a'}


def hostile_logits(vocabulary, favourite, seed):
    """A fixed row: tokens made only of the favourite bytes come first, and the end comes last."""
    logits = np.random.default_rng(seed).random(len(vocabulary), dtype=np.float32)
    logits += [5 * (bool(piece) and not piece.strip(favourite)) for piece in vocabulary.token_bytes]
    logits[list(vocabulary.eos_tokens)] = -5
    return logits


def generate(constraint, logits):
    """The tokens of a greedy loop that chooses again when it is overruled."""
    tokens = constraint.start()
    while not (mask := constraint.compute_mask()).is_stop:
        token = best(logits, mask)
        if fitting := constraint.overrule(token, logits):
            token = best(logits, fitting)
        tokens += constraint.commit(token)
    return [token for token in tokens if token not in constraint.vocabulary.eos_tokens]


def best(logits, mask):
    row = logits.copy()
    mask.apply(row)
    return int(row.argmax())


def hostile_verdict(vocabulary, grammar, logits, spare):
    try:
        budget = guided.Constraint(vocabulary, grammar, budget=5000).least_tokens + spare
        tokens = generate(guided.Constraint(vocabulary, grammar, budget=budget), logits)
        grammar.parse(vocabulary.decode(tokens))
    except RequestError:
        return "no ending found, and refused before any work"
    except guided.GuidedError as error:
        return f"FAILED: {error}"
    return "valid within the budget" if len(tokens) <= budget else "FAILED: over the budget"


def follow(constraint, tokens):
    """Seconds to play `tokens`, or None if one of them is refused."""
    start = time.process_time()
    for token in tokens:
        if not constraint.compute_mask().allows(token) or constraint.overrule(token, None):
            return None
        constraint.commit(token)
    return time.process_time() - start


def measure_instance(vocabulary, grammar, data, totals):
    tokens = vocabulary.encode(json.dumps(data, ensure_ascii=False))

    def seconds(budget):
        try:
            return follow(guided.Constraint(vocabulary, grammar, fast_forward=False, budget=budget), tokens)
        except RequestError:
            return None

    if (plain := seconds(None)) is not None:
        ample = seconds(len(tokens) + 2000)
        totals.update(instances=1, ample=ample is not None, exact=seconds(len(tokens)) is not None)
        if ample is not None:
            totals.update(tokens=len(tokens), plain_seconds=plain, ample_seconds=ample)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("vocabulary", type=Path, help="a GGUF file")
    parser.add_argument("--every", type=int, default=20, help="take each n-th file")
    arguments = parser.parse_args()
    vocabulary = guided.Vocabulary.from_gguf(arguments.vocabulary)
    models = [hostile_logits(vocabulary, favourite, 0) for favourite in FAVOURITES.values()]

    verdicts, totals = Counter(), Counter()
    for index, path in enumerate(sorted(arguments.folder.rglob("*.json"))[:: arguments.every]):
        case = json.loads(path.read_bytes())
        try:
            grammar = guided.Grammar.json_schema(case["schema"])
        except guided.GrammarError:
            continue
        verdict = hostile_verdict(vocabulary, grammar, models[index % len(models)], (0, 10, 60)[index % 3])
        verdicts[verdict] += 1
        if not verdict.startswith("valid"):
            print(f"{path.name}: {verdict}", flush=True)
        for data in [test["data"] for test in case.get("tests", []) if test["valid"]][:1]:
            measure_instance(vocabulary, grammar, data, totals)

    for verdict, count in verdicts.most_common():
        print(f"{verdict}: {count} of {verdicts.total()}")
    print(
        f"of {totals['instances']} valid instances, unchanged with 2,000 tokens to spare: {totals['ample']}"
    )
    print(f"unchanged with none to spare: {totals['exact']}")
    plain, ample = (1e6 * totals[name] / totals["tokens"] for name in ("plain_seconds", "ample_seconds"))
    print(f"mean CPU time a token: {plain:.0f} µs without a budget, {ample:.0f} µs with an ample one")


if __name__ == "__main__":
    main()
