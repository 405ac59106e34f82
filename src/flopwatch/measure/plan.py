"""How a set of cases is to be measured."""

import os
from dataclasses import dataclass, field
from typing import Any

from flopwatch.cases import Case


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
    ceilings: bool = True

    def rounds(self, case: Case) -> int:
        return max(1, int(self.attributes.get("rounds", case.rounds))) if case.timed else 1

    def timeout(self, case: Case) -> float:
        return float(self.attributes.get("timeout", case.timeout))

    @property
    def unlimited(self) -> bool:
        return self.large or os.environ.get("FLOPWATCH_LARGE") == "1"
