"""The operations in PyTorch, on whichever device holds the tensors."""

from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from flopwatch_ops import Call, checks


def add(a: Tensor, b: Tensor, out: Tensor) -> Call:
    checks.elementwise(a, b, out)
    return partial(torch.add, a, b, out=out)


def sub(a: Tensor, b: Tensor, out: Tensor) -> Call:
    checks.elementwise(a, b, out)
    return partial(torch.sub, a, b, out=out)


def mul(a: Tensor, b: Tensor, out: Tensor) -> Call:
    checks.elementwise(a, b, out)
    return partial(torch.mul, a, b, out=out)


def axpby(alpha: float, x: Tensor, beta: float, y: Tensor, out: Tensor) -> Call:
    checks.elementwise(x, y, out)
    x_factor = _scalar(alpha, out.dtype)

    def call() -> None:
        torch.mul(x, x_factor, out=out)
        out.add_(y, alpha=beta)

    return call


def matmul(a: Tensor, b: Tensor, out: Tensor) -> Call:
    checks.matmul(a, b, out)
    return partial(torch.mm, a, b, out=out)


def gram(a: Tensor, out: Tensor) -> Call:
    checks.gram(a, out)
    return partial(torch.mm, a, a.T, out=out)


def quantized_sub(
    a: Tensor,
    b: Tensor,
    out: Tensor,
    in_scale: float,
    in_zero: int,
    out_scale: float,
    out_zero: int,
) -> Call:
    """Work in float32: PyTorch's quantized tensors have no subtraction."""
    _, ratio = checks.quantized(a, b, out, in_scale, in_zero, out_scale, out_zero)
    factor, zero = _scalar(float(ratio), torch.float32), _scalar(out_zero, torch.float32)
    # On the CPU, an operation on mixed dtypes would allocate a converted copy at every call.
    left, right = (torch.empty_like(out, dtype=torch.float32) for _ in range(2))

    def call() -> None:
        left.copy_(a).sub_(right.copy_(b))
        out.copy_(left.mul_(factor).round_().add_(zero).clamp_(0, 255))

    return call


def upload(host: NDArray[Any], out: Tensor) -> Call:
    return copy(torch.from_numpy(host), out)


def download(a: Tensor, host: NDArray[Any]) -> Call:
    return copy(a, torch.from_numpy(host))


def copy(a: Tensor, out: Tensor) -> Call:
    checks.alike(a, out)
    return partial(out.copy_, a)


def _scalar(value: float, dtype: torch.dtype) -> Tensor:
    """Wrap a number once. Every device takes a CPU tensor with no dimensions as a scalar."""
    return torch.tensor(value, dtype=dtype, device="cpu")
