"""Measure commits into the history, each in turns with its partner."""

import base64
import itertools
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from flopwatch.core.case import ERROR_UNIT, Case, select
from flopwatch.core.console import notice
from flopwatch.core.machine import describe_machine
from flopwatch.core.records import CaseResult, Change, Hotspot
from flopwatch.core.settings import Project
from flopwatch.measure.calibration import with_ceilings
from flopwatch.measure.loop import Loop, Pairing
from flopwatch.measure.side import Side, profile_of
from flopwatch.measure.speedups import against_baselines, with_speedups
from flopwatch.project.building import BuildError
from flopwatch.project.changes import Changes
from flopwatch.project.commits import Lineage, tips_of
from flopwatch.project.discovery import BrokenSuite, Description
from flopwatch.project.explanation import explain, worth_profiling
from flopwatch.project.installation import Installation
from flopwatch.project.slots import Slots
from flopwatch.project.suite import Suite
from flopwatch.project.touched import touched_cases
from flopwatch.project.traces import TraceStore
from flopwatch.stats.evidence import Evidence
from flopwatch.stats.verdicts import THRESHOLD, Judge
from flopwatch.store.entries import Run
from flopwatch.store.recorder import Recorder
from flopwatch.worker.plan import QUICK, Plan

_PARTNER_TRIES = 3
_OVERTIME = 6  # times the extra time


@dataclass(frozen=True)
class Options:
    """As in `asv run`. `label` is the commit that an existing Python is said to hold."""

    filters: tuple[str, ...] = ()
    plan: Plan = field(default_factory=Plan)
    quick: bool = False
    saves: bool = True
    profile: bool = False
    explains: bool = True
    record_samples: bool = False
    append_samples: bool = False
    label: str | None = None


@dataclass(frozen=True)
class Measured:
    """A run, with what led to it. `benchmarks` are those that had a case in it."""

    run: Run
    benchmarks: Mapping[str, Description]
    evidence: Mapping[Case, Evidence]
    durations: Mapping[str, float]


class Runner:
    """One project on this machine. `planned` are the commits that the command is to measure."""

    def __init__(
        self,
        conf: Any,
        repo: Any,
        project: Project,
        machine: dict[str, Any],
        options: Options,
        planned: Sequence[str],
        stack: ExitStack,
    ) -> None:
        self._conf, self._repo, self._project = conf, repo, project
        self._options = options
        self._extra_time = project.settings.extra_seconds[1]
        self._planned = dict.fromkeys(planned)
        self._recorder = Recorder(project.results_dir, machine, saves=options.saves)
        self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="flopwatch-")))
        self._slots: dict[str, Slots] = {}
        self._listings: dict[str, Suite] = {}
        self._tips = list(tips_of(repo, conf.branches))
        self._lineage = Lineage(repo, [*filter(None, planned), *filter(None, self._tips)])

    def measure(
        self,
        commit: str,
        env: Any,
        *,
        base: str | None = None,
        skip: Container[str] = (),
        nightly: bool = False,
    ) -> Measured:
        """Raise BuildError if the commit cannot be installed.

        A `base` takes the partner's place, and is given every case, touched or not.
        """
        options = self._options
        alone = nightly or options.quick or options.label or not env.can_install_project()
        partners = [] if alone else [base] if base else self._partners(commit, env)
        head, partner = self._install(commit, env, partners)
        listing = self._listing(head, partner)
        if partner and not self._slots[env.name].holds(partner):
            partner = None
        cases = [c for c in select(listing.cases, options.filters) if c.benchmark not in skip]
        plan = options.plan
        if options.quick:
            plan = replace(plan, attributes=plan.attributes | QUICK)
        side = head.suite.side(cases, plan, listing)
        pairing, untouched = None, set[Case]()
        if partner:
            partner.suite.spell_like(listing)
            pairing, untouched = self._pairing(partner, head, listing, side, cases, not base)

        benchmarks = {case.benchmark: listing.found[case.benchmark] for case in cases}
        label = options.label or commit
        run = Run(
            machine=self._recorder.machine,
            environment=env.name,
            commit=label or "",
            commit_date=self._repo.get_date(label) if label else 0,
            purpose="quick" if options.quick else "nightly" if nightly else "history",
            filters=options.filters,
            system=describe_machine(),
            libraries=head.libraries,
            versions={name: found["version"] for name, found in benchmarks.items()},
            units={name: str(b["unit"]) for name, b in benchmarks.items() if b["type"] == "track"},
            partner=partner.commit if partner else None,
        )
        extras = self._recorder.extras(run, env, benchmarks)
        extras = msgspec.structs.replace(
            extras, record_samples=options.record_samples, append_samples=options.append_samples
        )
        with self._recorder.journal(run, extras, saves=bool(label)) as journal:
            rivalry = (
                None if options.quick or base else against_baselines(side, cases, self._extra_time)
            )
            loop = Loop(
                side, cases, pairing or rivalry, on_sample=lambda each: journal.add(each.result())
            )
            loop.run((label or "Measuring")[:9])
            results = loop.results()
            if rivalry and pairing:
                results = _with_further_loop(side, results, self._extra_time)
            elif rivalry:
                results = with_speedups(loop, results)
            devices = tuple(loop.devices.values())
            if not options.quick:
                devices = with_ceilings(side, devices, results)
            durations = _durations(loop) | head.durations
            why: dict[Case, tuple[Hotspot, ...]] = {}
            profiles: dict[str, str] = {}
            try:
                if pairing and partner and options.explains:
                    why.update(_explained(loop, pairing, partner, head, side))
                profiles = _profiles(side, results) if options.profile else {}
            finally:  # the verdicts are kept, whatever ends the profiling
                found = tuple(
                    _with_change(result, loop.evidence[c], pairing, c in untouched, why.get(c))
                    for c, result in results.items()
                )
                run = msgspec.structs.replace(
                    journal.run, finished=True, devices=devices, cases=found
                )
                journal.finish(
                    run, msgspec.structs.replace(extras, durations=durations, profiles=profiles)
                )
        return Measured(run, benchmarks, loop.evidence, durations)

    def discover(self, commit: str, env: Any) -> Suite:
        """Install a commit, and store the list of benchmarks."""
        return self._listing(self._install(commit, env, [])[0], None)

    def listing(self, commit: str, env: Any) -> Suite:
        """Return the suite as any commit so far has found it."""
        return self._listings.get(env.name) or self.discover(commit, env)

    def _partners(self, commit: str, env: Any) -> list[str]:
        if not self._options.saves:
            return []
        measured = self._recorder.measured(env.name)
        found = self._lineage.partners(commit, measured, self._planned)
        return list(itertools.islice(found, _PARTNER_TRIES))

    def _install(
        self, commit: str, env: Any, partners: Sequence[str]
    ) -> tuple[Installation, Installation | None]:
        """Return the commit, and the first of the partners that can be built."""
        if env.name not in self._slots:
            slots = self._slots[env.name] = Slots(env, self._conf, self._repo, self._scratch)
            # The next commit will want the newest as its partner, and the oldest wants its own.
            ends = [*self._planned][:1], self._partners([commit, *self._planned][-1], env)[:1]
            slots.kept = {*filter(None, itertools.chain(*ends))}
        slots = self._slots[env.name]
        for commits in [[commit, partner] for partner in partners] or [[commit]]:
            head, *others = slots.install(commits)
            if isinstance(head, BuildError):
                self._recorder.note_build_failure(env.name, commit, str(head), retry=head.retry)
                raise head
            for partner in others:
                if isinstance(partner, Installation) and slots.level(partner, head):
                    return head, partner
        if partners:
            notice(f"{commit[:8]} has no partner: {partners[0][:8]} cannot be installed beside it.")
        return head, None

    def _listing(self, head: Installation, partner: Installation | None) -> Suite:
        """Where a commit cannot import the whole suite, another's list of cases serves."""

        def candidates() -> Iterator[Suite | None]:
            yield from (head.suite, self._listings.get(head.env.name))
            yield partner.suite if partner else None
            for tip in (tip for tip in self._tips if head.env.can_install_project()):
                other = self._slots[head.env.name].install([head.commit, tip])[1]
                yield other.suite if isinstance(other, Installation) else None

        suite = next((each for each in candidates() if each and not each.trouble), None)
        if suite is None:
            raise BrokenSuite(head.suite.trouble)
        if not self._listings:
            self._recorder.write_listings(suite.found)
        self._listings.setdefault(head.env.name, suite)
        return suite

    def _pairing(
        self,
        base: Installation,
        head: Installation,
        listing: Suite,
        side: Side,
        cases: Sequence[Case],
        traced: bool,
    ) -> tuple[Pairing[Judge] | None, set[Case]]:
        """Return the pairs to take, and the cases that need none."""
        known = set((listing if base.suite.trouble else base.suite).cases)
        shared = [case for case in cases if case in known]
        touched = set(shared)
        if traced and not (base.suite.trouble or head.suite.trouble):
            plan, commits = side.plan, (base.commit, head.commit)
            store = TraceStore(self._slots[head.env.name].traces, head.suite_root, plan)
            changes = Changes.between(base, head)
            touched = set(touched_cases(changes, commits, head, plan, shared, store).cases)
        paired = [case for case in shared if case in touched and case.unit != ERROR_UNIT]
        untouched = set(shared) - touched
        if not paired:
            return None, untouched
        settings = self._project.settings
        least, most = settings.extra_seconds
        pairing = Pairing(
            base.suite.side(paired, replace(side.plan, caches={}), listing),
            paired,
            Judge(THRESHOLD, len(paired), settings.better),
            most,
            head.unshared_libraries(base),
            _OVERTIME * most,
            least,
        )
        return pairing, untouched


def _with_further_loop(
    side: Side, results: dict[Case, CaseResult], budget: float
) -> dict[Case, CaseResult]:
    """The usual rounds had the partner for their second side, so the baselines get theirs now."""
    good = [case for case, result in results.items() if result.status == "ok"]
    if not (rivalry := against_baselines(side, good, budget)):
        return results
    loop = Loop(side, list(rivalry.cases), rivalry)
    loop.run("Baselines")
    return with_speedups(loop, results)


def _explained(
    loop: Loop, pairing: Pairing[Judge], base: Installation, head: Installation, side: Side
) -> dict[Case, tuple[Hotspot, ...]]:
    changed = worth_profiling(pairing.judge.verdict(loop.evidence[case]) for case in pairing.cases)
    if not changed:
        return {}
    found = explain((base, head), (pairing.base, side), Changes.between(base, head), changed)
    return {case: each.why for case, each in found if each.why}


def _with_change(
    result: CaseResult,
    evidence: Evidence,
    pairing: Pairing[Judge] | None,
    untouched: bool,
    why: tuple[Hotspot, ...] | None,
) -> CaseResult:
    if result.status != "ok":
        return result
    if untouched:
        return replace(result, change=Change("untouched"))
    change = pairing.judge.change(evidence) if pairing else None
    return replace(result, change=change and replace(change, why=why))


def _durations(loop: Loop) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for case, evidence in loop.evidence.items():
        seconds[case.benchmark] += evidence.seconds
    return {name: round(total, 4) for name, total in seconds.items()}


def _profiles(side: Side, results: Mapping[Case, CaseResult]) -> dict[str, str]:
    """Return each benchmark's profile as asv stores it."""
    good = (case for case, result in results.items() if result.status == "ok")
    found = itertools.groupby(good, lambda case: case.benchmark)
    packed = ((name, profile_of(side, cases)) for name, cases in found)
    return {name: base64.b64encode(zlib.compress(data)).decode() for name, data in packed if data}
