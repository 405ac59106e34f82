import pytest
from support.history import DAY, START

from flopwatch.core.records import CaseResult, DeviceInfo
from flopwatch.store.entries import BuildFailure

BROKEN = CaseResult("time_a", "failed", "broke")


def healths(stored, *days):
    (state,) = stored.findings().runners
    return [state.health(START + day * DAY) for day in days]


def test_a_failed_rerun_keeps_the_value_and_is_a_new_failure(stored):
    stored.run(0, {"time_a": 1.0, "time_never": CaseResult("time_never", "failed", "always")})
    stored.run(0, {"time_a": BROKEN}, hours=9)
    (state,) = stored.findings().runners
    found = [
        (failure.name, failure.reason, failure.new_until > START) for failure in state.failures
    ]
    assert found == [("time_a", "broke", True), ("time_never", "always", False)]
    stored.run(1, {"time_a": 1.0})
    assert stored.findings().runners[0].failures == ()


def test_one_failure_is_news_for_a_week_and_then_the_runner_falls_silent(stored):
    stored.run(0, {"time_a": 1.0, "time_b": 1.0})
    stored.run(1, {"time_a": BROKEN, "time_b": 1.0})
    assert healths(stored, 2, 9, 365) == ["failing", "working", "silent"]


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_a_runner_that_gives_no_value_goes_on_failing(stored, status):
    for number in range(20):
        stored.run(number, {"time_a": CaseResult("time_a", status, "no") if number else 1.0})
    assert healths(stored, 20, 40) == ["failing", "silent"]


def test_a_device_stays_vanished_until_it_is_back_or_no_longer_asked_for(stored):
    absent = DeviceInfo("mps", available=False, reason="no Mac")
    for number in range(20):
        gpu = DeviceInfo("gpu", not number, "no driver" if number else None)
        stored.run(number, {"time_a": 1.0}, devices=(gpu, absent))
    assert stored.findings().runners[0].vanished == {"gpu": "no driver"}
    assert healths(stored, 20) == ["failing"]
    stored.run(20, {"time_a": 1.0}, devices=(absent,))
    assert healths(stored, 21) == ["working"]


def test_a_runner_with_only_failed_builds_is_failing(stored):
    stored.run(0, {"time_a": 1.0})
    stored.note(BuildFailure, 0, machine="two", reason="no compiler", retry=False)
    state = stored.findings().runners[1]
    assert (state.runs, state.health(START + DAY), state.unbuilt.reason) == (
        0,
        "failing",
        "no compiler",
    )


def test_runners_are_named_by_their_hardware(stored):
    hashed = "benchmark-machine-7581d8f4"
    for environment in ("virtualenv-py3.12", "virtualenv-py3.13"):
        facts = {"machine": hashed, "cpu": "any", "gpu": "NVIDIA NVIDIA GeForce RTX 5090"}
        stored.file(
            0, {"time_a": 1.0}, name=f"{environment}.json", params=facts, env_name=environment
        )
    cpu = "Intel(R) Xeon(R) Gold 6230 CPU @ 2.10GHz"
    stored.file(0, {"time_a": 1.0}, params={"machine": "one", "cpu": cpu})
    stored.run(
        0, {"time_a": 1.0}, machine="two", devices=(DeviceInfo("cupy", gpu=True, model="H100"),)
    )
    assert list(stored.findings().labels.values()) == [
        "GeForce RTX 5090 (…7581d8f4, py3.12)",
        "GeForce RTX 5090 (…7581d8f4, py3.13)",
        "Intel Xeon Gold 6230 (one)",
        "H100 (two)",
    ]
