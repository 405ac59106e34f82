"""The state of each runner: its last run, what fails there, and which series are still alive."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

from flopwatch.core.records import DeviceInfo
from flopwatch.store.entries import BuildFailure
from flopwatch.store.history import History, Runner, Series, StoredRun

DAY = 86_400_000
NEW_FOR = 7 * DAY
"""How long an event or a failure is called new, counted back from the newest run."""
_SILENT_AFTER = 14 * DAY
_MISSED = 5  # runs without a case, or commits without a runner, before it counts as gone


@dataclass(frozen=True)
class Failure:
    """A case that fails now. It is `new` if it gave a value until a short while ago."""

    name: str
    reason: str
    since: str
    new: bool


@dataclass(frozen=True)
class RunnerState:
    """`last` is the latest run by time. `vanished` gives the reason for each lost device.

    `devices` were there when last opened: a run of a few cases opens only theirs.
    A `silent` runner has stopped while others went on, so nothing about it is news.
    """

    runner: Runner
    last: StoredRun
    runs: int
    silent: bool
    failures: tuple[Failure, ...]
    devices: tuple[DeviceInfo, ...]
    vanished: Mapping[str, str]
    unbuilt: BuildFailure | None

    @property
    def troubled(self) -> bool:
        news = self.vanished or self.unbuilt or any(failure.new for failure in self.failures)
        return bool(news) and not self.silent


def runner_states(history: History) -> list[RunnerState]:
    newest = max((run.time for run in history.runs), default=0)
    on_a_branch = frozenset().union(*history.timeline.branches.values())
    states = []
    for runner, indices in history.runs_of.items():
        # What breaks on a commit that is on no branch is not the runner's trouble.
        merged = [index for index in indices if history.positions[index] in on_a_branch]
        runs = [history.runs[index] for index in merged or indices]
        by_time = sorted(runs, key=lambda run: run.time)
        last = by_time[-1]
        missed = len(history.timeline.commits) - 1 - history.positions[indices[-1]]
        silent = bool(newest - last.time > _SILENT_AFTER and missed >= _MISSED)
        failures = _failures(history, runs, last)
        unbuilt = _unbuilt(history, runs, last)
        opened = {device.name: device for run in by_time for device in run.devices}
        devices = tuple(device for device in opened.values() if device.available)
        vanished = _vanished(by_time)
        states.append(
            RunnerState(runner, last, len(runs), silent, failures, devices, vanished, unbuilt)
        )
    return states


def _failures(history: History, runs: list[StoredRun], last: StoredRun) -> tuple[Failure, ...]:
    """Follow each case that fails on the newest commit back to where it last worked."""

    def worked(run: StoredRun) -> set[str]:
        return {history.cases[case].name for case in run.points["case"].tolist()}

    first_failed: dict[str, StoredRun] = {}
    reasons: dict[str, str] = {}
    answered: set[str] = set()
    for index, run in enumerate(reversed(runs)):
        recent = run.commit == runs[-1].commit or (index < _MISSED and runs[-index].partial)
        if not recent and first_failed.keys() <= answered:
            break
        for name, reason in run.failed.items():
            if name not in answered and (recent or name in first_failed):
                first_failed[name] = run
                reasons.setdefault(name, reason)
        answered |= worked(run) | run.skipped.keys() - first_failed.keys()
    found = {
        name: Failure(
            name, reasons[name], run.commit, name in answered and last.time - run.time < NEW_FOR
        )
        for name, run in first_failed.items()
    }
    # The latest run may also be a rerun of an older commit.
    for run in runs:
        if run.commit == last.commit and last.failed:
            for name in worked(run) & last.failed.keys():
                found.setdefault(name, Failure(name, last.failed[name], last.commit, new=True))
    return tuple(sorted(found.values(), key=lambda failure: (not failure.new, failure.name)))


def _vanished(by_time: list[StoredRun]) -> dict[str, str]:
    """Find the devices that were there, and went missing within the time that counts as new."""
    lost: dict[str, tuple[int, str]] = {}
    present: set[str] = set()
    for run in by_time:
        for device in run.devices:
            if device.available:
                present.add(device.name)
                lost.pop(device.name, None)
            elif device.name in present:
                present.remove(device.name)
                lost[device.name] = (run.time, device.reason or "")
    return {name: why for name, (time, why) in lost.items() if by_time[-1].time - time < NEW_FOR}


def _unbuilt(history: History, runs: list[StoredRun], last: StoredRun) -> BuildFailure | None:
    """Return a failed build that no run has come after. Old commits often cannot be built."""
    positions = history.timeline.positions
    for failure in reversed(history.build_failures):
        if Runner(failure.machine, failure.environment) == last.runner:
            place = positions.get(failure.commit)
            if place is not None and failure.commit != runs[-1].commit:
                if place > positions[runs[-1].commit]:
                    return failure
            elif failure.time > last.time:
                return failure
    return None


def live_series(history: History, states: list[RunnerState]) -> set[Series]:
    """Return the series that still get results: only these raise events."""
    whole = {
        state.runner: [
            index
            for index in history.runs_of[state.runner]
            if not history.runs[index].partial and len(history.runs[index].points)
        ]
        for state in states
        if not state.silent
    }
    versions: dict[tuple[Runner, str], list[Series]] = {}
    for series in history.series:
        if series.runner in whole and series.case.benchmark.listed:
            versions.setdefault((series.runner, series.case.name), []).append(series)
    live = set()
    for (runner, _), found in versions.items():
        series = max(found, key=lambda s: (s.points["time"].max(), s.points["run"][-1]))
        if len(whole[runner]) - bisect_right(whole[runner], series.points["run"][-1]) < _MISSED:
            live.add(series)
    return live
