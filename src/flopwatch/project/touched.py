"""Which cases a change touches, from traces that are kept for as long as they hold."""

import contextlib
import hashlib
import itertools
import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from packaging.utils import canonicalize_name

from flopwatch.core.case import Case
from flopwatch.core.console import Progress
from flopwatch.core.files import write_atomically
from flopwatch.core.git import git_bytes
from flopwatch.measure.side import Side, groups_of, own_worker
from flopwatch.project.changes import Changes
from flopwatch.project.installation import Installation
from flopwatch.worker.tracer import Scope, Trace

_KEPT_COMMITS = 32


@dataclass
class _Kept:
    """A trace holds for the commit that gave it, and for those that do not touch its case."""

    trace: Trace
    commits: list[str] = field(default_factory=list)

    def extend(self, commits: Iterable[str]) -> None:
        self.commits = list(dict.fromkeys([*self.commits, *commits]))
        # A backlog is taken newest first, and the next commit follows on its first.
        del self.commits[_KEPT_COMMITS // 2 : -_KEPT_COMMITS // 2]


def touched_cases(
    base: Installation, head: Installation, side: Side, cases: Sequence[Case], store: Path
) -> set[Case]:
    """`side` is the head's, and `store` the file of traces."""
    if base.other_libraries(head) or base.pins != head.pins:
        return set(cases)
    installed = {*_project_files(base), *_project_files(head)}
    checkout = str(head.checkout.relative_to(head.folder))
    changes = Changes(base.folder, head.folder, installed, checkout, _committed_files(base, head))
    suite = sorted(p for p in head.suite.root.rglob("*.py") if p.is_file())
    key = _digest(suite, side.plan.attributes, side.plan.unlimited)
    commits = base.commit, head.commit
    kept = {name: each for name, each in _load(store, key).items() if {*commits} & {*each.commits}}
    touched = set[Case]()
    if changes:
        tops = {"/".join(name.split("/")[:4]) for name in installed}  # lib/python/site/top
        project = tuple(f"{head.folder}/{name}" for name in (*tops, f"{checkout}/"))
        scope = Scope(f"{head.folder}/", project, f"{head.suite.root}/")
        due = [case for case in cases if case.name not in kept]
        kept |= {c.name: _Kept(t, [head.commit]) for c, t in _traces(side, due, scope)}
        traces = {case: kept[case.name].trace for case in cases if case.name in kept}
        touched = changes.touched(traces, suite) | (set(cases) - traces.keys())
    for case in set(cases) - touched:
        if case.name in kept:
            kept[case.name].extend(commits)
    write_atomically(store, pickle.dumps((key, _load(store, key) | kept)))
    return touched


def _committed_files(base: Installation, head: Installation) -> list[str]:
    """List the files that differ between the commits, but for the suite's."""
    listed = git_bytes(head.repo, "diff-tree", "-r", "-z", "--name-only", base.commit, head.commit)
    names = os.fsdecode(listed).split("\0")[:-1]
    suite = head.suite.root.resolve()
    return [name for name in names if not (head.repo / name).is_relative_to(suite)]


def _project_files(installation: Installation) -> Iterator[str]:
    """List what is in site-packages, and belongs to no library."""
    built = installation.built_here()
    for site in installation.folder.glob("lib/python3*/site-packages"):
        claimed, own = {"__pycache__"}, []
        for each in installation.distributions():
            names = [
                line.rsplit(",", 2)[0] for line in (each.read_text("RECORD") or "").split("\n")
            ]
            if canonicalize_name(each.name or "") in built:
                own += [site / name for name in names if name and not name.startswith("..")]
            else:
                claimed.update(name.partition("/")[0] for name in names)
        for top in (top for top in site.iterdir() if top.name not in claimed):
            own += top.rglob("*") if top.is_dir() else [top]
        for path in own:
            noise = path.relative_to(site).parts[0].endswith(("-info", ".pth", ".egg-link"))
            if not noise and path.suffix != ".pyc" and path.is_file():
                yield str(path.relative_to(installation.folder))


def _traces(side: Side, cases: Sequence[Case], scope: Scope) -> Iterator[tuple[Case, Trace]]:
    """A case that does not run has none. What a `setup_cache` has run is not seen."""
    visible = [case for case in cases if case.benchmark not in side.plan.caches]
    done = itertools.count(1)

    def of_group(group: list[Case]) -> list[tuple[Case, Trace]]:
        found = []
        with own_worker(side, group) as worker:
            for case in group:
                progress.update(next(done), case.name)
                if trace := worker.first_request("trace", case, scope, sides=2):
                    found.append((case, _interned(trace)))
        return found

    # Nothing is timed, so two devices can work at once. The pool does not hold up an interrupt.
    with Progress("Tracing", len(visible)) as progress, ThreadPool(2) as pool:
        yield from itertools.chain(*pool.map(of_group, groups_of(visible), chunksize=1))


def _interned(trace: Trace) -> Trace:
    """Cases have most names in common, and pickle then stores each once."""
    names = "functions", "modules", "files", "names"
    parts = {name: frozenset(map(sys.intern, getattr(trace, name))) for name in names}
    return replace(trace, **parts)  # type: ignore[arg-type]


def _digest(suite: Iterable[Path], *settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for path in suite:
        digest.update(os.fsencode(path) + path.read_bytes())
    return digest.hexdigest()


def _load(store: Path, key: str) -> dict[str, _Kept]:
    with contextlib.suppress(Exception):  # it may be missing, cut short, or another version's
        stored, kept = pickle.loads(store.read_bytes())
        return dict(kept) if stored == key else {}
    return {}
