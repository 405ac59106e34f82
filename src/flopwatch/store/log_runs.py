"""Take the values out of a run log."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from flopwatch.core.case import benchmark_of
from flopwatch.core.records import CHANGED, DeviceInfo, Hotspot, Speedup, Status, Work
from flopwatch.core.redaction import Redactor
from flopwatch.store.catalog import Catalog
from flopwatch.store.entries import Note, RunHead
from flopwatch.store.facts import facts_of_run
from flopwatch.store.history import CHANGE, POINT, Points, Runner, StoredRun
from flopwatch.store.redacted import redacted
from flopwatch.store.stored_json import as_time


class _Work(msgspec.Struct, gc=False):
    flops: int | float | None = 0
    bytes: int | float | None = 0


class _Change(msgspec.Struct, gc=False):
    verdict: str
    ratio: float = 1.0
    error: float = 0.0
    why: tuple[Hotspot, ...] | None = None


class _Case(msgspec.Struct, gc=False):
    """As much of a CaseResult as the history shows. It decodes in half the time."""

    name: str
    status: Status
    reason: str | None = None
    value: float | None = None
    samples: list[float] = []
    work: _Work | None = None
    change: _Change | None = None
    speedup: Speedup | None = None


class LoggedRun(RunHead, frozen=True, kw_only=True):
    cases: tuple[_Case, ...] = ()


DECODER: msgspec.json.Decoder[LoggedRun | Note] = msgspec.json.Decoder(LoggedRun | Note)


class LogRuns:
    """Turns entries into runs. Most runs repeat the last one's cases, so their numbers are kept."""

    def __init__(self, catalog: Catalog, redact: Redactor) -> None:
        self._catalog = catalog
        self._redact = redact
        self._devices: dict[str, tuple[DeviceInfo, DeviceInfo]] = {}
        self._reason = functools.cache(redact)
        self._numbers: dict[tuple[tuple[str, str], ...], dict[str, int]] = {}

    def _device(self, device: DeviceInfo) -> DeviceInfo:
        """From run to run, mostly only a device's ceilings change."""
        stored, filtered = self._devices.get(device.name, (None, device))
        if stored is None or vars(stored) | {"ceilings": device.ceilings} != vars(device):
            stored, filtered = self._devices[device.name] = device, redacted(device, self._redact)
        return device if filtered is stored else replace(filtered, ceilings=device.ceilings)

    def run_of(self, entry: LoggedRun, leave_out: Callable[[str], None]) -> StoredRun:
        numbers = self._numbers.setdefault(tuple(entry.versions.items()), {})
        self._catalog.units |= entry.units
        good = []
        skipped: dict[str, str] = {}
        failed: dict[str, str] = {}
        for case in entry.cases:
            if case.status != "ok":
                reasons = skipped if case.status == "skipped" else failed
                reasons[case.name] = self._reason(case.reason or "")
            elif case.value is None:
                leave_out(f"{case.name}: its value is not a finite number")
            else:
                good.append(case)
                if case.name not in numbers:
                    version = entry.versions.get(benchmark_of(case.name), "")
                    number = numbers[case.name] = self._catalog.number(case.name, version)
                    if case.work is not None:
                        self._catalog.work[number] = Work(**msgspec.structs.asdict(case.work))
        time = as_time(entry.time)
        points = np.zeros(len(good), POINT)
        points["case"] = [numbers[case.name] for case in good]
        points["value"] = [case.value for case in good]
        points["time"], points["single"] = time, entry.purpose == "quick"
        _describe_samples(points, [case.samples for case in good])
        changes = [
            (
                numbers[case.name],
                math.log(c.ratio),
                c.error,
                c.verdict != "inconclusive",
                c.verdict in CHANGED,
            )
            for case in (good if entry.partner else ())
            if (c := case.change) and c.ratio > 0
        ]
        return StoredRun(
            runner=Runner(entry.machine, entry.environment),
            commit=entry.commit,
            commit_date=as_time(entry.commit_date) or time,
            time=time,
            points=points,
            facts={scope: self._redact.table(t) for scope, t in facts_of_run(entry).items()},
            skipped=skipped,
            failed=failed,
            purpose=entry.purpose,
            partial=bool(entry.filters) or not entry.finished,
            devices=tuple(map(self._device, entry.devices)),
            logged=True,
            hosted=entry.system.hosted,
            partner=entry.partner,
            changes=np.array(changes, CHANGE),
            speedups={numbers[case.name]: case.speedup for case in good if case.speedup},
            why={numbers[c.name]: c.change.why for c in good if c.change and c.change.why},
        )


def _describe_samples(points: Points, samples: Sequence[list[float]]) -> None:
    """The quartiles are those of asv's file. Of few samples they understate the spread."""
    counts = np.fromiter(map(len, samples), np.intp, len(samples))
    points["low"] = points["high"] = points["width"] = math.nan
    for count in set(counts.tolist()) - {0, 1}:
        alike = counts == count
        rows = np.sort(list(itertools.compress(samples, alike.tolist())))
        place, share = divmod((count - 1) / 4, 1)
        with np.errstate(all="ignore"):
            for column, ordered in (("low", rows.T), ("high", rows.T[::-1])):
                outer, inner = ordered[int(place) : int(place) + 2]
                points[column][alike] = outer + share * (inner - outer)
            points["width"][alike] = np.log(rows[:, -1 - count // 4] / rows[:, count // 4])
