import math
from collections import Counter

import numpy as np
import pytest

from guided.constraint import Constraint, Vocabulary
from guided.errors import SamplingError
from guided.grammar import Grammar
from guided.sampling import Sampler, SamplingOptions

FEW, MANY = Grammar.regex("[a-h]"), Grammar.regex("[ -y]")
RANDOM_SETTINGS = [
    {},
    {"top_k": 1},
    {"top_k": 1000},
    {"top_p": 0},
    {"top_p": 0.9999999},
    {"min_p": 1},
    {"min_p": 1e-300},
    {"typical_p": 0},
    {"typical_p": 0.9999999},
    {"mirostat": 1},
    {"mirostat": 2, "mirostat_tau": 1e6},
]


def softmax(logits, allowed, temperature=1.0):
    weights = np.zeros(len(logits))
    weights[allowed] = np.exp(logits[allowed].astype(float) / temperature)
    return weights / weights.sum()


def chi_square_excess(counts, probabilities):
    """How many standard deviations the statistic lies above its mean; rare tokens are pooled."""
    expected = probabilities * counts.sum()
    common = expected >= 5
    seen = np.append(counts[common], counts[~common].sum())
    expected = np.append(expected[common], max(expected[~common].sum(), 1e-9))
    freedom = len(seen) - 1
    return (((seen - expected) ** 2 / expected).sum() - freedom) / math.sqrt(2 * freedom)


@pytest.mark.parametrize("pattern", ["1[0-9]x", "[0-9]*[0-4]x"], ids=["few allowed", "many allowed"])
@pytest.mark.parametrize("temperature", [0.7, 1.0, 1.5])
def test_frequencies_match_the_masked_softmax(pattern, temperature):
    vocabulary = Vocabulary.from_tokens([b"%dx" % number for number in range(3000)] + [b"</s>"], eos=3000)
    grammar = Grammar.lark(f'%llguidance {{"no_forcing": true}}\nstart: /{pattern}/')
    mask = Constraint(vocabulary, grammar, fast_forward=False).compute_mask()
    logits = np.random.default_rng(1).normal(scale=2, size=len(vocabulary)).astype(np.float32)
    sampler = Sampler(SamplingOptions(temperature=temperature, seed=1), vocabulary, [])
    tokens = [sampler.choose(logits.copy(), mask).token for _ in range(8000)]
    counts = np.bincount(tokens, minlength=len(logits))
    assert counts[mask.tokens()].sum() == len(tokens)
    assert chi_square_excess(counts, softmax(logits, mask.tokens(), temperature)) < 4
    assert chi_square_excess(counts, softmax(logits, mask.tokens(), temperature * 1.3)) > 4


@pytest.mark.parametrize("grammar", [FEW, MANY], ids=["few allowed", "many allowed"])
class TestUnderAMask:
    def test_greedy_gives_the_best_allowed_token_and_probabilities(
        self, sampler_of, mask_of, row_of, grammar
    ):
        logits, mask = row_of(z=9, c=3, a=2), mask_of(grammar)
        expected = softmax(logits, mask.tokens())
        choice = sampler_of().choose(logits, mask, alternatives=2)
        assert (choice.token, choice.probability) == (ord("c"), pytest.approx(expected[ord("c")]))
        assert choice.top == [(token, pytest.approx(expected[token])) for token in b"ca"]

    def test_probabilities_ignore_processors_and_temperature(self, sampler_of, mask_of, row_of, grammar):
        logits, mask = row_of(c=3, a=2), mask_of(grammar)
        expected = softmax(logits, mask.tokens())
        choice = sampler_of(logit_bias={"b": 99}, temperature=0.5).choose(logits, mask, alternatives=1)
        assert (choice.token, choice.probability) == (ord("b"), pytest.approx(expected[ord("b")]))
        assert choice.top == [(ord("c"), pytest.approx(expected[ord("c")]))]

    def test_alternatives_are_allowed_tokens(self, sampler_of, mask_of, row_of, grammar):
        mask = mask_of(grammar)
        top = sampler_of().choose(row_of(), mask, alternatives=200).top
        assert [token for token, _ in top] == list(mask.tokens())

    @pytest.mark.parametrize("settings", RANDOM_SETTINGS, ids=str)
    @pytest.mark.parametrize("temperature", [1e-6, 1, 1e6])
    @pytest.mark.filterwarnings("error")
    def test_the_mask_comes_first(self, sampler_of, mask_of, row_of, grammar, settings, temperature):
        sampler, mask = sampler_of(temperature=temperature, seed=1, **settings), mask_of(grammar)
        for _ in range(20):
            wide = np.append(row_of(z=50, a=1), np.full(9, 60, dtype=np.float32))
            token = sampler.choose(wide, mask).token
            assert token in mask.tokens()
            sampler.accept(token)

    @pytest.mark.parametrize("value", [math.nan, math.inf])
    def test_a_broken_model_is_an_error(self, sampler_of, mask_of, row_of, grammar, value):
        assert sampler_of().choose(row_of(z=value, a=1), mask_of(grammar)).token == ord("a")
        with pytest.raises(SamplingError, match="model"):
            sampler_of().choose(row_of(b=value), mask_of(grammar))


def test_a_seed_repeats_and_no_seed_does_not(sampler_of, mask_of, row_of):
    def run(seed):
        sampler = sampler_of(temperature=1, seed=seed)
        return tuple(sampler.choose(row_of(), mask_of()).token for _ in range(20))

    assert run(0) == run(0)
    assert len({run(seed) for seed in (0, 2, -2, None, None, -1, -1)}) == 7


def test_truncations_come_before_temperature(sampler_of, mask_of, row_of):
    sampler = sampler_of(temperature=1000, top_k=3, top_p=0.9, seed=1)
    counts = Counter(sampler.choose(row_of(a=9, b=8, c=5), mask_of()).token for _ in range(400))
    assert counts == {ord("a"): pytest.approx(200, abs=40), ord("b"): pytest.approx(200, abs=40)}


@pytest.mark.parametrize(("of_rule", "of_request", "distinct"), [(0, 5, 1), (5, 0, 8)])
def test_a_rule_sets_the_temperature(sampler_of, mask_of, row_of, of_rule, of_request, distinct):
    mask = mask_of(Grammar.lark(f"start: letter\nletter[temperature={of_rule}]: /[a-h]/"))
    sampler = sampler_of(temperature=of_request, seed=1)
    assert len({sampler.choose(row_of(a=1), mask).token for _ in range(200)}) == distinct
