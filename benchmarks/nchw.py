"""Subtraction of 4-D image batches, in float32 and quantized to uint8."""

import math

import numpy as np

from flopwatch import DEVICES, DeviceBenchmark, Reference, Work, error_tracker

from ._subject import bind

Shape = tuple[int, ...]
SHAPES = [(1, 7, 137, 199), (3, 40, 221, 193)]
# A difference spans 170 levels either way, so a zero point in the middle reaches both clamps.
IN_SCALE, IN_ZERO, OUT_SCALE, OUT_ZERO = 0.1, 10, 0.15, 128


class Subtract(DeviceBenchmark):
    version = "1"
    params = (DEVICES, ["float32"], SHAPES)
    track_error = error_tracker(params, size=SHAPES[0])
    function = "sub"
    constants: tuple[float, ...] = ()

    def work(self) -> Work:
        entries = math.prod(self.size) if isinstance(self.size, tuple) else self.size
        return Work(flops=entries, bytes=3 * entries * self.dtype.itemsize)

    def setup(self, device: str, dtype: str, size: Shape) -> None:
        self.a, self.b = self.random(size), self.random(size)
        operands = self.upload(self.a), self.upload(self.b), self.output(size)
        self.call = bind(self, self.function, *operands, *self.constants)

    def reference(self) -> Reference:
        return Reference(np.subtract(self.a, self.b, dtype=np.float64), scale=1.0)

    def time_sub(self, device: str, dtype: str, size: Shape) -> object:
        return self.call()

    def time_sub_readback(self, device: str, dtype: str, size: Shape) -> object:
        return self.read_back(self.call())


class QuantizedSubtract(Subtract):
    version = "2"
    params = (DEVICES, ["uint8"], SHAPES)
    track_error = error_tracker(params, size=SHAPES[0])
    function = "quantized_sub"
    constants = (IN_SCALE, IN_ZERO, OUT_SCALE, OUT_ZERO)

    def reference(self) -> Reference:
        real = (np.arange(256) - IN_ZERO) * IN_SCALE
        table = np.clip(np.rint(np.subtract.outer(real, real) / OUT_SCALE) + OUT_ZERO, 0, 255)
        return Reference(table.astype(np.uint8).take(self.a.astype(np.uint16) << 8 | self.b))
