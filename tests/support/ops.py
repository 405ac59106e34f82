"""One library's operations on one device, driven with host arrays."""

import importlib

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

FLOATS = ("float16", "float32", "float64")
EXAMPLES = settings(max_examples=10, derandomize=True, database=None, deadline=None)
SHAPES = st.lists(st.integers(1, 19), min_size=1, max_size=4).map(tuple)


def normal(seed, dtype, *shapes):
    rng = np.random.default_rng(seed)
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


def assert_close(found, exact, scale, roundings):
    """Allow each element `roundings` half-ulp errors relative to its `scale`."""
    info = np.finfo(found.dtype)
    allowed = roundings * (float(info.eps) / 2 * scale + float(info.smallest_subnormal))
    assert found.shape == exact.shape
    np.testing.assert_array_less(np.abs(found - exact), allowed)


class Subject:
    def __init__(self, device):
        self.device = device
        self.ops = importlib.import_module(f"flopwatch_ops.{device.library}")
        self.dtypes = set(device.info.dtypes)
        if device.library == "opencl":
            # Our kernels only convert to and from half, which every OpenCL device can do.
            self.dtypes.add("float16")

    def poisoned(self, shape, dtype):
        return self.device.upload(np.full(shape, 77 if dtype == np.uint8 else np.nan, dtype))

    def read(self, array):
        return np.array(self.device.reader(array)())

    def run(self, bind, inputs, shape=None):
        """Bind, call twice, and return the output, having checked that the inputs are intact."""
        arrays = [self.device.upload(host.copy()) for host in inputs]
        out = self.poisoned(inputs[0].shape if shape is None else shape, inputs[0].dtype)
        call = bind(*arrays, out)
        call()
        call()
        for array, host in zip(arrays, inputs, strict=True):
            np.testing.assert_array_equal(self.read(array), host)
        return self.read(out)
