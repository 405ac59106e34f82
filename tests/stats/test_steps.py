import numpy as np
import pytest

from flopwatch.stats.steps import find_steps

SMALLEST = np.log(1.05)


def noise(rng, count, sigma=0.02, outliers=0.03):
    return rng.normal(0, sigma, count) + (rng.random(count) < outliers) * rng.uniform(
        0.1, 0.7, count
    )


def sure(y):
    return [step for step in find_steps(y, SMALLEST).steps if not step.doubtful]


def test_planted_steps_are_found_within_one_point():
    rng = np.random.default_rng(1)
    hits = 0
    for at in rng.integers(5, 95, 400):
        steps = sure(noise(rng, 100) + 0.095 * (np.arange(100) >= at))
        hits += len(steps) == 1 and abs(steps[0].index - at) <= 1
    assert hits >= 0.95 * 400


@pytest.mark.parametrize("sigma", [0.002, 0.02, 0.1])
def test_noise_and_outliers_make_no_steps(sigma):
    rng = np.random.default_rng(2)
    assert sum(bool(sure(noise(rng, 100, sigma))) for _ in range(600)) <= 3


def test_a_short_bump_in_a_long_series_is_found():
    y = noise(np.random.default_rng(3), 3000, outliers=0)
    y[1400:1406] += 0.2
    up, down = sure(y)
    assert (up.index, down.index) == (1400, 1406)
    assert up.after - up.before == pytest.approx(0.2, abs=0.03)


def test_a_step_below_the_smallest_is_ignored_until_such_steps_add_up():
    assert sure(np.repeat([0, 0.03], 20)) == []
    assert sure(np.repeat([0, 0.03, 0.06, 0.09], 20))


@pytest.mark.parametrize(
    ("y", "index", "doubtful"),
    [
        ([0, 1], 1, 1),
        ([0, 0, 1], 2, 1),
        ([0, 1, 1], 1, 1),
        ([0] * 9 + [1, 1], 9, 2),
        ([0] * 3 + [1] * 3, 3, 0),
    ],
)
def test_a_step_at_an_end_says_how_few_points_it_rests_on(y, index, doubtful):
    (step,) = find_steps(np.array(y, float), SMALLEST).steps
    assert (step.index, step.before, step.after, step.doubtful) == (index, 0, 1, doubtful)


def test_an_outlier_is_reported_and_is_no_step():
    fit = find_steps(np.array([0, 0, 0, 0, 1, 0, 0, 0, 0], float), SMALLEST)
    assert (fit.steps, fit.outliers.tolist(), fit.distances.tolist()) == ((), [4], [1])


def test_a_wide_spread_within_runs_keeps_two_points_from_making_a_step():
    assert find_steps(np.array([0, 0.3]), SMALLEST).steps
    assert not find_steps(np.array([0, 0.3]), SMALLEST, spread=0.2).steps
