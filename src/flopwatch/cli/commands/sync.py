from typing import Annotated

import typer

from flopwatch.cli.options import ConfigOption
from flopwatch.report.document import Format, show
lazy from flopwatch.commands.github.actions import git_variables
lazy from flopwatch.commands.sync import report, sync
lazy from flopwatch.project.config import load_project


def command(
    remote: Annotated[
        str, typer.Option("--remote", metavar="NAME", help="The git remote that has the branch.")
    ] = "origin",
    no_push: Annotated[bool, typer.Option("--no-push", help="Only receive.")] = False,
    config: ConfigOption = None,
) -> None:
    """Merge this runner's results with the shared results branch, both ways."""

    project = load_project(config)
    outcome = sync(project, remote, git_variables(), push=not no_push)
    show(Format.TEXT, report(outcome, f"{remote}/{project.settings.results_branch}"), None)
