"""One grid as a table: a block of rows for each measure, then the notes that go under it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from flopwatch.core.records import GpuClocks
from flopwatch.core.units import metric, seconds
from flopwatch.report.devices import device_label
from flopwatch.report.document import Block, Heading, Table
from flopwatch.report.grid import BASELINE, Cell, Grid
from flopwatch.stats.roofline import Bound

MARKS = {
    "*": "fastest at its size",
    "c": "the data fits in the cache",
    "!": "above the ceiling",
    "t": "throttled",
}
Measure = Callable[[Cell], str]


def _marked(marks: str, text: str) -> str:
    return f"[{marks}] {text}" if marks else text


def _throttled(cell: Cell) -> GpuClocks | None:
    clocks = cell.result.clocks
    return clocks if clocks and clocks.throttled_by else None


def _time_marks(grid: Grid, cell: Cell) -> str:
    times = [c.seconds for c in grid.cells if c.size == cell.size and c.seconds]
    return "*" * (len(times) > 1 and cell.seconds == min(times)) + "t" * bool(_throttled(cell))


def _share_marks(cell: Cell) -> str:
    return "c" * cell.share.fits_in_cache + "!" * cell.share.above if cell.share else ""


def marks_in(grid: Grid) -> set[str]:
    return {mark for cell in grid.cells for mark in _time_marks(grid, cell) + _share_marks(cell)}


def _value(grid: Grid, cell: Cell) -> str:
    return _marked(_time_marks(grid, cell) if cell.result.status == "ok" else "", cell.text)


def _duration(value: float | None) -> str:
    return seconds(value) if value else ""


def rate(cell: Cell) -> str:
    if cell.flops_per_second:
        return metric(cell.flops_per_second, "FLOP/s")
    return metric(cell.bytes_per_second, "B/s") if cell.bytes_per_second else ""


def _share(bound: Bound, cell: Cell) -> str:
    if cell.share is None or cell.share.bound != bound:
        return ""
    fraction = cell.share.fraction
    return _marked(_share_marks(cell), f"{fraction:.0%}" if fraction >= 0.01 else "<1%")


def fact(name: str, cell: Cell) -> str:
    return f"{cell.result.facts[name]:,.5g}" if name in cell.result.facts else ""


def _measures(grid: Grid) -> Iterator[tuple[str, Measure]]:
    facts = dict.fromkeys(name for cell in grid.cells for name in cell.result.facts)
    yield "time" if grid.cells[0].case.timed else "value", partial(_value, grid)
    yield "device time", lambda cell: _duration(cell.result.device_seconds)
    if facts or len(grid.sizes) == 1:  # A sweep over sizes is long enough without it.
        yield "CPU time", lambda cell: _duration(cell.result.cpu_seconds)
    yield "rate", rate
    yield "of peak B/s", partial(_share, "memory")
    yield "of peak FLOP/s", partial(_share, "arithmetic")
    for name in facts:
        yield name, partial(fact, name)


def worst_error(cells: list[Cell]) -> str:
    errors = [c.result.error for c in cells if c.result.error is not None]
    return "" if not errors else f"{max(errors):.1e}" if max(errors) else "0"


def _rows(grid: Grid) -> list[list[str]]:
    names = [device.name for device in grid.devices]
    cells = {(cell.size, cell.device.name): cell for cell in grid.cells}
    rows = []
    for label, measure in _measures(grid):
        for size in grid.sizes:
            texts = [measure(cells[size, name]) if (size, name) in cells else "" for name in names]
            if any(texts):
                rows.append([label, size, *texts])
                label = ""
    if any(errors := [worst_error(grid.column(name)) for name in names]):
        rows.append(["error", "worst" if len(grid.sizes) > 1 else grid.sizes[0], *errors])
    return rows


def remark_on(cell: Cell) -> tuple[str, str] | None:
    if cell.result.status != "ok":
        return cell.result.status.capitalize(), cell.result.reason or "no reason was given"
    if clocks := _throttled(cell):
        return "Throttled", f"{', '.join(clocks.throttled_by)}, at {clocks.core_megahertz} MHz"
    if cell.unchecked:
        return "Unchecked", "there is no reference, no baseline that runs, or no result"
    return None


def _notes(grid: Grid) -> Iterator[str]:
    """Give each reason once, with the devices and sizes that share it."""
    devices: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for device in grid.devices:
        sizes: dict[tuple[str, str], list[str]] = defaultdict(list)
        for cell in grid.column(device.name):
            if remark := remark_on(cell):
                sizes[remark].append(cell.size)
        for remark, some in sizes.items():
            where = "" if len(some) == len(grid.sizes) else f" at {' and '.join(some)}"
            devices[*remark, where].append(device.name)
    for (status, reason, where), names in devices.items():
        yield f"{status} on {', '.join(names)}{where}: {reason}"
    if crossovers := grid.crossovers():
        wins = "; ".join(f"{name} {found}" for name, found in crossovers.items())
        yield f"Faster than {BASELINE}: {wins}."


def grid_blocks(grid: Grid) -> list[Block]:
    header = ["", "size", *map(device_label, grid.devices)]
    table = Table(header, _rows(grid), right=range(1, len(header)))
    return [
        Heading(f"{grid.benchmark}, {grid.variant}{', cold' * grid.cells[0].case.cold}"),
        table,
        *_notes(grid),
    ]
