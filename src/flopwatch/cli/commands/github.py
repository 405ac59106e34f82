from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from flopwatch import asv_plugin
from flopwatch.cli.options import BudgetOption, ConfigOption, ConfirmingTimeOption
from flopwatch.core.console import printable
from flopwatch.core.units import counted
from flopwatch.report.document import Format, show
lazy from flopwatch.analysis.findings import analyse_project
lazy from flopwatch.commands.confirm import confirm_events
lazy from flopwatch.commands.github import actions
lazy from flopwatch.commands.github.comments import comment
lazy from flopwatch.commands.github.handover import pack, push
lazy from flopwatch.commands.github.issues import open_issues
lazy from flopwatch.commands.github.pages import check, deploy
lazy from flopwatch.commands.github.pulls import compare_pull
lazy from flopwatch.commands.sync import report
lazy from flopwatch.project.config import load_project
lazy from flopwatch.report.regressions import blocks
lazy from flopwatch.store.sync.exchange import HERE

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

    def temporary(name: str) -> Path:
        return Path(actions.variable("RUNNER_TEMP"), name)

    def machine() -> str:
        return actions.variable("FLOPWATCH_MACHINE")

    match step:
        case Step.COMPARE:
            asv_plugin.setup()
            raise typer.Exit(compare_pull(config, temporary(_REPORT), budget))
        case Step.COMMENT:
            print(printable(comment(temporary(_REPORT))))
        case Step.CONFIRM:  # an open regression gets an issue, and must not fail every later run
            asv_plugin.setup()
            project = load_project(config)
            confirm_events(analyse_project(project), machine(), time_limit)
            actions.add_summary(blocks(analyse_project(project)))
        case Step.PACK:
            count = pack(load_project(config), machine(), temporary(_RESULTS))
            print(f"Packed {counted(count, 'file')}.")
        case Step.PUSH:
            outcome = push(project := load_project(config), machine(), temporary(_RESULTS))
            show(Format.TEXT, report(outcome, project.settings.results_branch), None)
            raise typer.Exit(int(any(side == HERE for _, side in outcome.problems)))
        case Step.PAGES | Step.DEPLOY:
            said = deploy() if step is Step.DEPLOY else check()
            print(printable(said or "The site may go to Pages."))
        case Step.ISSUES:
            for line in open_issues(analyse_project(load_project(config))):
                print(printable(line))
