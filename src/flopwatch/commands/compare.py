"""`flopwatch compare`: a paired verdict between two commits."""

import tempfile
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path

from flopwatch.commands.suite_edits import SuiteEdits
from flopwatch.core.case import select, selection_pattern
from flopwatch.core.errors import UserError
from flopwatch.measure.lock import machine_lock
from flopwatch.measure.page_cache import share_libraries
from flopwatch.measure.pairs import Pairs
from flopwatch.project.installation import Installation, commit_of
from flopwatch.project.session import asv_session
from flopwatch.project.snapshot import snapshot
from flopwatch.stats.verdicts import CaseVerdict, Comparison, Judge


def compare(
    config: Path | None,
    base: str,
    head: str | None,
    filters: Sequence[str] = (),
    *,
    threshold: float = 0.02,
    budget: float = 600.0,
    environment: str | None = None,
) -> Comparison:
    """Without `head`, take the working tree. `budget` is the seconds for measuring."""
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
            with ThreadPool(2) as pool:  # its threads do not hold up an interrupt
                before, after = pool.starmap(
                    lambda role, commit: Installation(
                        conf, role, commit, environment, Path(scratch)
                    ),
                    [("base", old), ("head", new)],
                )
            if before.suite.trouble and after.suite.trouble:
                raise UserError(after.suite.trouble)
            before.suite.spell_like(after.suite)
            edits = SuiteEdits.between(before, after, in_tree=head is None)
            both = {case.name: case for side in (before, after) for case in side.suite.cases}
            chosen = select([*both.values(), *edits.removed], filters)
            cases = [case for case in chosen if case.name in both]
            judge = Judge(threshold, len(cases), project.settings.better)
            sides = before.suite.side(cases, after.suite), after.suite.side(cases, before.suite)
            unshared = share_libraries(before.folder, after.folder)
            pairs = Pairs(sides, cases, judge.is_done, budget, threshold, unshared)
            pairs.run()
            blamed = edits.blame([tally.case for tally in pairs.tallies if tally.fails_on_both])
    verdicts = [judge.verdict(tally, blamed.get(tally.case.name)) for tally in pairs.tallies]
    verdicts += [CaseVerdict(case, "removed") for case in chosen if case.name not in both]
    versions = {
        name: (before.libraries.get(name), after.libraries.get(name))
        for name in sorted(before.libraries | after.libraries)
    }
    return Comparison(
        base=old,
        head=new,
        working_tree=head is None,
        environment=after.environment,
        threshold=threshold,
        out_of_time=pairs.out_of_time,
        cases=tuple(verdicts),
        base_imports=not before.suite.trouble,
        needed_budget=judge.needed_budget(pairs.tallies, budget),
        left_out=tuple(edits.left_out),
        libraries={name: pair for name, pair in versions.items() if pair[0] != pair[1]},
    )
