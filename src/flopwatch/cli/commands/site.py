"""flopwatch site"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from flopwatch.cli.options import ConfigOption, ResultsOption
from flopwatch.core.console import printable
lazy from flopwatch.project.config import project_for
lazy from flopwatch.site.build import publish_project


def command(
    results: ResultsOption = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Where to put it, if not in asv's html_dir."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Build the site from any asv results, and print the path of its first page."""

    project = project_for(config, results)
    page = publish_project(replace(project, html_dir=out.absolute()) if out else project)
    print(printable(str(page)))
