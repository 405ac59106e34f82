"""The state of each runner: its last run, and what fails there."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from flopwatch.analysis.labels import hardware_name
from flopwatch.core.records import DeviceInfo
from flopwatch.store.entries import BuildFailure
from flopwatch.store.history import History, Runner, StoredRun

DAY = 86_400_000
NEW_FOR = 7 * DAY
"""How long an event or a failure is called new."""
MISSED = 5
"""Runs without a case, or commits without a runner, before it counts as gone."""
SILENT_AFTER = 14 * DAY

Health = Literal["failing", "silent", "working", "retired"]


@dataclass(frozen=True)
class Failure:
    """A case that fails now. One that had given a value is news until `new_until`."""

    name: str
    reason: str
    since: str
    new_until: int


@dataclass(frozen=True)
class RunnerState:
    """`last` is the latest run by time, if it has any, and `time` that of its latest sign of life.

    `devices` were there when last opened: a run of a few cases opens only theirs. `vanished` gives
    the reason for each lost one. It is `broken` if most of what it runs fails, or nothing runs.
    A `retired` runner has stopped while others went on.
    """

    runner: Runner
    hardware: str
    time: int
    last: StoredRun | None
    runs: int
    retired: bool
    broken: bool
    failures: tuple[Failure, ...]
    devices: tuple[DeviceInfo, ...]
    vanished: Mapping[str, str]
    unbuilt: BuildFailure | None

    @property
    def silent_from(self) -> int:
        return self.time + SILENT_AFTER

    @property
    def failing_until(self) -> int:
        """Once it is silent, nothing is known of what fails there."""
        is_lasting = self.vanished or self.unbuilt or self.broken
        news = max((failure.new_until for failure in self.failures), default=0)
        return int(min(self.silent_from, math.inf if is_lasting else news))

    def health(self, today: int) -> Health:
        if self.retired:
            return "retired"
        if today >= self.silent_from:
            return "silent"
        return "failing" if today < self.failing_until else "working"


def runner_states(history: History) -> list[RunnerState]:
    newest = max((run.time for run in history.runs), default=0)
    on_a_branch = frozenset().union(*history.timeline.branches.values())
    unbuilt: dict[Runner, list[BuildFailure]] = {}
    for failure in history.build_failures:
        unbuilt.setdefault(Runner(failure.machine, failure.environment), []).append(failure)
    states = []
    for runner in sorted({*history.runs_of, *unbuilt}):
        indices = history.runs_of.get(runner, [])
        # What breaks on a commit that is on no branch is not the runner's trouble.
        merged = [index for index in indices if history.positions[index] in on_a_branch]
        runs = [history.runs[index] for index in merged or indices]
        by_time = sorted(runs, key=lambda run: run.time)
        last = by_time[-1] if runs else None
        times = [history.runs[index].time for index in indices]
        time = max(times + [failure.time for failure in unbuilt.get(runner, ())])
        missed = len(history.timeline.commits) - 1 - max(history.positions[indices], default=-1)
        failures = _failures(history, runs, last) if last else ()
        opened = {device.name: device for run in by_time for device in run.devices}
        devices = tuple(device for device in opened.values() if device.available)
        state = RunnerState(
            runner=runner,
            hardware=hardware_name(by_time),
            time=time,
            last=last,
            runs=len(runs),
            retired=bool(newest - time > SILENT_AFTER and missed >= MISSED),
            broken=_is_broken(runs, failures),
            failures=failures,
            devices=devices,
            vanished=_vanished(by_time),
            unbuilt=_unbuilt(history, unbuilt.get(runner, []), runs),
        )
        states.append(state)
    return states


def _is_broken(runs: list[StoredRun], failures: tuple[Failure, ...]) -> bool:
    """Judge by the newest commit that was run whole, and what came after it."""
    whole = next((run.commit for run in reversed(runs) if not run.partial), None)
    start = next((index for index, run in enumerate(runs) if run.commit == whole), 0)
    working = {case for run in runs[start:] for case in run.points["case"].tolist()}
    return bool(runs) and (not working or len(failures) > len(working))


def _failures(history: History, runs: list[StoredRun], last: StoredRun) -> tuple[Failure, ...]:
    """Follow each case that fails on the newest commit back to where it last worked."""

    def worked(run: StoredRun) -> set[str]:
        return {history.cases[case].name for case in run.points["case"].tolist()}

    first_failed: dict[str, StoredRun] = {}
    reasons: dict[str, str] = {}
    answered: set[str] = set()
    for index, run in enumerate(reversed(runs)):
        recent = run.commit == runs[-1].commit or (index < MISSED and runs[-index].partial)
        if not recent and first_failed.keys() <= answered:
            break
        for name, reason in run.failed.items():
            if name not in answered and (recent or name in first_failed):
                first_failed[name] = run
                reasons.setdefault(name, reason)
        answered |= worked(run) | run.skipped.keys() - first_failed.keys()
    found = {
        name: Failure(name, reasons[name], run.commit, (run.time + NEW_FOR) * (name in answered))
        for name, run in first_failed.items()
    }
    # The latest run may also be a rerun of an older commit.
    for run in runs:
        if run.commit == last.commit and last.failed:
            for name in worked(run) & last.failed.keys():
                found.setdefault(
                    name, Failure(name, last.failed[name], last.commit, last.time + NEW_FOR)
                )
    return tuple(sorted(found.values(), key=lambda failure: (-failure.new_until, failure.name)))


def _vanished(by_time: list[StoredRun]) -> dict[str, str]:
    """Find the devices that were there once, and that the suite still asks for in vain."""
    lost: dict[str, str] = {}
    seen: set[str] = set()
    for run in by_time:
        if run.logged and not run.partial:
            lost = {}
        for device in run.devices:
            if device.available:
                seen.add(device.name)
                lost.pop(device.name, None)
            elif device.name in seen:
                lost[device.name] = device.reason or ""
    return lost


def _unbuilt(
    history: History, failures: list[BuildFailure], runs: list[StoredRun]
) -> BuildFailure | None:
    """Return a failed build that no run has come after. Old commits often cannot be built."""
    positions, last = history.timeline.positions, max((run.time for run in runs), default=0)
    for failure in reversed(failures):
        place = positions.get(failure.commit)
        if runs and place is not None and failure.commit != runs[-1].commit:
            if place > positions[runs[-1].commit]:
                return failure
        elif failure.time > last:
            return failure
    return None
