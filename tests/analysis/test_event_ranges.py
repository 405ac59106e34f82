"""One step is one event, and no stored value contradicts the commits that an event blames."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.history import Stored, noisy

COMMITS = 24
CASES = "a.A.time_x", "a.A.time_y", "b.time_z"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    history = Stored(tmp_path_factory.mktemp("repository"))
    history.use_repository(COMMITS)
    return history


@pytest.mark.parametrize("has_repository", [False, True])
@settings(max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    steps=st.tuples(*[st.integers(9, 15)] * len(CASES)),
    schedules=st.lists(st.sets(st.integers(4, COMMITS - 5), max_size=8), min_size=1, max_size=4),
)
def test_no_stored_value_contradicts_a_range(
    repository, tmp_path_factory, has_repository, steps, schedules
):
    stored = Stored(tmp_path_factory.mktemp("history"))
    stored.hashes = repository.hashes if has_repository else {}
    ends = {*range(4), *range(COMMITS - 4, COMMITS)}
    measured = [ends | each for each in schedules]
    for machine, numbers in enumerate(measured):
        for number in numbers:
            rows = {case: 1.0 + (number >= at) for case, at in zip(CASES, steps, strict=True)}
            stored.file(number, rows, machine=f"m{machine}")
    events = stored.events(repo=repository.root if has_repository else None)

    for case, at in zip(CASES, steps, strict=True):
        (event,) = (event for event in events if case in event.cases)
        before, after = stored.span(event)
        everyone = set().union(*measured)
        assert max(n for n in everyone if n < at) <= before < after
        assert after <= min(n for n in everyone if n >= at)
        assert sum(shift.series.case.name == case for shift in event.shifts) == len(measured)


def test_a_step_that_another_event_could_hold_stays_with_its_own_case(stored):
    for machine, period in (("dense", 1), ("sparse", 4)):
        levels = {"time_a": 10, **{f"time_{i}": 11 for i in range(9)}}
        series = {
            name: [
                None if i % period else v for i, v in enumerate(noisy([1] * at + [2] * (30 - at)))
            ]
            for name, at in levels.items()
        }
        stored.files(series, machine=machine)
    found = {stored.span(e): (len(e.cases), len(e.shifts)) for e in stored.events()}
    assert found == {(9, 10): (1, 2), (10, 11): (9, 18)}


def test_a_step_one_commit_early_is_an_outlier_only_where_there_are_outliers(stored):
    series = {f"time_{i}": noisy([1] * 10 + [1.5] * 10, seed=i) for i in range(10)}
    series["time_0"][9] = 1.5
    stored.files(series)
    assert sorted(map(stored.span, stored.events())) == [(8, 9), (9, 10)]
    series["time_5"][3] = 1.6
    stored.files(series)
    (event,) = stored.events()
    assert (stored.span(event), len(event.shifts)) == ((9, 10), 10)
    assert event.time == event.after.date + 3_600_000


def test_a_dropped_commit_raises_no_event_in_any_clone(stored, tmp_path):
    stored.use_repository(8)
    stored.files({"time_a": noisy([1] * 7 + [2])})
    assert len(stored.events()) == 1
    stored.git("reset", "-q", "--hard", "HEAD~")
    for name, flags in (("whole", ()), ("shallow", ("--depth=1",))):
        stored.git("clone", "-q", *flags, stored.root.as_uri(), str(tmp_path / name))
        findings = stored.findings(repo=tmp_path / name)
        assert findings.events == stored.events() == ()
        assert "lacks 1 measured commit" in findings.rules.warnings[0]


def test_a_shallow_clone_has_the_events_of_its_past(stored, tmp_path):
    stored.use_repository(12)
    stored.files({"time_a": noisy([1] * 5 + [2] * 7)})
    stored.git("clone", "-q", "--depth=2", stored.root.as_uri(), str(tmp_path / "shallow"))
    assert [e.id for e in stored.events(repo=tmp_path / "shallow")] == [stored.events()[0].id]
