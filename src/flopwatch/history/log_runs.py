"""Take the values out of a run log, one line at a time: a nightly log grows without bound."""

import codecs
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from flopwatch.history import log
from flopwatch.history.catalog import Catalog
from flopwatch.history.entries import AnyEntry, Run
from flopwatch.history.facts import facts_of_run
from flopwatch.history.model import POINT, Runner, StoredRun
from flopwatch.history.stored_json import MAX_BYTES, Damaged, as_time, check_limits


def entries_of(path: Path, leave_out: Callable[[str], None]) -> Iterator[AnyEntry]:
    with path.open("rb") as file:
        for number, line in enumerate(_lines(file), 1):
            try:
                check_limits(line)
                text = line.removeprefix(codecs.BOM_UTF8)
                if text.strip():
                    yield log.parse_line(text)
            except (Damaged, ValueError) as error:
                leave_out(f"line {number}: {error}")


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Yield each line. Of one beyond the limit, only the start is held."""
    while line := file.readline(MAX_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(2**20)


class LogRuns:
    """Turns entries into runs. Most runs repeat the last one's cases, so their numbers are kept."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._numbers: dict[tuple[tuple[str, str], ...], dict[str, int]] = {}

    def run_of(self, entry: Run, leave_out: Callable[[str], None]) -> StoredRun:
        numbers = self._numbers.setdefault(tuple(entry.versions.items()), {})
        time, quick = as_time(entry.time), entry.purpose == "quick"
        rows = []
        skipped: dict[str, str] = {}
        failed: dict[str, str] = {}
        for case in entry.cases:
            if case.status != "ok":
                (skipped if case.status == "skipped" else failed)[case.name] = case.reason or ""
            elif case.value is None:
                leave_out(f"{case.name}: its value is not a finite number")
            else:
                number = numbers.get(case.name)
                if number is None:
                    version = entry.versions.get(case.name.partition("(")[0], "")
                    number = numbers[case.name] = self._catalog.number(case.name, version)
                    if case.work is not None:
                        self._catalog.work[number] = case.work
                low = high = math.nan
                if len(case.samples) > 1:
                    samples, quarter = sorted(case.samples), len(case.samples) // 4
                    low, high = samples[quarter], samples[-1 - quarter]
                rows.append((number, 0, time, case.value, low, high, quick))
        with np.errstate(over="ignore"):
            points = np.array(rows, POINT)
        return StoredRun(
            runner=Runner(entry.machine, entry.environment),
            commit=entry.commit,
            commit_date=as_time(entry.commit_date) or time,
            time=time,
            points=points,
            facts=facts_of_run(entry),
            skipped=skipped,
            failed=failed,
            purpose=entry.purpose,
            partial=bool(entry.filters) or not entry.finished,
            devices=entry.devices,
            logged=True,
        )
