"""A continuous performance tracker for array operations on CPUs and GPUs."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flopwatch.benchmark.device_benchmark import DeviceBenchmark, error_tracker
    from flopwatch.benchmark.reference import Reference
    from flopwatch.core.errors import Skip
    from flopwatch.core.records import Work
    from flopwatch.devices import DEVICES

__all__ = ["DEVICES", "DeviceBenchmark", "Reference", "Skip", "Work", "error_tracker"]

_MODULES = {
    "DEVICES": "devices",
    "DeviceBenchmark": "benchmark.device_benchmark",
    "Reference": "benchmark.reference",
    "Skip": "core.errors",
    "Work": "core.records",
    "error_tracker": "benchmark.device_benchmark",
}


def __getattr__(name: str) -> object:
    # Every asv command imports this package, and most have no use for NumPy.
    if name not in _MODULES:
        raise AttributeError(f"module 'flopwatch' has no attribute {name!r}")
    return getattr(importlib.import_module(f"flopwatch.{_MODULES[name]}"), name)
