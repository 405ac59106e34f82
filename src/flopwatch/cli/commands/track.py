from typing import Annotated

import typer

from flopwatch.cli.options import (
    BenchOption,
    ConfigOption,
    EnvironmentOption,
    MachineOption,
    duration,
)
lazy from flopwatch import asv_plugin
lazy from flopwatch.commands.track import track


def command(
    span: Annotated[
        str | None,
        typer.Argument(metavar="[RANGE]", help="A commit, or a git range such as v1.0..HEAD."),
    ] = None,
    bench: BenchOption = None,
    machine: MachineOption = None,
    nightly: Annotated[
        bool,
        typer.Option("--nightly", help="Measure HEAD again, into the run log alone."),
    ] = False,
    time_limit: Annotated[
        float | None,
        typer.Option(
            parser=duration, metavar="TIME", help="Start no commit that would end after this."
        ),
    ] = None,
    environment: EnvironmentOption = None,
    config: ConfigOption = None,
) -> None:
    """Measure new commits, newest first, and publish the site.

    The first run on a machine measures HEAD alone.
    """

    asv_plugin.setup()
    status = track(
        config,
        span,
        bench or (),
        machine,
        nightly=nightly,
        time_limit=time_limit,
        specs=environment or (),
    )
    raise typer.Exit(status)
