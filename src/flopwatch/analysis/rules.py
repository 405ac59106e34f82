"""What the configuration says about each case: its threshold, direction and first commit."""

import json
import re
from contextlib import suppress

from flopwatch.analysis.shifts import Shift
from flopwatch.core.direction import Direction, better_way
from flopwatch.core.git import GitError, git
from flopwatch.core.settings import Project
from flopwatch.core.units import counted
from flopwatch.store.history import StoredCase
from flopwatch.store.timeline import Timeline

DEFAULT_THRESHOLD = 0.05  # asv's


class Rules:
    """`warnings` name the commits in the configuration that the history does not have."""

    def __init__(self, project: Project, timeline: Timeline) -> None:
        self.warnings: list[str] = []
        if timeline.lost:
            self.warnings.append(
                f"The repository lacks {counted(timeline.lost, 'measured commit')}, so no "
                "event is sought there. Pull, unless a force-push is the cause."
            )
        self._timeline, self._config = timeline, project.config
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

    def better(self, case: StoredCase) -> Direction | None:
        """benchmarks.json forgets a removed benchmark, and without a log its unit is lost."""
        unit = case.benchmark.unit if case.benchmark.has_unit else None
        return better_way(case.name, unit, self._better)

    def threshold(self, case: StoredCase, branch: str, usual: float = DEFAULT_THRESHOLD) -> float:
        """As in asv, a pattern matches from the start of `name@branch`, and the largest wins."""
        matching = (value for pattern, value in self._thresholds if _matches(pattern, case, branch))
        return max(matching, default=usual)

    def start(self, case: StoredCase, branch: str) -> int:
        """Return the position of the first commit from which a step counts."""
        starts = (start for pattern, start in self._starts if _matches(pattern, case, branch))
        return max(starts, default=0)

    def acceptance(self, shift: Shift, before: int, after: int) -> str | None:
        """Return the reason for accepting a shift between two positions, if there is one.

        A drift is accepted up to the commit, and opens again when it has gone on too far.
        """
        names = shift.series.case.names
        for pattern, position, entry in self._accepted:
            inside = before < position <= after or before == position == after
            if shift.drift and before < after:
                later = shift.size * (after - position) / max(1, after - before)
                inside = before < position and later < shift.threshold
                inside &= position <= after + (after - before) / 4  # noise blurs its end
            if inside and (any(map(pattern.search, names)) or entry.benchmarks in names):
                return entry.reason
        return None

    def accepted_at(self, reason: str) -> int:
        """Return the time at which the configuration got this reason."""
        config, seconds = self._config, ""
        with suppress(GitError):
            text = json.dumps(reason, ensure_ascii=False)
            seconds = git(
                config.parent, "log", "-1", "--format=%ct", f"-S{text}", "--", config.name
            )
        return 1000 * int(seconds or (config.stat().st_mtime if config.is_file() else 0))


def _matches(pattern: re.Pattern[str], case: StoredCase, branch: str) -> bool:
    return any(pattern.match(f"{name}@{branch}") for name in case.names)
