"""The one measuring loop: rounds of fresh processes, on one side or on two."""

import contextlib
import math
import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from flopwatch.core.case import Case
from flopwatch.core.console import Progress
from flopwatch.core.machine import allowed_cores
from flopwatch.core.records import CaseResult, DeviceInfo
from flopwatch.measure.page_cache import move_in_memory
from flopwatch.measure.retries import settle
from flopwatch.measure.schedule import Schedule, Screen
from flopwatch.measure.side import Clock, OutOfTime, Side, SideWorker, groups_of
from flopwatch.measure.turns import PAIR_SECONDS, Effort, Turns, take_apart, take_turns
from flopwatch.stats.cost import mean_cost, summed_up
from flopwatch.stats.evidence import Evidence
from flopwatch.stats.paired import LOOKS, leaning, needs_excess

_LEAST_PATIENCE = 10.0  # seconds; a first call may have to compile
_CALLS_SHARE = 1 / 48  # of a case's part of the budget, for the calls of one pair
_PRECISION = 0.75  # of the threshold; a pair has taken turns enough once its error is that small
_ROUGH = 1 / 6  # of the change so far; a large one needs more pairs rather than precise ones
_WORTH_A_START = 2  # repeated setups may take this many times as long as the processes' start


class Referee(Protocol):
    @property
    def threshold(self) -> float: ...
    def is_done(self, evidence: Evidence) -> bool: ...
    def may_be_slower(self, evidence: Evidence) -> bool: ...


@dataclass(frozen=True)
class Pairing[R: Referee]:
    """The second side, the cases that it takes too, and the seconds for deciding them.

    `unshared` are the compiled libraries that the sides do not have as one file. `overtime` is
    further seconds, only for the cases that look changed when the budget is spent. With
    `least`, the budget shrinks to half of what its cases took for their samples, or to that.
    `cases` come in the order of their promise, and `leads` are known to run the change. The
    `untouched` ones then get the seconds of the `screen`.
    """

    base: Side
    cases: Collection[Case]
    judge: R
    budget: float
    unshared: Sequence[Path] = ()
    overtime: float = 0.0
    least: float = math.inf
    leads: Collection[Case] = ()
    untouched: Sequence[Case] = ()
    screen: float = 0.0
    estimates: Mapping[Case, float] = field(default_factory=dict)
    loading: Mapping[Case, float] = field(default_factory=dict)


class Loop:
    """First come the rounds that give each case its samples, which no budget bounds.

    Then the cases with a second side get further pairs, until they are decided or time runs out.
    """

    def __init__(
        self,
        head: Side,
        cases: Sequence[Case],
        pairing: Pairing[Any] | None = None,
        *,
        samples: bool = True,
        on_sample: Callable[[Evidence], None] = lambda _: None,
        on_verdict: Callable[[Evidence], None] = lambda _: None,
    ) -> None:
        paired = set(pairing.cases if pairing else ())
        untouched = set(pairing.untouched if pairing else ())
        self.evidence = {
            case: Evidence(
                case,
                rounds=head.plan.rounds(case) * samples,
                needs_pairs=case in paired or case in untouched,
                touched=case not in untouched,
                is_lead=bool(pairing and case in pairing.leads),
                estimate=pairing.estimates.get(case, 0.0) if pairing else 0.0,
                loading=pairing.loading.get(case, 0.0) if pairing else 0.0,
                alone=head.plan.isolates(case),
            )
            for case in cases
        }
        self.devices: dict[str, DeviceInfo] = {}
        self.out_of_time = False
        self._head = head
        self._pairing = pairing
        self._on_sample, self._on_verdict = on_sample, on_verdict
        self._clock = Clock()
        self._effort = Effort(0.0, 0.0)
        if pairing:
            share = _CALLS_SHARE * pairing.budget / max(1, len(paired))
            self._effort = Effort(
                _PRECISION * pairing.judge.threshold, share, rewarm=pairing.base.takes_baselines
            )
            if not samples:  # a short budget is better spent on more pairs
                usual = min(PAIR_SECONDS, max(PAIR_SECONDS / 2, 2 * share))
                self._effort = replace(self._effort, usual=usual)
        self._first_tries = self._most_first_tries = 0.0
        self._show: Callable[[Evidence], None] = lambda _: None

    def results(self) -> dict[Case, CaseResult]:
        """Return what is known of each case that has run."""
        return {case: result for case, found in self.evidence.items() if (result := found.result())}

    def run(self, title: str) -> None:
        self._take_samples(title)
        if not (pairing := self._pairing):
            return
        evidence, threshold = [self.evidence[c] for c in pairing.cases], pairing.judge.threshold
        sampling = sum(found.seconds for found in evidence)
        budget = min(pairing.budget, max(pairing.least, sampling / 2))
        end = self._clock.now() + budget
        schedule = Schedule(evidence, budget, threshold)
        self.out_of_time = not self._take_pairs("Comparing", schedule, evidence, budget)
        if self.out_of_time and pairing.overtime:
            schedule = Schedule(evidence, pairing.overtime, threshold, only_changed=True)
            self._take_pairs("Comparing", schedule, evidence, pairing.overtime)
        if pairing.untouched and not self.out_of_time:
            self._screen(pairing, end)

    def _screen(self, pairing: Pairing[Any], end: float) -> None:
        evidence, threshold = [self.evidence[c] for c in pairing.untouched], pairing.judge.threshold
        seconds = min(pairing.screen, end - self._clock.now())
        screen, effort = Screen(evidence, seconds, threshold), self._effort
        self._effort = replace(effort, seconds=0.0)
        self._take_pairs("Screening", screen, evidence, seconds)
        if suspects := screen.suspects():
            left = end - self._clock.now()
            self._effort = replace(effort, seconds=_CALLS_SHARE * left / len(self.evidence))
            for found in suspects:
                found.is_lead = True
            schedule = Schedule(suspects, left, threshold)
            self.out_of_time = not self._take_pairs("Comparing", schedule, suspects, left)

    def _take_samples(self, title: str) -> None:
        self._most_first_tries = float("inf")
        taken = 0
        with Progress(title, sum(found.rounds for found in self.evidence.values())) as progress:

            def show(found: Evidence) -> None:
                nonlocal taken
                progress.update(taken := taken + 1, found.case.name)

            self._show = show
            while due := [found for found in self.evidence.values() if found.needs_sample]:
                self._run_round(due)

    def _take_pairs(
        self, title: str, schedule: Schedule | Screen, evidence: Sequence[Evidence], budget: float
    ) -> bool:
        """Return False if time runs out."""
        start = self._clock.now()
        # Where there are samples, each case has already been through its own time limit.
        sampled = any(found.rounds for found in evidence)
        patience = float("inf") if sampled else max(_LEAST_PATIENCE, budget / 4)
        self._clock.deadline, self._clock.patience = start + budget, patience
        with Progress(title, len(evidence)) as progress, contextlib.suppress(OutOfTime):
            self._show = lambda _: progress.update(len(evidence) - left, f"{left} undecided")
            while due := schedule.next(self._clock.now() - start):
                left = sum(found.needs_pairs for found in evidence)
                self._most_first_tries = schedule.first_tries
                self._check_time()
                self._run_round(due)
            return True
        return False

    def _check_time(self) -> None:
        if self._clock.now() > self._clock.deadline:
            raise OutOfTime

    def _run_round(self, due: list[Evidence]) -> None:
        self._first_tries = 0.0
        alone = {found.case: found for found in due if self._is_alone(found)}
        shared = groups_of(found.case for found in due if found.case not in alone)
        # More pairs than this would start no sooner, and each idle process holds its libraries.
        at_once = max(1, len(allowed_cores()) // 2 if self._pairing else len(shared))
        for first in range(0, len(shared), at_once):
            groups = shared[first : first + at_once]
            if not all(self._must_wait(self.evidence[c]) for group in groups for c in group):
                self._run_groups(groups)
        for case, found in alone.items():
            if not self._must_wait(found):
                self._run_groups([[case]])

    def _is_alone(self, found: Evidence) -> bool:
        """A stored value that is not a time may depend on anything that a process has done."""
        return found.alone or (found.needs_sample and not (found.case.timed or found.case.device))

    def _must_wait(self, found: Evidence) -> bool:
        """In a long suite, first tries must leave time for the quick cases to be decided."""
        return not found.seconds and self._first_tries > self._most_first_tries

    def _run_groups(self, groups: list[list[Case]]) -> None:
        """Start each group's processes. They start side by side, while nothing is timed."""
        start = self._clock.now()
        seed = random.randrange(1, 2**32)
        paired = [any(self.evidence[case].needs_pairs for case in group) for group in groups]
        if self._pairing and any(paired):
            move_in_memory(self._pairing.unshared)
        with contextlib.ExitStack() as stack:
            teams = []
            for group, is_paired in zip(groups, paired, strict=True):
                sides = [self._head, *([self._pairing.base] if self._pairing and is_paired else [])]
                team = {}
                for index in random.sample(range(len(sides)), len(sides)):
                    team[index] = SideWorker(sides[index], group, seed, self._clock)
                    stack.callback(team[index].close)
                teams.append(team)
            for worker in (worker for team in teams for worker in team.values()):
                worker.await_start()
            share = (self._clock.now() - start) / sum(map(len, groups))
            for group, team in zip(groups, teams, strict=True):
                self._note_device(team[0].device)
                for found in (self.evidence[case] for case in group):
                    if not self._must_wait(found):
                        self._take(found, team[1] if found.needs_pairs else None, team[0], share)
                for worker in team.values():
                    worker.close()

    def _note_device(self, device: DeviceInfo | None) -> None:
        if device and (device.name not in self.devices or not self.devices[device.name].available):
            self.devices[device.name] = device

    def _take(
        self, found: Evidence, base: SideWorker | None, head: SideWorker, startup: float
    ) -> None:
        """`startup` is the case's share of the seconds that the processes took to start."""
        self._check_time()
        self._show(found)
        start = self._clock.now()
        note = found.note
        found.note = note if found.pairs else "time ran out while it was running"
        effort = replace(self._effort, sample=found.needs_sample)
        if found.pairs:
            effort = replace(
                effort, precision=max(effort.precision, _ROUGH * leaning(found.ratios))
            )
        if not (with_excess := needs_excess(found.pairs)):
            effort = replace(effort, calls=1)
        sides = [base, head] if base else [head]
        turns = self._turns(found, sides, effort, start + _WORTH_A_START * startup)
        found.note, found.output = note, head.take_output()
        took = startup + self._clock.now() - start
        self._first_tries += 0 if found.seconds else took
        found.seconds += took

        settle(found, base, head, crowded=turns.crowded, patience=self._clock.patience)
        if all(side.ran for side in sides) and not found.too_long:
            found.number = max(found.number, turns.number)  # only now, as it shortens the check
            if base:
                self._add_pair(found, turns, base, head, with_excess=with_excess)
        if effort.sample and head.outcome and head.ran:
            value = mean_cost(turns.samples[head])
            found.samples.append(replace(head.outcome, value=value, samples=(value,)))
            if found.can_spare_last_sample and "rounds" not in self._head.plan.attributes:
                found.rounds -= 1
                self._show(found)
            if base and base.ran:
                found.base_samples.append(mean_cost(turns.samples[base]))
        if effort.sample or (found.stopped and found.rounds):
            self._on_sample(found)
        if base and not found.needs_pairs:
            self._on_verdict(found)

    def _turns(
        self, found: Evidence, sides: list[SideWorker], effort: Effort, until: float
    ) -> Turns:
        """A device case that is slow to decide is set up again and again, up to `until`.

        Where a setup's arrays land can move the time by a tenth, and another setup costs far less
        than other processes. A plain case is set up for each batch anyway.
        """
        case = found.case
        # The first pair may have found its batch while a driver was still compiling.
        again = effort.rewarm or (case.device and len(found.pairs) == 1 and not found.rounds)
        take = take_apart if found.apart and len(sides) > 1 else take_turns
        turns = take(case, sides, 0 if again else found.number, effort)
        stubborn = case.device and case.timed and len(found.pairs) >= LOOKS[0] and len(sides) > 1
        while stubborn and self._clock.now() < until and all(side.ran for side in sides):
            more = take(case, sides, turns.number, replace(effort, sample=False))
            for side in sides:
                turns.in_turn[side] += more.in_turn[side]
        return turns

    def _add_pair(
        self, found: Evidence, turns: Turns, base: SideWorker, head: SideWorker, with_excess: bool
    ) -> None:
        assert self._pairing
        pair = summed_up(turns.in_turn[base], turns.in_turn[head])
        if found.case.timed and min(pair.usual) <= 0:
            found.note = "its timer read zero; give it a longer sample_time"
            found.needs_pairs = False
        else:
            found.pairs.append(pair if with_excess else pair._replace(excess=None))
            found.needs_pairs = not self._pairing.judge.is_done(found)
            if len(found.pairs) >= LOOKS[0]:
                found.may_be_slower = self._pairing.judge.may_be_slower(found)
