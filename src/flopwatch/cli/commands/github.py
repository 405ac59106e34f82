from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from flopwatch.cli.options import BudgetOption, ConfigOption
from flopwatch.core.console import printable


class Step(StrEnum):
    COMPARE = "compare"
    COMMENT = "comment"
    PAGES = "pages"
    DEPLOY = "deploy"
    ISSUES = "issues"


def command(
    step: Annotated[Step, typer.Argument()],
    budget: BudgetOption = "10m",  # type: ignore[assignment]
    config: ConfigOption = None,
) -> None:
    """Run a step of the GitHub workflows.

    compare judges a pull request against its merge base, comment posts that verdict, pages
    says whether the site may go to Pages, deploy puts the uploaded site there if it may, and
    issues opens one issue for each confirmed event.
    """
    from flopwatch.commands.github.actions import variable

    if step is Step.PAGES:
        from flopwatch.commands.github.pages import check

        print(printable(check() or "The site may go to Pages."))
        return
    if step is Step.DEPLOY:
        from flopwatch.commands.github.pages import deploy

        print(printable(deploy()))
        return
    if step is Step.ISSUES:
        from flopwatch.analysis.findings import analyse_project
        from flopwatch.commands.github.issues import open_issues
        from flopwatch.project.config import load_project

        for line in open_issues(analyse_project(load_project(config))):
            print(printable(line))
        return
    report = Path(variable("RUNNER_TEMP"), "flopwatch-report", "report.json")
    if step is Step.COMMENT:
        from flopwatch.commands.github.comments import comment

        print(printable(comment(report)))
    else:
        from flopwatch import asv_plugin
        from flopwatch.commands.github.pulls import compare_pull

        asv_plugin.setup()
        raise typer.Exit(compare_pull(config, report, budget))
