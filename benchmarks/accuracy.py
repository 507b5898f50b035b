"""How layout and key order move the fields right, and how well confidence tells right fields from wrong.

python -m benchmarks.accuracy [--workload extraction] [--weights bf16] [--variants default spaced ...]
"""

import argparse

import numpy as np

import guided
from benchmarks.peers.engines import MAX_TOKENS
from benchmarks.peers.workloads import fields, read_workload, same, score

VARIANTS = {
    "default": {},
    "indented": {"layout": "indented"},
    "spaced": {"layout": "spaced"},
    "compact": {"layout": "compact"},
    "optional": {},
    "optional-any-order": {"any_order": True},
}


def without_required(schema):
    if isinstance(schema, list):
        return [without_required(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key != "required" or not isinstance(value, list)}
    return {key: without_required(value) for key, value in kept.items()}


def pointer(path):
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)


def confidences(rows, results):
    """Those of the generated fields that are right, and of those that are not."""
    right, wrong = [], []
    for row, result in zip(rows, results, strict=True):
        if result.finish_reason == "stop":
            expected = dict(fields(row["expected"]))
            for path, value in fields(result.value):
                is_right = path in expected and same(expected[path], value)
                (right if is_right else wrong).append(result.confidence[pointer(path)])
    return np.array(right), np.array(wrong)


def measure(model, rows, name):
    if name.startswith("optional"):
        rows = [{**row, "schema": without_required(row["schema"])} for row in rows]
    options = {"max_tokens": MAX_TOKENS, **VARIANTS[name]}
    results = list(model.map(guided.Request(row["prompt"], row["schema"], **options) for row in rows))
    scores = [score(row, result.text) for row, result in zip(rows, results, strict=True)]
    valid, fields_right, total = np.sum(scores, axis=0)
    finished = sum(result.finish_reason == "stop" for result in results)
    right, wrong = confidences(rows, results)
    auroc = (1 + np.sign(right[:, None] - wrong).mean()) / 2
    print(
        f"{name}: {finished} of {len(rows)} finished, {valid} valid, {fields_right} of {total} fields right, "
        f"AUROC {auroc:.2f} ({len(right)} right, {len(wrong)} wrong)",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", default="extraction")
    parser.add_argument("--weights", default="bf16")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    arguments = parser.parse_args()
    with guided.load(weight_type=arguments.weights) as model:
        for variant in arguments.variants:
            measure(model, read_workload(arguments.workload), variant)
