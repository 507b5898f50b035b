"""Microseconds a token for the usual sampling chain on Llama 3's 128k tokens, against llama.cpp's.

GUIDED_CORPORA=FOLDER python -m benchmarks.sampling_chain
"""

import os
import statistics
import time
from pathlib import Path

import llama_cpp
import numpy as np

from benchmarks import native_samplers
from guided.backends.llama_library import load_model
from guided.constraint import Constraint, Vocabulary
from guided.sampling import Sampler, SamplingOptions
from guided.sampling.dry import DEFAULT_BREAKERS

STEPS = 1000
USUAL = {"top_k": 40, "top_p": 0.95, "temperature": 0.8}
CHAINS = {
    "top-k 40, top-p 0.95, temperature": USUAL,
    "the same with DRY over 4,096": {**USUAL, "dry_multiplier": 0.8, "dry_penalty_last_n": 4096},
    "the same with DRY over 40,960": {**USUAL, "dry_multiplier": 0.8, "dry_penalty_last_n": 40960},
    "top-p 0.95, temperature": {"top_p": 0.95, "temperature": 0.8},
    "temperature": {"temperature": 0.8},
    "greedy": {},
}


def zipf_rows(random, size, count=8):
    """Logits shaped like a model's: a power law over tokens in random order."""
    logits = (20 - 1.5 * np.log(np.arange(1, size + 1))).astype(np.float32)
    return [random.permutation(logits) for _ in range(count)]


def repetitive_text(random, size, length):
    """Tokens in which phrases come back, so that DRY has repeats to penalise."""
    phrases = random.integers(1000, size - 1000, (100, 12))
    return phrases[random.integers(0, len(phrases), length // 12 + 1)].ravel()[:length].tolist()


def native_chain(model, size, options):
    samplers = []
    if options.dry_multiplier:
        settings = options.dry_multiplier, options.dry_base, options.dry_allowed_length
        samplers.append(native_samplers.dry(model, *settings, options.dry_penalty_last_n, DEFAULT_BREAKERS))
    if options.temperature:
        samplers += [
            llama_cpp.llama_sampler_init_top_k(options.top_k),
            llama_cpp.llama_sampler_init_top_p(options.top_p, 1),
            llama_cpp.llama_sampler_init_temp(options.temperature),
            llama_cpp.llama_sampler_init_dist(1),
        ]
    return native_samplers.NativeChain(size, *samplers or [llama_cpp.llama_sampler_init_greedy()])


def measure(model, vocabulary, options):
    """Median microseconds a token: ours, the native fill, the native samplers. They take turns."""
    random = np.random.default_rng(1)
    size, window = len(vocabulary), max(options.dry_penalty_last_n, 0)
    rows = zipf_rows(random, size)
    text = repetitive_text(random, size, window + STEPS)
    mask = Constraint(vocabulary, None).compute_mask()
    sampler = Sampler(options, vocabulary, text[:window])
    times = []
    with native_chain(model, size, options) as native:
        native.accept(*text[:window])
        for step, token in enumerate(text[window:]):
            ours, theirs = rows[step % len(rows)].copy(), rows[step % len(rows)].copy()
            start = time.perf_counter()
            sampler.choose(ours, mask)
            sampler.accept(token)
            chosen = time.perf_counter()
            native.fill(theirs)
            filled = time.perf_counter()
            native.apply()
            native.accept(token)
            times.append((chosen - start, filled - chosen, time.perf_counter() - filled))
    return [1e6 * statistics.median(column) for column in zip(*times, strict=True)]


def main():
    path = Path(os.environ["GUIDED_CORPORA"], "vocabularies", "ggml-vocab-llama-bpe.gguf")
    vocabulary = Vocabulary.from_gguf(path)
    model = load_model(path, vocab_only=True)
    print(f"{'chain':36} {'guided':>8} {'llama.cpp':>10} {'(its fill)':>10} {'ratio':>6}")
    for name, options in CHAINS.items():
        ours, fill, native = measure(model, vocabulary, SamplingOptions(seed=1, **options))
        print(f"{name:36} {ours:8.0f} {fill + native:10.0f} {fill:10.0f} {ours / (fill + native):6.2f}")
    model.close()


if __name__ == "__main__":
    main()
