from typing import Annotated

import typer

from flopwatch.cli.options import ConfigOption
from flopwatch.report.document import Format, show


def command(
    builtin: Annotated[
        bool,
        typer.Option("--builtin", help="Write the built-in suite and operations, not an example."),
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Add tracking and its GitHub workflows to this repository. Nothing is overwritten."""
    from flopwatch.commands.init.run import init

    show(Format.TEXT, init(config, builtin=builtin), None)
