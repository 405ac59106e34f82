"""The data of the speedups in the Devices view: each implementation against its baseline."""

import math
import re

from flopwatch.core.case import parameter_label
from flopwatch.site.snapshots import Snapshot
from flopwatch.store.history import History


def speedup_panels(history: History, snapshot: Snapshot) -> list[dict[str, object]]:
    """Give each benchmark and dtype a panel, with a curve for each device and implementation."""
    panels: dict[tuple[str, str], dict[tuple[str, ...], list[tuple[str, float, float, float]]]] = {}
    points = history.speedups(snapshot.points)
    for number, ratio, low, high in points[["case", "value", "low", "high"]].tolist():
        case = history.cases[number]
        if len(case.params) > 3:
            device, dtype, size, *others = map(parameter_label, case.params)
            curves = panels.setdefault((case.benchmark.name, dtype), {})
            curves.setdefault((device, *others), []).append((size, ratio, low, high))
    return [
        {
            "benchmark": benchmark,
            "dtype": dtype,
            "sizes": sorted(dict.fromkeys(p[0] for c in curves.values() for p in c), key=_extent),
            "curves": [
                {"device": device, "name": " ".join(others), "points": found}
                for (device, *others), found in curves.items()
            ],
        }
        for (benchmark, dtype), curves in sorted(panels.items())
    ]


def _extent(size: str) -> int:
    return math.prod(map(int, re.findall(r"\d{1,15}", size)))
