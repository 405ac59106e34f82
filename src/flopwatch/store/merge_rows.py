"""One benchmark's row of an asv result file, taken apart into cases so that two can be merged."""

import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from flopwatch.store.result_file import Axes, count_cases, is_per_case, split_row
from flopwatch.store.stored_json import Damaged, as_time

Params = tuple[str, ...]


class Quality(IntEnum):
    NO_NUMBER = 0
    SINGLE_CALL = 1
    GOOD = 2


@dataclass(frozen=True)
class Cell:
    """A case's value, samples and statistics, by column. `time` is when its run began.

    `known` is its quality where the log tells that. The columns alone do not always.
    """

    columns: Mapping[str, Any]
    time: int
    known: Quality | None = None

    @property
    def quality(self) -> Quality:
        value = self.columns.get("result")
        if type(value) is not int and not (type(value) is float and math.isfinite(value)):
            return Quality.NO_NUMBER
        single = self.columns.get("stats_number") == self.columns.get("stats_repeat") == 1
        return self.known or (Quality.SINGLE_CALL if single else Quality.GOOD)

    @property
    def rank(self) -> tuple[Quality, int, str]:
        """The text only breaks ties, so that the order of merging does not."""
        return self.quality, self.time, json.dumps(self.columns, sort_keys=True)


@dataclass(frozen=True)
class Row:
    """`shared` has the columns that describe the whole run, such as its version and duration."""

    axes: Axes
    cells: Mapping[Params, Cell]
    shared: Mapping[str, Any]

    def without(self, hidden: Callable[[int], bool]) -> Row:
        return replace(self, cells={k: c for k, c in self.cells.items() if not hidden(c.time)})


def _grid(axes: Axes) -> list[Params]:
    count_cases(axes)
    return list(itertools.product(*axes))


def parse_row(columns: Sequence[str], row: object, times: object) -> Row:
    """`times` is what `write_row` gave for this row, if a merge made it."""
    axes, given = split_row(columns, row)
    grid = _grid(axes)
    lists = {name: given.pop(name) for name in list(given) if is_per_case(name)}
    for name, values in lists.items():
        if not isinstance(values, list) or len(values) != len(grid):
            raise Damaged(f"its {name} is not a list of {len(grid)}")
    if not isinstance(times, list) or len(times) != len(grid):
        times = [as_time(given.get("started_at"))] * len(grid)
    cells = {
        case: Cell({k: v[i] for k, v in lists.items() if v[i] is not None}, as_time(times[i]))
        for i, case in enumerate(grid)
        if times[i] is not None
    }
    return Row(axes, cells, given)


def write_row(columns: Sequence[str], row: Row) -> tuple[list[Any], list[int | None] | None]:
    """Return asv's row, and each case's time unless they all began when the row says."""
    cells = [row.cells.get(case) for case in _grid(row.axes)]
    not_run = {"result": math.nan}
    written: list[Any] = []
    for name in columns:
        if is_per_case(name):
            values = [(cell.columns if cell else not_run).get(name) for cell in cells]
            written.append(values if any(value is not None for value in values) else None)
        else:
            written.append(row.axes if name == "params" else row.shared.get(name))
    while written and written[-1] is None:
        written.pop()
    times = [cell.time if cell else None for cell in cells]
    return written, None if set(times) <= {as_time(row.shared.get("started_at"))} else times


def merge_rows(a: Row, b: Row) -> Row:
    """Take each case's better cell. Of two versions of a benchmark, a row can hold only one."""
    if a.shared.get("version") != b.shared.get("version") or len(a.axes) != len(b.axes):
        return max(a, b, key=lambda row: (max(c.rank for c in row.cells.values()), _age(row)))
    axes = tuple(
        x if x == y else tuple(sorted({*x, *y}, key=lambda text: (len(text), text)))
        for x, y in zip(a.axes, b.axes, strict=True)
    )
    cells = dict(a.cells)
    for case, cell in b.cells.items():
        cells[case] = max(cell, cells[case], key=lambda each: each.rank) if case in cells else cell
    return Row(axes, cells, max(a, b, key=_age).shared)


def _age(row: Row) -> tuple[int, str, int]:
    started = as_time(row.shared.get("started_at"))
    return started, json.dumps(row.shared, sort_keys=True), len(row.axes)
