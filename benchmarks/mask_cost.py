"""Mask, apply and commit for each token of MaskBench documents: guided, llguidance and xgrammar.

    python -m benchmarks.mask_cost CORPORA [--xgrammar PYTHON] [--schemas 200] [--extra-keys]

All play the same tokens of Llama 3's vocabulary (128k) on one thread, with no fast-forward and no compile
time. Only documents that all of them accept count. PYTHON is an interpreter that has xgrammar, which needs
torch and so an environment of its own.
"""

import argparse
import json
import pickle
import random
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

WARM_UP = 20  # documents that are played and not counted: some indexes of a vocabulary are built on first use


def play(tokens, logits, compute_mask, apply, commit):
    """The seconds spent in each of the three phases, or None if a token is forbidden."""
    seconds = np.zeros(3)
    for token in tokens:
        logits.fill(0)
        start = perf_counter()
        mask = compute_mask()
        computed = perf_counter()
        apply(mask)
        applied = perf_counter()
        if logits[token] != 0:
            return None
        checked = perf_counter()
        commit(token)
        seconds += (computed - start, applied - computed, perf_counter() - checked)
    return seconds


def time_guided(vocabulary, schema, tokens, options):
    from guided import Constraint, Grammar, GuidedError, Mask

    logits = np.zeros(len(vocabulary), np.float32)
    try:
        constraint = Constraint(vocabulary, Grammar.json_schema(schema, **options), fast_forward=False)
        return play(
            tokens, logits, constraint.compute_mask, lambda mask: Mask.apply(mask, logits), constraint.commit
        )
    except GuidedError:
        return None


def time_llguidance(vocabulary, schema, tokens):
    from llguidance import LLMatcher
    from llguidance import numpy as helper

    tokenizer = vocabulary.trie.tokenizer
    matcher = LLMatcher(tokenizer, LLMatcher.grammar_from_json_schema(json.dumps(schema)), log_level=0)
    logits = np.zeros(len(vocabulary), np.float32)
    bitmask = helper.allocate_token_bitmask(1, tokenizer.vocab_size)
    return play(
        tokens,
        logits,
        lambda: helper.fill_next_token_bitmask(matcher, bitmask),
        lambda _: helper.apply_token_bitmask_inplace(logits, bitmask),
        matcher.consume_token,
    )


def time_xgrammar(pieces, ends, documents):
    import torch
    import xgrammar

    torch.set_num_threads(1)
    info = xgrammar.TokenizerInfo(pieces, xgrammar.VocabType.RAW, stop_token_ids=ends)
    compiler = xgrammar.GrammarCompiler(info, max_threads=1)
    bitmask = xgrammar.allocate_token_bitmask(1, len(pieces))
    logits = torch.zeros(1, len(pieces))

    def time_one(schema, tokens):
        try:
            matcher = xgrammar.GrammarMatcher(compiler.compile_json_schema(json.dumps(schema)))
        except RuntimeError, ValueError:
            return None
        seconds = play(
            tokens,
            logits.numpy()[0],
            lambda: matcher.fill_next_token_bitmask(bitmask),
            lambda _: xgrammar.apply_token_bitmask_inplace(logits, bitmask),
            matcher.accept_token,
        )
        return None if seconds is None else seconds.tolist()

    return [time_one(schema, tokens) for schema, tokens in documents]


def in_xgrammar_environment(python, vocabulary, documents):
    job = pickle.dumps((list(vocabulary.token_bytes), sorted(vocabulary.eos_tokens), documents))
    done = subprocess.run([python, __file__, "--serve-xgrammar"], input=job, capture_output=True, check=False)
    if done.returncode:
        sys.exit(f"xgrammar failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def read_documents(folder, vocabulary, count, seed):
    """The first valid instance of each of `count` random schemas."""
    files = sorted(folder.glob("*.json"))
    random.Random(seed).shuffle(files)
    documents = []
    for file in files:
        case = json.loads(file.read_text(encoding="utf-8"))
        if valid := [test["data"] for test in case.get("tests", []) if test["valid"]]:
            text = json.dumps(valid[0], ensure_ascii=False).encode(errors="replace")
            documents.append((case["schema"], vocabulary.encode(text)))
        if len(documents) == count:
            break
    return documents


def report(documents, timings):
    counted = range(WARM_UP, len(documents))
    shared = [at for at in counted if all(own[at] is not None for own in timings.values())]
    tokens = sum(len(documents[at][1]) for at in shared)
    print(f"{len(shared)} of {len(counted)} documents, {tokens} tokens; mean microseconds a token")
    means = {name: np.sum([own[at] for at in shared], axis=0) * 1e6 / tokens for name, own in timings.items()}
    print(f"{'':12}{'mask':>8}{'apply':>8}{'commit':>8}{'total':>8}  guided / this")
    for name, phases in means.items():
        figures = "".join(f"{figure:8.1f}" for figure in (*phases, phases.sum()))
        print(f"{name:12}{figures}  {means['guided'].sum() / phases.sum():.2f}")


def main():
    from guided import Vocabulary

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--xgrammar", metavar="PYTHON")
    parser.add_argument("--schemas", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--extra-keys", action="store_true")
    parser.add_argument("--any-order", action="store_true")
    arguments = parser.parse_args()
    options = {"extra_keys": arguments.extra_keys, "any_order": arguments.any_order}

    start = perf_counter()
    vocabulary = Vocabulary.from_gguf(arguments.corpora / "vocabularies" / "ggml-vocab-llama-bpe.gguf")
    read = perf_counter()
    vocabulary.trie  # noqa: B018
    print(f"vocabulary: {read - start:.2f} s to read, {perf_counter() - read:.2f} s to index")

    count = WARM_UP + arguments.schemas
    documents = read_documents(arguments.corpora / "maskbench", vocabulary, count, arguments.seed)
    timings = {"guided": [], "llguidance": []}
    for schema, tokens in documents:
        timings["guided"].append(time_guided(vocabulary, schema, tokens, options))
        timings["llguidance"].append(time_llguidance(vocabulary, schema, tokens))
    if arguments.xgrammar:
        timings["xgrammar"] = in_xgrammar_environment(arguments.xgrammar, vocabulary, documents)
    report(documents, timings)


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve-xgrammar"]:
        print(json.dumps(time_xgrammar(*pickle.load(sys.stdin.buffer))))
    else:
        main()
