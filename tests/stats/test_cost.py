import numpy as np
import pytest

from flopwatch.stats.cost import Batch, are_precise, log_ratio, summed_up


def pair_of(turns):
    return summed_up(
        *([Batch(*np.atleast_1d(x)) for x in side] for side in zip(*turns, strict=True))
    )


def test_interrupted_and_lucky_batches_hardly_move_the_usual_ratio():
    base, head = pair_of([(1.0, 1.1)] * 9 + [(5.0, 1.1), (7.0, 1.1), (1.0, 9.0), (1.0, 1.0)]).usual
    assert head / base == pytest.approx(1.1, abs=0.02)


def test_a_slow_batch_is_a_cost_unless_the_machine_ran_something_else():
    pair = pair_of([(1.0, 1.0)] * 9 + [((5.0, 0.8), 5.0)])
    assert [*pair.usual, *pair.excess] == pytest.approx([1, 1, 1, 1.4])


def test_one_turn_stands_as_it_is():
    assert pair_of([(0.0, -3.0)]) == ((0.0, -3.0), (1.0, 1.0))


def test_noisy_batches_take_more_turns_whatever_the_change():
    def needed(spread, ratio):
        draws = np.random.default_rng(0).lognormal(0, spread, (9, 500, 2)) * [1, ratio]
        counts = (next(n for n in range(500) if are_precise(d[:n], 0.01)) for d in draws.tolist())
        return np.median(list(counts))

    assert needed(0.001, 1) == 5
    assert needed(0.05, 1) == needed(0.05, 3) > 30


def test_a_ratio_has_the_sign_of_the_change_even_through_zero():
    assert log_ratio((0, 0)) == 0
    assert log_ratio((0, 1)) > 0 > log_ratio((-1, -2))
    assert log_ratio((2, 3)) == pytest.approx(-log_ratio((3, 2)))
