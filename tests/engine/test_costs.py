import random

import numpy as np
import pytest

from guided.engine.drafts import CostModel, Guess, Payback

CURVES = {
    "flat": lambda tokens: 0.020 + 0.0001 * tokens,
    "steep": lambda tokens: 0.0001 + 0.020 * tokens,
    "in blocks": lambda tokens: 0.006 + 0.002 * tokens + 0.004 * (tokens % 4),
}


def trained(curve, outliers=0.0):
    costs, chooser = CostModel(), random.Random(0)
    costs.observe(tokens=100, rows=1, given=99, choices=1, seconds=30.0)  # a GPU's first pass
    for _ in range(300):
        size = chooser.randint(1, 16)
        seconds = CURVES[curve](size) * (10 if chooser.random() < outliers else chooser.uniform(0.97, 1.03))
        costs.observe(tokens=size, rows=size, given=0, choices=max(1, size * 9 // 10), seconds=seconds)
    return costs


def guesses(chance, count=15):
    return [Guess([0], None, chance ** (index + 1)) for index in range(count)]


@pytest.mark.parametrize("outliers", [0.0, 0.1])
@pytest.mark.parametrize("curve", CURVES)
def test_it_learns_the_curve(curve, outliers):
    sizes = np.arange(1.0, 17)
    assert trained(curve, outliers).seconds(sizes, sizes) == pytest.approx(CURVES[curve](sizes), rel=0.15)


def test_a_flat_curve_takes_long_drafts_and_a_steep_one_none():
    assert trained("flat").best_draft(1, 1, guesses(0.8))[0] >= 8
    assert trained("steep").best_draft(1, 1, guesses(0.8))[0] == 0


def test_drafts_fill_whole_blocks():
    costs = trained("in blocks")
    sizes = {1 + costs.best_draft(1, 1, guesses(chance))[0] for chance in (0.85, 0.9, 0.95, 0.99)}
    assert sizes <= {4, 8, 12, 16}
    assert len(sizes) > 1


def share_of_steps_that_guess(payback, saved, spent, steps=2000):
    guessed = 0
    for _ in range(steps):
        guesses = payback.allows_guessing
        guessed += guesses
        payback.observe(guesses=guesses, saved=saved * guesses, spent=spent * guesses, step=1.0)
    return guessed / steps


def test_guessing_at_a_loss_is_rare_and_comes_back_once_it_pays():
    payback = Payback()
    assert share_of_steps_that_guess(payback, saved=0.5, spent=0.3) == 1
    assert 0 < share_of_steps_that_guess(payback, saved=0.1, spent=0.4) < 0.05
    assert share_of_steps_that_guess(payback, saved=0.5, spent=0.3) > 0.98


def test_a_guess_must_be_likely_enough_to_repay_its_making():
    payback = Payback()
    for spent in (0.002, 0.002, 0.5, 0.002):  # another program took the core once
        payback.observe(guesses=10, saved=0.0, spent=spent, step=0.004)
    costs = trained("flat")
    assert payback.least_chance(costs.undrafted_seconds(1)) == pytest.approx(0.01, rel=0.1)
    assert payback.least_chance(costs.undrafted_seconds(8)) == pytest.approx(0.077, rel=0.1)
