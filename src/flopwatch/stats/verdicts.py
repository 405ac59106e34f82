"""What a paired comparison says of each case."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from flopwatch.core.case import ERROR_UNIT, Case
from flopwatch.core.direction import Direction, better_way
from flopwatch.core.records import CHANGED, CaseResult, Change, Hotspot
from flopwatch.stats.cost import Pair, Turn
from flopwatch.stats.evidence import Evidence
from flopwatch.stats.paired import LOOKS, PairedTest, leaning

Verdict = Literal[
    "failed",
    "vanished",
    "slower",
    "changed",
    "faster",
    "inconclusive",
    "new",
    "removed",
    "same",
    "untouched",
    "skipped",
]

THRESHOLD = 0.02  # processes differ by 1 to 3%, so a smaller one takes many more pairs
# What one case may take beyond its first pairs: a share of the budget, or the seconds if more.
ONE_CASES_SHARE, ONE_CASES_SECONDS = 1 / 4, 60.0
_FIRST_CALL = 0.25  # the threshold of a value that takes a process and a compilation to learn
_NOTABLE_ERROR = 1.5  # the factor by which a numerical error must move to be shown
_MARGIN = 1.5  # with a larger budget, a pair also makes more calls


@dataclass(frozen=True)
class CaseVerdict:
    """`ratio` is head over base. `slower` means worse, whichever way that is for the unit.

    A case has `changed` if that way is not known.

    `may_be_slower` marks an inconclusive case in which a large slowdown is not ruled out.
    `why_note` says why a case that has changed has nothing in `why`.
    """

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
    may_be_slower: bool = False
    why: tuple[Hotspot, ...] = ()
    why_note: str | None = None

    @property
    def has_changed(self) -> bool:
        return self.verdict in CHANGED

    @property
    def accuracy(self) -> Literal["less accurate", "more accurate"] | None:
        if self.base_error is None or self.head_error is None:
            return None
        if self.head_error > _NOTABLE_ERROR * self.base_error:
            return "less accurate"
        return "more accurate" if self.base_error > _NOTABLE_ERROR * self.head_error else None


@dataclass(frozen=True)
class Comparison:
    """`libraries` has the base's and the head's version of each one that differs.

    `needed_budget` is the seconds that would settle the cases that may be slower, if any would.
    `left_out` are benchmarks that the head adds or edits, and that the working tree lacks so.
    """

    base: str
    head: str
    working_tree: bool
    environment: str
    threshold: float
    out_of_time: bool
    cases: tuple[CaseVerdict, ...]
    libraries: Mapping[str, tuple[str | None, str | None]] = field(default_factory=dict)
    base_imports: bool = True
    needed_budget: float | None = None
    left_out: tuple[str, ...] = ()
    interrupted: bool = False
    identical: bool = False
    """The two installations hold the same code, so nothing was measured."""

    @property
    def screened(self) -> int:
        return sum(case.verdict == "untouched" and case.pairs > 0 for case in self.cases)

    @property
    def status(self) -> int:
        if any(case.fails_gate for case in self.cases):
            return 1
        if self.interrupted or self.left_out or any(case.may_be_slower for case in self.cases):
            return 2
        one_sided = self.base_imports and any(c.verdict in ("new", "removed") for c in self.cases)
        judged = any(case.pairs or case.verdict == "untouched" for case in self.cases)
        return 0 if one_sided or judged else 2


@dataclass(frozen=True)
class Judge:
    """`cases` is the number of cases that share the risk of a false alarm."""

    threshold: float
    cases: int
    better: Mapping[str, Direction]

    def _test(self, case: Case) -> PairedTest:
        way = better_way(case.name, case.unit, self.better)
        threshold = max(self.threshold, _FIRST_CALL * (case.metric == "first_call"))
        return PairedTest(self.cases, threshold, way and way == "lower", case.metric == "memory")

    def is_done(self, evidence: Evidence) -> bool:
        return evidence.case.unit == ERROR_UNIT or self._test(evidence.case).is_done(evidence.pairs)

    def may_be_slower(self, evidence: Evidence) -> bool:
        return self._test(evidence.case).finding(evidence.pairs).may_be_worse

    def needed_budget(self, all_evidence: Sequence[Evidence], budget: float) -> float | None:
        """A case that was never tried is taken to cost as much as the others."""
        costs = [evidence.seconds_a_pair for evidence in all_evidence if evidence.seconds]
        usual = statistics.fmean(costs or [budget])
        needs = {
            evidence.case: (pairs - len(evidence.pairs))
            * (evidence.seconds_a_pair or _first_pair(evidence) or usual)
            for evidence in all_evidence
            if self.verdict(evidence).may_be_slower
            and (evidence.needs_pairs or evidence.too_long)
            and (pairs := self._test(evidence.case).pairs_needed(evidence.pairs))
        }
        if not needs:
            return None
        longest = max(
            each.seconds + needs[each.case] for each in all_evidence if each.case in needs
        )
        alone = longest / ONE_CASES_SHARE if longest > ONE_CASES_SECONDS else 0
        imports = LOOKS[1] * max(e.loading for e in all_evidence if e.case in needs)
        return _MARGIN * max(budget + imports + sum(needs.values()), alone)

    def change(self, evidence: Evidence) -> Change | None:
        """Return what the history keeps of a case's pairs, if they give a ratio."""
        found = self.verdict(evidence)
        if found.ratio is None or found.low is None or found.high is None:
            return None
        error = self._test(evidence.case).finding(evidence.pairs).error
        ratio, low, high, error = (round(x, 6) for x in (found.ratio, found.low, found.high, error))
        return Change(found.verdict, ratio or found.ratio, low, high, error, found.pairs)

    def verdict(self, evidence: Evidence, blame: str | None = None) -> CaseVerdict:
        """`blame` says why the change answers for a failure or a skip on both sides, if it does."""
        found = self._verdict(evidence, blame)
        if evidence.touched or found.verdict not in ("same", "inconclusive") or found.accuracy:
            return found
        if evidence.is_lead and found.ratio and leaning(evidence.ratios) > self.threshold:
            return replace(found, may_be_slower=False)  # time ran out on what a screen had seen
        # A screen's pair or two give no ratio that is worth showing.
        return CaseVerdict(
            found.case, "untouched", pairs=found.pairs, base=found.base, head=found.head
        )

    def _verdict(self, evidence: Evidence, blame: str | None) -> CaseVerdict:
        case, (base, head) = evidence.case, evidence.outcomes
        if base is None or head is None:
            return CaseVerdict(case, "inconclusive", evidence.note, may_be_slower=True)
        if head.status == "failed":
            if base.status != "failed":
                return CaseVerdict(case, "failed", head.reason, fails_gate=True)
            if _kind(base) != _kind(head):
                blame = blame or "the base fails in another way"
            reason = f"{blame or 'fails on the base too'}: {head.reason}"
            return CaseVerdict(case, "failed", reason, fails_gate=bool(blame))
        if head.status == "skipped":
            gone = base.status == "ok" or bool(evidence.pairs or blame)
            why = f"{blame}: {head.reason}" if blame else head.reason
            return CaseVerdict(case, "vanished" if gone else "skipped", why, gone)
        if not evidence.pairs and base.status == "ok":
            return CaseVerdict(case, "inconclusive", evidence.note, may_be_slower=True)
        if not evidence.pairs:
            return CaseVerdict(case, "new", f"{base.status} on the base: {base.reason}")

        before, after = map(statistics.median, zip(*map(_costs, evidence.pairs), strict=True))
        if evidence.base_samples and (own := evidence.result()) and own.value is not None:
            before, after = statistics.median(evidence.base_samples), own.value
        if case.unit == ERROR_UNIT:  # beyond its tolerance it would have failed
            return CaseVerdict(case, "same", pairs=1, base_error=before, head_error=after)
        test = self._test(case)
        finding = test.finding(evidence.pairs)
        decision, found = finding.decision, finding.interval
        verdict: Verdict
        if decision == "same" or decision == "inconclusive":
            verdict = decision
        elif test.rise_is_worse is None:
            verdict = "changed"
        else:
            verdict = "slower" if (decision == "above") == test.rise_is_worse else "faster"
        ratio, low, high = (
            math.exp(bound) if abs(bound) < 100 and (min(before, after) > 0 or not bound) else None
            for bound in (found.centre, found.low, found.high)
        )
        if ratio and not evidence.base_samples:  # the machine's drift is in each side's median
            after = before * ratio
        return CaseVerdict(
            case,
            verdict,
            reason=evidence.note,
            fails_gate=verdict in ("slower", "changed"),
            ratio=ratio,
            low=low,
            high=high,
            base=before,
            head=after,
            pairs=len(evidence.pairs),
            base_error=base.error,
            head_error=head.error,
            may_be_slower=verdict == "inconclusive" and finding.may_be_worse,
        )


def _first_pair(evidence: Evidence) -> float:
    """Each side runs a case twice."""
    return 4 * evidence.estimate if evidence.estimate < math.inf else 0.0


def _costs(pair: Pair) -> Turn:
    (base, head), (base_excess, head_excess) = pair.usual, pair.excess or (1, 1)
    return base * base_excess, head * head_excess


def _kind(failure: CaseResult) -> str:
    """A reason starts with its kind, such as the exception. Its details differ between sides."""
    return (failure.reason or "").partition(":")[0]
