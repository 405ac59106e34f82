"""The size from which one device beats another."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile


@dataclass(frozen=True)
class Crossover:
    """`wins` are the sizes at which the device is faster, in rising order.

    `start` is the first of an unbroken run of wins up to the largest size, if there is one.
    Only measured sizes count: nothing is interpolated.
    """

    start: int | None
    wins: tuple[int, ...]

    def __str__(self) -> str:
        if self.start is not None:
            return f"from {self.start:,}"
        if len(self.wins) > 1:
            return f"only between {self.wins[0]:,} and {self.wins[-1]:,}"
        return f"only at {self.wins[0]:,}" if self.wins else "never"


def crossover(device: Mapping[int, float], baseline: Mapping[int, float]) -> Crossover | None:
    """Compare seconds by size. Returns None if the two have no size in common."""
    sizes = sorted(device.keys() & baseline.keys())
    if not sizes:
        return None
    wins = tuple(size for size in sizes if device[size] < baseline[size])
    return Crossover(min(takewhile(wins.__contains__, reversed(sizes)), default=None), wins)
