"""Argument checks, made once when an operation is bound. A kernel trusts the sizes it is given."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

FLOATS = ("float16", "float32", "float64")


class Array(Protocol):
    @property
    def shape(self) -> Sequence[int]: ...
    @property
    def dtype(self) -> object: ...


def _dtype(array: Array) -> str:
    return str(array.dtype).removeprefix("torch.")


def _listed(arrays: Sequence[Array]) -> str:
    return ", ".join(f"{_dtype(array)} {tuple(array.shape)}" for array in arrays)


def _operands(arrays: Sequence[Array], dtypes: Sequence[str] | None) -> None:
    *inputs, out = arrays
    if any(_dtype(array) != _dtype(out) for array in inputs):
        raise TypeError(f"the arrays must have one dtype, but are {_listed(arrays)}")
    if dtypes and _dtype(out) not in dtypes:
        raise TypeError(f"the arrays must be {' or '.join(dtypes)}, but are {_dtype(out)}")
    if any(0 in array.shape for array in arrays):
        raise ValueError(f"the arrays must not be empty, but are {_listed(arrays)}")
    if any(array is out for array in inputs):
        raise ValueError("the output must not be one of the inputs")


def alike(*arrays: Array, dtypes: Sequence[str] | None = None) -> int:
    """Check that the arrays, the output last, have one shape and dtype. Return their size."""
    _operands(arrays, dtypes)
    if len({tuple(array.shape) for array in arrays}) > 1:
        raise ValueError(f"the arrays must have one shape, but are {_listed(arrays)}")
    return math.prod(arrays[0].shape)


def elementwise(a: Array, b: Array, out: Array) -> int:
    return alike(a, b, out, dtypes=FLOATS)


def matmul(a: Array, b: Array, out: Array) -> tuple[int, int, int]:
    """Return m, n and k."""
    _operands((a, b, out), FLOATS)
    match tuple(a.shape), tuple(b.shape):
        case (m, k), (rows, n) if rows == k and tuple(out.shape) == (m, n):
            return m, n, k
    raise ValueError(f"the shapes must be (m, k), (k, n), (m, n), but are {_listed((a, b, out))}")


def gram(a: Array, out: Array) -> tuple[int, int, int]:
    """Return m, n and k, of which the first two are equal."""
    _operands((a, out), FLOATS)
    match tuple(a.shape):
        case (m, k) if tuple(out.shape) == (m, m):
            return m, m, k
    raise ValueError(f"the shapes must be (m, k), (m, m), but are {_listed((a, out))}")


def quantized(
    a: Array, b: Array, out: Array, in_scale: float, in_zero: int, out_scale: float, out_zero: int
) -> tuple[int, np.float32]:
    """Return the size, and the factor that takes `a - b` to the output's scale.

    The inputs' zero point cancels in the difference.
    """
    size = alike(a, b, out, dtypes=("uint8",))
    if in_zero not in range(256) or out_zero not in range(256):
        raise ValueError(f"zero points must be integers from 0 to 255, not {in_zero}, {out_zero}")
    if not (in_scale > 0 and out_scale > 0 and 1e-30 < in_scale / out_scale < 1e30):
        raise ValueError(
            f"scales must be positive and within 1e30 of each other, not {in_scale}, {out_scale}"
        )
    return size, np.float32(in_scale / out_scale)


def contiguous(*arrays: Any) -> None:
    if not all(array.flags.c_contiguous for array in arrays):
        raise ValueError("the arrays must be C-contiguous")
