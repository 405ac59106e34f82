"""An example that runs as it is. Make `time_scale` call your own code, or delete this file."""

import numpy as np

from flopwatch import DeviceBenchmark, Work


class Scale(DeviceBenchmark):
    version = "1"  # raise it when an edit changes what is measured
    params = (["numpy"], ["float32", "float64"], [1000, 1_000_000])  # devices, dtypes, sizes

    def work(self):
        return Work(flops=self.size, bytes=2 * self.size * self.dtype.itemsize)

    def setup(self, device, dtype, size):
        self.host = self.random(size)
        self.x, self.out = self.upload(self.host), self.output(size)

    def reference(self):
        return 3 * self.host.astype(np.float64)

    def time_scale(self, device, dtype, size):
        np.multiply(self.x, 3, out=self.out)
