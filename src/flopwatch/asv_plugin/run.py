"""`asv run`, `asv continuous` and `asv find`, on flopwatch's loop."""

import contextlib
import math
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from asv.commands.find import draw_graph
from asv.commands.run import Run
from asv.commands.setup import Setup
from asv.console import log
from asv.repo import NoSuchNameError, get_repo
from asv_runner.console import color_print

from flopwatch.asv_plugin import compare, output, selection
from flopwatch.commands import find as search
from flopwatch.commands.runner import Measured, Options, Runner
from flopwatch.core.case import select
from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project
from flopwatch.measure.lock import machine_lock
from flopwatch.project.building import BuildError
from flopwatch.project.config import project_of
from flopwatch.project.environments import environments_of
from flopwatch.project.machines import load_machine
from flopwatch.project.outputs import hide_outputs
from flopwatch.store.journal import store_abandoned
from flopwatch.store.result_writer import result_path
from flopwatch.worker.plan import Plan


@dataclass
class _Command:
    """`flags` are asv's arguments."""

    conf: Any
    flags: dict[str, Any]
    project: Project
    machine: dict[str, Any]
    environments: list[Any]
    repo: Any
    options: Options
    stack: contextlib.ExitStack

    def runner(self, planned: Sequence[str]) -> Runner:
        Setup.perform_setup(self.environments, parallel=self.flags.get("parallel", 1))
        given = self.conf, self.repo, self.project, self.machine, self.options
        return Runner(*given, planned, self.stack)

    def measure(self, runner: Runner, commit: str, env: Any, **how: Any) -> Measured:
        if commit:
            log.info(f"For {self.conf.project} commit {self.repo.get_decorated_hash(commit, 8)}:")
        with contextlib.ExitStack() as stack:
            stack.callback(setattr, log, "_indent", log._indent)  # an error leaves asv's indented
            stack.enter_context(log.indent())
            log.info(f"Benchmarking {env.name}")
            log.flush()
            try:
                measured = runner.measure(commit, env, **how)
            except BuildError as error:
                log.warning(f"Cannot build {commit[:8]}: {error.gist}".rstrip(":"))
                raise
            output.show(measured, show_stderr=self.flags.get("show_stderr", False))
            if count := self.flags.get("durations"):
                log.info(Run.format_durations(measured.durations, count))
        return measured


@contextlib.contextmanager
def _command(conf: Any, flags: dict[str, Any]) -> Iterator[_Command]:
    """Hold the machine, and keep what has been measured whatever ends the command."""
    with contextlib.ExitStack() as stack:
        on_term = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, on_term)
        project = project_of(conf)
        machine = load_machine(flags.get("machine"), flags.get("_machine_file"))
        environments = environments_of(conf, flags.get("env_spec") or (), existing=True)
        hide_outputs(project, project.env_dir)
        label = flags.get("set_commit_hash")
        builds = [env.can_install_project() for env in environments]
        if flags.get("range_spec") is not None and not all(builds):
            raise UserError(
                "No range spec may be specified if benchmarking in an existing environment"
            )
        if not (any(builds) or label):
            conf.dvcs = "none"
        repo = get_repo(conf)
        if flags.get("pull", True):
            repo.pull()
        bench = flags.get("bench") or ()
        isolated = (flags.get("launch_method") or conf.launch_method) == "spawn"
        options = Options(
            filters=(bench,) if isinstance(bench, str) else tuple(bench),
            plan=Plan(dict(flags.get("attribute") or {}), isolated=isolated),
            quick=flags.get("quick", False),
            saves=not (flags.get("dry_run") or flags.get("skip_save")),
            profile=flags.get("profile", False),
            record_samples=bool(flags.get("record_samples") or flags.get("append_samples")),
            append_samples=flags.get("append_samples", False),
            label=label and repo.get_hash_from_name(label),
        )
        stack.enter_context(machine_lock())
        store_abandoned(project.results_dir)
        yield _Command(conf, flags, project, machine, environments, repo, options, stack)


def run(_: object, conf: Any, **flags: Any) -> int | None:
    with _command(conf, flags) as command:
        machine, filters = command.machine["machine"], command.options.filters
        commits = selection.chosen_commits(conf, command.repo, machine, filters, flags)
        if not commits:
            raise UserError("No commit hashes selected")
        runner = command.runner(commits)
        if filters == ("just-discover",):
            runner.discover(commits[0], command.environments[0])
            return 0
        runs, unbuilt = [], []
        for commit, env in ((c, env) for c in commits for env in command.environments):
            try:
                if (skip := _skipped(command, runner, commit, env)) is not None:
                    runs.append(command.measure(runner, commit, env, skip=skip).run)
            except BuildError as error:
                unbuilt.append(error)
    if command.options.saves and not all(each.commit for each in runs):
        log.warning(
            "Nothing is stored, since an existing Python holds no known commit."
            " Name its commit with --set-commit-hash."
        )
    if unbuilt and not runs:
        raise UserError("Failed to build the project and import the benchmark suite.")
    # Commits from before the project existed are no failure, if the others are what was wanted.
    failed = any(case.status == "failed" for each in runs for case in each.cases)
    return 2 if failed or not all(error.no_project for error in unbuilt) else None


def _skipped(command: _Command, runner: Runner, commit: str, env: Any) -> set[str] | None:
    """Return the benchmarks that --skip-existing leaves out, or None if that is all of them."""
    flags, folder, machine = command.flags, command.project.results_dir, command.machine["machine"]
    kinds = {kind: bool(flags.get(f"skip_{kind}")) for kind in ("successful", "failed")}
    whole = flags.get("skip_existing_commits")
    label = command.options.label or commit
    if not (label and (whole or any(kinds.values()))):
        return set()
    if not selection.has_results(folder, machine, env.name, label):
        return set()
    if whole:
        return None
    suite = runner.listing(commit, env)
    path = result_path(folder, machine, env.name, label)
    skip = selection.existing_benchmarks(path, suite.found, **kinds)
    wanted = {case.benchmark for case in select(suite.cases, command.options.filters)}
    return skip if wanted - skip else None


def continuous(_: object, conf: Any, branch: str | None, base: str | None, **flags: Any) -> int:
    with _command(conf, {**flags, "range_spec": []}) as command:
        repo = command.repo
        try:
            head = repo.get_hash_from_name(branch or conf.branches[0])
            parent = repo.get_hash_from_name(base) if base else repo.get_hash_from_parent(head)
        except NoSuchNameError as name:
            raise UserError(f"Unknown commit {name}") from None
        runner = command.runner([head, parent])
        try:
            after = [command.measure(runner, head, e, base=parent) for e in command.environments]
            before = [command.measure(runner, parent, env) for env in command.environments]
        except BuildError:
            return 2
    if any(case.status == "failed" for each in (*before, *after) for case in each.run.cases):
        return 2
    names = {commit: repo.get_name_from_hash(commit) for commit in (parent, head)}
    worse, better = compare.print_measured(command.project, before, after, names, flags)
    color_print("")
    if worse or better:
        colour, way = ("red", "DECREASED") if worse else ("green", "INCREASED")
        color_print(f"SOME BENCHMARKS HAVE CHANGED SIGNIFICANTLY.\nPERFORMANCE {way}.", colour)
    else:
        color_print("BENCHMARKS NOT SIGNIFICANTLY CHANGED.", "green")
    return int(worse)


def find(_: object, conf: Any, range_spec: str, bench: str, **flags: Any) -> int:
    with _command(conf, {**flags, "range_spec": range_spec, "bench": bench}) as command:
        commits, env = command.repo.get_hashes_from_range(range_spec)[::-1], command.environments[0]
        if not commits:
            raise UserError("No commit hashes selected")
        cases = select(command.runner(commits).discover(commits[-1], env).cases, [bench])
        if len(names := {case.benchmark for case in cases}) > 1:
            if bench not in names:
                raise UserError(f"'{bench}' matches more than one benchmark")
            log.warning(f"'{bench}' matches more than one benchmark, using exact match")
            command.options = replace(command.options, filters=(rf"^{bench}(\(|$)",))
        command.options = replace(command.options, explains=False)
        runner = command.runner(commits)
        count = int(math.log2(len(commits)))
        log.info(f"Running approximately {count} benchmarks within {len(commits)} commits")

        def steps(low: str, commit: str, high: str) -> search.Steps:
            if commit != high:
                log.info(
                    f"Testing {draw_graph(*map(commits.index, (low, commit, high)), len(commits))}"
                )
            try:
                return search.steps_of(command.measure(runner, commit, env, base=low), low)
            except BuildError:
                raise search.Unusable(commit) from None

        invert = flags.get("invert", False)
        found = command.repo.get_decorated_hash(search.find(commits, steps, invert=invert), 8)
    log.info(f"Greatest {'improvement' if invert else 'regression'} found: {found}")
    return 0
