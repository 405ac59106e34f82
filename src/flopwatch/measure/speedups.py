"""Each implementation in turns with its baseline: the one loop, with two cases for two sides."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult, Speedup
from flopwatch.measure.loop import Loop, Pairing, Referee
from flopwatch.measure.side import Side
from flopwatch.stats.evidence import Evidence
from flopwatch.stats.paired import LOOKS, ratio_interval
from flopwatch.stats.verdicts import THRESHOLD

_NARROW = 0.03  # half of an interval that needs no more pairs
_MOST_PAIRS = 12


class _UntilPrecise:
    threshold = THRESHOLD

    def may_be_slower(self, evidence: Evidence) -> bool:
        return True

    def is_done(self, evidence: Evidence) -> bool:
        if (count := len(evidence.pairs)) not in LOOKS:
            return False
        found = ratio_interval(evidence.pairs)
        return count >= _MOST_PAIRS or found.high - found.centre <= max(
            _NARROW, abs(found.centre) / 10
        )


def against_baselines(
    side: Side, cases: Collection[Case], budget: float
) -> Pairing[Referee] | None:
    """`budget` is the seconds for pairs beyond the usual rounds."""
    rivals = [case for case in cases if case.timed and case.baseline_case != case]
    if not rivals:
        return None
    return Pairing(replace(side, takes_baselines=True), rivals, _UntilPrecise(), budget)


def with_speedups(loop: Loop, results: Mapping[Case, CaseResult]) -> dict[Case, CaseResult]:
    """Add what a loop `against_baselines` has found. A failure in any of its rounds stands."""
    updated = dict(results)
    for case, evidence in loop.evidence.items():
        if evidence.stopped and (outcome := evidence.outcomes[1]) and outcome.status == "failed":
            updated[case] = outcome
        elif len(evidence.pairs) > 1 and case in results and results[case].status == "ok":
            found = ratio_interval(evidence.pairs)
            ratios = (round(math.exp(-x), 6) for x in (found.centre, found.high, found.low))
            updated[case] = replace(results[case], speedup=Speedup(*ratios))
    return updated
