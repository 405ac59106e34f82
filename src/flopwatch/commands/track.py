"""`flopwatch track`: measure the commits that this machine has not completed, and publish."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from asv.repo import get_repo

from flopwatch.core.case import selection_pattern
from flopwatch.core.console import notice
from flopwatch.core.errors import UserError
from flopwatch.core.git import SHALLOW, is_shallow
from flopwatch.core.settings import Project
from flopwatch.core.units import counted
from flopwatch.measure.lock import machine_lock
from flopwatch.project.building import BuildError
from flopwatch.project.commits import commits_in, existing_branch
from flopwatch.project.environments import environments_of
from flopwatch.project.machines import load_machine
from flopwatch.project.outputs import hide_outputs
from flopwatch.project.session import asv_session
from flopwatch.report.document import Block, Format, Table, capped, show
from flopwatch.site.freshness import refresh_site
from flopwatch.store.completion import Completion, Retry
from flopwatch.store.entries import Run
from flopwatch.store.journal import store_abandoned
from flopwatch.store.log import log_path, name_in_files
from flopwatch.worker.plan import Plan
lazy from flopwatch.commands.runner import Options, Runner

_LISTED_FAILURES = 20


def pending(
    folder: Path,
    environments: Sequence[str],
    lines: Sequence[Sequence[str]],
    patterns: Sequence[str],
    *,
    given: bool,
) -> dict[str, list[str]]:
    """Return the environments that each commit still needs, newest commit first.

    Unless the user has `given` them, each of the `lines` counts from the oldest commit that the
    machine has begun. `folder` holds the machine's results.
    """
    needed: dict[str, set[str]] = {}
    for commits in lines:
        for environment in environments:
            logs = [log_path(folder.parent, folder.name, environment, c) for c in commits]
            oldest = (
                i
                for i in reversed(range(len(logs)))
                if given or Completion(logs[i]).is_begun(patterns)
            )
            for index, commit in enumerate(commits[: next(oldest, 0) + 1]):
                retry = Retry.ANY_FAILURE if given else Retry.NOTHING if index else Retry.NO_VALUE
                if not Completion(logs[index]).commit(patterns, retry):
                    needed.setdefault(commit, set()).add(environment)
    depth = {commit: i for commits in lines for i, commit in enumerate(commits)}
    return {commit: sorted(needed[commit]) for commit in sorted(needed, key=depth.__getitem__)}


def track(
    config: Path | None,
    span: str | None,
    filters: Sequence[str],
    machine: str | None,
    *,
    nightly: bool,
    time_limit: float | None,
    specs: Sequence[str] = (),
) -> int:
    """Return the exit status. `time_limit` is in seconds, and the first commit always runs."""
    patterns = tuple(map(selection_pattern, filters))
    runs: list[Run] = []
    errors: dict[str, BuildError | UserError] = {}
    tried = 0
    with asv_session(config) as (conf, project), machine_lock(), ExitStack() as stack:
        description = load_machine(machine)
        name, repo = description["machine"], get_repo(conf)
        environments = {env.name: env for env in environments_of(conf, specs)}
        hide_outputs(project, project.env_dir, project.html_dir, project.results_dir)
        repo.pull()
        conf.branches = [existing_branch(repo, branch) for branch in project.branches]
        branches = list(map(repo.get_branch_commits, conf.branches))
        _warn_of_blind_spots(project, name, [*environments], named=machine is not None)
        store_abandoned(project.results_dir)
        lines = [commits_in(repo, span)] if span else branches
        todo = pending(
            project.results_dir / name, [*environments], lines, patterns, given=bool(span)
        )
        tips = dict.fromkeys(commits[0] for commits in branches)
        jobs = [(tip, [*environments], True) for tip in tips if nightly and tip not in todo]
        jobs += [(commit, names, False) for commit, names in todo.items()]
        if jobs:
            options = Options(patterns, Plan(isolated=conf.launch_method == "spawn"))
            runner = Runner(conf, repo, project, description, options, [*todo], stack)
        start = time.monotonic()
        for commit, names, again in jobs:
            spent = time.monotonic() - start
            if tried and time_limit is not None and spent + spent / tried > time_limit:
                break
            tried += 1
            notice(f"Building and measuring {commit[:8]} ({tried} of {len(jobs)})")
            for env in map(environments.get, names):
                try:
                    runs.append(runner.measure(commit, env, nightly=again).run)
                except (BuildError, UserError) as error:
                    errors[commit] = error

    if not runs and (refusals := [e for e in errors.values() if isinstance(e, UserError)]):
        raise refusals[0]
    blocks = _summary(runs, errors) if jobs else [f"Nothing new to run on {name}."]
    if left := len(jobs) - tried:
        blocks.append(f"The time limit leaves {counted(left, 'older commit')} for the next run.")
    show(Format.TEXT, blocks, None)
    if any(project.results_dir.glob("*/*-*.json")):
        page = refresh_site(project).resolve().as_uri()
        show(Format.TEXT, [f"Open {page} in a browser."], None)

    statuses = {case.status for run in runs for case in run.cases}
    broken = any(not (isinstance(e, BuildError) and e.no_project) for e in errors.values())
    if statuses - {"skipped"}:
        return int("failed" in statuses or broken)
    # An old commit that cannot be built is tried again, but must not fail every later run.
    return 2 if statuses or any(span or commit in tips for commit, _, _ in jobs) else 0


def _warn_of_blind_spots(
    project: Project, machine: str, environments: Sequence[str], *, named: bool
) -> None:
    if project.repo and (project.repo / ".git").exists() and is_shallow(project.repo):
        notice(f"Older commits cannot be seen: {SHALLOW}.")
    known = {path.parent.name for path in project.results_dir.glob("*/machine.json")}
    if known and machine not in known and not named:
        notice(f"{machine} is a new machine. If its host name changes, set FLOPWATCH_MACHINE.")
    files = (project.results_dir / machine).glob("*-*.json")
    earlier = {path.stem.partition("-")[2] for path in files}
    if earlier and earlier.isdisjoint(map(name_in_files, environments)):
        new, old = ", ".join(environments), ", ".join(sorted(earlier))
        notice(
            f"{new} starts new series, and those of {old} end."
            ' To stay on a Python, name it in the "pythons" of the configuration.'
        )


def _summary(runs: Sequence[Run], errors: Mapping[str, BuildError | UserError]) -> list[Block]:
    blocks: list[Block] = []
    for commit, error in errors.items():
        if isinstance(error, BuildError):
            again = " It will be tried again." if error.retry else ""
            blocks.append(f"{commit[:8]} could not be built.{again} {error.gist}")
        else:
            blocks.append(f"{commit[:8]} could not be measured: {error}")
    for run in runs:
        count = Counter(case.status for case in run.cases)
        verdicts = Counter(case.change.verdict for case in run.cases if case.change)
        found = ", ".join(f"{number} {verdict}" for verdict, number in sorted(verdicts.items()))
        blocks.append(
            f"{run.commit[:8]} on {run.machine}: {count['ok']} measured, "
            f"{count['skipped']} skipped, {count['failed']} failed."
            + (f" Against {run.partner[:8]}: {found}." if run.partner and found else "")
        )
        failed = [(c.name, c.reason or "") for c in run.cases if c.status == "failed"]
        blocks += capped(Table(("failed case", "reason"), failed), _LISTED_FAILURES)
    devices = (device for run in runs for device in run.devices)
    if missing := {device.name: device.reason or "" for device in devices if not device.available}:
        blocks.append(Table(("missing device", "reason"), list(missing.items())))
    return blocks
