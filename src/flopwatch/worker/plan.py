"""How a set of cases is to be measured."""

import os
from dataclasses import dataclass, field
from typing import Any

from flopwatch.core.case import Case

# A long call averages out the noise by itself, and a few of them are half of a suite's time.
_LONG_CALL = 0.1
_LONG_CALL_ROUNDS = 4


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
    sides: int = 1
    """How many processes hold a case's arrays at once."""
    caches: dict[str, str] = field(default_factory=dict)
    """The folder in which `setup_cache` has run, for each plain benchmark that has one."""

    def rounds(self, case: Case, seconds: float = 0.0) -> int:
        """`seconds` is the time per call, once the first round has found it."""
        usual = min(case.rounds, _LONG_CALL_ROUNDS) if seconds > _LONG_CALL else case.rounds
        return max(1, int(self.attributes.get("rounds", usual))) if case.timed else 1

    def timeout(self, case: Case) -> float:
        return float(self.attributes.get("timeout", case.timeout))

    @property
    def unlimited(self) -> bool:
        return self.large or os.environ.get("FLOPWATCH_LARGE") == "1"
