"""Matrix products."""

import math
from decimal import Decimal

import numpy as np

from flopwatch import DEVICES, DeviceBenchmark, Reference, Work, error_tracker
from flopwatch.arrays import HostArray

from ._subject import FLOATS, bind

_SAMPLED = 24  # rows, and as many columns


def _dots(left: HostArray, right: HostArray) -> HostArray:
    return np.asarray(np.einsum("ik,jk->ij", left, right))


def _precise_dots(left: HostArray, right: HostArray) -> HostArray:
    """Go beyond float64, which is all that `np.longdouble` is on Apple silicon.

    The leading parts have so few bits that their sums of products are exact. The rest is small,
    and so is its rounding error.
    """
    bits = (52 - left.shape[1].bit_length()) // 2

    def leading(rows: HostArray) -> HostArray:
        unit = np.ldexp(1.0, np.frexp(np.abs(rows).max())[1] - bits)
        return np.asarray(np.rint(rows / unit) * unit)

    x, y = leading(left), leading(right)
    decimal = np.frompyfunc(Decimal, 1, 1)
    return np.asarray(decimal(_dots(x, y)) + decimal(_dots(x, right - y) + _dots(left - x, right)))


def _product(a: HostArray, b: HostArray, rng: np.random.Generator) -> Reference:
    """Compute seeded entries of `a @ b` in a higher precision. The corners are among them."""
    n = len(a)
    rows, columns = (np.append(rng.integers(n, size=_SAMPLED - 2), [0, n - 1]) for _ in range(2))
    left, right = a[rows].astype(np.float64), b.T[columns].astype(np.float64)
    values = (_precise_dots if a.dtype == np.float64 else _dots)(left, right)
    # One rounding of the result, and a random walk of roundings in the accumulator. This is
    # tight enough to refuse TF32 in place of float32.
    accumulator = np.promote_types(a.dtype, np.float32)
    tolerance = 2 * float(np.finfo(a.dtype).eps) + 4 * math.sqrt(n) * np.finfo(accumulator).eps
    at = np.add.outer(rows * n, columns).ravel()
    return Reference(values, at, float(tolerance), scale=math.sqrt(n))


class Matmul(DeviceBenchmark):
    version = "1"
    params = (DEVICES, FLOATS, [64, 256, 1000, 2000, 4000])
    track_error = error_tracker(params, size=256)
    timeout = 600.0

    def work(self) -> Work:
        return Work(flops=2 * self.size**3, bytes=3 * self.size**2 * self.dtype.itemsize)

    def setup(self, device: str, dtype: str, size: int) -> None:
        self.a, self.b = self.random((size, size)), self.random((size, size))
        operands = self.upload(self.a), self.upload(self.b), self.output((size, size))
        self.call = bind(self, "matmul", *operands)

    def reference(self) -> Reference:
        return _product(self.a, self.b, self.rng)

    def time_matmul(self, device: str, dtype: str, size: int) -> object:
        return self.call()


class Gram(DeviceBenchmark):
    version = "1"
    params = (DEVICES, FLOATS[1:], [256, 1000, 4000, 10000])
    track_error = error_tracker(params, size=256)
    timeout = 600.0

    def work(self) -> Work:
        n = self.size  # the product is symmetric, so one triangle is all that it needs
        return Work(flops=n * n * (n + 1), bytes=2 * n * n * self.dtype.itemsize)

    def setup(self, device: str, dtype: str, size: int) -> None:
        self.a = self.random((size, size), normal=True)
        self.call = bind(self, "gram", self.upload(self.a), self.output((size, size)))

    def reference(self) -> Reference:
        return _product(self.a, self.a.T, self.rng)

    def facts(self, output: HostArray) -> dict[str, float]:
        """The squared Frobenius norm of `a @ a.T - n * I`, over n cubed, is close to 1."""
        n = self.size
        squares = np.einsum("ij,ij->", output, output, dtype=np.float64)
        sanity = float(squares - 2 * n * output.trace(dtype=np.float64) + n**3) / n**3
        return {"matrix MB": output.nbytes / 1e6, "sanity": sanity}

    def time_gram(self, device: str, dtype: str, size: int) -> object:
        return self.call()
