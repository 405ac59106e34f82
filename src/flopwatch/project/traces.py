"""Take the traces of cases, and keep them for as long as they hold."""

import contextlib
import hashlib
import itertools
import math
import os
import pickle
import re
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from flopwatch.core.case import Case
from flopwatch.core.console import Progress
from flopwatch.core.files import write_atomically
from flopwatch.measure.side import Clock, OutOfTime, Side, SideWorker, groups_of, own_worker
from flopwatch.worker.plan import Plan
from flopwatch.worker.tracer import Scope, Trace

USUAL_LOADING = 8.0
"""Every process imports the project, in up to these seconds."""
_KEPT_COMMITS = 32
_AT_ONCE = 2  # nothing is timed, and a pair would hold as much memory
_DRAG = 3  # tracing makes Python up to that many times slower
_LOOK_AHEAD = 300  # cases
_SLOW = 2.0  # seconds; the other cases of such a class wait for those of quicker ones
_LEAST_FOR_THE_REST, _TOPPING_UP = 1 / 10, 1 / 40  # of the time for tracing
_PATIENCE, _LEAST_PATIENCE = 1 / 5, 10.0  # of that time, and in seconds, for one case


@dataclass
class Kept:
    """It holds for the commit that gave it, and for those that do not touch its case.

    A case that does not run has no trace, nor has one that was `cut_short`. One that outlasts its
    own timeout counts as `skipped`. `loading` is the seconds that its module took to import, if it
    was the first to need it.
    """

    trace: Trace | None
    seconds: float = 0.0
    loading: float = 0.0
    cut_short: bool = False
    skipped: bool = False
    commits: list[str] = field(default_factory=list)

    def extend(self, commits: Iterable[str]) -> None:
        self.commits = list(dict.fromkeys([*self.commits, *commits]))
        # A backlog is taken newest first, and the next commit follows on its first.
        del self.commits[_KEPT_COMMITS // 2 : -_KEPT_COMMITS // 2]


class TraceStore:
    """One suite's traces by the name of their case. `listings` has some commits' lists of cases."""

    def __init__(self, path: Path, suite: Path, plan: Plan) -> None:
        self.modules = sorted(each for each in suite.rglob("*.py") if each.is_file())
        shapes = [each.name for kind in (Trace, Case, Kept) for each in fields(kind)]
        digest = hashlib.sha256(repr((shapes, plan.attributes, plan.unlimited)).encode())
        for module in self.modules:
            digest.update(os.fsencode(module) + module.read_bytes())
        self._path, self._key = path, digest.hexdigest()
        self.kept: dict[str, Kept] = {}
        self.listings: dict[str, list[Case]] = {}
        with contextlib.suppress(Exception):  # it may be missing, cut short, or another version's
            key, kept, listings = pickle.loads(path.read_bytes())
            if key == self._key:
                self.kept, self.listings = kept, listings

    def note_listing(self, cases: list[Case], *commits: str) -> None:
        newest = [*self.listings.items(), *((commit, cases) for commit in commits)][-4:]
        self.listings = dict(newest)

    def save(self) -> None:
        write_atomically(self._path, pickle.dumps((self._key, self.kept, self.listings)))


def family_of(case: Case) -> tuple[str, str | None]:
    """Its cases mostly run the same code."""
    return case.benchmark, case.device


def module_of(case: Case) -> str:
    """A class's name has a capital, as a rule."""
    return re.sub(r"\.[A-Z]\w*$", "", case.owner)


def in_tracing_order(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Return each family's first case, mostly its cheapest, and the rest, new parameters first."""
    seen = defaultdict[object, set[tuple[int, str]]](set)
    ranks: tuple[list[Case], ...] = [], [], []
    for case in cases:
        is_first = family_of(case) not in seen
        values = seen[family_of(case)]
        ranks[0 if is_first else 2 if values.issuperset(enumerate(case.params)) else 1].append(case)
        values.update(enumerate(case.params))
    return ranks[0], ranks[1] + ranks[2]


def patience_of(seconds: float) -> float:
    return max(_LEAST_PATIENCE, _PATIENCE * seconds)


def take_traces(
    side: Side,
    firsts: Sequence[Case],
    rest: Sequence[Case],
    scope: Scope,
    found: dict[Case, Kept],
    seconds: float = math.inf,
) -> None:
    """Add to `found` as it goes. The `rest` get about as long again as the `firsts` have taken."""
    start, done = time.monotonic(), itertools.count(1)
    groups, late = groups_of([*firsts, *rest]), set(rest)
    room, lock = threading.Semaphore(_AT_ONCE), threading.Lock()
    busy, slow, failing = set[object](), set[object](), set[object]()
    patience, least = patience_of(seconds), _LEAST_FOR_THE_REST if firsts else _TOPPING_UP
    over, imports = threading.Event(), dict[str, float]()
    importers: dict[str, set[SideWorker]] = {}  # empty once it is known to import quickly

    def pick(worker: SideWorker, queue: list[Case]) -> Case | None:
        """The cases of one class may share a port or a file, so they never run side by side.

        A module that may be slow to import stays with the worker that has begun on it. Another
        joins in only when it has nothing else, and holds no case back while it imports.
        """

        def is_foreign(case: Case) -> bool:
            return worker not in (importers.get(module_of(case)) or {worker})

        def rank(case: Case) -> tuple[bool, ...]:
            return is_foreign(case), case in late, _owner(case) in slow

        while True:
            with lock:
                free = itertools.islice((c for c in queue if _owner(c) not in busy), _LOOK_AHEAD)
                if not (case := min(free, key=rank, default=None)):
                    return None
                if not is_foreign(case):
                    queue.remove(case)
                    busy.add(_owner(case))
                    importers.setdefault(module_of(case), {worker})
                    return case
                importers[module_of(case)].add(worker)
            with room:
                worker.trace_import(case, scope)

    def trace(worker: SideWorker, case: Case) -> Kept:
        asked = time.monotonic()
        worker.trace_import(case, scope)
        begun = time.monotonic()
        if imports.setdefault(module_of(case), begun - asked) < USUAL_LOADING:
            importers[module_of(case)] = set()
        allowed = replace(case, timeout=_DRAG * case.timeout)
        taken = worker.first_request("trace", allowed, scope, sides=2)
        took = time.monotonic() - begun
        cut_short = worker.timed_out and patience < _DRAG * side.plan.timeout(case)
        skipped = not (taken or worker.failed) or (worker.timed_out and not cut_short)
        return Kept(taken and _interned(taken), took, begun - asked, cut_short, skipped)

    def sure_trace(worker: SideWorker, case: Case) -> Kept:
        """What ran before may be to blame, so a class's first failure gets a new process."""
        kept = trace(worker, case)
        if kept.trace and kept.trace.fails and (_owner(case), kept.trace.fails) not in failing:
            worker.close()
            kept = trace(worker, case)
            failing.add((_owner(case), kept.trace and kept.trace.fails))
        return kept

    def work_on(group: list[Case], queue: list[Case]) -> None:
        clock = Clock(start + seconds, patience)
        with contextlib.suppress(OutOfTime), own_worker(side, group, clock) as worker:
            while not over.is_set() and (case := pick(worker, queue)):
                if case in late:
                    more = max(clock.now() - start, least * seconds)
                    clock.deadline = min(clock.deadline, clock.now() + more)
                try:
                    with room:
                        progress.update(next(done), case.name)
                        kept = sure_trace(worker, case)
                finally:
                    busy.discard(_owner(case))
                if not over.is_set():
                    found[case] = kept
                if kept.seconds > _SLOW:
                    slow.add(_owner(case))

    lanes = [(group, list(group)) for group in groups]
    if len(groups) == 1:
        lanes *= min(_AT_ONCE, len({*map(_owner, groups[0])}))
    # The pool does not hold up an interrupt.
    with Progress("Tracing", len(firsts) + len(rest)) as progress, ThreadPool(len(lanes)) as pool:
        try:
            pool.starmap(work_on, lanes, chunksize=1)
        finally:
            over.set()


def _owner(case: Case) -> object:
    return case.owner, case.device


def _interned(trace: Trace) -> Trace:
    """Cases have most names in common, and pickle then stores each once."""
    names = "functions", "modules", "files", "names", "timed", "imports"
    parts = {name: frozenset(map(sys.intern, getattr(trace, name))) for name in names}
    return replace(trace, **parts)  # type: ignore[arg-type]
