"""What the configuration says about each case: its threshold, direction and first commit."""

import re

from flopwatch.core.direction import higher_is_better
from flopwatch.core.settings import Project
from flopwatch.store.history import StoredCase
from flopwatch.store.timeline import Timeline

DEFAULT_THRESHOLD = 0.05  # asv's


class Rules:
    """`warnings` name the commits in the configuration that the history does not have."""

    def __init__(self, project: Project, timeline: Timeline) -> None:
        self.warnings: list[str] = []
        self._timeline = timeline
        self._better = project.settings.better
        self._thresholds = [(re.compile(p), v) for p, v in project.regressions_thresholds.items()]
        key, end = "regressions_first_commits", len(timeline.commits)
        self._starts = [
            (re.compile(pattern), end if start is None else self._locate(key, start))
            for pattern, start in project.regressions_first_commits.items()
        ]
        self._accepted = [
            (re.compile(entry.benchmarks), self._locate("accepted", entry.commit), entry)
            for entry in project.settings.accepted
        ]

    def _locate(self, key: str, revision: str) -> int:
        position = self._timeline.locate(revision)
        if position is None:
            self.warnings.append(f'"{key}" names {revision}, which is not in this history.')
        return -1 if position is None else position

    def higher_is_better(self, case: StoredCase) -> bool:
        return higher_is_better(case.name, case.benchmark.unit, self._better)

    def threshold(self, case: StoredCase, branch: str, usual: float = DEFAULT_THRESHOLD) -> float:
        """As in asv, a pattern matches from the start of `name@branch`, and the largest wins."""
        name = f"{case.name}@{branch}"
        matching = (value for pattern, value in self._thresholds if pattern.match(name))
        return max(matching, default=usual)

    def start(self, case: StoredCase, branch: str) -> int:
        """Return the position of the first commit from which a step counts."""
        name = f"{case.name}@{branch}"
        return max((start for pattern, start in self._starts if pattern.match(name)), default=0)

    def acceptance(self, case: StoredCase, before: int, after: int) -> str | None:
        """Return the reason for accepting a step between two positions, if there is one."""
        for pattern, position, entry in self._accepted:
            inside = before < position <= after or before == position == after
            if inside and (pattern.search(case.name) or entry.benchmarks == case.name):
                return entry.reason
        return None
