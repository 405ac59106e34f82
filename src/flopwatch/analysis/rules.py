"""What the configuration says about each case: its threshold, direction and first commit."""

import math
import re
from collections.abc import Mapping
from typing import TypeVar

from flopwatch.direction import higher_is_better
from flopwatch.errors import UserError
from flopwatch.history.model import StoredCase
from flopwatch.history.timeline import Timeline
from flopwatch.settings import Project

DEFAULT_THRESHOLD = 0.05  # asv's

T = TypeVar("T")


def _compiled(key: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UserError(f'"{key}": {pattern} is not a regular expression ({error})') from None


def _by_pattern(key: str, table: Mapping[str, T]) -> list[tuple[re.Pattern[str], T]]:
    if not isinstance(table, Mapping):
        raise UserError(f'"{key}" must map regular expressions to values')
    return [(_compiled(key, pattern), value) for pattern, value in table.items()]


def _threshold(value: float) -> float:
    try:
        if 0 <= float(value) < math.inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise UserError(f'"regressions_thresholds": {value!r} is not a number of 0 or more')


class Rules:
    """`warnings` name the commits in the configuration that the history does not have."""

    def __init__(self, project: Project, timeline: Timeline) -> None:
        self.warnings: list[str] = []
        self._timeline = timeline
        self._better = project.settings.better
        self._thresholds = [
            (pattern, _threshold(value))
            for pattern, value in _by_pattern(
                "regressions_thresholds", project.regressions_thresholds
            )
        ]
        key = "regressions_first_commits"
        self._starts = [
            (pattern, len(timeline.commits) if start is None else self._locate(key, str(start)))
            for pattern, start in _by_pattern(key, project.regressions_first_commits)
        ]
        self._accepted = [
            (_compiled("accepted", entry.benchmarks), self._locate("accepted", entry.commit), entry)
            for entry in project.settings.accepted
        ]

    def _locate(self, key: str, revision: str) -> int:
        position = self._timeline.locate(revision)
        if position is None:
            self.warnings.append(f'"{key}" names {revision}, which is not in this history.')
        return -1 if position is None else position

    def higher_is_better(self, case: StoredCase) -> bool:
        return higher_is_better(case.name, case.benchmark.unit, self._better)

    def threshold(self, case: StoredCase, branch: str) -> float:
        """As in asv, a pattern matches from the start of `name@branch`, and the largest wins."""
        name = f"{case.name}@{branch}"
        matching = (value for pattern, value in self._thresholds if pattern.match(name))
        return max(matching, default=DEFAULT_THRESHOLD)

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
