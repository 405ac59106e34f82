"""What becomes of an event as results come in: its size, its state and its id."""

import json

import numpy as np
import pytest
from support.history import DAY, START, noisy

from flopwatch.core.records import CaseResult, Change
from flopwatch.report import events as words
from flopwatch.store.entries import Confirmation


def creep(start=20, stop=100, count=120):
    return 1.004 ** np.clip(np.arange(count) - start, 0, stop - start)


def test_an_event_has_the_size_that_is_left_of_it(stored):
    stored.files(
        {"time_a": noisy([1] * 8 + [16] * 8 + [2] * 8), "time_b": noisy([1] * 4 + [3] * 20)}
    )
    larger, shrunk = (event.shifts[0] for event in stored.events(today=START + 99 * DAY))
    assert (larger.series.case.name, shrunk.now) == ("time_b", pytest.approx(2, rel=0.01))
    assert shrunk.lasting == shrunk.now and words.first_change_of(shrunk) == "15.9x at first"


def test_an_event_is_new_for_a_week_of_the_calendar(stored):
    stored.files({"time_a": noisy([1] * 8 + [2] * 3)})
    states = [stored.events(today=START + day * DAY)[0].state for day in (11, 14, 16)]
    assert states == ["new", "new", "ongoing"]


@pytest.mark.parametrize("ratio", [0.5, 2])
def test_a_unit_with_no_direction_changes_either_way(stored, ratio):
    units = {"track_factor": "x", "track_frame": "ms/frame", "track_held": "MiB", "track_n": "unit"}
    stored.listing({name: {"unit": unit} for name, unit in units.items()})
    stored.files({name: noisy([1] * 8 + [ratio] * 8) for name in units})
    found = {event.directed: sorted(event.cases) for event in stored.events() if event.is_open}
    costs = {True: ["track_frame", "track_held", "track_n"]} if ratio > 1 else {}
    assert found == {False: ["track_factor"], **costs}
    changed = next(event for event in stored.events() if not event.directed)
    assert words.direction_advice(changed)[0].endswith(r'"better": {"track_factor\\b": "higher"}')
    events = stored.events(flopwatch={"better": {r"track_factor\b": "higher"}})
    assert any("track_factor" in event.cases for event in events) == (ratio < 1)


def test_a_change_that_goes_back_is_recovered_and_no_second_event(stored):
    stored.listing({"track_a": {"unit": "m"}})
    stored.files({"track_a": noisy([2] * 8 + [1] * 8 + [2] * 8)})
    assert [(e.state, stored.span(e)) for e in stored.events()] == [("recovered", (7, 8))]


@pytest.mark.parametrize("noise", [0.002, 0.02])
def test_a_creep_is_one_drift(stored, noise):
    for seed, machine in enumerate(("one", "two")):
        levels = noisy([creep()] * 8, seed, noise)
        stored.files({f"time_{i}": row for i, row in enumerate(levels)}, machine=machine)
    (event,) = stored.events()
    assert (event.kind, len(event.shifts), event.settled) == ("drift", 16, True)
    assert stored.span(event) == pytest.approx((20, 100), abs=5)
    assert event.shifts[8].ratio == pytest.approx(1.004**80, rel=0.02)


def test_a_step_within_a_creep_is_still_a_step(stored):
    stored.files({"time_a": noisy(creep() * np.where(np.arange(120) >= 60, 1.3, 1))})
    steps = [event for event in stored.events() if event.kind == "step"]
    assert [stored.span(event) for event in steps] == [(59, 60)]
    assert steps[0].shifts[0].ratio == pytest.approx(1.3, rel=0.04)


def test_an_accepted_drift_opens_again_if_it_goes_on(stored):
    settings = {"accepted": [{"commit": stored.commit(59), "reason": "known"}]}
    for count, is_open in ((60, False), (120, True)):
        stored.files({"time_a": noisy(creep()[:count])})
        assert [event.is_open for event in stored.events(flopwatch=settings)] == [is_open]


def test_changes_too_small_for_a_verdict_add_up_to_a_drift(stored):
    for number, value in enumerate(noisy(creep(5, 25, 30), noise=0.03)):
        change = Change("same", 1.004, error=0.002) if 5 < number <= 25 else Change("untouched")
        case = CaseResult("time_a", "ok", value=value, change=change)
        stored.run(number, {"time_a": case}, partner=stored.commit(number - 1) if number else None)
    (event,) = stored.events()
    assert (event.kind, stored.span(event), event.confirmed) == ("drift", (5, 25), True)
    assert event.shifts[0].ratio == pytest.approx(1.004**20)


@pytest.mark.parametrize(
    ("later", "version", "fate"),
    [
        ({"time_a": None}, "1", "fails after"),
        ({"time_a": float("nan"), "time_b": 1.0}, "1", "skipped after"),
        ({"time_b": 2.0}, "1", "removed or renamed after"),
        ({"time_a": 5.0}, "2", "measured differently after"),
    ],
)
def test_an_event_stays_open_when_its_series_ends(stored, later, version, fate):
    stored.files({"time_a": noisy([1] * 5 + [2] * 5)})
    for number in range(10, 20):
        stored.file(number, later, version=version)
    (event,) = stored.events()
    assert (
        event.is_open and words.fate_of(event, event.shifts[0]) == f"{fate} {stored.commit(9)[:8]}"
    )


def test_a_gain_in_a_later_version_is_a_recovery(stored):
    for number, value in enumerate(noisy([1] * 5 + [2] * 5 + [6] * 5 + [3] * 5)):
        stored.file(number, {"time_a": value}, version="1" if number < 10 else "2")
    assert [event.state for event in stored.events()] == ["recovered"]


def test_an_event_of_a_retired_runner_is_closed(stored):
    stored.files({"time_a": noisy([1] * 40)})
    stored.files({"time_a": noisy([1] * 6 + [2] * 6)}, machine="old")
    assert [event.state for event in stored.events()] == ["retired"]


def test_renamed_joins_two_series(stored):
    for number, value in enumerate(noisy([1] * 5 + [2] * 5 + [1] * 5 + [3] * 10)):
        owner = "ABC"[(number >= 10) + (number >= 15)]
        stored.file(number, {f"m.{owner}.time_a": value}, version=owner)
    assert [(e.cases, e.is_open) for e in stored.events()] == [(["m.A.time_a"], True)]
    renamed = {"m.A.time_a": "m.B.time_a", "m.B": "m.C", "m.Typo": "m.Other"}
    findings = stored.findings(flopwatch={"renamed": renamed})
    assert [(e.cases, stored.span(e), e.is_open) for e in findings.events] == [
        (["m.C.time_a"], (14, 15), True),
        (["m.C.time_a"], (4, 5), False),
    ]
    assert ["m.Typo" in warning for warning in findings.rules.warnings] == [True]


def test_an_event_has_one_id_and_an_update_for_each_change(stored):
    stored.use_repository(24)
    for number in (0, 1, 2, 3, 10, 11, 12):
        stored.file(number, {"time_a": 1.0 + (number >= 7)})
    seen = [stored.events()]
    stored.file(8, {"time_a": 2.0}, hours=24 * 5)
    seen.append(stored.events())
    found = {"before": stored.commit(3), "cases": ("time_a",), "culprit": stored.commit(7)}
    stored.note(Confirmation, 8, hours=24 * 6, cause="code", **found)
    seen.append(stored.events())
    settings = {"accepted": [{"commit": stored.commit(7), "reason": "wanted"}]}
    seen.append(stored.events(flopwatch=settings))
    for number in range(16, 22):
        stored.file(number, {"time_a": 1.0})
    seen.append(stored.events(flopwatch=settings))

    events = [event for (event,) in seen]
    assert [(stored.span(e)[1], e.state) for e in events] == [
        *((after, "new") for after in (10, 8, 7)),
        (7, "accepted"),
        (7, "recovered"),
    ]
    assert len({(event.id, event.time) for event in events}) == 1
    assert [event.updated for event in events] == sorted({event.updated for event in events})


def test_a_later_regression_does_not_count_twice(stored):
    stored.files({"time_a": noisy([1] * 6 + [16] * 6 + [2] * 6 + [8] * 6)})
    sizes = [event.shifts[0].lasting / event.shifts[0].old for event in stored.events()]
    assert sizes == pytest.approx([4, 2], rel=0.02)


def test_a_change_that_overshoots_on_its_way_back_is_open(stored):
    stored.listing({"track_a": {"unit": "m/s"}})
    stored.files({"track_a": noisy([1] * 8 + [1.3] * 8 + [0.8] * 8)})
    assert [(e.section, stored.span(e)) for e in stored.events()] == [
        ("changed", (15, 16)),
        ("closed", (7, 8)),
    ]


def test_the_log_knows_the_unit_of_a_removed_benchmark(stored):
    stored.listing({"time_b": {}})
    for number, value in enumerate(noisy([10] * 5 + [5] * 5)):
        stored.run(number, {"track_a": value}, units={"track_a": "seconds"})
    assert stored.events() == ()


def test_settings_hold_across_a_module_that_became_a_package(stored):
    for number, value in enumerate(noisy([1] * 5 + [2] * 10)):
        stored.file(number, {f"ops{'.core' * (number > 9)}.A.time_a": value})
    (before,) = stored.events()
    accepted = [json.loads(words.acceptance_of(before))]
    (event,) = stored.events(flopwatch={"renamed": {"ops": "ops.core"}, "accepted": accepted})
    assert (event.id, event.cases, event.state) == (before.id, ["ops.core.A.time_a"], "accepted")
    assert len(event.shifts[0].series.points) == 15
