"""Real devices for tests. A missing one is a skip, unless this machine is meant to have it."""

import os
from functools import cache

import pytest

from flopwatch.core.errors import Skip
from flopwatch.devices import DEVICES, open_device

_REQUIRED_BY = {
    "CI": ("numpy", "torch-cpu", "opencl", "vulkan"),
    "FLOPWATCH_REQUIRE_GPU": ("torch-cuda", "cupy", "vulkan"),
}

# For `@pytest.mark.parametrize("name", ALL_DEVICES)`. `-m gpu` selects those an NVIDIA GPU can run.
ALL_DEVICES = [
    pytest.param(name, marks=pytest.mark.gpu)
    if name in ("torch-cuda", "cupy", "opencl", "vulkan")
    else name
    for name in DEVICES
]


@cache
def _open(name):
    try:
        return open_device(name)
    except Skip as reason:
        return str(reason)


def require_device(name, dtype=None):
    """Return the device, opened once per process, or else skip or fail the calling test."""
    device = _open(name)
    if isinstance(device, str):
        for variable, names in _REQUIRED_BY.items():
            if os.environ.get(variable) and name in names:
                pytest.fail(f"{variable} is set, but {name} is missing: {device}")
        pytest.skip(f"{name}: {device}")
    on_gpu = name in _REQUIRED_BY["FLOPWATCH_REQUIRE_GPU"]
    if os.environ.get("FLOPWATCH_REQUIRE_GPU") and on_gpu and not device.info.gpu:
        pytest.fail(f"FLOPWATCH_REQUIRE_GPU is set, but {name} runs on {device.info.model}")
    if dtype is not None and dtype not in device.info.dtypes:
        pytest.skip(f"{name} has no {dtype}")
    return device
