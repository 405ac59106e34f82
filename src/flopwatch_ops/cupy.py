"""The operations in CuPy, with our own kernels where it would need several passes."""

from functools import cache, partial
from typing import Any

import cupy
import numpy as np
from cupy import ndarray as Array
from numpy.typing import NDArray

from flopwatch_ops import Call, checks, kernels

_BLOCK = 256
_BYTES_PER_THREAD = 16


def add(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return partial(cupy.add, a, b, out)


def sub(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return partial(cupy.subtract, a, b, out)


def mul(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return partial(cupy.multiply, a, b, out)


def axpby(alpha: float, x: Array, beta: float, y: Array, out: Array) -> Call:
    checks.elementwise(x, y, out)
    wide = kernels.wide(out.dtype).type
    return _fused(f"axpby_{out.dtype.name}", x, y, out, wide(alpha), wide(beta))


def matmul(a: Array, b: Array, out: Array) -> Call:
    checks.matmul(a, b, out)
    checks.contiguous(out)
    # cupy.matmul reaches the same cuBLAS call through a generalized ufunc written in Python.
    return partial(a.dot, b, out)


def gram(a: Array, out: Array) -> Call:
    checks.gram(a, out)
    return matmul(a, a.T, out)


def quantized_sub(
    a: Array, b: Array, out: Array, in_scale: float, in_zero: int, out_scale: float, out_zero: int
) -> Call:
    _, ratio = checks.quantized(a, b, out, in_scale, in_zero, out_scale, out_zero)
    return _fused("quantized_sub", a, b, out, ratio, np.int32(out_zero))


def upload(host: NDArray[Any], out: Array) -> Call:
    checks.alike(host, out)
    checks.contiguous(host, out)
    wait = cupy.cuda.get_current_stream().synchronize

    def call() -> None:
        out.set(host)
        wait()

    return call


def download(a: Array, host: NDArray[Any]) -> Call:
    checks.alike(a, host)
    checks.contiguous(a, host)
    return partial(a.get, out=host)


def copy(a: Array, out: Array) -> Call:
    checks.alike(a, out)
    checks.contiguous(a, out)
    # cupy.copyto makes this call, after checks in Python that take longer than a small copy.
    return partial(out.data.copy_from_async, a.data, out.nbytes)


@cache
def _module() -> cupy.RawModule:
    return cupy.RawModule(code=kernels.source("fused.cu"))


def _fused(name: str, a: Array, b: Array, out: Array, *scalars: np.generic) -> Call:
    checks.contiguous(a, b, out)
    if any(array.data.ptr % _BYTES_PER_THREAD for array in (a, b, out)):
        raise ValueError(f"the arrays must start at a multiple of {_BYTES_PER_THREAD} bytes")
    blocks = kernels.cover(out.nbytes, _BLOCK * _BYTES_PER_THREAD)
    arguments = (a, b, out, np.uint64(out.size), *scalars)
    return partial(_module().get_function(name), (blocks,), (_BLOCK,), arguments)
