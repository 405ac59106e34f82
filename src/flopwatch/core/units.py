"""Numbers as people read them."""

import math
from datetime import UTC, datetime

_SECONDS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
_PREFIXES = ((1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, ""))


def _scaled(value: float, steps: tuple[tuple[float, str], ...]) -> str:
    value = float(f"{value:.3g}")
    scale, label = next((step for step in steps if abs(value) >= step[0]), steps[-1])
    return f"{value / scale:g} {label}"


def seconds(value: float) -> str:
    return _scaled(value, _SECONDS)


def metric(value: float, unit: str) -> str:
    """Write 2.5e9 FLOP/s as `2.5 GFLOP/s`."""
    return _scaled(value, _PREFIXES) + unit


def quantity(value: float, unit: str) -> str:
    """Write a value in one of asv's units."""
    if unit == "seconds":
        return seconds(value)
    if unit == "bytes":
        return metric(value, "B")
    number = f"{float(f'{value:.3g}'):,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"
    return number if unit == "unit" else f"{number} {unit}"


def change(ratio: float) -> str:
    """Write a ratio of 1.05 as `+5.0%`, and one of 3 as `3x`."""
    return f"{quantity(ratio, 'unit')}x" if 2 <= ratio < math.inf else f"{ratio - 1:+.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def timestamp(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(milliseconds / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"
