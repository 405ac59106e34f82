"""Seeded simulations of the sequential test's error rates."""

import math

import numpy as np
import pytest
from scipy.stats import mstats

from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult
from flopwatch.stats import paired
from flopwatch.stats.cost import Pair
from flopwatch.stats.evidence import Evidence
from flopwatch.stats.verdicts import Judge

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


def pairs_of(ratios, excess=None):
    factors = [(1.0, 1.0)] * len(ratios) if excess is None else excess.tolist()
    return [Pair((1.0, math.exp(r)), f) for r, f in zip(ratios, factors, strict=True)]


def finding(ratios, threshold=0.02, excess=None):
    test, pairs = paired.PairedTest(CASES, threshold), pairs_of(ratios, excess)
    taken = next(n for n in paired.LOOKS if test.is_done(pairs[:n]))
    return test.finding(pairs[:taken]), taken


def decision(*args):
    return finding(*args)[0].decision


@pytest.mark.parametrize("noise", NOISES)
def test_few_suites_have_any_false_alarm(noise):
    """With next to no threshold, the interval alone must hold them back."""
    rng = np.random.default_rng(1)
    suites = [{decision(NOISES[noise](rng, 0.03), 1e-9) for _ in range(CASES)} for _ in range(100)]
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
    assert np.median([finding(2 * row)[1] for row in noise]) <= 64
    assert np.mean([finding(0.25 * row)[0].may_be_worse for row in noise]) <= 0.1
    assert np.mean([decision(0.05 * row) == "same" for row in noise]) >= 0.9
    assert np.mean([decision(0.05 + 0.1 * row) == "above" for row in noise]) >= 0.9


def test_the_interval_agrees_with_scipy():
    ratios = np.random.default_rng(3).normal(size=60)
    found = paired.estimate(ratios).interval(0.01)
    assert [found.low, found.high] == pytest.approx(
        mstats.trimmed_mean_ci(ratios, alpha=0.01), rel=0.01
    )


def test_a_few_pairs_show_only_a_large_change_and_a_few_ties_decide_nothing():
    def at_once(ratios):
        return paired.PairedTest(1, 0.02).finding(pairs_of(ratios))

    assert at_once([1.1] * 2).decision == at_once([0.1] * 6).decision == "above"
    for ratios in ([9.0], [0.2] * 5, [0.0] * 5, [-1, -1, *[1] * 10]):
        assert at_once(ratios).decision == "inconclusive" and at_once(ratios).may_be_worse


def test_a_rate_is_in_doubt_when_it_may_have_fallen():
    pairs = pairs_of([-0.02, -0.3] * 3)
    assert paired.PairedTest(CASES, 0.02, rise_is_worse=False).finding(pairs).may_be_worse
    assert not paired.PairedTest(CASES, 0.02).finding(pairs).may_be_worse


def interruptions(rng):
    """What the machine adds to each side: a little always, and now and then much."""
    return 1 + rng.exponential(0.02, (PAIRS, 2)) + 0.3 * (rng.random((PAIRS, 2)) < 0.01)


@pytest.mark.parametrize("slow_calls", [np.ones(PAIRS), None], ids=["regular", "at random"])
def test_one_slow_call_in_twenty_is_found_with_the_ratio_of_the_means(slow_calls):
    rng = np.random.default_rng(6)
    found = []
    for _ in range(200):
        excess = interruptions(rng)
        excess[:, 1] += 0.2 * (rng.poisson(1, PAIRS) if slow_calls is None else slow_calls)
        found.append(finding(rng.normal(0, 0.02, PAIRS), 0.02, excess)[0])
    assert np.mean([each.decision == "above" for each in found]) >= 0.98
    assert np.median([math.exp(f.interval.centre) for f in found]) == pytest.approx(1.2, abs=0.03)


@pytest.mark.parametrize(("ratio", "expected"), [(1.03, "above"), (1, "same")])
def test_what_the_machine_adds_to_both_sides_changes_no_verdict(ratio, expected):
    rng = np.random.default_rng(7)
    draws = (math.log(ratio) + rng.normal(0, 0.015, PAIRS) for _ in range(400))
    found = [decision(ratios, 0.02, interruptions(rng)) for ratios in draws]
    assert found.count(expected) >= 0.97 * len(found)


def test_long_pairs_are_needed_until_slow_calls_are_ruled_out():
    even, uneven = Pair((1, 1), (1.02, 1.02)), Pair((1, 1), (1.02, 1.2))
    assert paired.needs_excess([even] * 5) and not paired.needs_excess([even] * 6)
    assert paired.needs_excess([uneven] * 6) and paired.needs_excess([even] * 5 + [uneven])


def test_one_odd_pair_among_too_few_does_not_make_the_estimate():
    assert paired.estimate([0.0, 0.01, 3.0]).centre == 0.01


@pytest.mark.parametrize(
    ("unit", "ratio", "verdict"),
    [("x", 1.2, "changed"), ("x", 0.8, "changed"), ("ms", 0.8, "faster"), ("Hz", 0.8, "slower")],
)
def test_a_value_with_no_known_direction_fails_the_gate_either_way(unit, ratio, verdict):
    ran = CaseResult("track_a", "ok")
    pairs = [Pair((1.0, ratio + step / 1000), (1.0, 1.0)) for step in range(8)]
    evidence = Evidence(Case("track_a", timed=False, unit=unit), pairs=pairs, outcomes=(ran, ran))
    found = Judge(0.02, 1, {}).verdict(evidence)
    assert (found.verdict, found.fails_gate) == (verdict, verdict != "faster")


@pytest.mark.parametrize(
    ("metric", "values", "verdict"),
    [
        ("memory", [(800, 800)] * 2, "same"),
        ("memory", [(0, 0)] * 2, "same"),
        ("memory", [(800, 808)] * 2, "same"),
        ("memory", [(800, 840)] * 2, "slower"),
        ("memory", [(0, 840)] * 2, "slower"),
        ("memory", [(800, 400)] * 2, "faster"),
        ("memory", [(800, 840)], "inconclusive"),
        ("memory", [(800, 840), (800, 848)], "inconclusive"),
        (None, [(800, 840)] * 2, "inconclusive"),
    ],
)
def test_counted_bytes_are_decided_once_they_repeat(metric, values, verdict):
    ran, judge = CaseResult("track_a", "ok"), Judge(0.02, CASES, {})
    case = Case("track_a", timed=False, unit="bytes", metric=metric)
    evidence = Evidence(case, pairs=[Pair(v, (1.0, 1.0)) for v in values], outcomes=(ran, ran))
    assert judge.verdict(evidence).verdict == verdict
    assert judge.is_done(evidence) == (verdict != "inconclusive")
