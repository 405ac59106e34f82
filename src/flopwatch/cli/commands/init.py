from typing import Annotated

import typer

from flopwatch.cli.options import ConfigOption
from flopwatch.report.document import Format, show
lazy from flopwatch.commands.init.run import init


def command(
    builtin: Annotated[
        bool,
        typer.Option("--builtin", help="Write the built-in suite and operations, not an example."),
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Add tracking and its GitHub workflows to this repository. Nothing is overwritten."""

    show(Format.TEXT, init(config, builtin=builtin), None)
