"""Take the values out of an asv result file, naming each one that is not a number."""

import reprlib
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flopwatch.core.redaction import Redactor
from flopwatch.store.catalog import Catalog
from flopwatch.store.facts import facts_of_file
from flopwatch.store.history import POINT, Runner, StoredRun
from flopwatch.store.result_file import ResultFile, split_row, values_of
from flopwatch.store.stored_json import Damaged, as_text, as_time

_STATISTICS = "stats_q_25", "stats_q_75", "stats_number", "stats_repeat"
_ORDINARY = {float, int, type(None)}


def run_of_file(
    file: ResultFile,
    machine: str,
    catalog: Catalog,
    redact: Redactor,
    leave_out: Callable[[str], None],
) -> StoredRun:
    """In asv's files, null is a failed case and NaN a skipped one."""
    cases: list[int] = []
    times: list[int] = []
    values: list[Any] = []
    statistics: tuple[list[Any], ...] = ([], [], [], [])
    for benchmark, row in file.results.items():
        try:
            axes, given = split_row(file.result_columns, row)
            result = values_of(given.get("result"), axes)
        except Damaged as error:
            leave_out(f"{benchmark}: {error}")
            continue
        count = len(result)
        cases += catalog.grid(benchmark, str(given.get("version") or ""), axes)
        times += [as_time(given.get("started_at"))] * count
        values += result
        for column, part in zip(statistics, map(given.get, _STATISTICS), strict=True):
            column += part if isinstance(part, list) and len(part) == count else [None] * count

    points = np.zeros(len(cases), POINT)
    low, high, number, repeat = map(_floats, statistics)
    points["case"], points["time"], points["value"] = cases, times, _floats(values)
    with np.errstate(all="ignore"):
        points["low"], points["high"], points["width"] = low, high, np.log(high / low)
    points["single"] = (number == 1) & (repeat == 1)

    good = np.isfinite(points["value"])
    skipped, failed = {}, {}
    for index in np.flatnonzero(~good).tolist():
        name, value = catalog.names[cases[index]], values[index]
        if value is None:
            failed[name] = ""
        elif value != value:
            skipped[name] = ""
        else:
            leave_out(f"{name}: {reprlib.repr(value)} is not a finite number")
    date = as_time(file.date)
    time = max(times, default=0) or date
    points["time"][points["time"] == 0] = time
    return StoredRun(
        runner=Runner(as_text(machine), as_text(file.env_name)),
        commit=as_text(file.commit_hash),
        commit_date=date or time,
        time=time,
        points=points[good],
        facts={scope: redact.table(found) for scope, found in facts_of_file(file).items()},
        skipped=skipped,
        failed=failed,
    )


def _floats(items: list[Any]) -> NDArray[np.float64]:
    """Put NaN for anything but a number. NumPy alone would take "3" and true for numbers."""
    if set(map(type, items)) <= _ORDINARY:
        with suppress(OverflowError):
            return np.array(items, np.float64)
    largest = sys.float_info.max
    items = [x if type(x) in (int, float) and abs(x) <= largest else None for x in items]
    return np.array(items, np.float64)
