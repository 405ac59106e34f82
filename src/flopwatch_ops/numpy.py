"""The operations in NumPy."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flopwatch_ops import Call, checks

Array = NDArray[Any]


def add(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return partial(np.add, a, b, out)


def sub(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return partial(np.subtract, a, b, out)


def mul(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return partial(np.multiply, a, b, out)


def axpby(alpha: float, x: Array, beta: float, y: Array, out: Array) -> Call:
    checks.elementwise(x, y, out)
    # A ufunc would turn a scalar into such an array at every call.
    x_factor, y_factor = np.array(alpha, out.dtype), np.array(beta, out.dtype)
    scratch = _scratch(out, out.dtype)

    def call() -> None:
        np.multiply(x, x_factor, out)
        np.multiply(y, y_factor, scratch)
        np.add(out, scratch, out)

    return call


def matmul(a: Array, b: Array, out: Array) -> Call:
    checks.matmul(a, b, out)
    return partial(np.matmul, a, b, out)


def gram(a: Array, out: Array) -> Call:
    checks.gram(a, out)
    return partial(np.matmul, a, a.T, out)


def quantized_sub(
    a: Array, b: Array, out: Array, in_scale: float, in_zero: int, out_scale: float, out_zero: int
) -> Call:
    _, ratio = checks.quantized(a, b, out, in_scale, in_zero, out_scale, out_zero)
    scratch = _scratch(out, np.dtype(np.float32))

    def call() -> None:
        np.subtract(a, b, scratch, dtype=np.float32)
        np.multiply(scratch, ratio, scratch)
        np.rint(scratch, scratch)
        np.add(scratch, out_zero, scratch)
        np.clip(scratch, 0, 255, scratch)
        out[...] = scratch

    return call


def copy(a: Array, out: Array) -> Call:
    checks.alike(a, out)
    return partial(np.copyto, out, a)


upload = download = copy


def _scratch(like: Array, dtype: np.dtype[Any]) -> Array:
    """Allocate on a page boundary: where malloc puts an array moves a SIMD loop's time."""
    page, size = 4096, like.size * dtype.itemsize
    raw = np.empty(size + page, np.uint8)
    return np.ndarray(like.shape, dtype, raw, offset=-raw.ctypes.data % page)
