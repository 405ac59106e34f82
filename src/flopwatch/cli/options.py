"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from flopwatch.report.document import Format

FormatOption = Annotated[Format, typer.Option("--format", help="How to write the report.")]
BenchOption = Annotated[
    list[str] | None,
    typer.Option(
        "--bench",
        "-b",
        metavar="REGEX",
        help="Only the cases that match, or one case by its printed name. May be repeated.",
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="asv's configuration, if not ./asv.conf.json."),
]
MachineOption = Annotated[
    str | None,
    typer.Option(
        "--machine",
        "-m",
        metavar="NAME",
        envvar="FLOPWATCH_MACHINE",
        help="This machine's name in the results, if not its host name.",
    ),
]
