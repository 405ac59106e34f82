"""Log-log plots of `flopwatch bench`: a panel for each benchmark and dtype."""

import io
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

lazy import matplotlib.style
lazy from matplotlib.axes import Axes
lazy from matplotlib.axis import Axis
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from flopwatch.core.case import parameter_label
from flopwatch.core.console import printable
from flopwatch.core.errors import UserError
from flopwatch.core.files import write_atomically
from flopwatch.core.units import metric, seconds
from flopwatch.report.colours import device_colour
from flopwatch.report.devices import device_label
from flopwatch.report.grid import BASELINE, READ_BACK, Cell, Grid, Outcome

_TIME = "time per call"
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # A dollar sign in a name stays text.
}


def check_plot_path(path: Path) -> None:
    """Refuse a path before the measuring, rather than after it."""
    target = Path(os.path.realpath(path))
    if path.suffix.lower() not in (".png", ".svg"):
        raise UserError(f"--plot {path}: the name must end in .png or .svg")
    if not target.parent.is_dir():
        raise UserError(f"--plot {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise UserError(f"--plot {path}: this is not a regular file")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise UserError(f"--plot {path}: the folder {target.parent} is not writable")


def _panels(outcome: Outcome) -> dict[str, list[Grid]]:
    """A benchmark shares its panel with its read-back twin. One with speedups shows those."""
    panels: dict[str, list[Grid]] = defaultdict(list)
    rivalled = {c.case.benchmark for c in outcome.cells if c.result.speedup}
    for grid in outcome.grids():
        if grid.benchmark in rivalled:
            panels[grid.benchmark].append(grid)
        elif any(cell.seconds and cell.extent for cell in grid.cells):
            panels[f"{grid.benchmark.removesuffix(READ_BACK)}, {grid.variant}"].append(grid)
    return panels


def _rows(panels: dict[str, list[Grid]]) -> list[list[str]]:
    """Lay titles out three to a row. A class starts a new row unless it fits in the last one."""
    rows: list[list[str]] = [[]]
    for _, family in groupby(panels, lambda title: panels[title][0].benchmark.rpartition(".")[0]):
        titles = list(family)
        if len(rows[-1]) + len(titles) <= 3:
            rows[-1] += titles
        else:
            rows += [titles[first : first + 3] for first in range(0, len(titles), 3)]
    return [row for row in rows if row]


def _measure(grids: Sequence[Grid]) -> tuple[str, Callable[[Cell], float | None]]:
    """Read-back is a question of time. Anything else is shown as a rate, if it declares work."""
    cells = [cell for grid in grids for cell in grid.cells]
    if len(grids) == 1 and any(cell.flops_per_second for cell in cells):
        return "FLOP/s", lambda cell: cell.flops_per_second
    if len(grids) == 1 and any(cell.bytes_per_second for cell in cells):
        return "B/s", lambda cell: cell.bytes_per_second
    return _TIME, lambda cell: cell.seconds


def _draw(axes: Axes, title: str, grids: Sequence[Grid], *, narrow: bool) -> None:
    unit, measure = _measure(grids)
    for grid in grids:
        read_back = grid.benchmark.endswith(READ_BACK)
        crossovers = grid.crossovers() if len(grids) > 1 else {}
        for device in grid.devices:
            pairs = ((cell.extent, measure(cell)) for cell in grid.column(device.name))
            if not (points := sorted((x, y) for x, y in pairs if x and y)):
                continue
            label = device_label(device) + " with read-back" * read_back
            if found := crossovers.get(device.name):
                label += (
                    f": beats {BASELINE} {found}" if found.wins else f": never beats {BASELINE}"
                )
            colour = device_colour(device.name)
            axes.loglog(
                *zip(*points, strict=True),
                "s--" if read_back else "o-",
                color=colour,
                markerfacecolor="none" if read_back else colour,
                markersize=7 if read_back else 4,
                label=printable(label),
            )
    axes.set(title=printable(title), xlabel="size", ylabel=unit)
    _ticks(axes.xaxis, _number)
    _ticks(axes.yaxis, seconds if unit == _TIME else _number)
    axes.grid(alpha=0.25)
    # Below the panel, where it covers no curve. A twin's labels are long.
    columns = 1 if len(grids) > 1 and narrow else 2
    axes.legend(fontsize=8, ncols=columns, loc="upper center", bbox_to_anchor=(0.5, -0.14))


def _draw_speedups(axes: Axes, title: str, cells: Sequence[Cell]) -> None:
    """Shapes need not have an order, so the sizes stand side by side."""
    sizes = list(dict.fromkeys(c.size for c in sorted(cells, key=lambda c: c.extent or 0)))
    case = cells[0].case
    named = {choice.axis for choice in case.baseline}
    named |= {axis for axis in range(len(case.params)) if len({c.label(axis) for c in cells}) > 1}
    lines: dict[str, list[tuple[int, float, float, float]]] = defaultdict(list)
    for cell in cells:
        if found := cell.result.speedup:
            point = (
                sizes.index(cell.size),
                found.ratio,
                found.ratio - found.low,
                found.high - found.ratio,
            )
            lines[" ".join(map(cell.label, sorted(named - {2})))].append(point)
    for index, (label, points) in enumerate(lines.items()):
        places, ratios, below, above = zip(*sorted(points), strict=True)
        beside = [place + 0.15 * (index - (len(lines) - 1) / 2) / len(lines) for place in places]
        axes.errorbar(
            beside,
            ratios,
            [below, above],
            fmt="o-",
            markersize=4,
            capsize=3,
            label=printable(label),
        )
    baseline = " ".join(parameter_label(choice.text) for choice in case.baseline)
    axes.axhline(1, color="grey", linestyle="--", linewidth=1)
    axes.set(title=printable(title), xlabel="size", yscale="log", xlim=(-0.5, len(sizes) - 0.5))
    axes.set_ylabel(printable(f"speedup over {baseline}"))
    axes.set_xticks(range(len(sizes)), map(printable, sizes), rotation=30 * (len(sizes) > 4))
    _ticks(axes.yaxis, lambda value: f"{value:g}x")
    axes.grid(alpha=0.25)
    axes.legend(fontsize=8, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.14))


def _number(value: float) -> str:
    return metric(value, "")


def _ticks(axis: Axis, write: Callable[[float], str]) -> None:
    low, high = axis.get_view_interval()
    spaced = LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5))
    axis.set_major_locator(spaced if high > 5 * low else MaxNLocator(6))
    axis.set_major_formatter(lambda value, _: write(value))
    axis.set_minor_formatter(NullFormatter())


def draw_figure(outcome: Outcome) -> Figure:
    panels = _panels(outcome)
    if not panels:
        raise UserError("there is nothing to plot: no timed case with a numeric size ran")
    rows = _rows(panels)
    columns = max(map(len, rows))
    width, height = (8, 5.5) if columns == 1 else (5.2, 4.4)
    figure = Figure((width * columns, height * len(rows)), layout="constrained")
    gpus = dict.fromkeys(device.model for device in outcome.devices if device.gpu)
    about = filter(None, [outcome.machine.cpu, *gpus, "cold cache" * outcome.cold])
    figure.suptitle(printable(", ".join(about)))
    places = figure.add_gridspec(len(rows), columns)
    for y, row in enumerate(rows):
        for x, title in enumerate(row):
            axes = figure.add_subplot(places[y, x])
            cells = [cell for grid in panels[title] for cell in grid.cells]
            if any(cell.result.speedup for cell in cells):
                _draw_speedups(axes, title, cells)
            else:
                _draw(axes, title, panels[title], narrow=columns > 1)
    return figure


def write_plot(outcome: Outcome, path: Path) -> None:
    image = io.BytesIO()
    with matplotlib.style.context(_STYLE):
        draw_figure(outcome).savefig(image, format=path.suffix[1:].lower(), dpi=120)
    write_atomically(path, image.getvalue())
