"""The kernels' sources, and what the modules that launch them have in common."""

from pathlib import Path
from typing import Any

import numpy as np


def source(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)


def wide(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the type that a kernel computes in: float32, unless the arrays hold float64."""
    return np.promote_types(dtype, np.float32)


def cover(count: int, size: int) -> int:
    """Return how many pieces of `size` it takes to cover `count`."""
    return -(-count // size)


def submissions(groups: int, flops_each: int, most_flops: float) -> list[range]:
    """Share workgroups out evenly. A driver resets a GPU that one submission keeps busy for 2 s."""
    size = cover(groups, cover(groups, max(1, int(most_flops // flops_each))))
    return [range(first, min(first + size, groups)) for first in range(0, groups, size)]
