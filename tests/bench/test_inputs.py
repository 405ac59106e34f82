import numpy as np
import pytest

from flopwatch.benchmark.inputs import Draws


def drawn(draws, dtype, normal):
    rng = np.random.default_rng(0)
    arrays = [np.empty(1 << 20, dtype) for _ in range(2)]
    for array in arrays:
        draws.fill(array, rng, normal=normal)
    return [*arrays, rng.random(3)]


@pytest.mark.parametrize("room", [33 << 20, 1 << 30])
def test_kept_draws_are_those_of_a_fresh_process(room):
    draws = Draws(room)
    kinds = [("float16", False), ("float32", False), ("float32", True), ("int64", False)]
    for kind in [*kinds, ("complex64", False), *kinds]:
        ours, fresh = drawn(draws, *kind), drawn(Draws(0), *kind)
        assert all(map(np.array_equal, ours, fresh, strict=True))
        assert not np.array_equal(ours[0], ours[1])
        ours[0].fill(0)  # as an operation in place would
