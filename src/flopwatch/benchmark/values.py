"""Read and overwrite the arrays of any library, and the numbers among them."""

import math
import numbers
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.pending import package_of
from flopwatch.benchmark.reference import poison
from flopwatch.core.nests import is_series
from flopwatch.devices.base import Device
from flopwatch.devices.dtypes import NARROW, DType, dtype_of, host_dtype

_LARGEST_DENSE = 1 << 24  # entries
_MOST_DECOYS = 8
_DECOY_BYTES = 256 << 20


@dataclass(frozen=True)
class Value:
    """A copy of one part of a result. `dtype` is the original's, which `host` may widen."""

    path: str
    host: HostArray
    dtype: DType


def is_array(part: object) -> bool:
    kind = type(part)  # asking the object would run the code of a proxy
    if issubclass(kind, np.generic | type):
        return False
    return hasattr(kind, "__array__") or kind.__name__ == "VulkanArray" or _is_foreign(kind)


def _is_foreign(kind: type) -> bool:
    """PyOpenCL's arrays, and SciPy's sparse ones, do not convert themselves."""
    return hasattr(kind, "toarray") or (hasattr(kind, "get") and hasattr(kind, "map_to_host"))


def value_of(path: str, part: Any, device: Device[Any]) -> Value | None:
    """Return None for what holds no numbers, such as an event or a string."""
    if not (is_array(part) or is_series(part) or isinstance(part, numbers.Number | np.generic)):
        return None
    host = to_host(part, device)
    if host.dtype.kind not in "biufcO":
        return None
    if host.dtype == object and not all(isinstance(each, numbers.Number) for each in host.flat):
        return None
    name = str(getattr(part, "dtype", "")).removeprefix("torch.")
    return Value(path, host, NARROW.get(name) or host.dtype)


def is_sparse(array: Any) -> bool:
    return hasattr(type(array), "toarray") or "sparse" in str(getattr(array, "layout", ""))


def to_host(part: Any, device: Device[Any]) -> HostArray:
    if is_sparse(part):
        part = _dense(part)
    packages = package_of(part)
    if "torch" in packages:
        part = _of_tensor(part)
    elif "cupy" in packages or "pyopencl" in packages:
        part = part.get()
    elif type(part).__name__ == "VulkanArray":
        part = device.reader(part)()
    host = np.array(np.asarray(part), order="C")
    return host.astype(host_dtype(NARROW[host.dtype.name])) if host.dtype.name in NARROW else host


def _dense(sparse: Any) -> Any:
    """A matrix that is too large to be made dense is known by its product with a fixed vector."""
    is_tensor = "torch" in package_of(sparse)
    if len(sparse.shape) != 2 or math.prod(sparse.shape) <= _LARGEST_DENSE:
        return sparse.to_dense() if is_tensor else sparse.toarray()
    vector = np.random.default_rng(0).uniform(1, 2, (sparse.shape[1], 1))
    if is_tensor:
        return sparse.detach().cpu().to_sparse_coo().double() @ sys.modules["torch"].tensor(vector)
    return (sparse.get() if "cupyx" in package_of(sparse) else sparse) @ vector


def _of_tensor(tensor: Any) -> HostArray:
    tensor = tensor.detach()
    if tensor.is_nested:
        tensor = tensor.to_padded_tensor(0)
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    wide = getattr(sys.modules["torch"], _host_dtype_of(tensor).name)
    host: HostArray = tensor.cpu().to(wide).numpy(force=True)
    return host


def _host_dtype_of(tensor: Any) -> np.dtype[Any]:
    """float32 also holds the 8-bit floats that no case can have, such as those of scales."""
    name = str(tensor.dtype)
    return np.dtype(np.float32) if ".float8" in name else host_dtype(dtype_of(name))


def overwrite(array: Any, host: HostArray, device: Device[Any]) -> bool:
    """Return False if the array cannot be written, as a JAX array or a broadcast one cannot."""
    packages = set() if is_sparse(array) else package_of(array)
    try:
        if "torch" in packages:
            torch = sys.modules["torch"]
            with torch.inference_mode(array.is_inference()):
                array.data.copy_(torch.from_numpy(host))
        elif type(array) is np.ndarray:
            np.copyto(array, host, "unsafe")
        elif "cupy" in packages:
            array[...] = sys.modules["cupy"].asarray(host)
        elif "pyopencl" in packages:
            array.set(host)
        elif type(array).__name__ == "VulkanArray":
            device.write(array, host)
        else:
            return False
    except (RuntimeError, ValueError, AssertionError):
        return False
    device.wait()
    return True


def spoiler(array: Any) -> Callable[[], None]:
    """Return a call that leaves poison in the memory that the next such array will be given.

    Allocators hand out what was freed last, which may hold the right result of another call.
    """
    make = _poisoned_like(array)
    size = 8 * max(1, int(np.prod(getattr(array, "shape", 1)))) if make else 1

    def spoil() -> None:
        count = max(1, min(_MOST_DECOYS, _DECOY_BYTES // size))
        with warnings.catch_warnings(action="ignore"):
            decoys = [make() for _ in range(count)] if make else []
        while decoys:
            decoys.pop()

    return spoil


def _poisoned_like(array: Any) -> Callable[[], object] | None:
    packages = package_of(array) if is_array(array) and not is_sparse(array) else set()
    if "torch" in packages and not (array.is_quantized or array.is_nested):
        shape, dtype, place = array.shape, array.dtype, array.device
        fill = poison(np.empty((), _host_dtype_of(array))).item()
        return lambda: sys.modules["torch"].full(shape, fill, dtype=dtype, device=place)
    if library := next((name for name in ("numpy", "cupy") if name in packages), None):
        shape, dtype = array.shape, array.dtype
        if dtype.kind in "biufc":
            fill = poison(np.empty((), dtype)).item()
            return lambda: sys.modules[library].full(shape, fill, dtype)
    if "pyopencl" in packages:
        shape, dtype, queue, allocator = array.shape, array.dtype, array.queue, array.allocator
        upload = sys.modules["pyopencl.array"].to_device
        return lambda: upload(queue, poison(np.empty(shape, dtype)), allocator)
    return None
