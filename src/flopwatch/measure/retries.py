"""What becomes of a case when a side has not run it."""

from typing import Protocol

from flopwatch.core.records import CaseResult
from flopwatch.stats.evidence import Evidence

_MISHAPS = 3


class Attempt(Protocol):
    """How one side's try at a case ended."""

    outcome: CaseResult | None
    crowded: bool
    timed_out: bool
    longest: float

    @property
    def ran(self) -> bool: ...
    @property
    def failed(self) -> bool: ...
    @property
    def lacks_device(self) -> bool: ...


def settle(
    found: Evidence, base: Attempt | None, head: Attempt, *, crowded: bool, patience: float
) -> None:
    """Note the outcomes. If a side has not run the case, decide whether and how to try again."""
    sides = [side for side in (base, head) if side]
    case, base_ran = found.case, base is None or base.ran
    impatient = patience < case.timeout and max(side.longest for side in sides) >= patience
    if impatient and not (base and base.ran and base.longest < patience / 3):
        found.note = "one call takes too much of the budget"
        found.needs_pairs, found.too_long = False, True
        return
    earlier = found.outcomes
    found.outcomes = base.outcome if base else earlier[0], head.outcome
    if base_ran and head.ran:
        found.mishaps = 0
        return
    assert head.outcome
    blamed = base_ran and head.failed
    if crowded and case.device and not (found.apart or impatient):
        found.apart, found.outcomes = True, earlier
        if blamed:
            found.note = f"failed once on the head, beside the base: {head.outcome.reason}"
    elif any(side.failed for side in sides) and not (case.device or found.alone or impatient):
        found.alone = True  # as it would be in asv; what ran before it may be to blame
        if blamed:
            found.note = f"failed once on the head, in a shared process: {head.outcome.reason}"
    elif found.mishaps < _tries(found, base, head):
        found.mishaps += 1
        found.outcomes = earlier  # if time runs out first, nothing is known
    else:
        found.needs_pairs, found.stopped = False, not head.ran
        found.timed_out = head.timed_out
        if found.pairs and not found.rounds and all(side.lacks_device for side in sides):
            found.outcomes, found.note = earlier, head.outcome.reason


def _tries(found: Evidence, base: Attempt | None, head: Attempt) -> int:
    """Return how often to try again, where one more try may yet give a sample or a ratio."""
    sides = [side for side in (base, head) if side]
    if any(side.lacks_device for side in sides):
        opens = found.pairs or found.samples or any(side.ran for side in sides)
        return _MISHAPS if opens else 0
    if not (base and head.ran):
        return 0
    return _MISHAPS if found.pairs else int(base.failed and not found.alone)
