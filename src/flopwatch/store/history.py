"""A history as the reader returns it. Values are NumPy arrays, since there may be millions."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from flopwatch.core.records import DeviceInfo, Hotspot, Speedup, Work
from flopwatch.store.entries import BuildFailure, Confirmation
from flopwatch.store.facts import Facts
from flopwatch.store.timeline import Timeline

POINT = np.dtype(
    [
        ("case", np.int32),  # an index into History.cases
        ("run", np.int32),  # an index into History.runs
        ("time", np.int64),
        ("value", np.float64),
        ("low", np.float32),  # the quartiles of the samples, or NaN
        ("high", np.float32),
        ("width", np.float32),  # the log-ratio that the middle half of the samples spans, or NaN
        ("single", np.bool_),  # timed by one call, as `asv run --quick` does
    ]
)
Points = NDArray[np.void]
CHANGE = np.dtype(
    [
        ("case", np.int32),
        ("step", np.float64),  # the log-ratio against the run's partner
        ("error", np.float64),
        ("decided", np.bool_),  # any verdict but inconclusive
        ("alarm", np.bool_),  # slower or faster
    ]
)
_NO_CHANGES = np.zeros(0, CHANGE)


@dataclass(frozen=True, order=True)
class Runner:
    """One asv environment on one machine."""

    machine: str
    environment: str


@dataclass(frozen=True)
class Benchmark:
    """`listed` is false for one that has results but is no longer in benchmarks.json."""

    name: str
    unit: str
    param_names: tuple[str, ...] = ()
    source: str = ""
    listed: bool = True
    has_unit: bool = True
    """If not, `unit` is asv's default for want of the real one."""


@dataclass(frozen=True)
class StoredCase:
    """One version of a case. `params` holds each parameter's `repr`."""

    name: str
    benchmark: Benchmark
    params: tuple[str, ...]
    version: str
    work: Work | None = None
    former_names: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.former_names

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each parameter by name, without the quotes of a string."""
        names = self.benchmark.param_names
        if len(set(names)) != len(self.params):
            names = tuple(f"param{i + 1}" for i in range(len(self.params)))
        return dict(zip(names, map(_unquoted, self.params), strict=False))

    @property
    def device(self) -> str | None:
        return self.labels.get("device")


def _unquoted(text: str) -> str:
    try:
        value = ast.literal_eval(text) if text[:1] in "'\"" else text
    except ValueError, SyntaxError:
        return text
    return value if isinstance(value, str) and value.isprintable() else text


@dataclass(frozen=True, eq=False)
class StoredRun:
    """One pass over a commit, from a result file or from the run log.

    `skipped` and `failed` map a case's name to the reason. `partial` means that some cases were
    not tried.
    """

    runner: Runner
    commit: str
    commit_date: int
    time: int
    points: Points
    facts: Facts
    skipped: Mapping[str, str] = field(default_factory=dict)
    failed: Mapping[str, str] = field(default_factory=dict)
    purpose: str = "history"
    partial: bool = False
    devices: tuple[DeviceInfo, ...] = ()
    logged: bool = False
    hosted: bool = False
    partner: str | None = None
    changes: NDArray[np.void] = field(default_factory=lambda: _NO_CHANGES)
    speedups: Mapping[int, Speedup] = field(default_factory=dict)
    why: Mapping[int, tuple[Hotspot, ...]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Series:
    """One version of a case on one runner, in order of commit and then of time."""

    runner: Runner
    case: StoredCase
    points: Points


@dataclass(frozen=True, order=True)
class LeftOut:
    """A file, or a part of one, that was not used. `path` starts in the results folder."""

    path: str
    reason: str


@dataclass(frozen=True)
class Reading:
    """How much was read. `copies` are repeated values, and `removed` were hidden by `asv rm`."""

    files: int
    logs: int
    values: int
    copies: int
    removed: int
    left_out: tuple[LeftOut, ...]


@dataclass(frozen=True, eq=False)
class History:
    """`runs` are in order of commit and then of time, so a run's index is its place."""

    timeline: Timeline
    runs: tuple[StoredRun, ...]
    cases: tuple[StoredCase, ...]
    series: tuple[Series, ...]
    confirmations: tuple[Confirmation, ...]
    build_failures: tuple[BuildFailure, ...]
    reading: Reading

    @cached_property
    def positions(self) -> NDArray[np.intp]:
        """Where each run's commit is in the timeline."""
        return np.array([self.timeline.positions[run.commit] for run in self.runs], np.intp)

    @cached_property
    def _rivals(self) -> set[int]:
        return {case for run in self.runs for case in run.speedups}

    def speedups(self, points: Points) -> Points:
        """Return the points that have a speedup, with that and its interval for their figures."""
        if not self._rivals:
            return points[:0]
        points = points[np.isin(points["case"], list(self._rivals))]
        found = [
            self.runs[run].speedups.get(case) for case, run in points[["case", "run"]].tolist()
        ]
        points = points.compress([each is not None for each in found])
        for column, name in (("value", "ratio"), ("low", "low"), ("high", "high")):
            points[column] = [getattr(each, name) for each in found if each]
        return points

    @cached_property
    def runs_of(self) -> dict[Runner, list[int]]:
        found: dict[Runner, list[int]] = {}
        for index, run in enumerate(self.runs):
            found.setdefault(run.runner, []).append(index)
        return dict(sorted(found.items()))
