import math

import numpy as np
import pytest

from guided.constraint import Constraint, Vocabulary
from guided.sampling import Sampler, SamplingOptions
from guided.sampling.mirostat import Mirostat

SIZE = 2000


def zipf(exponent):
    weights = np.arange(1, SIZE + 1) ** -exponent
    return (weights / weights.sum()).astype(np.float32)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("tau", [3.5, 5])
def test_mu_follows_the_papers_update_and_surprise_meets_the_target(version, tau):
    vocabulary = Vocabulary.from_tokens([b"%d" % number for number in range(SIZE)], eos=SIZE - 1)
    mask = Constraint(vocabulary, None).compute_mask()
    options = SamplingOptions(temperature=1, mirostat=version, mirostat_tau=tau, mirostat_eta=0.2, seed=1)
    sampler, probabilities = Sampler(options, vocabulary, []), zipf(1.1)
    mu, surprises = 2 * tau, []
    for _ in range(1000):
        token = sampler.choose(np.log(probabilities), mask).token
        sampler.accept(token, forced=False)
        sampler.accept(0, forced=True)
        surprises.append(-math.log2(probabilities[token]))
        mu -= 0.2 * (surprises[-1] - tau)
        assert sampler.mirostat.mu == pytest.approx(mu, abs=1e-3)
    assert np.mean(surprises) == pytest.approx(tau, abs=0.1)


@pytest.mark.parametrize("exponent", [0.8, 1.1, 2.0])
def test_version_1_keeps_the_papers_k(exponent):
    epsilon = exponent - 1
    k = (epsilon * 2**10 / (1 - SIZE**-epsilon)) ** (1 / exponent)
    assert len(Mirostat(1, 5, 0.1, SIZE).keep(zipf(exponent))) == pytest.approx(k, abs=1)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("mu", "kept"), [(-1e9, 1), (1e9, SIZE)])
def test_a_runaway_mu_keeps_one_token_or_all(version, mu, kept):
    mirostat = Mirostat(version, 5, 0.1, SIZE)
    mirostat.mu = mu
    assert len(mirostat.keep(zipf(1.1))) == kept
