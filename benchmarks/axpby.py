"""z = 5x + 6y, with and without bringing z back to the host."""

import numpy as np

from flopwatch import DEVICES, DeviceBenchmark, Reference, Work, error_tracker

from ._subject import bind

ALPHA, BETA = 5.0, 6.0


class Axpby(DeviceBenchmark):
    version = "1"
    params = (DEVICES, ["float32"], [10**n for n in range(8)])
    track_error = error_tracker(params, size=1000)

    def work(self) -> Work:
        return Work(flops=3 * self.size, bytes=3 * self.size * self.dtype.itemsize)

    def setup(self, device: str, dtype: str, size: int) -> None:
        self.x, self.y = self.random(size), self.random(size)
        x, y = self.upload(self.x), self.upload(self.y)
        self.call = bind(self, "axpby", ALPHA, x, BETA, y, self.output(size))

    def reference(self) -> Reference:
        z = np.multiply(ALPHA, self.x, dtype=np.float64)
        z += np.multiply(BETA, self.y, dtype=np.float64)
        return Reference(z, scale=ALPHA + BETA)

    def time_axpby(self, device: str, dtype: str, size: int) -> object:
        return self.call()

    def time_axpby_readback(self, device: str, dtype: str, size: int) -> object:
        return self.read_back(self.call())
