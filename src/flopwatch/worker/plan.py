"""How a set of cases is to be measured."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

from flopwatch.core.case import Case

QUICK = {"number": 1, "repeat": 1, "warmup_time": 0, "rounds": 1}
"""The attributes with which a case only shows that it works."""


@dataclass(frozen=True)
class Plan:
    """`attributes` override those of every benchmark, as asv's `--attribute` does."""

    attributes: dict[str, Any] = field(default_factory=dict)
    cold: bool = False
    """Clear the cache before each call."""
    large: bool = False
    """Lift the limits on work. The limit on memory stays."""
    isolated: bool = False
    """Start a new worker for each case."""
    caches: dict[str, str] = field(default_factory=dict)
    """The folder in which `setup_cache` has run, for each plain benchmark that has one."""
    sides: int = 1
    """How many processes hold a case's arrays at once."""

    def for_case(self, case: Case, sides: int) -> "Plan":
        """Return as much as a worker needs. It is sent with every case."""
        cache = self.caches.get(case.benchmark)
        return replace(self, caches={case.benchmark: cache} if cache else {}, sides=sides)

    def rounds(self, case: Case) -> int:
        if not case.timed and case.metric != "device_time":
            return 1
        return max(1, int(self.attributes.get("rounds", case.rounds)))

    def timeout(self, case: Case) -> float:
        return float(self.attributes.get("timeout", case.timeout))

    def isolates(self, case: Case) -> bool:
        return self.isolated or case.needs_own_process or case.one_shot

    @property
    def unlimited(self) -> bool:
        return self.large or os.environ.get("FLOPWATCH_LARGE") == "1"
