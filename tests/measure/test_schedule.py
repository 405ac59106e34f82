"""The order of work in a comparison, on a made clock."""

import math
import random

import pytest

from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult
from flopwatch.measure.schedule import Schedule, Screen
from flopwatch.stats import paired
from flopwatch.stats.cost import Pair
from flopwatch.stats.evidence import Evidence


def play(costs, changes, budget, evidence=None):
    """Return each case's found, and how many cases each pair took. `evidence` gets overtime."""
    noise = random.Random(0)
    overtime = evidence is not None
    evidence = evidence or [Evidence(Case(f"m.time_{i}", ())) for i in range(len(costs))]
    schedule, spent, sizes = Schedule(evidence, budget, 0.02, only_changed=overtime), 0.0, []
    while spent < budget and (due := schedule.next(spent)):
        sizes.append(len(due))
        spent += 1
        for found in due:
            index = int(found.case.benchmark.rpartition("_")[2])
            spent += costs[index]
            found.seconds += costs[index]
            found.pairs.append(Pair((1.0, changes.get(index, 1) * math.exp(noise.gauss(0, 0.03)))))
            found.needs_pairs = not paired.PairedTest(len(costs), 0.02).is_done(found.pairs)
    return evidence, sizes


def test_changed_cases_are_decided_in_a_suite_too_long_for_the_budget():
    evidence, _ = play([0.8] * 300, {17: 2.0, 250: 0.8}, budget=600)
    assert not (evidence[17].needs_pairs or evidence[250].needs_pairs)
    assert all(found.pairs for found in evidence)
    assert sum(len(found.pairs) < 6 for found in evidence) > 250


def test_with_time_enough_every_pair_takes_all_that_is_undecided():
    evidence, sizes = play([0.02] * 20, {3: 2.0}, budget=600)
    assert not any(found.needs_pairs for found in evidence)
    assert sizes[:5] == [20] * 5 and sizes == sorted(sizes, reverse=True)


def test_a_slow_case_does_not_keep_quick_ones_undecided():
    evidence, _ = play([60] + [0.02] * 9, {}, budget=300)
    assert not any(found.needs_pairs for found in evidence[1:])


def test_overtime_goes_to_what_looks_changed_and_ends_when_that_is_decided():
    random.seed(0)
    costs, changes = [0.1] * 100, dict.fromkeys(range(30), 1.07)
    evidence, _ = play(costs, changes, budget=90)
    assert sum(found.needs_pairs for found in evidence[:30]) > 3
    _, sizes = play(costs, changes, budget=270, evidence=evidence)
    assert not any(found.needs_pairs for found in evidence[:30])
    assert max(sizes) <= 33 and len(sizes) + sum(sizes) / 10 < 90


@pytest.mark.parametrize(
    ("values", "seconds", "rounds", "spared"),
    [
        ((1.0, 1.04), 4.0, 3, True),
        ((1.0, 1.2), 4.0, 3, False),
        ((1.0, 1.0), 0.02, 3, False),
        ((1.0, 1.0), 4.0, 5, False),
        ((1.0,), 4.0, 3, False),
    ],
)
def test_a_costly_case_is_spared_a_third_round_if_two_agree(values, seconds, rounds, spared):
    samples = [CaseResult("a", "ok", samples=(value,)) for value in values]
    found = Evidence(Case("a"), rounds, samples=samples, seconds=seconds)
    assert found.can_spare_last_sample is spared


def test_overtime_also_goes_to_the_noisy_cases_of_a_benchmark_that_has_changed():
    def found(benchmark, size, ratios, undecided=True):
        pairs = [Pair((1.0, ratio)) for ratio in ratios]
        return Evidence(Case(benchmark, (size,)), needs_pairs=undecided, pairs=pairs, seconds=1)

    noisy, steady = [0.7, 1.4, 0.8, 1.3, 1.0, 1.1], [0.97, 1.03, 1.0, 1.02, 0.99, 1.04]
    evidence = [found("a", "1", [1.3] * 6, False), found("a", "2", noisy)]
    evidence += [found("a", "3", steady), found("b", "1", noisy)]
    assert Schedule(evidence, 100, 0.02, only_changed=True).next(0) == [evidence[1]]


def scripted(name, ratios=(), seconds=0.0, **facts):
    pairs = [Pair((1.0, ratio)) for ratio in ratios]
    return Evidence(Case(name), pairs=pairs, seconds=seconds, **facts)


def test_in_a_long_suite_the_leads_come_before_what_is_untried():
    lead, others = scripted("a", [1.0], 1, is_lead=True), [scripted("b"), scripted("c")]
    schedule = Schedule([lead, *others], 600, 0.02)
    assert schedule.next(80) == [lead]
    lead.may_be_slower = False
    assert schedule.next(90) == others


def test_a_stubborn_case_does_not_use_up_the_budget():
    noisy = [0.8, 1.25] * 5
    doubtful, passing = scripted("a", noisy, 100), scripted("b", noisy, 5, may_be_slower=False)
    promising = scripted("c", [1.03, 1.06] * 5, 5, may_be_slower=False)
    schedule = Schedule([doubtful, passing, promising], 6000, 0.02)
    assert passing in schedule.next(100) and passing not in schedule.next(1300)
    doubtful.seconds = 1600
    assert schedule.next(1700) == [promising]


def test_a_screen_keeps_to_its_seconds_and_follows_what_looks_changed():
    alike, changed = scripted("a", [1.03], 1), scripted("b", [1.2], 1)
    quick, slow = scripted("c", estimate=0.1), scripted("d", estimate=20)
    screen = Screen([alike, changed, quick, slow], 30, 0.02)
    assert screen.next(2) == [changed]
    changed.pairs *= 3
    assert screen.next(4) == [quick] and screen.next(25) == []
    assert screen.suspects() == [changed]


def test_the_cases_of_a_module_that_is_slow_to_import_get_the_time_that_is_left():
    quick, late = scripted("a"), [scripted(name, estimate=1, loading=40) for name in "bc"]
    schedule = Schedule([*late, quick], 600, 0.02)
    assert schedule.next(0) == [quick]
    quick.needs_pairs = False
    assert schedule.next(10) == late


def test_a_lead_in_such_a_module_waits_a_while_and_only_for_other_leads():
    quick, slow = scripted("a", is_lead=True), scripted("b", is_lead=True, loading=40)
    assert Schedule([slow, quick], 600, 0.02).next(0) == [quick]
    assert slow in Schedule([slow, quick], 600, 0.02).next(80)
    assert slow in Schedule([slow, scripted("c")], 600, 0.02).next(0)
