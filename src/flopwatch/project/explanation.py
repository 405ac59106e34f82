"""Profile the cases that have changed, on both sides, and say where their time has moved."""

import contextlib
import functools
import itertools
import linecache
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from flopwatch.core.case import Case
from flopwatch.core.console import Progress
from flopwatch.core.records import Hotspot
from flopwatch.measure.side import Clock, OutOfTime, Side, SideWorker, groups_of
from flopwatch.project.changes import Changes
from flopwatch.project.installation import Installation
from flopwatch.project.traces import family_of
from flopwatch.stats.profiles import Frame, Owner, Profile, Slice, hotspots
from flopwatch.stats.verdicts import CaseVerdict
from flopwatch.worker.launches import BLOCKING
from flopwatch.worker.profiling import Manner

MOST_CASES = 10
_MOST_SECONDS = 120.0
_SECONDS = 2.2  # of sampling for one case, on both sides together
_SMALL = 0.25  # a larger log-ratio needs fewer samples
_TURNS, _OPERATOR_TURNS = 60, 2  # short turns, since a shared machine changes speed within a second
_OWN = f"{Path(__file__).parents[1]}/"  # the instrument, whose frames are left out


@dataclass(frozen=True)
class Explanation:
    """`note` says why there are no hotspots. `profiles` are the base's and the head's."""

    why: tuple[Hotspot, ...] = ()
    note: str | None = None
    profiles: tuple[Profile, Profile] | None = None


def worth_profiling(
    verdicts: Iterable[CaseVerdict], *, unchanged: bool = False
) -> list[CaseVerdict]:
    """Take the largest changes, slower before faster, from as many benchmarks as there are."""
    families: dict[object, list[CaseVerdict]] = {}
    timed = (each for each in verdicts if each.case.timed and each.ratio and each.base)
    for each in sorted(timed, key=lambda v: (v.verdict != "slower", -abs(math.log(v.ratio or 1)))):
        if each.has_changed or unchanged:
            families.setdefault(family_of(each.case), []).append(each)
    ranked = [each for rank in itertools.zip_longest(*families.values()) for each in rank if each]
    return sorted(ranked, key=lambda each: not each.has_changed)[:MOST_CASES]


def explain(
    installations: Sequence[Installation],
    sides: Sequence[Side],
    changes: Changes,
    verdicts: Sequence[CaseVerdict],
) -> Iterator[tuple[Case, Explanation]]:
    """Each twosome is base, then head. Their processes time nothing."""
    by_case, done = {each.case: each for each in verdicts}, itertools.count()
    sides = [replace(s, launch=replace(s.launch, env={**s.launch.env, **BLOCKING})) for s in sides]
    namers = [_namer(each, changes) for each in installations]
    clock = Clock(time.monotonic() + _MOST_SECONDS, _MOST_SECONDS / 4)
    with Progress("Profiling", len(by_case)) as progress, contextlib.suppress(OutOfTime):
        for group in groups_of(by_case):
            with contextlib.ExitStack() as stack:
                workers = [
                    stack.enter_context(contextlib.closing(SideWorker(side, group, 1, clock)))
                    for side in sides
                ]
                for worker in workers:
                    worker.await_start()
                for verdict in map(by_case.__getitem__, group):
                    progress.update(next(done), verdict.case.name)
                    taken = _profiles(workers, installations, verdict)
                    yield verdict.case, _explanation(taken, namers, workers, verdict)


def _profiles(
    workers: Sequence[SideWorker], installations: Sequence[Installation], verdict: CaseVerdict
) -> list[list[Slice]]:
    """The sides take turns, so that the machine's drift reaches both alike."""
    manners = [
        worker.first_request("begin_profile", verdict.case, each.scope.ours, seconds, sides=2)
        for worker, each, seconds in zip(workers, installations, _times(verdict), strict=True)
    ]
    profiles: list[list[Slice]] = [[], []]

    def take_turn(request: str, *args: object) -> bool:
        taken = [worker.ask(request, manner, *args) for worker in workers]
        for profile, part in zip(profiles, taken if all(taken) else (), strict=False):
            profile.append(part)
        return all(taken)

    if all(manners):
        manner = Manner(any(m.renews for m in manners), all(m.lines for m in manners))
        size = abs(math.log(verdict.ratio or 1))
        seconds = _SECONDS * max(1 / 4, _SMALL / max(size, _SMALL))
        deadline = time.monotonic() + seconds
        while take_turn("sampled", seconds / _TURNS / 2):
            if len(profiles[0]) > 1 and time.monotonic() > deadline:
                break
        for _ in range(_OPERATOR_TURNS if len(profiles[0]) > _OPERATOR_TURNS else 1):
            take_turn("operators")
    for worker in workers:
        worker.ask("abandon")
    return profiles


def _times(verdict: CaseVerdict) -> tuple[float, float]:
    """The paired ratio is steadier than that of the two medians."""
    assert verdict.base and verdict.ratio
    return verdict.base, verdict.base * verdict.ratio


def _explanation(
    taken: Sequence[Profile],
    namers: Sequence[Callable[[Slice], Slice]],
    workers: Sequence[SideWorker],
    verdict: CaseVerdict,
) -> Explanation:
    if not all(taken):
        reason = next((worker.outcome.reason for worker in workers if worker.outcome), "")
        return Explanation(note=f"it could not be profiled: {reason}")
    base, head = (list(map(name, side)) for name, side in zip(namers, taken, strict=True))
    if not verdict.has_changed:
        return Explanation(profiles=(base, head))
    why = tuple(hotspots(base, head, *_times(verdict)))
    note = None if why else "the profiles do not account for the change"
    return Explanation(why, note, (base, head))


def _namer(installation: Installation, changes: Changes) -> Callable[[Slice], Slice]:
    """Name files alike on both sides, and with no path of this machine."""
    scope, is_user = installation.scope, functools.cache(changes.is_used_by)

    @functools.cache
    def file_of(path: str) -> tuple[str, Owner]:
        if path.startswith(scope.suite):
            return str(Path(path).relative_to(Path(scope.suite).parent)), Owner.SUITE
        owner = Owner.PROJECT if path.startswith(scope.project) else Owner.LIBRARY
        checkout, name = installation.checkout, path.rpartition("/site-packages/")[2]
        if path.startswith(f"{checkout}/") or name == path:
            return name.removeprefix(f"{checkout}/") if owner else Path(path).name, owner
        # The reader knows it by its place in the repository.
        return f"src/{name}" if owner and (checkout / "src" / name).exists() else name, owner

    @functools.cache
    def named(frame: Frame) -> Frame:
        file, owner = file_of(frame.file)
        if not owner:
            return frame._replace(file=file)
        if changes.edits(inside := frame.file.removeprefix(scope.root), frame.function):
            owner = Owner.DIFF
        elif owner == Owner.PROJECT and is_user(inside, frame.function):
            owner = Owner.USER
        text = linecache.getline(frame.file, frame.line).strip()
        return frame._replace(file=file, text=text, owner=owner)

    def name(part: Slice) -> Slice:
        stacks: dict[tuple[Frame, ...], float] = {}
        for stack, seconds in part.stacks.items():
            key = tuple(named(frame) for frame in stack if not frame.file.startswith(_OWN))
            stacks[key] = stacks.get(key, 0.0) + seconds
        calls = {(file_of(path)[0], function): n for (path, function), n in part.calls.items()}
        return replace(part, stacks=stacks, calls=calls)

    linecache.checkcache()  # a slot's files are another commit's from time to time
    return name
