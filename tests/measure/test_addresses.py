import sys
from pathlib import Path

import numpy as np
import pytest
from numpy._core.multiarray import get_handler_name

from flopwatch.worker.addresses import aligned_numpy, lower_on_stack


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


@pytest.mark.skipif(not Path("/proc/thread-self/syscall").exists(), reason="needs Linux's /proc")
def test_calls_are_made_from_all_over_a_page_of_the_stack():
    def stack_pointer():
        return int(Path("/proc/thread-self/syscall").read_text().split()[-2], 16)

    places = {lower_on_stack(stack_pointer) for _ in range(300)}
    assert len(places) > 10 and max(places) - min(places) > 4096
