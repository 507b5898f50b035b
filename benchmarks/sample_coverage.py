"""How many MaskBench schemas `guided.sample` finishes, judged by jsonschema-rs.

    python -m benchmarks.sample_coverage CORPORA/maskbench [--every 10]

Only schemas with a valid instance count. One that is refused counts as not finished.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path

import jsonschema_rs

import guided


def outcome(schema, seed):
    """A verdict, a detail, and the seconds that sampling took."""
    try:
        grammar = guided.Grammar.json_schema(schema)
    except guided.GrammarError as error:
        return "refused", error, None
    start = time.process_time()
    try:
        text = guided.sample(grammar, seed=seed)
    except guided.GuidedError as error:
        return "unfinished", error, time.process_time() - start
    seconds = time.process_time() - start
    try:
        judge = jsonschema_rs.validator_for(schema, validate_formats=True)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return "not judged", error, seconds
    problem = next(iter(judge.iter_errors(json.loads(text))), None)
    if problem is None:
        return "valid", None, seconds
    return "invalid", f"{problem.message} at {problem.instance_path}", seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take each n-th file")
    parser.add_argument("--skip", type=int, default=0, help="start at this file")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    verdicts, times = Counter(), []
    for path in sorted(arguments.folder.rglob("*.json"))[arguments.skip :: arguments.every]:
        case = json.loads(path.read_bytes())
        if any(test["valid"] for test in case.get("tests", [])):
            verdict, detail, seconds = outcome(case["schema"], arguments.seed)
            verdicts[verdict] += 1
            times += [] if seconds is None else [seconds]
            if verdict != "valid":
                print(f"{verdict}: {path.name}: {str(detail)[:200]!r}", flush=True)

    total = verdicts.total()
    for verdict, count in verdicts.most_common():
        print(f"{verdict}: {count} of {total} ({count / total:.2%})")
    print(f"CPU time a sample: median {statistics.median(times) * 1000:.1f} ms, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main()
