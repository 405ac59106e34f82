"""What our kernels are measured against. Each binds its arguments as `flopwatch_ops` does."""

import ctypes
import ctypes.util
import struct
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from flopwatch.core.errors import Skip
from flopwatch_ops import Call, kernels

_ROW_MAJOR, _NOT_TRANSPOSED = 101, 111


def pyopencl_axpby(alpha: float, x: Any, beta: float, y: Any, out: Any) -> Call:
    from pyopencl.elementwise import ElementwiseKernel

    kernel = ElementwiseKernel(
        out.context,
        "float alpha, float *x, float beta, float *y, float *out",
        "out[i] = alpha * x[i] + beta * y[i]",
    )
    return partial(kernel, np.float32(alpha), x, np.float32(beta), y, out)


def clblast_matmul(a: Any, b: Any, out: Any) -> Call:
    """Multiply square float32 matrices, with the parameters that CLBlast picks for the device."""
    path = ctypes.util.find_library("clblast")
    if path is None:
        raise Skip("CLBlast is missing: apt install libclblast1")
    sgemm = ctypes.CDLL(path).CLBlastSgemm
    n, start = ctypes.c_size_t(out.shape[0]), ctypes.c_size_t(0)
    left, right, result = ((ctypes.c_void_p(x.data.int_ptr), start, n) for x in (a, b, out))
    queue = ctypes.byref(ctypes.c_void_p(out.queue.int_ptr))
    layout = _ROW_MAJOR, _NOT_TRANSPOSED, _NOT_TRANSPOSED, n, n, n
    one, zero = ctypes.c_float(1), ctypes.c_float(0)

    def call() -> None:
        if status := sgemm(*layout, one, *left, *right, zero, *result, queue, None):
            raise RuntimeError(f"CLBlastSgemm failed with status {status}")

    return call


def naive_matmul(a: Any, b: Any, out: Any) -> Call:
    """Multiply square float32 matrices on Vulkan, one invocation to an element."""
    from flopwatch_ops.vulkan import shaders

    shader = shaders.build(out.context.device, Path(__file__).with_name("naive.wgsl").read_text())
    n = out.shape[0]
    return shaders.dispatch(shader, (a, b, out), [(kernels.cover(n, 16) ** 2, struct.pack("I", n))])
