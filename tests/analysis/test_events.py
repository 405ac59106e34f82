import numpy as np
import pytest
from support.history import DAY, START, noisy

from flopwatch.core.records import DeviceInfo
from flopwatch.store.entries import Confirmation


def step(at, count=20, ratio=1.5, seed=0):
    return noisy([1] * at + [ratio] * (count - at), seed)


def test_one_commit_that_slows_many_cases_on_three_machines_is_one_event(stored):
    rng = np.random.default_rng(5)
    for machine in ("one", "two", "three"):
        levels = np.where((np.arange(60) >= 35) & (np.arange(70)[:, None] < 50), 1.1, 1.0)
        levels *= np.where(rng.random(levels.shape) < 0.02, rng.uniform(1.1, 2, levels.shape), 1)
        values = noisy(levels, rng, noise=0.02)
        stored.files({f"time_{i}": row for i, row in enumerate(values)}, machine=machine)
    (event,) = stored.events()
    assert (stored.span(event), len(event.shifts), event.cause) == ((34, 35), 150, "code")
    assert not event.confirmed


def test_the_ranges_of_machines_are_intersected(stored):
    for machine, measured in (("one", range(0, 40, 4)), ("two", range(2, 40, 4))):
        values = [v if i in measured else None for i, v in enumerate(step(19, 40))]
        stored.files({"time_a": values}, machine=machine)
    (event,) = stored.events()
    assert (stored.span(event), list(event.changes)) == ((18, 20), ["one", "two"])


def test_neighbouring_commits_are_separate_events_and_the_worst_is_first(stored):
    stored.files({"time_a": step(10), "time_b": step(11, ratio=3), "time_c": step(10, ratio=0.5)})
    events = stored.events()
    assert [(e.cases, stored.span(e)) for e in events] == [
        (["time_b"], (10, 11)),
        (["time_a"], (9, 10)),
    ]
    assert events[0].shifts[0].ratio == pytest.approx(3, rel=0.02)


def test_states(stored):
    bump = noisy([1] * 10 + [2] * 5 + [1] * 15)
    stored.files(
        {"time_a": step(26, 30), "time_b": step(5, 30), "time_c": bump, "time_d": step(20, 30)}
    )
    accepted = [{"commit": stored.commit(20)[:8], "reason": "more exact"}]
    events = {event.cases[0]: event for event in stored.events(flopwatch={"accepted": accepted})}
    states = [events[f"time_{name}"].state for name in "abcd"]
    assert states == ["new", "ongoing", "recovered", "accepted"]
    assert events["time_d"].reason == "more exact"


def test_accepting_some_cases_leaves_the_others_open(stored):
    stored.use_repository(12)
    stored.files(
        {
            name: [v if i % 2 else None for i, v in enumerate(step(6, 12))]
            for name in ("time_a", "time_b")
        }
    )
    accepted = [{"commit": stored.commit(6), "reason": "wanted", "benchmarks": "_b"}]
    events = stored.events(flopwatch={"accepted": accepted})
    assert [(e.cases, e.state, e.commits) for e in events] == [
        (["time_a"], "new", 2),
        (["time_b"], "accepted", 2),
    ]
    assert events[0].id != events[1].id


def test_the_newest_value_alone_raises_an_event_only_where_outliers_are_rare(stored):
    stored.files({"time_a": step(19)})
    assert [stored.span(event) for event in stored.events()] == [(18, 19)]
    spiky = noisy([1, 1, 1, 1.6] * 4 + [1] * 4)
    stored.files({"time_a": step(19), "time_b": spiky})
    assert stored.events() == ()


def test_two_commits_are_enough_for_a_clear_step(stored):
    stored.files({"time_a": [1.0, 1.5], "time_b": [1.0, 1.03]})
    assert [event.cases for event in stored.events()] == [["time_a"]]


def test_the_direction_comes_from_the_unit_or_the_settings(stored):
    units = {"track_rate": "items/s", "track_cost": "seconds/item", "track_score": "points"}
    stored.listing({name: {"unit": unit} for name, unit in units.items()})
    stored.files({name: step(10, ratio=0.5) for name in units})
    assert [e.cases for e in stored.events() if e.directed] == [["track_rate"]]
    (event,) = stored.events(flopwatch={"better": {"score": "higher", "rate": "lower"}})
    assert event.cases == ["track_score"]


def test_a_step_up_from_zero_has_no_ratio(stored):
    stored.files({"track_error": [0.0] * 8 + [1e-7] * 8})
    (shift,) = stored.events()[0].shifts
    assert (shift.ratio, shift.old, shift.new) == (None, 0, pytest.approx(1e-7))


def test_asvs_thresholds_and_first_commits_hold(stored):
    stored.files({"time_a": step(10), "time_b": noisy([1] * 5 + [1.03] * 15, noise=0.001)})

    def cases(**keys):
        return [name for event in stored.events(**keys) for name in event.cases]

    assert cases() == ["time_a"]
    assert cases(regressions_thresholds={".*": 0.02, "time_a@HEAD": 0.6}) == ["time_b"]
    assert cases(regressions_first_commits={"time_a": None}) == []
    assert cases(regressions_first_commits={".*": stored.commit(10)}) == []
    assert cases(regressions_first_commits={".*": stored.commit(9)}) == ["time_a"]
    assert "nowhere" in stored.findings(regressions_first_commits={"": "nowhere"}).rules.warnings[0]


def test_no_step_is_found_across_a_version(stored):
    for number, value in enumerate(noisy([2] * 10 + [4] * 10)):
        stored.file(number, {"time_a": value}, version="1" if number < 10 else "2")
    assert stored.events() == ()


def test_quick_runs_are_no_measurements(stored):
    stored.files({"time_a": noisy([1] * 8)})
    for number in range(8, 12):
        stored.file(number, {"time_a": [[9.0], [], "1", None, [1], [1]]})
        stored.run(number + 4, {"time_a": 9.0}, purpose="quick")
    assert stored.events() == ()


def test_commits_off_the_branch_raise_nothing(stored):
    stored.use_repository(6)
    stored.git("switch", "-q", "-c", "side")
    for number in range(6, 10):
        stored.add_commit(number)
    stored.files({"time_a": step(6, 10)})
    assert stored.events(branches=("main",)) == ()
    assert [stored.span(e) for e in stored.events(branches=("main", "side"))] == [(5, 6)]


def test_a_step_between_nightly_runs_is_the_environments(stored):
    stored.listing({"time_a": {"param_names": ["device"]}})
    for night, value in enumerate(step(6, 12)):
        devices = tuple(DeviceInfo(name, driver=str(1 + (night >= 6))) for name in ("gpu", "other"))
        cases = {"time_a('gpu')": value}
        stored.run(min(night, 3), cases, hours=24 * night, purpose="nightly", devices=devices)
    (event,) = stored.events()
    assert (stored.span(event), event.cause) == ((3, 3), "environment")
    assert [str(change) for change in event.changes["one"]] == ["gpu driver 1 → 2"]


@pytest.mark.parametrize("again", [range(10), [4]])
def test_old_commits_that_are_now_slow_too_clear_the_new_ones(stored, again):
    stored.files({"time_a": noisy([1] * 10)})
    for number in again:
        stored.run(number, {"time_a": 1.5}, hours=24 * (10 - number) + number)
    for number in range(11, 15):
        stored.run(number, {"time_a": 1.5})
    (event,) = stored.events()
    assert (stored.span(event), event.cause) == ((again[-1], again[-1]), "environment")


def test_a_series_goes_on_across_an_os_update(stored):
    for number, value in enumerate(step(10)):
        stored.file(number, {"time_a": value}, params={"machine": "one", "os": str(number // 10)})
    (event,) = stored.events()
    assert (event.cause, str(event.changes["one"][0])) == ("environment", "os 0 → 1")


def test_an_edit_of_the_suite_is_the_cause_only_of_the_cases_that_run_it(stored):
    source = """
from .sizes import LARGE
class Edited:
    def setup(self): self.n = LARGE
    def time_a(self): pass
class Other:
    def setup(self): self.n = 1
    def time_a(self): pass
"""
    (stored.root / "benchmarks").mkdir()
    (stored.root / "benchmarks/m.py").write_text(source)
    stored.use_repository(0)
    for number in range(8):
        (stored.root / "benchmarks/sizes.py").write_text(f"LARGE = {number // 4}")
        stored.git("add", "benchmarks")
        stored.add_commit(number)
    for machine in ("one", "two"):
        stored.files(
            {f"m.{name}.time_a": step(4, 8) for name in ("Edited", "Other")}, machine=machine
        )
    found = {event.cause: event.cases for event in stored.events()}
    assert found == {"benchmark": ["m.Edited.time_a"], "unknown": ["m.Other.time_a"]}


def test_two_machines_speak_for_the_code_only_if_the_same_case_moves(stored):
    stored.files({"time_a": step(10), "time_b": step(20)}, machine="one")
    stored.files({"time_a": step(20), "time_b": step(10)}, machine="two")
    assert {event.cause for event in stored.events()} == {"unknown"}


def test_a_confirmation_names_the_commit_for_every_machine(stored):
    stored.use_repository(16)
    for machine in ("one", "two"):
        stored.files(
            {"time_a": [None if i % 3 else v for i, v in enumerate(step(8, 16))]}, machine=machine
        )
    found = {"before": stored.commit(6), "cases": ("time_a",), "culprit": stored.commit(8)}
    stored.note(Confirmation, 9, hours=500, cause="code", detail="measured", **found)
    (event,) = stored.events()
    assert (stored.span(event), event.after.subject, event.commits) == ((7, 8), "commit 8", 1)
    assert (event.cause, event.confirmed, event.evidence) == ("code", True, "measured")
    stored.file(7, {"time_a": 1.0}, hours=600)
    assert [later.id for later in stored.events()] == [event.id]


def test_noise_closes_an_event_on_its_machine_until_the_step_outlasts_it(stored):
    for machine in ("one", "two"):
        stored.files({"time_a": step(9, 10)}, machine=machine)
    stored.note(Confirmation, 9, before=stored.commit(8), cases=("time_a",), cause="noise")
    found = [(list(e.changes), e.state, e.cause) for e in stored.events()]
    assert found == [(["two"], "new", "unknown"), (["one"], "recovered", "noise")]
    for number in range(10, 13):
        stored.file(number, {"time_a": 1.5})
    assert [(list(e.changes), e.state) for e in stored.events()] == [(["one", "two"], "new")]


def test_a_second_pass_over_all_commits_parts_code_from_environment(stored):
    levels = [1] * 8 + [1.5] * 8
    stored.files({"time_a": noisy(levels)})
    for number, value in enumerate(noisy(levels, seed=1)):
        stored.run(number, {"time_a": 2 * value}, hours=24 * (20 - number) + number)
    found = [(e.cause, stored.span(e), round(e.shifts[0].ratio, 1)) for e in stored.events()]
    assert found == [("environment", (7, 7), 2), ("unknown", (7, 8), 1.5)]


def test_a_step_between_reruns_is_found_if_another_row_made_the_older_file_newer(stored):
    stored.files({"time_a": noisy([1] * 10)})
    first = [[1.0], [], "1", START + 8 * DAY + 1]
    stored.file(8, {"time_a": first, "time_b": 1.0}, hours=24 * 90)
    for number, value in enumerate(noisy([2] * 9)):
        stored.run(number, {"time_a": value}, hours=24 * 30)
    assert ((8, 8), "environment") in [(stored.span(e), e.cause) for e in stored.events()]
