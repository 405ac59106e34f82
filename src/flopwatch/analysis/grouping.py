"""Gather the shifts that happened together, across cases and machines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flopwatch.analysis.shifts import Shift, Span
from flopwatch.store.history import History

_STRAYS_ONE_IN = 8


@dataclass(frozen=True)
class Group:
    """`span` is what the shifts' own spans have in common."""

    span: Span
    shifts: tuple[Shift, ...]


def group_shifts(history: History, shifts: Sequence[Shift]) -> list[Group]:
    """Take the gap between runs that most shifts cross, then the next, until none is left.

    Gap `g` lies just before run `g`. The gap before a commit's first run is common to all
    machines, and a gap between two runs of one commit belongs to one machine.
    """
    if not shifts:
        return []
    positions = history.positions
    exact, likely, possible = (
        np.array([getattr(shift, name) for shift in shifts]).T
        for name in ("span", "likely", "possible")
    )
    rerun = positions[exact[0]] == positions[exact[1]]
    own_gap = np.where(rerun, exact[1], np.searchsorted(positions, positions[exact[1]]))
    machines, names = (
        np.unique(labels, return_inverse=True)[1]
        for labels in (
            [shift.series.runner.machine for shift in shifts],
            [shift.series.case.name for shift in shifts],
        )
    )
    sizes = np.array([shift.size for shift in shifts])
    gaps, which, backers = np.unique(own_gap, return_inverse=True, return_counts=True)
    starts, ends = np.sort(exact[0]), np.sort(exact[1])
    crossings = np.searchsorted(starts, gaps) - np.searchsorted(ends, gaps)
    votes = np.where(positions[gaps] == positions[gaps - 1], backers, crossings)

    free = np.ones(len(shifts), bool)
    groups = []
    for gap in gaps[np.argsort(-votes, kind="stable")].tolist():
        seeds = free & (own_gap == gap)
        if not seeds.any():
            continue
        related = free & np.isin(machines, machines[seeds])
        between_commits = positions[gap] != positions[gap - 1]
        if between_commits:
            related |= free & np.isin(names, names[seeds])
        core = related & (exact[0] < gap) & (gap <= exact[1]) & (rerun != between_commits)
        members = core | related & (likely[0] < gap) & (gap <= likely[1])
        # An outlier beside the step moves it by a run. Such strays are few, and of the same size.
        strays = related & (possible[0] < gap) & (gap <= possible[1])
        strays &= _STRAYS_ONE_IN * backers[which] <= core.sum()
        members |= strays & (np.abs(np.log(sizes / np.median(sizes[core]))) < np.log(2))
        free &= ~members
        span = (int(exact[0][core].max()), int(exact[1][core].min()))
        groups.append(Group(span, tuple(shifts[i] for i in np.flatnonzero(members).tolist())))
    return groups
