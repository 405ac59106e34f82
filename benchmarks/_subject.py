"""Reach the operations of the commit under test."""

import importlib
import importlib.util
from collections.abc import Callable

from flopwatch import DeviceBenchmark, Skip

FLOATS = ("float16", "float32", "float64")


def bind(benchmark: DeviceBenchmark, operation: str, *operands: object) -> Callable[[], object]:
    """Return the call that runs an operation on the benchmark's device.

    An operation that this commit lacks is a skip. A module that fails to import is a failure.
    """
    library = benchmark.device.library
    module = f"flopwatch_ops.{library}"
    exists = importlib.util.find_spec("flopwatch_ops") and importlib.util.find_spec(module)
    binder = getattr(importlib.import_module(module), operation, None) if exists else None
    if binder is None:
        raise Skip(f"this commit has no {operation} for {library}")
    try:
        call: Callable[[], object] = binder(*operands)
    except NotImplementedError as error:  # asv would take it for a skip
        raise RuntimeError(f"{operation} is not implemented: {error}") from error
    return call
