"""The line of each series that its paired ratios give, with none of the machine's drift in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flopwatch.store.history import History, Runner

STATE = np.dtype(
    [
        ("chain", np.int32),  # equal for the commits that pairs link, as far as this case goes
        ("parent", np.int32),  # the commit that it is linked to, or -1
        ("level", np.float64),  # the sum of the log-ratios from the start of its chain
        ("settled", np.float64),  # the same, without those that were left inconclusive
        ("depth", np.float64),  # the variance of `level`
        ("variance", np.float64),  # as `depth`, but its differences also hold between siblings
        ("alarm", np.bool_),  # whether the link to its parent is a verdict of change
    ]
)
States = NDArray[np.void]


@dataclass(frozen=True)
class _Link:
    old: str
    new: str
    sign: int
    run: int


class CodeOnly:
    """One runner's pairs. For each case, a commit hangs on the nearest older one that it met.

    `commits` are oldest first, and include partners that have no results of their own.
    """

    def __init__(self, history: History, runner: Runner) -> None:
        runs = [(index, history.runs[index]) for index in history.runs_of[runner]]
        self.places = {run.commit: float(history.positions[index]) for index, run in runs}
        links = []
        for index, run in runs:
            if run.partner and run.partner != run.commit and len(run.changes):
                place = history.timeline.positions.get(run.partner)
                measured = place is not None and history.timeline.commits[place].hash == run.partner
                guess = self.places[run.commit] if place is None else place
                self.places.setdefault(run.partner, guess if measured else guess - 0.5)
                ahead = self.places[run.partner] > self.places[run.commit]
                ends = (run.commit, run.partner) if ahead else (run.partner, run.commit)
                links.append(_Link(*ends, -1 if ahead else 1, index))
        self.commits = sorted(self.places, key=self.places.__getitem__)
        self.nodes = {commit: node for node, commit in enumerate(self.commits)}
        self._node_of_run = np.zeros(len(history.runs), np.intp)
        self._node_of_run[[index for index, _ in runs]] = [self.nodes[r.commit] for _, r in runs]

        cases = [history.runs[link.run].changes["case"] for link in links]
        linked = np.unique(np.concatenate(cases)) if cases else np.zeros(0, np.intp)
        self._column = np.full(len(history.cases), len(linked))  # the last is for all others
        self._column[linked] = np.arange(len(linked))
        self._states = np.zeros((len(self.commits), len(linked) + 1), STATE)
        self._states["chain"] = np.arange(len(self.commits))[:, None]
        self._states["parent"] = -1
        self.is_empty = not links
        self._parents: dict[int, int] = {}
        links.sort(key=lambda link: (self.nodes[link.new], -self.nodes[link.old], -link.run))
        for link in links:
            self._add(link, history.runs[link.run].changes)

    def _add(self, link: _Link, changes: NDArray[np.void]) -> None:
        old, new = self.nodes[link.old], self.nodes[link.new]
        changes = changes[self._states["parent"][new, self._column[changes["case"]]] < 0]
        columns = self._column[changes["case"]]
        parent, before = self._states[old, columns], self._states[new - 1, columns]
        own = parent.copy()
        step, variance = link.sign * changes["step"], changes["error"] ** 2
        own["parent"], own["alarm"] = old, changes["alarm"]
        own["level"] += step
        own["settled"] += step * changes["decided"]
        own["depth"] += variance
        # The way from the commit before leads back through the parent that both have.
        if self._descends(new - 1, old):
            sibling = before["chain"] == parent["chain"]
            back = before["variance"] + np.abs(before["depth"] - parent["depth"])
            own["variance"] = np.where(sibling, back, parent["variance"])
        own["variance"] += variance
        self._states[new, columns] = own
        self._parents.setdefault(new, old)

    def _descends(self, node: int, ancestor: int) -> bool:
        while node > ancestor:
            node = self._parents.get(node, -1)
        return node == ancestor

    def at_runs(self, points: NDArray[np.void]) -> tuple[NDArray[np.intp], States]:
        """Return the node of each point's commit, and the state of its case there."""
        nodes = self._node_of_run[points["run"]]
        return nodes, self._states[nodes, self._column[points["case"]]]

    def state(self, node: int, case: int) -> np.void:
        found: np.void = self._states[node, self._column[case]]
        return found
