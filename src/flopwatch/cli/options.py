"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from flopwatch.report.document import Format


def duration(text: str) -> float:
    """Read `90`, `90s`, `10m` or `2h` as seconds."""
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(s|m|min|h|)", text)
    if not found:
        raise typer.BadParameter(f"{text} is not a time such as 90s, 10m or 2h")
    return float(found[1]) * {"m": 60, "min": 60, "h": 3600}.get(found[2], 1)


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
    typer.Option("--config", metavar="FILE", help="asv's configuration, if not the nearest."),
]
ResultsOption = Annotated[
    Path | None,
    typer.Option("--results", metavar="DIR", help="Any asv results folder, if not this project's."),
]
EnvironmentOption = Annotated[
    list[str] | None,
    typer.Option(
        "--environment",
        "-E",
        metavar="ENV",
        help="As in asv: an environment's name, or a tool and a Python, as in virtualenv:3.12.",
    ),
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


BudgetOption = Annotated[
    float, typer.Option(parser=duration, metavar="TIME", help="The most time for comparing.")
]
ConfirmingTimeOption = Annotated[
    float,
    typer.Option(
        "--time-limit", parser=duration, metavar="TIME", help="Start no more confirming after this."
    ),
]
