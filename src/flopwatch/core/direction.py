"""Which way is better for a measured value."""

import functools
import json
import re
from collections.abc import Iterable, Mapping
from typing import Literal

from flopwatch.core.case import ERROR_UNIT

Direction = Literal["higher", "lower"]

_TIME = r"[mµμun]?s|[mµμun]?secs?|(milli|micro|nano)?seconds?|min|minutes?|h|hours?"
_BYTES = r"[kmgt]?i?(b|bytes?)|(kilo|mega|giga)bytes?"
_RATE = re.compile(
    rf"(/|\bper[ _-])\s*({_TIME})\b"
    r"|\b([kmgtp]?(flops|hz|i?bps|iops)|[fqrt]ps|throughput|speed-?up)$",
    re.IGNORECASE,
)
_MOTION = re.compile(r"([mck]?m|rad|deg)\s*/")  # a simulation's result, and no rate of work
# "unit" is asv's default.
_COST = re.compile(rf"({_TIME}|{_BYTES})(\s*/.*| per .*)?|unit|{ERROR_UNIT}|", re.IGNORECASE)


def better_way(name: str, unit: str | None, better: Mapping[str, Direction]) -> Direction | None:
    """The "better" setting decides, or else the unit. None is for what neither knows."""
    for pattern, way in better.items():
        if pattern == name or re.search(pattern, name):
            return way
    return None if unit is None else _of_unit(unit.strip())


@functools.cache
def _of_unit(unit: str) -> Direction | None:
    if _MOTION.match(unit):
        return None
    return "higher" if _RATE.search(unit) else "lower" if _COST.fullmatch(unit) else None


def better_advice(benchmarks: Iterable[str]) -> str:
    """Say what to add to the settings for benchmarks whose direction is not known."""
    methods = sorted({name.rpartition(".")[2] for name in benchmarks})
    line = json.dumps({rf"{re.escape(name)}\b": "higher" for name in methods}, ensure_ascii=False)
    return f'Say which way is better, "higher" or "lower", under "flopwatch": "better": {line}'
