"""flopwatch regressions"""

from typing import Annotated

import typer

from flopwatch.cli.options import (
    BenchOption,
    ConfigOption,
    ConfirmingTimeOption,
    FormatOption,
    MachineOption,
    ResultsOption,
)
from flopwatch.report.document import Format, show
lazy from flopwatch import asv_plugin
lazy from flopwatch.analysis.findings import analyse_project
lazy from flopwatch.analysis.selection import selected
lazy from flopwatch.commands.confirm import confirm_events
lazy from flopwatch.project.config import project_for
lazy from flopwatch.report import regressions


def command(
    results: ResultsOption = None,
    bench: BenchOption = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Only events after a date, a revision, or an age: 30d."),
    ] = None,
    confirm: Annotated[
        bool,
        typer.Option("--confirm", help="Settle this machine's open events by measuring again."),
    ] = False,
    time_limit: ConfirmingTimeOption = "1h",  # type: ignore[assignment]
    machine: MachineOption = None,
    form: FormatOption = Format.TEXT,
    config: ConfigOption = None,
) -> None:
    """Say what changed in the history, where, since when and why."""

    project = project_for(config, results)
    findings = selected(whole := analyse_project(project), bench or (), since)
    if confirm:
        asv_plugin.setup()
        confirm_events(findings, machine, time_limit)
        findings = selected(whole := analyse_project(project), bench or (), since)
    blocks = regressions.blocks(findings, chosen_from=whole if bench or since else None)
    show(form, blocks, regressions.as_data(findings), wrap=True)
    raise typer.Exit(regressions.exit_status(findings))
