"""Which cases a change touches, the best leads first."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from flopwatch.core.case import Case
from flopwatch.project.changes import Changes, Reach
from flopwatch.project.installation import Installation
from flopwatch.project.traces import (
    USUAL_LOADING,
    Kept,
    TraceStore,
    family_of,
    in_tracing_order,
    module_of,
    patience_of,
    take_traces,
)
from flopwatch.worker.plan import Plan

_UNKNOWN_SECONDS = 1.0
_FREE = 0.05  # seconds


@dataclass(frozen=True)
class Touched:
    """`leads` run a change in their timed call. Of the `untouched`, the least sure come first.

    `seconds` is about what it takes to run a case once, and `loading` what its module would add
    to the start of each process.
    """

    cases: list[Case]
    leads: set[Case] = field(default_factory=set)
    untouched: list[Case] = field(default_factory=list)
    seconds: Mapping[Case, float] = field(default_factory=dict)
    loading: Mapping[Case, float] = field(default_factory=dict)


def touched_cases(
    changes: Changes,
    commits: tuple[str, str],
    traced: Installation,
    plan: Plan,
    cases: Sequence[Case],
    store: TraceStore,
    seconds: float = math.inf,
) -> Touched:
    """Trace on one side what the store lacks. `seconds` may leave some cases to be guessed at."""
    if changes.everywhere:
        return Touched(list(cases))
    known = {case: store.kept[case.name] for case in cases if case.name in store.kept}
    held = {case: kept for case, kept in known.items() if {*commits} & {*kept.commits}}
    longest = patience_of(seconds) / 1.5
    held = {c: kept for c, kept in held.items() if not (kept.cut_short and kept.seconds < longest)}
    try:
        if changes:
            _trace(changes, traced, plan, cases, known, held, store, seconds)
        found = _ranked(changes, cases, known | held, held, store, commits[0])
        for case in found.untouched:
            # A case that does not run may do so another day, so each new code tries it again.
            if (kept := held.get(case)) and (not changes or (kept.trace and not kept.trace.fails)):
                kept.extend(commits)
    finally:
        store.save()
    return found


def _trace(
    changes: Changes,
    traced: Installation,
    plan: Plan,
    cases: Sequence[Case],
    known: Mapping[Case, Kept],
    held: dict[Case, Kept],
    store: TraceStore,
    seconds: float,
) -> None:
    described = traced.suite.found
    # What a `setup_cache` has run is not seen.
    visible = [
        case
        for case in cases
        if case.benchmark in described
        if case.device or not described[case.benchmark].get("setup_cache_key")
    ]
    if all(case in held for case in visible):
        return
    older = _reaches(changes, {c: kept for c, kept in known.items() if c not in held}, store)
    likeness = {name: _likeness(changes.words, name, described[name]["code"]) for name in described}
    visible.sort(key=lambda case: (not older.get(case), -likeness[case.benchmark]))
    firsts, rest = ([c for c in part if c not in held] for part in in_tracing_order(visible))
    side, taken = traced.suite.side(visible, plan), dict[Case, Kept]()
    try:
        take_traces(side, firsts, rest, traced.scope, taken, seconds)
    finally:
        for case, kept in taken.copy().items():
            kept.extend([traced.commit])
            held[case] = store.kept[case.name] = kept


def _likeness(changed: set[str], name: str, code: str) -> int:
    """How well a benchmark's words match the names in the diff."""
    parts = {part for word in changed for part in _parts(word)}
    return 3 * len(changed & {*re.findall(r"\w+", code)}) + len(parts & _parts(name))


def _parts(name: str) -> set[str]:
    return {part.lower() for part in re.findall(r"[A-Za-z][a-z]{2,}", name)}


def _reaches(changes: Changes, kept: Mapping[Case, Kept], store: TraceStore) -> dict[Case, Reach]:
    traces = {case: each.trace for case, each in kept.items() if each.trace}
    return changes.reaches(traces, store.modules) if traces else {}


def _ranked(
    changes: Changes,
    cases: Sequence[Case],
    known: Mapping[Case, Kept],
    held: Mapping[Case, Kept],
    store: TraceStore,
    base: str,
) -> Touched:
    """A case that time has left untraced goes with its family. In doubt, it is touched."""
    if not changes:
        return Touched([], untouched=list(cases))
    seen = _reaches(changes, known, store)
    families: dict[object, Reach] = {}
    for case, reach in seen.items():
        if case in held or reach:  # another commit's trace can only be a lead
            families[family_of(case)] = max(reach, families.get(family_of(case), Reach.NONE))

    near = {case.owner for case, reach in seen.items() if reach > Reach.MAYBE}

    skipped = {case for case, kept in held.items() if kept.skipped and base in kept.commits}

    def reach_of(case: Case) -> Reach:
        if case in skipped and seconds[case] >= _FREE:
            return Reach.NONE  # the base has no time for it, and to see so again would be dear
        if case in held and not held[case].cut_short:
            return seen.get(case, Reach.MAYBE)
        doubt = Reach.SETUP if case.owner in near else Reach.MAYBE
        guess = families.get(family_of(case), doubt)
        return max(guess, Reach.MAYBE) if case in held else guess

    loading: dict[str, float] = defaultdict(float)
    for case, kept in known.items():
        loading[module_of(case)] = max(loading[module_of(case)], kept.loading)
    own = {case: known[case].seconds if case in known else _UNKNOWN_SECONDS for case in cases}
    own |= {c: math.inf for c, kept in held.items() if kept.trace and kept.trace.fails}
    extra = {case: max(0, loading[module_of(case)] - USUAL_LOADING) for case in cases}
    seconds = {case: own[case] + extra[case] for case in cases}
    # A case that is skipped at once costs nothing to settle.
    free = {case for case, kept in held.items() if not kept.trace and seconds[case] < _FREE}
    ranked = sorted(cases, key=lambda c: (c not in free, -reach_of(c), not c.timed, seconds[c]))
    untouched = [case for case in ranked if not reach_of(case)]
    touched = [case for case in ranked if reach_of(case)]
    leads = {case for case in touched if reach_of(case) == Reach.CALL and case.timed}
    return Touched(touched, leads, sorted(untouched, key=held.__contains__), own, extra)
