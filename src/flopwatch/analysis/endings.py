"""Which series still get results, and what became of the others."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from flopwatch.analysis.runners import MISSED, RunnerState
from flopwatch.store.history import History, Runner, Series, StoredRun


@dataclass(frozen=True)
class Ending:
    """`last` is the series' last run with a value."""

    kind: Literal["failed", "skipped", "edited", "gone", "retired"]
    last: StoredRun
    reason: str = ""


class Endings:
    def __init__(self, history: History, states: Sequence[RunnerState]) -> None:
        self._history = history
        self._states = {state.runner: state for state in states}
        self._failures = {s.runner: {f.name: f.reason for f in s.failures} for s in states}
        self._whole = {
            runner: [i for i in runs if not (run := history.runs[i]).partial and len(run.points)]
            for runner, runs in history.runs_of.items()
        }
        self._newest: dict[tuple[Runner, str], Series] = {}
        for series in sorted(
            history.series, key=lambda s: (s.points["time"].max(), s.points["run"][-1])
        ):
            self._newest[series.runner, series.case.name] = series

    def of(self, series: Series) -> Ending | None:
        runner, name, index = series.runner, series.case.name, int(series.points["run"][-1])
        last, whole = self._history.runs[index], self._whole[runner]
        missed = len(whole) - bisect_right(whole, index)
        if self._states[runner].retired:
            return Ending("retired", last)
        if self._newest[runner, name] is not series:
            return Ending("edited", last)
        if name in self._failures[runner]:
            return Ending("failed", last, self._failures[runner][name])
        if missed and (reason := self._history.runs[whole[-1]].skipped.get(name)) is not None:
            return Ending("skipped", last, reason)
        return None if series.case.benchmark.listed and missed < MISSED else Ending("gone", last)

    def is_live(self, series: Series) -> bool:
        """A case that fails is still run."""
        return (ending := self.of(series)) is None or ending.kind == "failed"
