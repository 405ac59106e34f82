"""Events and comparisons in a history whose commits were measured in turns."""

import math
from dataclasses import replace

import pytest
from support.history import SYSTEM

from flopwatch.analysis.margins import gaps_between
from flopwatch.core.records import CaseResult, Change, Hotspot
from flopwatch.report.document import as_text
from flopwatch.report.regressions import event_blocks

UNTOUCHED = Change("untouched")


def slower(ratio):
    return Change("slower", ratio, error=0.003)


def measure(stored, number, value, partner=None, change=UNTOUCHED, **fields):
    linked = partner is not None
    case = CaseResult("time_a", "ok", value=value, change=change if linked else None)
    stored.run(
        number, {"time_a": case}, partner=stored.commit(partner) if linked else None, **fields
    )


def line(stored, values, changes):
    for number, value in enumerate(values):
        measure(
            stored, number, value, number - 1 if number else None, changes.get(number, UNTOUCHED)
        )


def blamed(stored, **keys):
    events = [event for event in stored.events(**keys) if event.cause == "code"]
    assert all(event.confirmed for event in events)
    return sorted((*stored.span(e), round(e.shifts[0].ratio, 2), e.is_open) for e in events)


def gap(stored, old, new):
    return gaps_between(stored.read(), stored.commit(old), stored.commit(new))["time_a", "env"]


def test_a_slower_verdict_is_an_event_at_once_whatever_the_machine_does(stored):
    line(stored, [1.0, 1.4, 1.0, 0.8], {3: slower(1.03)})
    assert blamed(stored) == [(2, 3, 1.03, True)]
    assert blamed(stored, regressions_thresholds={".*": 0.1}) == []


@pytest.mark.parametrize("older_first", [True, False])
def test_an_event_has_its_explanation_whichever_commit_came_first(stored, older_first):
    spot = Hotspot("prepare", 1.0, 1.5, "_util.py", 3, True, 1, 2)
    if older_first:
        line(stored, [1.0, 1.5], {1: Change("slower", 1.5, error=0.003, why=(spot,))})
    else:
        measure(stored, 1, 1.5)
        measure(stored, 0, 1.0, 1, Change("faster", 1 / 1.5, error=0.003, why=(spot.reversed(),)))
    (event,) = stored.events()
    assert (event.why_case, event.why) == ("time_a", (spot,))
    text = as_text(event_blocks(event, stored.findings().labels))
    assert "+500 ms   _util.py:3 in prepare (in this diff), 1 → 2 calls" in text


def test_a_step_that_the_pairs_lack_blames_no_commit(stored):
    stored.use_repository(12)
    for machine in ("one", "two"):  # two machines that move together would speak for the code
        for number in range(12):
            measure(
                stored, number, 1 + (number > 5), number - 1 if number else None, machine=machine
            )
    assert [(e.cause, e.confirmed) for e in stored.events()] == [("environment", False)]


def test_the_code_and_the_machine_at_one_commit_are_two_events(stored):
    line(stored, [1.0] * 6 + [2.2] * 6, {6: slower(1.1)})
    found = sorted((e.cause, round(e.shifts[0].ratio, 2)) for e in stored.events())
    assert found == [("code", 1.1), ("environment", 2.0)]


def test_an_undecided_pair_neither_blames_nor_hides_a_step(stored):
    line(stored, [1.0] * 6 + [1.3] * 6, {6: Change("inconclusive", 1.3, error=0.2)})
    assert [(e.cause, stored.span(e)) for e in stored.events()] == [("unknown", (5, 6))]


def test_a_gain_that_follows_is_a_recovery(stored):
    line(stored, [1.0, 1.1, 1.1, 1.0], {1: slower(1.1), 3: Change("faster", 1 / 1.1, error=0.003)})
    assert blamed(stored) == [(0, 1, 1.1, False)]


@pytest.mark.parametrize(
    ("inner", "expected"),
    [(UNTOUCHED, (2, 5)), (slower(1.2), (0, 2)), (Change("inconclusive", 1.1, error=0.1), (0, 5))],
)
def test_a_commit_that_is_measured_later_narrows_the_range(stored, inner, expected):
    measure(stored, 0, 1.0)
    measure(stored, 5, 1.2, 0, slower(1.2))
    measure(stored, 2, inner.ratio, 0, inner, hours=200)
    assert blamed(stored) == [(*expected, 1.2, True)]


def test_a_commit_older_than_all_others_is_linked_through_a_newer_one(stored):
    measure(stored, 5, 1.0)
    measure(stored, 2, 1.0, 5, Change("faster", 0.8, error=0.003), hours=200)
    assert blamed(stored) == [(2, 5, 1.25, True)]


def test_a_partner_with_no_results_yet_is_still_named(stored):
    stored.use_repository(4)
    measure(stored, 3, 1.0, 2, slower(1.5))
    assert blamed(stored) == [(2, 3, 1.5, True)]


def test_small_changes_add_up_and_untouched_commits_are_exactly_alike(stored):
    changes = dict.fromkeys(range(1, 11), Change("same", 1.01, error=0.002))
    line(stored, [1.0] * 11 + [1.5], changes)
    whole = gap(stored, 0, 10)
    assert whole.ratio == pytest.approx(1.01**10) and whole.stands_out(whole.ratio)
    assert whole.margin == pytest.approx(3.5 * 0.002 * math.sqrt(10))
    assert (gap(stored, 10, 11).ratio, gap(stored, 10, 11).margin) == (1, 0)


def test_two_commits_with_one_partner_have_the_error_of_both(stored):
    measure(stored, 0, 1.0)
    for number, ratio in ((2, 1.0), (1, 1.1)):
        measure(stored, number, 1.0, 0, Change("inconclusive", ratio, error=0.05))
    assert gap(stored, 1, 2).margin == pytest.approx(3.5 * 0.05 * math.sqrt(2))


@pytest.mark.parametrize(("other", "stands_out"), [(1.01, True), (1.3, False)])
def test_without_pairs_a_change_must_stand_out_from_its_series(stored, other, stands_out):
    stored.files({"time_a": [1.0, other] * 6 + [1.0, 1.3]})
    found = gap(stored, 12, 13)
    assert found.ratio is None and found.stands_out(1.3) == stands_out


@pytest.mark.parametrize("hosted", [False, True])
def test_only_pairs_raise_events_on_a_hosted_runner(stored, hosted):
    system = replace(SYSTEM, hosted=hosted)
    for number, value in enumerate([1.0] * 6 + [1.4] * 6 + [1.54] * 2):
        change = slower(1.1) if number == 12 else UNTOUCHED
        measure(stored, number, value, number - 1 if number else None, change, system=system)
    assert sorted(map(stored.span, stored.events())) == [(5, 6), (11, 12)][hosted:]
