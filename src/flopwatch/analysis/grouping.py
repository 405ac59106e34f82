"""Gather the shifts that happened together, across cases and machines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import median, median_high, median_low

import numpy as np

from flopwatch.analysis.shifts import Shift, Span
from flopwatch.store.history import History

_STRAYS_ONE_IN = 8


@dataclass(frozen=True)
class Group:
    """The spans are what the shifts' own have in common."""

    span: Span
    likely: Span
    possible: Span
    shifts: tuple[Shift, ...]

    @classmethod
    def of(cls, shift: Shift) -> Group:
        """An outlier is a value for the worse, so it can only put a step one run early."""
        runs, (start, end) = shift.series.points["run"], shift.likely
        if shift.among_outliers and len(later := runs[runs > shift.span[1]]):
            end = max(end, min(int(later[0]), shift.possible[1]))
        return cls(shift.span, shift.likely, (start, end), (shift,))


def group_steps(history: History, shifts: Sequence[Shift]) -> list[Group]:
    """The same case on another runner says most of where a step lies, and then its class.

    So these are joined first, and no part of them can go to an event that the others rule out.
    """
    groups = list(map(Group.of, shifts))
    kinships: tuple[Callable[[Shift], str], ...] = (
        lambda shift: shift.series.case.name,
        lambda shift: shift.series.case.benchmark.name.rpartition(".")[0],
        lambda _: "",
    )
    for kin_of in kinships:
        kin: dict[str, list[Group]] = {}
        for group in groups:
            kin.setdefault(kin_of(group.shifts[0]), []).append(group)
        is_one_case = kin_of is kinships[0]
        groups = [
            joined
            for each in kin.values()
            for joined in (_joined(history, each, is_one_case) if _may_join(each) else each)
        ]
    return groups


def _may_join(groups: Sequence[Group]) -> bool:
    return len({group.shifts[0].series for group in groups}) > 1


def _joined(history: History, groups: Sequence[Group], is_one_case: bool) -> list[Group]:
    """Take the gap between runs that most shifts cross, then the next, until none is left.

    Gap `g` lies just before run `g`. The gap before a commit's first run is common to all
    machines, and a gap between two runs of one commit belongs to one machine.
    """
    positions = history.positions
    exact, likely, possible = (
        np.array([getattr(group, name) for group in groups]).T
        for name in ("span", "likely", "possible")
    )
    rerun = positions[exact[0]] == positions[exact[1]]
    own_gap = np.where(rerun, exact[1], np.searchsorted(positions, positions[exact[1]]))
    of_group = [{shift.series.runner.machine for shift in group.shifts} for group in groups]
    machines = np.array([[name in own for name in set().union(*of_group)] for own in of_group])
    counts = np.array([len(group.shifts) for group in groups])
    sizes = np.array([median(shift.size for shift in group.shifts) for group in groups])
    gaps, which = np.unique(own_gap, return_inverse=True)
    backers = np.bincount(which, counts)
    starts, ends = (np.sort(np.repeat(each, counts)) for each in exact)
    crossings = np.searchsorted(starts, gaps) - np.searchsorted(ends, gaps)
    votes = np.where(positions[gaps] == positions[gaps - 1], backers, crossings)

    free = np.ones(len(groups), bool)
    joined = []
    for gap in gaps[np.argsort(-votes, kind="stable")].tolist():
        seeds = free & (own_gap == gap)
        if not seeds.any():
            continue
        between_commits = positions[gap] != positions[gap - 1]
        related = machines[:, machines[seeds].any(0)].any(1) | (is_one_case and between_commits)
        related &= free
        core = related & (exact[0] < gap) & (gap <= exact[1]) & (rerun != between_commits)
        members = core | related & (likely[0] < gap) & (gap <= likely[1])
        # An outlier beside the step moves it by a run. Such strays are few, and of the same size.
        strays = related & (possible[0] < gap) & (gap <= possible[1])
        strays &= _STRAYS_ONE_IN * backers[which] <= counts[core].sum()
        members |= strays & (np.abs(np.log(sizes / np.median(sizes[core]))) < np.log(2))
        free &= ~members
        # Whatever it joins later must suit every member.
        ranges = [exact, likely, possible]
        for tighter, looser in ((1, 2), (0, 1)):
            holds = (ranges[tighter][0] < gap) & (gap <= ranges[tighter][1])
            ranges[tighter] = np.where(holds, ranges[tighter], ranges[looser])
        spans = [(int(each[0][members].max()), int(each[1][members].min())) for each in ranges]
        if is_one_case and core.sum() > 1:  # runners do not share an outlier
            spans[2] = spans[1]
        shifts = tuple(shift for group in compress(groups, members) for shift in group.shifts)
        joined.append(Group(spans[0], spans[1], spans[2], shifts))
    return joined


def group_drifts(history: History, shifts: Sequence[Shift]) -> list[Group]:
    """Join those that share half of their commits with the largest. Noise blurs a drift's ends."""
    clusters: list[list[Shift]] = []
    for shift in sorted(shifts, key=lambda shift: -shift.size):
        ends = history.positions[list(shift.span)]
        for cluster in clusters:
            starts, stops = zip(ends, history.positions[list(cluster[0].span)], strict=True)
            if 2 * (min(stops) - max(starts)) >= max(stops) - min(starts):
                cluster.append(shift)
                break
        else:
            clusters.append([shift])
    spans = [
        (median_low(s.span[0] for s in each), median_high(s.span[1] for s in each))
        for each in clusters
    ]
    return [Group(s, s, s, tuple(each)) for s, each in zip(spans, clusters, strict=True)]
