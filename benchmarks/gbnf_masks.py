"""The cost of a mask for llama.cpp's example grammars, beside its own grammar sampler on a whole row.

python -m benchmarks.gbnf_masks CORPORA/llama.cpp/grammars CORPORA/vocabularies/ggml-vocab-llama-bpe.gguf
"""

import argparse
import time
from pathlib import Path

import llama_cpp
import numpy as np

import guided
from benchmarks.native_samplers import NativeChain
from guided.backends.llama_library import load_model


def seconds_a_token(vocabulary, native_vocabulary, grammar, samples):
    ours = theirs = count = 0
    for seed in range(samples):
        constraint = guided.Constraint(vocabulary, grammar, fast_forward=False)
        sampler = llama_cpp.llama_sampler_init_grammar(native_vocabulary, grammar.source.encode(), b"root")
        with NativeChain(len(vocabulary), sampler) as native:
            for token in vocabulary.encode(guided.sample(grammar, seed=seed))[:20]:
                row = np.zeros(len(vocabulary), np.float32)
                native.fill(row)
                start = time.process_time()
                native.apply()
                middle = time.process_time()
                constraint.compute_mask().apply(row)
                ours, theirs, count = ours + time.process_time() - middle, theirs + middle - start, count + 1
                if not constraint.allows(token):  # forced text, spelled otherwise
                    break
                constraint.commit(token)
                native.accept(token)
    return ours / count, theirs / count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("vocabulary", type=Path, help="a GGUF file")
    parser.add_argument("--samples", type=int, default=3, help="random texts of each grammar")
    arguments = parser.parse_args()
    vocabulary = guided.Vocabulary.from_gguf(arguments.vocabulary)
    model = load_model(arguments.vocabulary, vocab_only=True)
    native_vocabulary = llama_cpp.llama_model_get_vocab(model.pointer)
    print("| Grammar | guided, ms | llama.cpp, ms | Ratio |\n| --- | --- | --- | --- |")
    for path in sorted(arguments.folder.glob("*.gbnf")):
        grammar = guided.Grammar.from_file(path)
        ours, theirs = seconds_a_token(vocabulary, native_vocabulary, grammar, arguments.samples)
        print(
            f"| `{path.name}` | {ours * 1000:.2f} | {theirs * 1000:.1f} | {theirs / ours:.0f} |", flush=True
        )


if __name__ == "__main__":
    main()
