from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from flopwatch.cli.options import BudgetOption, ConfigOption, ConfirmingTimeOption
from flopwatch.core.console import printable
from flopwatch.report.document import Format, show

_REPORT, _RESULTS = "flopwatch-report/report.json", "flopwatch-results"


class Step(StrEnum):
    COMPARE = "compare"
    COMMENT = "comment"
    CONFIRM = "confirm"
    PACK = "pack"
    PUSH = "push"
    PAGES = "pages"
    DEPLOY = "deploy"
    ISSUES = "issues"


def command(
    step: Annotated[Step, typer.Argument()],
    budget: BudgetOption = "10m",  # type: ignore[assignment]
    time_limit: ConfirmingTimeOption = "1h",  # type: ignore[assignment]
    config: ConfigOption = None,
) -> None:
    """Run a step of the GitHub workflows.

    compare judges a pull request against its merge base, and comment posts that verdict. confirm
    settles this runner's events, pack collects its new results, and push puts them on the results
    branch. pages says whether the site may go to Pages, and deploy puts it there if it may. issues
    opens one issue for each confirmed event.
    """
    from flopwatch import asv_plugin
    from flopwatch.analysis.findings import analyse_project
    from flopwatch.commands import confirm, sync
    from flopwatch.commands.github import actions, comments, handover, issues, pages, pulls
    from flopwatch.core.units import counted
    from flopwatch.project.config import load_project
    from flopwatch.report import regressions

    def temporary(name: str) -> Path:
        return Path(actions.variable("RUNNER_TEMP"), name)

    def machine() -> str:
        return actions.variable("FLOPWATCH_MACHINE")

    match step:
        case Step.COMPARE:
            asv_plugin.setup()
            raise typer.Exit(pulls.compare_pull(config, temporary(_REPORT), budget))
        case Step.COMMENT:
            print(printable(comments.comment(temporary(_REPORT))))
        case Step.CONFIRM:  # an open regression gets an issue, and must not fail every later run
            asv_plugin.setup()
            project = load_project(config)
            confirm.confirm_events(analyse_project(project), machine(), time_limit)
            actions.add_summary(regressions.blocks(analyse_project(project), filtered=False))
        case Step.PACK:
            count = handover.pack(load_project(config), machine(), temporary(_RESULTS))
            print(f"Packed {counted(count, 'file')}.")
        case Step.PUSH:
            project = load_project(config)
            outcome = handover.push(project, machine(), temporary(_RESULTS))
            show(Format.TEXT, sync.report(outcome, project.settings.results_branch), None)
        case Step.PAGES:
            print(printable(pages.check() or "The site may go to Pages."))
        case Step.DEPLOY:
            print(printable(pages.deploy()))
        case Step.ISSUES:
            for line in issues.open_issues(analyse_project(load_project(config))):
                print(printable(line))
