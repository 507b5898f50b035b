"""llama.cpp's native samplers are the oracle, on seeded random inputs."""

import llama_cpp
import numpy as np
import pytest

from benchmarks import native_samplers
from benchmarks.native_samplers import NativeChain
from guided.backends.llama_library import load_model
from guided.constraint import Constraint, Vocabulary
from guided.sampling import Dry, Penalties, Sampler, SamplingOptions, log_probabilities, truncation
from guided.sampling.mirostat import Mirostat

NATIVE_TRUNCATIONS = {
    truncation.top_k: llama_cpp.llama_sampler_init_top_k,
    truncation.top_p: lambda p: llama_cpp.llama_sampler_init_top_p(p, 1),
    truncation.min_p: lambda p: llama_cpp.llama_sampler_init_min_p(p, 1),
    truncation.typical_p: lambda p: llama_cpp.llama_sampler_init_typical(p, 1),
}
LONG_BREAKER = "1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1 2 3"
PIECES = ["the", " cat", " sat", " on", "\n", ":", " User", " Us", "er", " said", " naïve", ".", LONG_BREAKER]


def random_logits(random, size):
    return random.normal(scale=random.uniform(0.5, 5), size=size).astype(np.float32)


@pytest.fixture(scope="module")
def native_model(model_path):
    model = load_model(model_path, vocab_only=True)
    yield model
    model.close()


@pytest.fixture(scope="module")
def vocabulary(model_path):
    return Vocabulary.from_gguf(model_path)


@pytest.mark.parametrize("truncate", NATIVE_TRUNCATIONS, ids=lambda function: function.__name__)
@pytest.mark.parametrize("size", [3, 100, 5000])
def test_truncations(truncate, size):
    random = np.random.default_rng(size)
    for _ in range(40):
        logits = random_logits(random, size)
        logits[1:][random.random(size - 1) < random.choice([0, 0.5])] = -np.inf
        setting = int(random.integers(1, 200)) if truncate is truncation.top_k else random.uniform(0, 0.98)
        allowed = np.flatnonzero(logits > -np.inf)  # native typical-p gives NaN on minus infinity
        with NativeChain(len(allowed), NATIVE_TRUNCATIONS[truncate](setting)) as native:
            expected = set(allowed[native.run(logits[allowed])["id"]])
        # The native running sum is float32, which on a long row can move the cut by one token.
        assert len(set(truncate(logits, setting)) ^ expected) <= (len(expected) > 200)


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_the_chain(byte_vocabulary, seed):
    logits = np.random.default_rng(seed).normal(scale=2, size=len(byte_vocabulary)).astype(np.float32)
    options = SamplingOptions(top_k=30, typical_p=0.9, top_p=0.9, min_p=0.05, temperature=100, seed=seed)
    mask = Constraint(byte_vocabulary, None).compute_mask()
    sampler = Sampler(options, byte_vocabulary, [])
    order = truncation.top_k, truncation.typical_p, truncation.top_p, truncation.min_p
    samplers = [NATIVE_TRUNCATIONS[step](getattr(options, step.__name__)) for step in order]
    with NativeChain(len(logits), *samplers) as native:
        assert {sampler.choose(logits.copy(), mask).token for _ in range(300)} == set(
            native.run(logits)["id"]
        )


@pytest.mark.parametrize("version", [1, 2])
def test_mirostats_first_truncation(version):
    random, size = np.random.default_rng(version), 3000
    for _ in range(30):
        logits, tau = random_logits(random, size), random.uniform(1, 6)
        sampler = (
            llama_cpp.llama_sampler_init_mirostat(size, 1, tau, 0.1, 100)
            if version == 1
            else llama_cpp.llama_sampler_init_mirostat_v2(1, tau, 0.1)
        )
        with NativeChain(size, sampler) as native:
            kept = Mirostat(version, tau, 0.1, size).keep(np.exp(log_probabilities(logits)))
            assert set(kept) == set(native.run(logits)["id"])


@pytest.mark.parametrize("last_n", [0, 1, 16, 500, -1])
def test_penalties(last_n):
    random, size = np.random.default_rng(last_n + 1), 50
    for _ in range(20):
        repeat, frequency, presence = random.uniform(0.5, 2), *random.uniform(-2, 2, 2)
        tokens, logits = random.integers(0, size, random.integers(0, 100)), random_logits(random, size)
        window = 1000 if last_n < 0 else last_n  # the native one reads -1 as off
        sampler = llama_cpp.llama_sampler_init_penalties(size, window, repeat, frequency, presence)
        with NativeChain(size, sampler) as native:
            native.accept(*tokens.tolist())
            expected = native.run(logits)["logit"]
        Penalties(repeat=repeat, frequency=frequency, presence=presence, last_n=last_n).process(
            tokens, logits
        )
        np.testing.assert_allclose(logits, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    "breakers",
    [[], ["\n", ":"], ["at"], ["User:", "t sat on", "ïve."], ["cat sat on", "sat"], [LONG_BREAKER, ""]],
    ids=["none", "whole tokens", "inside a token", "several tokens", "nested", "cut"],
)
def test_dry(native_model, vocabulary, breakers):
    random, size = np.random.default_rng(len(str(breakers))), len(vocabulary)
    zeros, penalised_steps = np.zeros(size, dtype=np.float32), 0
    for last_n, allowed_length in [(-1, 2), (40, 1), (12, 3), (25, 0), (3, 2)]:
        phrases = ["".join(random.choice(PIECES, 3)) for _ in range(3)] + [" the cat sat on", " User: naïve."]
        tokens = np.array(vocabulary.encode("".join(random.choice(phrases, 40)))[:150])
        multiplier, base = random.uniform(0.1, 2), random.uniform(1, 1.4)
        dry = Dry(
            multiplier, base=base, allowed_length=allowed_length, last_n=last_n, sequence_breakers=breakers
        )
        dry.prepare(vocabulary)
        dry.reset()
        window = 1000 if last_n < 0 else last_n  # the native one reads -1 as off
        sampler = native_samplers.dry(native_model, multiplier, base, allowed_length, window, breakers)
        with NativeChain(size, sampler) as native:
            seen, length = 0, random.choice([0, 1, 50])
            while length <= len(tokens):
                native.accept(*tokens[seen:length].tolist())
                logits = zeros.copy()
                dry.process(tokens[:length], logits)
                np.testing.assert_allclose(logits, native.run(zeros)["logit"], rtol=1e-4)
                penalised_steps += logits.any()
                seen, length = length, length + random.choice([1, 1, 4])  # some tokens are forced
    assert penalised_steps > 40
