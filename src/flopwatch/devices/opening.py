"""What the devices share as they open: a library, its variables, and the first operation."""

import importlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from flopwatch.core.errors import Skip
from flopwatch.devices.base import BLOCK, Gauged


def summary(error: Exception) -> str:
    """Put a library's error, which may be a page of compiler output, on one line."""
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text if len(text) <= 400 else text[:400] + ' ...'}"


def load(module: str, package: str | None = None) -> Any:
    """Import a device's library, or raise Skip with the way to get it."""
    try:
        return importlib.import_module(module)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == module:
            raise Skip(
                f"{module} is not installed; pip install {package or module},"
                " or pin it in the project's requirements"
            ) from error
        raise Skip(f"{module} is installed but does not load ({summary(error)})") from error


def variables(*names: str) -> dict[str, str]:
    """Return those of the named environment variables that are set."""
    return {name: os.environ[name] for name in names if name in os.environ}


def ignore_variables(*names: str) -> None:
    """Unset variables that would lower a library's precision behind its own switches."""
    for name in names:
        os.environ.pop(name, None)


def proven(kind: Callable[[], Gauged[Any]]) -> Gauged[Any]:
    """Open a device and run a kernel: drivers list devices that cannot compile or allocate."""
    values = np.arange(BLOCK, dtype=np.float32)
    try:
        device = kind()
        array = device.upload(values.copy())
        device.incrementer(array)()
        right = np.array_equal(device.reader(array)(), values + 1)
    except Skip:
        raise
    except Exception as error:
        raise Skip(f"a small operation failed; check the driver ({summary(error)})") from error
    if not right:
        raise Skip(
            f"a small operation gave a wrong result on {device.info.model}; check the driver"
        )
    return device
