"""The instrument's loads for libraries with NumPy's `add` and `matmul`."""

from functools import partial
from operator import setitem
from typing import Any

import numpy as np

from flopwatch.arrays import aligned_empty
from flopwatch.devices.base import Array, Call, Gauged

# A larger product is no faster, and its operands take too long to make.
_LARGEST_SIDE = 4096


class ArrayLibrary(Gauged[Array]):
    module: Any
    product = "matmul"

    def copier(self, source: Any, target: Any) -> Call:
        return partial(setitem, target, ..., source)

    def incrementer(self, array: Array) -> Call:
        return partial(self.module.add, array, 1, out=array)

    def arithmetic(self, dtype: str, flops: int) -> tuple[Call, int]:
        side = min(_LARGEST_SIDE, 64 * max(1, round((flops / 2) ** (1 / 3) / 64)))
        # Zeros draw less power and so multiply faster than any real data.
        rows = np.random.default_rng(0).standard_normal((64, side), np.float32).astype(dtype)
        a, b, out = (aligned_empty((side, side), dtype) for _ in range(3))
        a.reshape(-1, 64, side)[:] = b.reshape(-1, 64, side)[:] = rows
        multiply = getattr(self.module, self.product)
        call = partial(multiply, self.upload(a), self.upload(b), out=self.upload(out))
        return call, 2 * side**3
