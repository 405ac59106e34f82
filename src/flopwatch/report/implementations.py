"""One table for a benchmark with parameters after the size: a column for each implementation."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from flopwatch.core.records import Speedup
from flopwatch.core.units import counted, seconds
from flopwatch.report.document import Block, Heading, Table
from flopwatch.report.grid import Cell
from flopwatch.report.grid_table import fact, rate, remark_on, worst_error

Labels = tuple[str, ...]
_MOST_COLUMNS = 6
_MOST_NAMED = 3


def column_axes(cells: Sequence[Cell]) -> list[int]:
    """Those of the baseline. Without one the last, or else the devices if they tell more."""
    case = cells[0].case
    if case.baseline:
        return sorted(choice.axis for choice in case.baseline)
    devices, last = (len({cell.case.params[axis] for cell in cells}) for axis in (0, -1))
    return [len(case.params) - 1] if devices < last <= _MOST_COLUMNS else [0]


def _times(figure: float) -> str:
    return f"{figure:.2f}" if 0.1 <= figure < 10 else f"{float(f'{figure:.3g}'):g}"


def _speedup(found: Speedup | None) -> str:
    return f"{_times(found.ratio)}x ({_times(found.low)} to {_times(found.high)})" if found else ""


def _measures(cells: Sequence[Cell]) -> Iterator[tuple[str, Callable[[Cell], str]]]:
    case = cells[0].case
    yield "time" if case.timed else (case.metric or "value").replace("_", " "), lambda c: c.text
    yield "device time", lambda c: seconds(t) if (t := c.result.device_seconds) else ""
    yield "rate", rate
    for name in dict.fromkeys(name for cell in cells for name in cell.result.facts):
        yield name, partial(fact, name)


def _notes(cells: Sequence[Cell]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for cell in cells:
        if remark := remark_on(cell):
            groups[remark].append(" ".join(map(cell.label, range(len(cell.case.params)))))
    for (status, reason), names in groups.items():
        some = "; ".join(names) if len(names) <= _MOST_NAMED else counted(len(names), "case")
        yield f"{status}{'' if len(names) == len(cells) else f' ({some})'}: {reason}"


def implementation_blocks(cells: Sequence[Cell]) -> list[Block]:
    case, across = cells[0].case, column_axes(cells)
    down = [axis for axis in range(len(case.params)) if axis not in across]
    rows: dict[Labels, dict[Labels, Cell]] = defaultdict(dict)
    columns: dict[Labels, list[Cell]] = defaultdict(list)
    for cell in cells:
        column = tuple(cell.case.params[axis] for axis in across)
        rows[tuple(cell.case.params[axis] for axis in down)][column] = cell
        columns[column].append(cell)
    order = sorted(columns, key=lambda key: (c := columns[key][0].case) != c.baseline_case)
    titles = {key: " ".join(map(columns[key][0].label, across)) for key in order}
    rivals = [key for key in order if any(cell.result.speedup for cell in columns[key])]

    body = []
    for index, (label, measure) in enumerate(_measures(cells)):
        for row in rows.values():
            if any(texts := [measure(row[key]) if key in row else "" for key in order]):
                gains = (row[k].result.speedup if k in row and not index else None for k in rivals)
                place = map(next(iter(row.values())).label, down)
                body.append([label, *place, *texts, *map(_speedup, gains)])
                label = ""
    if any(errors := [worst_error(columns[key]) for key in order]):
        body.append(["worst error", *[""] * len(down), *errors, *[""] * len(rivals)])
    header = ["", *(case.param_names[axis] for axis in down), *titles.values()]
    header += [f"speedup of {titles[key]}" if order[2:] else "speedup" for key in rivals]
    table = Table(header, body, right=range(len(down) + 1, len(header)))
    return [Heading(case.benchmark + ", cold" * case.cold), table, *_notes(cells)]
