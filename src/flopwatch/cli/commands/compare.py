import math
from pathlib import Path
from typing import Annotated

import typer

from flopwatch.cli.options import (
    BenchOption,
    BudgetOption,
    ConfigOption,
    EnvironmentOption,
    FormatOption,
)
from flopwatch.core.errors import UserError
from flopwatch.report.document import Format
lazy from flopwatch import asv_plugin
lazy from flopwatch.commands.compare import Options, compare, compare_pythons
lazy from flopwatch.report.compare import announce, show_comparison


def _share(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    share = number / 100 if text.endswith("%") or number >= 1 else number
    if not 0 < share < 1:
        raise typer.BadParameter(f"{text} is not a share between 0 and 100%, such as 5% or 0.05")
    return share


def command(
    base: Annotated[
        str | None, typer.Argument(metavar="BASE", help="The revision to compare against.")
    ] = None,
    head: Annotated[
        str | None,
        typer.Argument(metavar="[HEAD]", help="The revision to judge; else the working tree."),
    ] = None,
    bench: BenchOption = None,
    threshold: Annotated[
        float,
        typer.Option(parser=_share, metavar="SHARE", help="The smallest change that matters."),
    ] = "2%",  # type: ignore[assignment]
    budget: BudgetOption = "10m",  # type: ignore[assignment]
    environment: EnvironmentOption = None,
    base_python: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A Python that has the project, in place of BASE."),
    ] = None,
    head_python: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Another, in place of HEAD.")
    ] = None,
    profile: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write both sides' profiles there, for speedscope."),
    ] = None,
    form: FormatOption = Format.TEXT,
    config: ConfigOption = None,
) -> None:
    """Judge whether one commit is slower than another, case by case."""

    asv_plugin.setup()
    options = Options(
        bench or (), threshold, budget, environment or (), profiles=profile, on_verdict=announce
    )
    if base_python and head_python and not (base or environment):
        comparison = compare_pythons(config, base_python, head_python, options)
    elif base and not (base_python or head_python):
        comparison = compare(config, base, head, options)
    else:
        raise UserError(
            "name a revision to compare against,"
            " or else give both --base-python and --head-python, with no revision and no -E"
        )
    show_comparison(comparison, form)
    if comparison.interrupted:
        raise KeyboardInterrupt
    raise typer.Exit(comparison.status)
