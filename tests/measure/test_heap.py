import sys

import numpy as np
import pytest
from numpy._core.multiarray import get_handler_name

from flopwatch.measure.heap import aligned_numpy


@pytest.mark.skipif(sys.platform != "linux", reason="needs memalign")
def test_arrays_are_aligned_within_the_block_and_live_on_after_it():
    with aligned_numpy():
        arrays = [np.arange(size) for size in (1, 7, 300, 5000, 10**6) * 5]
        zeros = np.zeros(1000)
    assert {array.ctypes.data % 64 for array in arrays} == {0}
    assert {np.empty(size).ctypes.data % 64 for size in (10**7, *range(200, 240))} != {0}
    grown = arrays.pop()
    grown.resize(2 * 10**6, refcheck=False)
    assert grown[999_999] == 999_999 and not zeros.any()
    assert get_handler_name(grown) == "default_allocator"
