"""The devices, each loaded on first use."""

import pkgutil
from typing import TYPE_CHECKING, Any

from flopwatch.core.errors import Skip

if TYPE_CHECKING:
    from flopwatch.devices.base import Device

_CLASSES = {
    "numpy": "flopwatch.devices.numpy:Numpy",
    "torch-cpu": "flopwatch.devices.torch:TorchCpu",
    "torch-cuda": "flopwatch.devices.torch:TorchCuda",
    "torch-mps": "flopwatch.devices.torch:TorchMps",
    "cupy": "flopwatch.devices.cupy:Cupy",
    "opencl": "flopwatch.devices.opencl:OpenCL",
    "vulkan": "flopwatch.devices.vulkan:Vulkan",
}
DEVICES = tuple(_CLASSES)


def open_device(name: str) -> "Device[Any]":
    """Open one of `DEVICES`, or a class named as `module:Class`. Raise Skip if it is missing."""
    if name in _CLASSES:
        from flopwatch.devices.opening import proven

        return proven(pkgutil.resolve_name(_CLASSES[name]))
    if ":" not in name:
        raise ValueError(f"unknown device {name!r}; the devices are {', '.join(DEVICES)}")
    try:
        device: Device[Any] = pkgutil.resolve_name(name)()
    except ImportError as error:
        raise Skip(str(error)) from error
    return device
