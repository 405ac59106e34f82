"""A continuous performance tracker for array operations on CPUs and GPUs."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flopwatch.benchmark import DeviceBenchmark, error_tracker
    from flopwatch.devices import DEVICES
    from flopwatch.errors import Skip
    from flopwatch.records import Work
    from flopwatch.reference import Reference

__all__ = ["DEVICES", "DeviceBenchmark", "Reference", "Skip", "Work", "error_tracker"]

_MODULES = {
    "DEVICES": "devices",
    "DeviceBenchmark": "benchmark",
    "Reference": "reference",
    "Skip": "errors",
    "Work": "records",
    "error_tracker": "benchmark",
}


def __getattr__(name: str) -> object:
    # Every asv command imports this package, and most have no use for NumPy.
    if name not in _MODULES:
        raise AttributeError(f"module 'flopwatch' has no attribute {name!r}")
    return getattr(importlib.import_module(f"flopwatch.{_MODULES[name]}"), name)
