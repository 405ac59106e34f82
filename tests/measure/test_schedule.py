"""The order of work in a comparison, on a made clock."""

import math
import random

from flopwatch.core.case import Case
from flopwatch.measure.schedule import Schedule, Tally
from flopwatch.stats import paired
from flopwatch.stats.cost import Pair


def play(costs, changes, budget):
    """Return each case's tally, and how many cases each pair took."""
    noise = random.Random(0)
    tallies = [Tally(Case(f"m.time_{i}", ())) for i in range(len(costs))]
    schedule, spent, sizes = Schedule(tallies, budget, 0.02), 0.0, []
    while spent < budget and (due := schedule.next(spent)):
        sizes.append(len(due))
        spent += 1
        for tally in due:
            index = int(tally.case.benchmark.rpartition("_")[2])
            spent += costs[index]
            tally.seconds += costs[index]
            tally.pairs.append(Pair((1.0, changes.get(index, 1) * math.exp(noise.gauss(0, 0.03)))))
            tally.done = paired.PairedTest(len(costs), 0.02).is_done(tally.pairs)
    return tallies, sizes


def test_changed_cases_are_decided_in_a_suite_too_long_for_the_budget():
    tallies, _ = play([0.8] * 300, {17: 2.0, 250: 0.8}, budget=600)
    assert tallies[17].done and tallies[250].done
    assert all(tally.pairs for tally in tallies)
    assert sum(len(tally.pairs) < 6 for tally in tallies) > 250


def test_with_time_enough_every_pair_takes_all_that_is_undecided():
    tallies, sizes = play([0.02] * 20, {3: 2.0}, budget=600)
    assert all(tally.done for tally in tallies)
    assert sizes[:5] == [20] * 5 and sizes == sorted(sizes, reverse=True)


def test_a_slow_case_does_not_keep_quick_ones_undecided():
    tallies, _ = play([60] + [0.02] * 9, {}, budget=300)
    assert all(tally.done for tally in tallies[1:])
