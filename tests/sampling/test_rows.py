import numpy as np
import pytest

from guided.sampling import log_probabilities, rows


@pytest.mark.parametrize("size", [1, 7, 300, 2047, 2048, 5000, 50_000])
@pytest.mark.parametrize("masked_share", [0, 0.5, 0.999])
def test_largest_equals_a_stable_sort(size, masked_share):
    random = np.random.default_rng(size)
    values = random.normal(size=size).round(1).astype(np.float32)
    values[random.random(size) < masked_share] = -np.inf
    order = np.argsort(-values, kind="stable")
    order = order[values[order] > -np.inf]
    for count in (1, 40, 600, size, 2**31 - 1):
        assert np.array_equal(rows.largest(values, count), order[:count])


@pytest.mark.parametrize("size", [5, 1025, 5000])
def test_a_draw_inverts_the_running_sum_and_skips_zeros(size):
    weights = np.zeros(size, dtype=np.float32)
    weights[[1, size // 2, size - 2]] = 1, 2, 1
    shares = [0, 0.24, 0.25, 0.74, 0.75, np.nextafter(1, 0)]
    assert [rows.draw(weights, share) for share in shares] == [1, 1, size // 2, size // 2, size - 2, size - 2]


def test_log_probabilities_survive_large_logits_and_keep_the_row():
    logits = np.array([1000, 1000, -np.inf], dtype=np.float32)
    assert np.exp(log_probabilities(logits)) == pytest.approx([0.5, 0.5, 0])
    assert logits[0] == 1000
