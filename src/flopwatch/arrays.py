"""Host arrays that start on a page boundary.

Where an array starts within a cache line moves a SIMD loop's time by up to a third.
"""

import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

HostArray = NDArray[Any]
Shape = int | tuple[int, ...]


def aligned_empty(shape: Shape, dtype: DTypeLike) -> HostArray:
    shape = (shape,) if isinstance(shape, int) else shape
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + mmap.PAGESIZE, np.uint8)
    start = -raw.ctypes.data % mmap.PAGESIZE
    return raw[start : start + size].view(dtype).reshape(shape)


def aligned(array: HostArray) -> HostArray:
    """Return the array itself if it is contiguous and aligned, and otherwise a copy that is."""
    if array.flags.c_contiguous and array.ctypes.data % mmap.PAGESIZE == 0:
        return array
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy
