import hypot
import numpy as np

from flopwatch import DeviceBenchmark, Work


class Lengths(DeviceBenchmark):
    version = "1"
    params = (["numpy", "opencl"], ["float32"], [1000, 1_000_000])

    def work(self):
        return Work(flops=4 * self.size, bytes=3 * self.size * self.dtype.itemsize)

    def setup(self, device, dtype, size):
        self.x, self.y = self.random(size), self.random(size)
        bind = getattr(hypot, f"on_{device}")
        self.call = bind(self.upload(self.x), self.upload(self.y), self.output(size))

    def reference(self):
        return np.hypot(self.x, self.y, dtype=np.float64)

    def time_lengths(self, device, dtype, size):
        return self.call()
