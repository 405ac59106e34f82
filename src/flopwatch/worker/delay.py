"""The time that the scheduler gave to others while this thread was ready to run."""

import time
from collections.abc import Callable
from pathlib import Path

from flopwatch.stats.cost import Batch

_STATISTICS = Path("/proc/thread-self/schedstat")
_KNOWN = _STATISTICS.exists()  # only Linux tells


def _delay() -> float:
    return int(_STATISTICS.read_bytes().split()[1]) / 1e9 if _KNOWN else 0.0


def with_delay(batch: Callable[[], float]) -> Batch:
    """Run a batch, and tell what share of it the machine took away."""
    start, earlier = time.perf_counter(), _delay()
    value = batch()
    return Batch(value, (_delay() - earlier) / (time.perf_counter() - start))
