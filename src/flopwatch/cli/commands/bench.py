from pathlib import Path
from typing import Annotated, Any

import typer

from flopwatch.cli.options import BenchOption, ConfigOption, FormatOption
from flopwatch.core.errors import UserError
from flopwatch.report.document import Format, show
lazy from flopwatch.commands.bench import Selection, bench, parse_size
lazy from flopwatch.report.bench import bench_json, bench_report
lazy from flopwatch.report.plot import check_plot_path, write_plot


def _repeated(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{text} May be repeated.")


_SIZE = "This size in place of the suite's: 1000, 1e6 or 3,40,221,193. Lifts the work limit."


def command(
    filters: BenchOption = None,
    device: Annotated[list[str] | None, _repeated("D", "Only this device.")] = None,
    dtype: Annotated[list[str] | None, _repeated("T", "Only this dtype.")] = None,
    size: Annotated[list[str] | None, _repeated("N", _SIZE)] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write log-log plots, as PNG or SVG.")
    ] = None,
    cold: Annotated[bool, typer.Option("--cold", help="Clear the cache before each call.")] = False,
    rounds: Annotated[
        int, typer.Option(min=1, metavar="N", help="Fresh processes for each case.")
    ] = 5,
    config: ConfigOption = None,
    form: FormatOption = Format.TEXT,
) -> None:
    """Time the suite now, in this Python, without history."""

    sizes = [parse_size(text) for text in size or ()]
    if plot:
        check_plot_path(plot)
    selection = Selection(filters or (), device or (), dtype or (), sizes)
    outcome = bench(selection, config, cold=cold, rounds=rounds)
    show(form, bench_report(outcome), bench_json(outcome))
    if plot and any(cell.case.device and cell.result.status == "ok" for cell in outcome.cells):
        write_plot(outcome, plot)
    if outcome.has("failed"):
        raise typer.Exit(1)
    if not outcome.has("ok"):
        raise UserError(f"nothing was measured: {outcome.cells[0].result.reason}")
