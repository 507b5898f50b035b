"""From a schema to its first mask, with default options: guided against llguidance's own compiler.

    python -m benchmarks.compile_time CORPORA [--every N]

Both start from the parsed schema and use Llama 3's vocabulary (128k). Each MaskBench schema is compiled
once, so no cache of schemas helps. The medians are over the schemas that both compile.
"""

import argparse
import json
from pathlib import Path
from statistics import median
from time import perf_counter

from llguidance import LLMatcher

from guided import Constraint, Grammar, GuidedError, Vocabulary


def time_guided(vocabulary, schema):
    """The seconds taken, and whether the schema compiled."""
    start = perf_counter()
    try:
        Constraint(vocabulary, Grammar.json_schema(schema)).compute_mask()
    except GuidedError:
        return perf_counter() - start, False
    return perf_counter() - start, True


def time_llguidance(vocabulary, schema):
    start = perf_counter()
    matcher = LLMatcher(
        vocabulary.trie.tokenizer, json.dumps({"grammars": [{"json_schema": schema}]}), log_level=0
    )
    matcher.compute_bitmask()
    return perf_counter() - start, not matcher.is_error()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth schema")
    arguments = parser.parse_args()
    vocabulary = Vocabulary.from_gguf(arguments.corpora / "vocabularies" / "ggml-vocab-llama-bpe.gguf")
    time_guided(vocabulary, {"type": "object"})  # indexes the vocabulary

    ours, both, repeats = {}, [], []
    for file in sorted((arguments.corpora / "maskbench").glob("*.json"))[:: arguments.every]:
        schema = json.loads(file.read_text(encoding="utf-8"))["schema"]
        ours[file.stem], is_ours = time_guided(vocabulary, schema)
        theirs, is_theirs = time_llguidance(vocabulary, schema)
        if is_ours and is_theirs:
            both.append((ours[file.stem], theirs))
            repeats.append(time_guided(vocabulary, schema)[0])

    own, peer = (median(times) for times in zip(*both, strict=True))
    print(f"{len(ours)} schemas, of which both compile {len(both)}")
    print(f"median: guided {own * 1e3:.2f} ms, llguidance {peer * 1e3:.2f} ms, ratio {own / peer:.2f}")
    print(f"median of guided over all schemas: {median(ours.values()) * 1e3:.2f} ms")
    print(f"median for a repeated schema: {median(repeats) * 1e3:.2f} ms")
    for name in sorted(ours, key=ours.get, reverse=True)[:8]:
        print(f"{ours[name]:6.2f} s  {name}")


if __name__ == "__main__":
    main()
