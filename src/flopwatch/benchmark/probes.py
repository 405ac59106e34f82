"""Show that every call does all of its work, and that the work is over when the clock stops.

A probe makes a few entries of a right output wrong, and one call must then overwrite them. An
honest call always has, however busy the machine is, so time decides only how soon a fault shows.
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.operands import Output
from flopwatch.benchmark.reference import entry_name, is_poison
from flopwatch.core.errors import WrongResult
from flopwatch.devices.base import Call, Device

_MARKS = 4
_GOLDEN = (5**0.5 - 1) / 2
# Work on a thread can win one race by luck. A call that leaves its work there is a short one.
_MOST_PROBES = 5
_BUDGET = 0.003  # seconds of calls
_HOLD = 0.02  # seconds


def affordable_calls(seconds: float) -> int:
    """Return how often to repeat a call of that length, so that luck cannot hide a race."""
    return int(_BUDGET / max(seconds, _BUDGET / _MOST_PROBES))


def probe(
    device: Device[Any],
    call: Call,
    seconds: float,
    outputs: Sequence[Output],
    covered: Sequence[HostArray | None],
) -> None:
    """`seconds` is the time of a call, and `covered` has the positions that references cover."""
    pairs = list(zip(outputs, covered, strict=True))
    doubtful = [_like_poison(*pair) for pair in pairs]
    if any(at.size for at in doubtful):
        _probe_once(device, call, outputs, doubtful)
    for turn in range(max(1, affordable_calls(seconds))):
        _probe_once(device, call, outputs, [_scattered(*pair, turn) for pair in pairs])


def _like_poison(output: Output, covered: HostArray | None) -> HostArray:
    """Where the right value is the poison, the comparison cannot tell whether it was written."""
    found = output.read().reshape(-1)
    if covered is None or found.dtype.kind in "fc":
        return np.flatnonzero(is_poison(found))
    return covered[is_poison(found[covered])]


def _scattered(output: Output, covered: HostArray | None, turn: int) -> HostArray:
    """Avoid the ends and any stride, where a call would look to see if it has work to do."""
    count = output.size if covered is None else covered.size
    fractions = (1 + turn * _MARKS + np.arange(_MARKS)) * _GOLDEN % 1
    chosen: HostArray = np.minimum(1 + fractions * max(0, count - 2), count - 1).astype(int)
    return chosen if covered is None else covered[chosen]


def _probe_once(
    device: Device[Any], call: Call, outputs: Sequence[Output], positions: Sequence[HostArray]
) -> None:
    marks = [output.mark(at) for output, at in zip(outputs, positions, strict=True)]

    def still_marked() -> list[HostArray]:
        each = zip(outputs, positions, marks, strict=True)
        return [output.read().reshape(-1)[at] == mark for output, at, mark in each]

    start = time.perf_counter()
    if not all(marked.all() for marked in still_marked()):
        raise WrongResult(
            "the timing did not wait: the output was still being written after the clock had "
            "stopped; wait for other threads and queues, or on OpenCL return the event"
        )
    with device.hold_unawaited(call, _HOLD + 3 * (time.perf_counter() - start)):
        call()
        device.wait()
        left = still_marked()
    for output, at, marked in zip(outputs, positions, left, strict=True):
        if marked.any():
            raise WrongResult(
                f"wrong result: a call had not written {entry_name(output.read(), at[marked][0])} "
                "when the clock stopped; it skips work, or leaves it on another thread or queue"
            )
