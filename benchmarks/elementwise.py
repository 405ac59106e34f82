"""Arithmetic on two operands, entry by entry."""

from decimal import Decimal, localcontext

import numpy as np

from flopwatch import DEVICES, DeviceBenchmark, Reference, Work, error_tracker

from ._subject import FLOATS, bind

_FUNCTIONS = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
_DECIMAL_ENTRIES = 100


class Arithmetic(DeviceBenchmark):
    version = "1"
    params = (DEVICES, FLOATS, [10**n for n in range(1, 8)])
    track_error = error_tracker(params, size=_DECIMAL_ENTRIES)

    def work(self) -> Work:
        return Work(flops=self.size, bytes=3 * self.size * self.dtype.itemsize)

    def setup(self, device: str, dtype: str, size: int) -> None:
        self.a, self.b = self.random(size), self.random(size)
        operands = self.upload(self.a), self.upload(self.b), self.output(size)
        self.call = bind(self, self.operation, *operands)

    def reference(self) -> list[Reference]:
        function = _FUNCTIONS[self.operation]
        references = [Reference(function(self.a, self.b, dtype=np.float64), scale=1.0)]
        if self.dtype == np.float64:
            at = np.linspace(0, self.size - 1, min(self.size, _DECIMAL_ENTRIES), dtype=int)
            a, b = (np.array([Decimal(x) for x in v[at].tolist()]) for v in (self.a, self.b))
            with localcontext(prec=100):
                references.append(Reference(function(a, b), at, scale=1.0))
        return references

    def time_add(self, device: str, dtype: str, size: int) -> object:
        return self.call()

    def time_sub(self, device: str, dtype: str, size: int) -> object:
        return self.call()

    def time_mul(self, device: str, dtype: str, size: int) -> object:
        return self.call()
