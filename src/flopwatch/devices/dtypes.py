"""The dtypes that a case may have, among them the floats that NumPy lacks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from flopwatch.core.errors import Skip
from flopwatch.core.records import DeviceInfo

FLOATS = ("float16", "float32", "float64")
DTYPES = (
    *(*FLOATS, "complex64", "complex128", "bool"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)


@dataclass(frozen=True)
class Narrow:
    """A dtype that NumPy lacks. The host holds its values in a wider one."""

    name: str
    itemsize: int
    fraction_bits: int
    kind: str = "f"

    def __str__(self) -> str:
        return self.name


NARROW = {
    each.name: each
    for each in (
        Narrow("bfloat16", 2, 7),
        Narrow("float8_e4m3fn", 1, 3),
        Narrow("float8_e4m3fnuz", 1, 3),
        Narrow("float8_e5m2", 1, 2),
        Narrow("float8_e5m2fnuz", 1, 2),
        Narrow("complex32", 4, 10, "c"),
    )
}
DType = np.dtype[Any] | Narrow


def dtype_of(given: Any) -> DType:
    """Take a name, or a dtype of NumPy or torch. Raise TypeError for anything else."""
    name = str(given).removeprefix("torch.")
    return NARROW.get(name) or np.dtype(given if name == str(given) else name)


def host_dtype(dtype: DType) -> np.dtype[Any]:
    if isinstance(dtype, Narrow):
        return np.dtype(np.complex64 if dtype.kind == "c" else np.float32)
    return dtype


def epsilon(dtype: DType) -> float:
    """Zero for integers and booleans."""
    if isinstance(dtype, Narrow):
        return 2.0**-dtype.fraction_bits
    return float(np.finfo(dtype).eps) if dtype.kind in "fc" else 0.0


def require_dtype(device: DeviceInfo, dtype: str) -> None:
    """Raise Skip, and blame the device only for what it is known to lack."""
    if dtype in device.dtypes:
        return
    if dtype in NARROW and not (device.name == "numpy" or device.name.startswith("torch")):
        raise Skip(f"flopwatch cannot make {dtype} arrays on {device.name}")
    if dtype in DTYPES or dtype in NARROW:
        raise Skip(f"{device.name} has no {dtype}")
    raise Skip(f"flopwatch does not support {dtype}")
