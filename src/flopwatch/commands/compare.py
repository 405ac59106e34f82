"""`flopwatch compare`: a paired verdict between two commits."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from asv.repo import get_repo

from flopwatch.commands.suite_edits import SuiteEdits
from flopwatch.core.case import Case, select, selection_pattern
from flopwatch.core.console import notice
from flopwatch.core.errors import UserError
from flopwatch.core.git import GitError, git
from flopwatch.core.settings import Project
from flopwatch.core.units import counted
from flopwatch.measure.lock import machine_lock
from flopwatch.measure.loop import Loop, Pairing
from flopwatch.measure.side import Side
from flopwatch.project.building import BuildError
from flopwatch.project.changes import Changes
from flopwatch.project.commits import commit_of
from flopwatch.project.environments import one_environment
from flopwatch.project.existing import ExistingPython, program_at
from flopwatch.project.explanation import MOST_CASES, Explanation, explain, worth_profiling
from flopwatch.project.installation import Installation
from flopwatch.project.outputs import hide_outputs
from flopwatch.project.session import asv_session
from flopwatch.project.slots import Slots
from flopwatch.project.snapshot import snapshot
from flopwatch.project.touched import Touched, touched_cases
from flopwatch.project.traces import TraceStore
from flopwatch.report.speedscope import write_profiles
from flopwatch.stats.evidence import Evidence
from flopwatch.stats.verdicts import THRESHOLD, CaseVerdict, Comparison, Judge
from flopwatch.worker.plan import Plan

# Of the budget.
_TRACING_SHARE = 1 / 2
_SCREEN_SHARE = 1 / 20


@dataclass(frozen=True)
class Options:
    """`budget` is the seconds for tracing and measuring. `profiles` is a folder for them.

    With `samples`, each side's value is taken just as a stored one is. That and `profiles` have
    every case measured, touched or not. `on_verdict` hears of each as soon as it is reached.
    """

    filters: Sequence[str] = ()
    threshold: float = THRESHOLD
    budget: float = 600.0
    environments: Sequence[str] = ()
    samples: bool = False
    explains: bool = True
    profiles: Path | None = None
    on_verdict: Callable[[CaseVerdict], None] = lambda _: None


def compare(config: Path | None, base: str, head: str | None, options: Options) -> Comparison:
    """Without `head`, take the working tree. An interrupt while it measures ends it early."""
    options = _checked(options)
    with asv_session(config) as (conf, project):
        old = commit_of(conf, project, base)
        if head is not None:
            new = commit_of(conf, project, head)
        elif project.repo:
            new = snapshot(project.repo, [project.env_dir, project.results_dir, project.html_dir])
        else:
            raise UserError('"repo" is not a local folder, so name the HEAD revision too')
        env = one_environment(conf, options.environments)
        hide_outputs(project, project.env_dir)
        with machine_lock(), tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch:
            slots = Slots(env, conf, get_repo(conf), Path(scratch), own_caches=True)
            slots.snapshot = new * (head is None and new != old)
            before, after = _install(slots, old, new)
            store = TraceStore(slots.traces, after.suite_root, Plan())
            return _Comparing(project, before, after, store, options, head is None).run()


def compare_pythons(config: Path | None, base: Path, head: Path, options: Options) -> Comparison:
    """Nothing is known of how the two were built, so every case is measured."""
    options, programs = _checked(options), (program_at(base), program_at(head))
    with (
        asv_session(config, builds=False) as (conf, project),
        machine_lock(),
        tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch,
    ):
        before, after = (ExistingPython(program, conf, Path(scratch)) for program in programs)
        if before.packages and before.packages == after.packages:
            notice(f"Both Pythons import {project.name} from {after.folder}.")
        return _Comparing(project, before, after, None, options, in_tree=False).run()


def _checked(options: Options) -> Options:
    """Refuse a bad filter or folder before the builds."""
    for text in options.filters:
        selection_pattern(text)
    if options.profiles:
        options.profiles.mkdir(parents=True, exist_ok=True)
    return replace(options, profiles=options.profiles and options.profiles.absolute())


def _install(slots: Slots, old: str, new: str) -> tuple[Installation, Installation]:
    slots.kept = {old}
    before, after = slots.install([old, new], discover=False)
    if isinstance(after, BuildError):
        raise UserError(f"cannot build the head, {new[:8]}:\n{after}")
    if isinstance(before, BuildError):
        raise UserError(f"cannot build the base, {old[:8]}:\n{before}")
    slots.level(before, after)  # what differs all the same is in the report
    return before, after


class _Comparing:
    """Two installed commits, or with no `store` two existing Pythons.

    `in_tree` says that the head is the working tree.
    """

    def __init__(
        self,
        project: Project,
        base: Installation,
        head: Installation,
        store: TraceStore | None,
        options: Options,
        in_tree: bool,
    ) -> None:
        self._project, self._store, self._options = project, store, options
        self._base, self._head = base, head
        self._commits = base.commit, head.commit
        self._changes = (Changes.between if store else Changes.of_existing)(base, head)
        self._takes_all = options.samples or bool(options.profiles)
        versions = {
            name: (base.libraries.get(name), head.libraries.get(name))
            for name in sorted(base.libraries | head.libraries)
        }
        self._blank = Comparison(
            *self._commits,
            working_tree=in_tree,
            environment=head.environment,
            threshold=options.threshold,
            out_of_time=False,
            cases=(),
            libraries={name: pair for name, pair in versions.items() if pair[0] != pair[1]},
        )

    def run(self) -> Comparison:
        base, head = self._base, self._head
        edits_suite = bool(self._store and Changes.in_suite(base, head))
        if self._store and not (self._changes or edits_suite or self._takes_all):
            return self._unmeasured(self._store)
        with ThreadPool(2) as pool:
            pool.map(Installation.look_around, (base, head))
        if base.suite.trouble and head.suite.trouble:
            raise UserError(head.suite.trouble)
        base.suite.spell_like(head.suite)
        in_tree = self._blank.working_tree
        edits = SuiteEdits.between(base, head, in_tree=in_tree) if edits_suite else SuiteEdits()
        left_out = edits.left_out
        if left_out and _is_in_past(self._project, head.commit):
            left_out = ()
        both = {case.name: case for side in (base, head) for case in side.suite.cases}
        chosen = select([*both.values(), *edits.removed, *left_out], self._options.filters)
        cases = [both[name] for name in dict.fromkeys(c.name for c in chosen) if name in both]
        found, wanted = self._measured(cases, edits), set(chosen)
        removed = [CaseVerdict(case, "removed") for case in edits.removed if case in wanted]
        return replace(
            found,
            cases=(*found.cases, *removed),
            base_imports=not base.suite.trouble,
            left_out=tuple(sorted({case.benchmark for case in left_out if case in wanted})),
        )

    def _unmeasured(self, store: TraceStore) -> Comparison:
        """Finding the suite may take longer than all the rest, so a kept list of cases serves."""
        head = self._head
        listing = store.listings.get(self._base.commit)
        if not listing and head.suite.trouble:
            raise UserError(head.suite.trouble)
        store.note_listing(listing := listing or head.suite.cases, *self._commits)
        cases = select(listing, self._options.filters)
        touched_cases(self._changes, self._commits, head, Plan(), listing, store)
        verdicts = tuple(CaseVerdict(case, "untouched") for case in cases)
        return replace(self._blank, cases=verdicts, identical=True)

    def _touched(self, cases: Sequence[Case], edits: SuiteEdits) -> Touched:
        """The base is traced, since the next comparison is likely to have the same one."""
        base, head = self._base, self._head
        if not self._store or self._takes_all or base.suite.trouble or head.suite.trouble:
            return Touched(list(cases))
        self._store.note_listing(base.suite.cases, base.commit)
        shared, edited = set(base.suite.cases) & set(head.suite.cases), edits.edited
        usual = {case: None for case in cases if case in shared and case.benchmark not in edited}
        seconds = _TRACING_SHARE * self._options.budget
        found = touched_cases(
            self._changes, self._commits, base, Plan(), list(usual), self._store, seconds
        )
        return replace(found, cases=[*(case for case in cases if case not in usual), *found.cases])

    def _measured(self, cases: Sequence[Case], edits: SuiteEdits) -> Comparison:
        base, head, options = self._base, self._head, self._options
        sides = (
            base.suite.side(cases, Plan(), head.suite),
            head.suite.side(cases, Plan(), base.suite),
        )
        start = time.monotonic()
        touched = self._touched(cases, edits)
        budget = options.budget - min(time.monotonic() - start, _TRACING_SHARE * options.budget)
        judge = Judge(options.threshold, len(cases), self._project.settings.better)
        pairing = Pairing(
            sides[0],
            touched.cases,
            judge,
            budget,
            head.unshared_libraries(base),
            leads=touched.leads,
            untouched=touched.untouched,
            # An edit of a helper in the suite may break any case.
            screen=options.budget * (1 if edits.suites else _SCREEN_SHARE),
            estimates=touched.seconds,
            loading=touched.loading,
        )

        def on_verdict(found: Evidence) -> None:
            options.on_verdict(judge.verdict(found))

        loop = Loop(sides[1], cases, pairing, samples=options.samples, on_verdict=on_verdict)
        evidence, blamed, explained = list(loop.evidence.values()), {}, dict[Case, Explanation]()
        try:
            loop.run("Measuring")
            blamed = edits.blame(
                [each.case for each in evidence if each.on_both("failed")],
                [each.case for each in evidence if each.on_both("skipped")],
            )
            self._explain(sides, [judge.verdict(each) for each in evidence], explained)
            interrupted = False
        except KeyboardInterrupt:
            interrupted = True
        verdicts = (judge.verdict(each, blamed.get(each.case.name)) for each in evidence)
        return replace(
            self._blank,
            cases=tuple(_with_why(each, explained, interrupted) for each in verdicts),
            out_of_time=loop.out_of_time,
            needed_budget=judge.needed_budget(evidence, options.budget),
            interrupted=interrupted,
        )

    def _explain(
        self, sides: Sequence[Side], verdicts: Sequence[CaseVerdict], into: dict[Case, Explanation]
    ) -> None:
        folder, installations = self._options.profiles, (self._base, self._head)
        chosen = worth_profiling(verdicts, unchanged=bool(folder)) if self._options.explains else []
        for case, explanation in explain(installations, sides, self._changes, chosen):
            into[case] = explanation
            if folder and explanation.profiles:
                try:
                    write_profiles(folder, case, self._commits, explanation.profiles)
                except OSError as error:  # the verdicts still stand
                    notice(f"Cannot write a profile into {folder}: {error.strerror}")
        if folder:
            count = sum(bool(each.profiles) for each in into.values())
            notice(f"Profiled {counted(count, 'case')} for speedscope, into {folder}")


def _with_why(
    verdict: CaseVerdict, explained: dict[Case, Explanation], interrupted: bool
) -> CaseVerdict:
    if found := explained.get(verdict.case):
        return replace(verdict, why=found.why, why_note=found.note)
    if not verdict.has_changed:
        return verdict
    if interrupted:
        return replace(verdict, why_note="the comparison was interrupted")
    if not verdict.case.timed:
        return replace(verdict, why_note="only a time can be profiled")
    return replace(verdict, why_note=f"only {MOST_CASES} cases are profiled, as far as time allows")


def _is_in_past(project: Project, commit: str) -> bool:
    """The working tree's suite then follows on that commit's, and stands for it by right."""
    with contextlib.suppress(GitError):
        git(project.repo or Path(), "merge-base", "--is-ancestor", commit, "HEAD")
        return True
    return False
