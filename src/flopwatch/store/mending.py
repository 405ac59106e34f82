"""Leave out of a stored file what asv would crash on. `complain` hears of each such thing."""

import math
import reprlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec

from flopwatch.store.listings import MACHINE, VERSIONS, Listing
from flopwatch.store.result_file import Axes, as_result, is_per_case, split_row, values_of
from flopwatch.store.stored_json import YEAR_3000, Damaged

Complain = Callable[[str], None]

_Time = Annotated[float, msgspec.Meta(ge=0, le=YEAR_3000)]
_SHAPES = {
    "version": str,
    "started_at": _Time,
    "duration": _Time,
    "samples": list[list[float] | None],
}
# asv computes with all of these if a case has any statistics.
_BOUNDS = "stats_ci_99_a", "stats_ci_99_b", "stats_q_25", "stats_q_75"


def mended_listing(path: Path, content: dict[str, Any], complain: Complain) -> dict[str, Any]:
    """Also supply the keys that asv takes for granted."""
    listing = Listing.of(path.name, content)
    for problem in listing.problems.values():
        complain(problem)
    entries: dict[str, Any] = {"version": VERSIONS[path.name], **listing.entries}
    if path.name == MACHINE:
        return {"machine": path.parent.name, **entries}
    blank: dict[str, Any] = {"params": [], "param_names": [], "unit": None, "version": None}
    return {k: v if k == "version" else {"name": k, **blank, **v} for k, v in entries.items()}


def mended_results(content: dict[str, Any], complain: Complain) -> dict[str, Any]:
    file = as_result(content)
    columns = list(dict.fromkeys([*file.result_columns, "result", "params"]))
    rows = {}
    for name, row in file.results.items():
        try:
            cells = _mended_row(name, *split_row(file.result_columns, row), complain)
            rows[name] = [cells.get(column) for column in columns]
        except Damaged as error:
            complain(f"left out {name}: {error}")
    return {**content, "result_columns": columns, "results": rows}


def _mended_row(name: str, axes: Axes, given: dict[str, Any], complain: Complain) -> dict[str, Any]:
    values = values_of(given.pop("result", None), axes)
    for index, value in enumerate(values):
        if value is not None and (
            type(value) not in (int, float) or abs(value) > sys.float_info.max
        ):
            complain(f"left out the value {reprlib.repr(value)} of {name}")
            values[index] = math.nan

    wrong = {column for column, cell in given.items() if not _fits(column, cell, len(values))}
    statistics = {column for column in given if column.startswith("stats_")}
    if wrong & statistics or not _all_or_none(given, statistics):
        wrong |= statistics
    if wrong:
        complain(f"left out the {', '.join(sorted(wrong))} of {name}")
    kept = {column: cell for column, cell in given.items() if column not in wrong}
    return {**kept, "result": values, "params": [list(axis) for axis in axes]}


def _fits(column: str, cell: Any, count: int) -> bool:
    shape = list[float | None] if column.startswith("stats_") else _SHAPES.get(column, Any)
    try:
        msgspec.convert(cell, shape)
    except ValueError:
        return False
    return not is_per_case(column) or len(cell) == count


def _all_or_none(given: dict[str, Any], statistics: set[str]) -> bool:
    gaps = {tuple(value is None for value in given[column]) for column in statistics}
    return not statistics or (statistics.issuperset(_BOUNDS) and len(gaps) == 1)
