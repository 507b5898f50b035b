"""How many of MaskBench's schemas compile, accept every valid instance and reject every invalid one.

    python -m benchmarks.maskbench CORPORA [--every N] [--jobs N] [--vocabulary FILE.gguf]

Each instance is replayed as json.dumps(data, ensure_ascii=False), with extra_keys and any_order. The peer is
llguidance's own compiler. Labels that jsonschema-rs disputes are listed, and count as they stand.
"""

import json
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import jsonschema_rs
from llguidance import LLMatcher, LLTokenizer

from benchmarks.conformance import parser_for, replay_instances
from guided import GuidedError, Vocabulary
from guided.grammar.json import JsonOptions
from guided.grammar.json.report import REPEATED_KEYS, explain_schema


@cache
def load_vocabulary(path):
    return Vocabulary.from_gguf(path) if path else Vocabulary.of_bytes()


@cache
def byte_tokenizer():
    return LLTokenizer("byte")


def passes_llguidance(schema, tests):
    matcher = LLMatcher(byte_tokenizer(), json.dumps({"grammars": [{"json_schema": schema}]}), log_level=0)

    def accepts(data):
        after = matcher.deep_copy()
        text = json.dumps(data, ensure_ascii=False).encode(errors="surrogatepass")
        return after.consume_tokens(list(text)) and after.is_accepting()

    return not matcher.is_error() and all(accepts(test["data"]) == test["valid"] for test in tests)


def needs_a_guard(schema):
    """In declared order, and other than the one for repeated keys."""
    try:
        findings = explain_schema(json.dumps(schema), JsonOptions(extra_keys=True))
    except GuidedError:
        return False
    return any(finding.enforcer == "guard" and finding.note != REPEATED_KEYS for finding in findings)


def disputed_labels(schema, tests):
    try:
        validator = jsonschema_rs.validator_for(schema, validate_formats=True, retriever=_refuse_to_fetch)
        return [
            index for index, test in enumerate(tests) if validator.is_valid(test["data"]) != test["valid"]
        ]
    except ValueError, jsonschema_rs.ReferencingError:
        return []


def _refuse_to_fetch(uri):
    raise ValueError(uri)


def measure(file, vocabulary_path=None):
    """The file's counts, and lines on what went wrong."""
    case = json.loads(file.read_text(encoding="utf-8"))
    schema, tests = case["schema"], case.get("tests", [])
    refusal, wrong = replay_instances(schema, tests, load_vocabulary(vocabulary_path))
    disputed = disputed_labels(schema, tests)
    counts = Counter(
        schemas=1,
        instances=len(tests),
        passed=not (refusal or wrong),
        refused=bool(refusal),
        unsatisfiable="cannot be satisfied" in (refusal or "") and not wrong,
        accepted=sum(not tests[index]["valid"] for index in wrong),
        rejected=0 if refusal else sum(tests[index]["valid"] for index in wrong),
        guarded=needs_a_guard(schema),
        llguidance=passes_llguidance(schema, tests),
        disputed=len(disputed),
    )
    lines = [f"refused: {refusal}"] if refusal else []
    for index in sorted({*(() if refusal else wrong), *disputed}):
        label = "valid" if tests[index]["valid"] else "invalid"
        against = [name for name, found in (("guided", wrong), ("jsonschema-rs", disputed)) if index in found]
        hint = " (the schema uses nullable)" if '"nullable"' in json.dumps(schema) else ""
        lines.append(f"instance {index} is labelled {label}, against {' and '.join(against)}{hint}")
    return counts, [f"{file.stem}: {line}" for line in lines]


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth schema")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    parser.add_argument("--vocabulary", metavar="FILE.gguf", help="instead of single bytes")
    arguments = parser.parse_args()
    files = sorted((arguments.corpora / "maskbench").glob("*.json"))[:: arguments.every]
    total = Counter()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for counts, lines in pool.map(
            partial(measure, vocabulary_path=arguments.vocabulary), files, chunksize=16
        ):
            total.update(counts)
            print(*lines, sep="\n", end="\n" * bool(lines), flush=True)

    def share(name):
        return f"{total[name]} ({total[name] / total['schemas']:.2%})"

    print(f"\n{total['schemas']} schemas, {total['instances']} instances")
    print(f"pass: guided {share('passed')}, llguidance {share('llguidance')}")
    print(f"refused: {total['refused']}, of which {total['unsatisfiable']} as unsatisfiable")
    print(f"invalid instances accepted: {total['accepted']}; valid ones rejected: {total['rejected']}")
    print(f"need a guard in declared order, other than for repeated keys: {share('guarded')}")
    print(f"labels that jsonschema-rs disputes: {total['disputed']}")


if __name__ == "__main__":
    main()
