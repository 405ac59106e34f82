"""A series in a few dozen points."""

import numpy as np

from flopwatch.store.history import Points

_POINTS = 48


def sparkline(points: Points, step_at: int | None = None) -> dict[str, object]:
    """Return heights from 0 to 100, and the index of the first one from run `step_at` on."""
    split = len(points) if step_at is None else int(np.searchsorted(points["run"], step_at))
    # A step is given room: as much of the past as has come since, and no less than a screenful.
    start = 0 if step_at is None else max(0, split - max(len(points) - split, _POINTS // 2))
    values, split = points["value"][start:], split - start
    width = -(-len(values) // _POINTS)
    # The middle value of each bucket, with a bucket's edge on the step.
    edges = [*range(split % width, len(values), width), len(values)]
    middles = np.array(
        [np.sort(part)[len(part) // 2] for part in np.split(values, edges[:-1]) if len(part)]
    )
    scaled = middles / (np.abs(middles).max() or 1)
    # At least 20% from top to bottom, so that a steady series looks steady.
    extent = max(float(np.ptp(scaled)), 0.2)
    heights = 50 + 100 * (scaled - (scaled.max() + scaled.min()) / 2) / extent
    return {"heights": heights.round().astype(int).tolist(), "step": -(-split // width)}
