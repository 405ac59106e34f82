"""What the rounds so far have found of one case."""

import statistics
from dataclasses import dataclass, field, replace

from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult, Status
from flopwatch.stats.cost import Pair, log_ratio

_COSTLY = 0.05  # seconds for a round
_ALIKE = 1.05


@dataclass(eq=False)
class Evidence:
    """Each twosome is base, then head. A case on one side has only the head."""

    case: Case
    rounds: int = 0
    """How many samples of the head's own it needs, each from a new process."""
    needs_pairs: bool = True
    touched: bool = True
    is_lead: bool = False
    """Its timed call is known to run the change, or a screen has seen one."""
    estimate: float = 0.0
    """About the seconds that one side needs to run it once, where that is known beforehand."""
    loading: float = 0.0
    """The seconds that its module adds to the start of a process, once for all of its cases."""
    may_be_slower: bool = True
    """Its pairs so far would leave the gate without a verdict."""
    samples: list[CaseResult] = field(default_factory=list)
    base_samples: list[float] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    outcomes: tuple[CaseResult | None, CaseResult | None] = (None, None)
    stopped: bool = False
    """The head's outcome is a skip or a failure, and it stands."""
    number: int = 0
    seconds: float = 0.0
    alone: bool = False
    apart: bool = False
    """The sides cannot hold its arrays at once, so one finishes before the other begins."""
    mishaps: int = 0
    too_long: bool = False
    """One request took longer than the budget allows."""
    timed_out: bool = False
    note: str | None = None
    """Why it got no more pairs, or what went wrong once and not again."""
    output: str = ""
    """What the head printed in the latest round."""

    @property
    def needs_sample(self) -> bool:
        return len(self.samples) < self.rounds and not self.stopped

    @property
    def can_spare_last_sample(self) -> bool:
        """The median of three lies between any two, so two that agree leave little to learn."""
        if (len(self.samples), self.rounds) != (2, 3) or self.seconds < 2 * _COSTLY:
            return False
        low, high = sorted(part.samples[0] for part in self.samples)
        return high <= _ALIKE * low

    @property
    def ratios(self) -> list[float]:
        return [log_ratio(pair.usual) for pair in self.pairs]

    def on_both(self, status: Status) -> bool:
        return all(outcome and outcome.status == status for outcome in self.outcomes)

    @property
    def seconds_a_pair(self) -> float:
        return self.seconds / max(1, len(self.pairs))

    def result(self) -> CaseResult | None:
        """Sum up the head's samples. A failure in any round stands."""
        outcome = self.outcomes[1]
        if self.stopped and outcome and (outcome.status == "failed" or not self.samples):
            return outcome
        if self.stopped and outcome and len(self.samples) < self.rounds:
            return CaseResult(self.case.name, "failed", f"ran at first, but then: {outcome.reason}")
        if not (parts := self.samples):
            return None
        samples = tuple(sample for part in parts for sample in part.samples)
        cpu = [part.cpu_seconds for part in parts if part.cpu_seconds is not None]
        inside = [part.device_seconds for part in parts if part.device_seconds is not None]
        value = statistics.median(samples)
        throttled = (p.clocks for p in parts if p.clocks and p.clocks.throttled_by)
        return replace(
            parts[0],
            value=value,
            # The device's clock times other batches, each within its own wall time, so any
            # excess over this one is noise.
            device_seconds=min(statistics.median(inside), value) if inside else None,
            samples=samples,
            cpu_seconds=statistics.median(cpu) if cpu else None,
            error=max((part.error for part in parts if part.error is not None), default=None),
            clocks=next(throttled, parts[0].clocks),
        )
