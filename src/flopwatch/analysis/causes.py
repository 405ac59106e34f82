"""Say what is to blame for a group of shifts, from what was recorded or measured again."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from flopwatch.analysis.differences import Difference, differences
from flopwatch.analysis.shifts import Shift, Span
from flopwatch.core.records import Hotspot
from flopwatch.store.entries import Confirmation
from flopwatch.store.history import History, Runner

Cause = Literal["code", "environment", "benchmark", "noise", "unknown"]

_OUTLASTS_NOISE = 3  # later runs on the new level that overrule a verdict of noise


def changes_around(history: History, shifts: Sequence[Shift]) -> dict[str, tuple[Difference, ...]]:
    """Return what changed on each machine between the runs on either side of the shifts."""
    spans: dict[str, dict[Span, set[str | None]]] = {}
    for shift in shifts:
        of_machine = spans.setdefault(shift.series.runner.machine, {})
        of_machine.setdefault(shift.span, set()).add(shift.series.case.device)
    changes = {}
    for machine, devices in sorted(spans.items()):
        found = (
            differences(history.runs[before].facts, history.runs[after].facts, names)
            for (before, after), names in devices.items()
        )
        changes[machine] = tuple(dict.fromkeys(item for items in found for item in items))
    return changes


def likely_cause(
    shifts: Sequence[Shift],
    changes: Mapping[str, Sequence[Difference]],
    *,
    same_commit: bool,
    only_suite: bool,
    edited: bool,
) -> tuple[Cause, str]:
    """Return the cause that the record points to, and the evidence as a sentence."""
    machines: dict[str, set[str]] = {}
    for shift in shifts:
        if not changes[shift.series.runner.machine]:
            machines.setdefault(shift.series.case.name, set()).add(shift.series.runner.machine)
    steady = max(map(len, machines.values()), default=0)
    if same_commit:
        return "environment", "It lies between runs of one commit."
    if not steady:
        return "environment", "The recorded environment changed at the same point."
    if only_suite and edited:
        return "benchmark", "These commits change nothing but the suite, and this benchmark in it."
    if only_suite:
        return "unknown", "These commits change nothing but other benchmarks."
    if steady > 1:
        return "code", f"A case moved on {steady} machines, with no change in their environment."
    return "unknown", "Nothing that was recorded explains it."


def hotspots_of(
    history: History, shifts: Sequence[Shift]
) -> tuple[str | None, tuple[Hotspot, ...]]:
    """Take the worst case that has some. The older commit may have been measured second."""
    for shift in (shift for shift in shifts if shift.pair):
        case = int(shift.series.points["case"][0])
        for run in (history.runs[index] for index in reversed(shift.span)):
            if (why := run.why.get(case)) and {run.partner, run.commit} == {*(shift.pair or ())}:
                is_reversed = (run.partner, run.commit) != shift.pair
                return shift.series.case.name, tuple(
                    map(Hotspot.reversed, why) if is_reversed else why
                )
    return None, ()


def confirmations_of(history: History, shifts: Sequence[Shift]) -> list[Confirmation | None]:
    """Match each shift of a group to what measuring again found.

    Only a few cases are measured again. They speak for the others on their runner, and for other
    runners too if they named a commit.
    """
    own = [None if shift.drift else _own_confirmation(history, shift) for shift in shifts]
    found = sorted(filter(None, own), key=lambda c: (c.cause == "noise", c.time))

    def shared(shift: Shift) -> Confirmation | None:
        here = (c for c in found if Runner(c.machine, c.environment) == shift.series.runner)
        anywhere = (c for c in found if c.culprit and _about(history, c, shift))
        return next(here, None) or next(anywhere, None)

    return [confirmation or shared(shift) for confirmation, shift in zip(own, shifts, strict=True)]


def _answers(history: History, shift: Shift) -> Iterator[tuple[Confirmation, int]]:
    """Yield those about a shift, newest first, and the time of the run that overruled each."""
    for found in reversed(history.confirmations):
        mine = Runner(found.machine, found.environment) == shift.series.runner
        if mine and shift.series.case.name in found.cases and _about(history, found, shift):
            later = sorted(
                time for time in shift.series.points["time"].tolist() if time > found.time
            )
            stands = found.cause != "noise" or shift.recovered or len(later) < _OUTLASTS_NOISE
            yield found, 0 if stands else later[_OUTLASTS_NOISE - 1]


def _own_confirmation(history: History, shift: Shift) -> Confirmation | None:
    return next((found for found, overruled in _answers(history, shift) if not overruled), None)


def reopened_at(history: History, shifts: Sequence[Shift]) -> int:
    return max((time for shift in shifts for _, time in _answers(history, shift)), default=0)


def _about(history: History, found: Confirmation, shift: Shift) -> bool:
    """Whether a confirmation concerns this shift, and not another of the same series."""
    positions = history.timeline.positions
    low, high = (int(history.positions[run]) for run in shift.possible)
    if shift.pair and found.cause != "code":  # it is about a step in the machine, at the same place
        return False
    if found.culprit and found.culprit in positions and low < positions[found.culprit] <= high:
        return True
    if found.culprit and shift.pair:
        return False
    before, after = positions.get(found.before, -1), positions.get(found.commit, -1)
    if found.culprit in positions and (before, after) != tuple(history.positions[list(shift.span)]):
        return False  # bisection may have reached back, but only from this very step
    overlap = max(low, before) < min(high, after) or low <= before == after <= high
    return overlap and found.time >= history.runs[shift.span[1]].time
