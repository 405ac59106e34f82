"""What a paired comparison says of each case."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from flopwatch.cases import ERROR_UNIT, Case
from flopwatch.direction import higher_is_better
from flopwatch.measure.schedule import Tally
from flopwatch.stats import paired

Verdict = Literal[
    "failed", "vanished", "slower", "faster", "inconclusive", "new", "same", "skipped"
]

_NOTABLE_ERROR = 1.5  # the factor by which a numerical error must move to be shown


@dataclass(frozen=True)
class CaseVerdict:
    """`ratio` is head over base. `slower` means worse, whichever way that is for the unit."""

    case: Case
    verdict: Verdict
    reason: str | None = None
    fails_gate: bool = False
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    base: float | None = None
    head: float | None = None
    pairs: int = 0
    base_error: float | None = None
    head_error: float | None = None

    @property
    def accuracy(self) -> Literal["less accurate", "more accurate"] | None:
        if self.base_error is None or self.head_error is None:
            return None
        if self.head_error > _NOTABLE_ERROR * self.base_error:
            return "less accurate"
        return "more accurate" if self.base_error > _NOTABLE_ERROR * self.head_error else None


@dataclass(frozen=True)
class Comparison:
    """`libraries` has the base's and the head's version of each one that differs."""

    base: str
    head: str
    working_tree: bool
    environment: str
    threshold: float
    out_of_time: bool
    cases: tuple[CaseVerdict, ...]
    libraries: Mapping[str, tuple[str | None, str | None]] = field(default_factory=dict)
    base_imports: bool = True

    @property
    def status(self) -> int:
        if any(case.fails_gate for case in self.cases):
            return 1
        only_new = self.base_imports and any(case.verdict == "new" for case in self.cases)
        return 0 if only_new or any(case.pairs for case in self.cases) else 2


@dataclass(frozen=True)
class Judge:
    """`cases` is the number of cases that share the risk of a false alarm."""

    threshold: float
    cases: int
    better: Mapping[str, str]

    def is_done(self, tally: Tally) -> bool:
        if tally.case.unit == ERROR_UNIT:
            return True
        return paired.is_done(tally.ratios, self.cases, self.threshold)

    def verdict(self, tally: Tally) -> CaseVerdict:
        case, (base, head) = tally.case, tally.outcomes
        if base is None or head is None:
            return CaseVerdict(case, "inconclusive", tally.note)
        if head.status == "failed":
            new = base.status != "failed"
            reason = head.reason if new else f"fails on the base too: {head.reason}"
            return CaseVerdict(case, "failed", reason, fails_gate=new)
        if head.status == "skipped":
            gone = base.status == "ok"
            return CaseVerdict(case, "vanished" if gone else "skipped", head.reason, gone)
        if not tally.pairs and base.status == "ok":
            return CaseVerdict(case, "inconclusive", tally.note)
        if not tally.pairs:
            return CaseVerdict(case, "new", f"{base.status} on the base: {base.reason}")

        before, after = map(statistics.median, zip(*tally.pairs, strict=True))
        if case.unit == ERROR_UNIT:  # beyond its tolerance it would have failed
            return CaseVerdict(case, "same", pairs=1, base_error=before, head_error=after)
        decision, found = paired.decide(paired.estimate(tally.ratios), self.cases, self.threshold)
        verdict: Verdict
        if decision == "above" or decision == "below":
            gain = (decision == "above") == higher_is_better(case.name, case.unit, self.better)
            verdict = "faster" if gain else "slower"
        else:
            verdict = decision
        ratio, low, high = (
            math.exp(bound) if abs(bound) < 100 and (min(before, after) > 0 or not bound) else None
            for bound in (found.centre, found.low, found.high)
        )
        return CaseVerdict(
            case,
            verdict,
            reason=tally.note,
            fails_gate=verdict == "slower",
            ratio=ratio,
            low=low,
            high=high,
            base=before,
            head=after,
            pairs=len(tally.pairs),
            base_error=base.error,
            head_error=head.error,
        )
