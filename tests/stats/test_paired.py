"""Seeded simulations of the sequential test's error rates."""

import math

import numpy as np
import pytest
from scipy.stats import mstats

from flopwatch.stats import paired

CASES = 40
PAIRS = paired.LOOKS[-1]


def drifting(rng, spread):
    """The machine's speed wanders, and the sides of a pair, in random order, feel it in turn."""
    speed = np.cumsum(rng.normal(spread / 2, spread / 2, 2 * PAIRS))
    return rng.choice([-1, 1], PAIRS) * (speed[1::2] - speed[::2]) + rng.normal(
        0, spread / 2, PAIRS
    )


def bimodal(rng, spread):
    """One process in twenty is 30% slow throughout."""
    slow = 0.26 * (rng.random((2, PAIRS)) < 0.05)
    return slow[1] - slow[0] + rng.normal(0, spread, PAIRS)


def two_speeds(rng, spread):
    """Each process is fast or slow, at even odds, and very steady."""
    slow = 1.4 * spread * rng.integers(2, size=(2, PAIRS))
    return slow[1] - slow[0] + rng.normal(0, spread / 15, PAIRS)


NOISES = {
    "normal": lambda rng, spread: rng.normal(0, spread, PAIRS),
    "heavy-tailed": lambda rng, spread: 0.8 * spread * rng.standard_t(2, PAIRS),
    "bimodal": bimodal,
    "two speeds": two_speeds,
    "drifting": drifting,
}


def pairs_taken(ratios, threshold=0.02):
    return next(n for n in paired.LOOKS if paired.is_done(ratios[:n], CASES, threshold))


def decision(ratios, threshold=0.02):
    taken = ratios[: pairs_taken(ratios, threshold)]
    return paired.decide(paired.estimate(taken), CASES, threshold)[0]


@pytest.mark.parametrize("noise", NOISES)
def test_few_suites_have_any_false_alarm(noise):
    """With next to no threshold, the interval alone must hold them back."""
    rng = np.random.default_rng(1)
    suites = [{decision(NOISES[noise](rng, 0.03), 1e-9) for _ in range(CASES)} for _ in range(200)]
    assert np.mean([bool(found & {"above", "below"}) for found in suites]) <= 0.08


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(
    ("ratio", "expected", "share"),
    [(1.10, "above", 1), (0.95, "below", 0.99), (1.03, "above", 0.9), (1, "same", 0.9)],
)
def test_changes_are_found_and_the_unchanged_is_cleared(noise, ratio, expected, share):
    rng = np.random.default_rng(2)
    found = [decision(math.log(ratio) + NOISES[noise](rng, 0.02)) for _ in range(300)]
    assert found.count(expected) >= share * len(found)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("spread", [0.01, 0.03])
def test_a_change_by_the_threshold_is_seldom_called_the_same(noise, spread):
    rng = np.random.default_rng(4)
    found = [decision(math.log(1.02) + NOISES[noise](rng, spread)) for _ in range(600)]
    assert found.count("same") <= paired.RISK * len(found)


def test_a_noisy_case_goes_on_only_while_a_verdict_is_in_reach():
    noise = np.random.default_rng(5).normal(size=(200, PAIRS))
    assert np.median([pairs_taken(0.3 * row) for row in noise]) <= 64
    assert np.mean([decision(0.05 * row) == "same" for row in noise]) >= 0.9
    assert np.mean([decision(0.05 + 0.1 * row) == "above" for row in noise]) >= 0.9


def test_the_interval_agrees_with_scipy():
    ratios = np.random.default_rng(3).normal(size=60)
    found = paired.estimate(ratios).interval(0.01)
    assert [found.low, found.high] == pytest.approx(
        mstats.trimmed_mean_ci(ratios, alpha=0.01), rel=0.01
    )


def test_too_few_pairs_or_a_few_ties_decide_nothing():
    def at_once(ratios):
        return paired.decide(paired.estimate(ratios), 1, 0.02)[0]

    assert at_once([1.0] * 5) == "inconclusive"
    assert at_once([-1, -1, *[1] * 10]) == "inconclusive"
    assert at_once([1.0] * 6) == "above"


def test_one_odd_pair_among_too_few_does_not_make_the_estimate():
    assert paired.estimate([0.0, 0.01, 3.0]).centre == 0.01
