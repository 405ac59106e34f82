"""`flopwatch compare`: a paired verdict between two commits."""

import contextlib
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asv.repo import get_repo

from flopwatch.commands.suite_edits import SuiteEdits
from flopwatch.core.case import select, selection_pattern
from flopwatch.core.errors import UserError
from flopwatch.core.git import GitError, git
from flopwatch.core.settings import Project
from flopwatch.measure.lock import machine_lock
from flopwatch.measure.loop import Loop, Pairing
from flopwatch.measure.page_cache import share_libraries
from flopwatch.project.building import BuildError
from flopwatch.project.commits import commit_of
from flopwatch.project.installation import Installation
from flopwatch.project.session import asv_session, environments_of
from flopwatch.project.slots import Slots
from flopwatch.project.snapshot import snapshot
from flopwatch.stats.verdicts import THRESHOLD, CaseVerdict, Comparison, Judge
from flopwatch.worker.plan import Plan


def compare(
    config: Path | None,
    base: str,
    head: str | None,
    filters: Sequence[str] = (),
    *,
    threshold: float = THRESHOLD,
    budget: float = 600.0,
    environment: str | None = None,
    samples: bool = False,
) -> Comparison:
    """Without `head`, take the working tree. `budget` is the seconds for measuring.

    With `samples`, each side's value is taken just as a stored one is.
    """
    for text in filters:
        selection_pattern(text)  # refuse a bad one before the builds
    with asv_session(config) as (conf, project):
        old = commit_of(conf, project, base)
        if head is not None:
            new = commit_of(conf, project, head)
        elif project.repo:
            new = snapshot(project.repo, [project.env_dir, project.results_dir, project.html_dir])
        else:
            raise UserError('"repo" is not a local folder, so name the HEAD revision too')
        with machine_lock(), tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch:
            before, after = _install(conf, environment, old, new, Path(scratch))
            edits = SuiteEdits.between(before, after, in_tree=head is None)
            left_out = () if _is_in_past(project, new) else edits.left_out
            both = {case.name: case for side in (before, after) for case in side.suite.cases}
            chosen = select([*both.values(), *edits.removed, *left_out], filters)
            cases = [both[name] for name in dict.fromkeys(c.name for c in chosen) if name in both]
            judge = Judge(threshold, len(cases), project.settings.better)
            partner = before.suite.side(cases, Plan(), after.suite)
            unshared = share_libraries(before.folder, after.folder)
            pairing = Pairing(partner, cases, judge, budget, unshared)
            loop = Loop(
                after.suite.side(cases, Plan(), before.suite), cases, pairing, samples=samples
            )
            loop.run("Measuring")
            evidence = list(loop.evidence.values())
            blamed = edits.blame(
                [each.case for each in evidence if each.on_both("failed")],
                [each.case for each in evidence if each.on_both("skipped")],
            )
    wanted = set(chosen)
    verdicts = [judge.verdict(each, blamed.get(each.case.name)) for each in evidence]
    verdicts += [CaseVerdict(case, "removed") for case in edits.removed if case in wanted]
    versions = {
        name: (before.libraries.get(name), after.libraries.get(name))
        for name in sorted(before.libraries | after.libraries)
    }
    return Comparison(
        base=old,
        head=new,
        working_tree=head is None,
        environment=after.env.name,
        threshold=threshold,
        out_of_time=loop.out_of_time,
        cases=tuple(verdicts),
        base_imports=not before.suite.trouble,
        needed_budget=judge.needed_budget(evidence, budget),
        left_out=tuple(sorted({case.benchmark for case in left_out if case in wanted})),
        libraries={name: pair for name, pair in versions.items() if pair[0] != pair[1]},
    )


def _install(
    conf: Any, environment: str | None, old: str, new: str, scratch: Path
) -> tuple[Installation, Installation]:
    known = {env.name: env for env in environments_of(conf)}
    if (name := environment or next(iter(known))) not in known:
        raise UserError(f"no environment {environment}; there are {', '.join(known)}")
    slots = Slots(known[name], conf, get_repo(conf), scratch, own_caches=True)
    slots.kept = {old}
    before, after = slots.install([old, new])
    if isinstance(after, BuildError):
        raise UserError(f"cannot build the head, {new[:8]}:\n{after}")
    if isinstance(before, BuildError):
        raise UserError(f"cannot build the base, {old[:8]}:\n{before}")
    if before.suite.trouble and after.suite.trouble:
        raise UserError(after.suite.trouble)
    slots.level(before, after)  # what differs all the same is in the report
    before.suite.spell_like(after.suite)
    return before, after


def _is_in_past(project: Project, commit: str) -> bool:
    """The working tree's suite then follows on that commit's, and stands for it by right."""
    with contextlib.suppress(GitError):
        git(project.repo or Path(), "merge-base", "--is-ancestor", commit, "HEAD")
        return True
    return False
