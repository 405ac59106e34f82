"""What the devices share as they open: a library, its variables, and the first operation."""

import importlib
import json
import os
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from flopwatch.core.errors import Skip
from flopwatch.core.machine import NO_WHEEL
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
            raise Skip(_why_absent(module, package or module)) from error
        raise Skip(f"{module} is installed but does not load ({summary(error)})") from error


def _why_absent(module: str, package: str) -> str:
    noted = Path(sys.prefix, NO_WHEEL)
    reasons: dict[str, str] = json.loads(noted.read_bytes()) if noted.exists() else {}
    return reasons.get(package) or (
        f"{module} is not installed; pip install {package}, or pin it in the project's requirements"
    )


def no_driver(kind: str, packages: Mapping[str, str]) -> Skip:
    """`packages` has the driver for the CPU, by the command that installs it."""
    if sys.platform == "darwin":
        return Skip(f"this Mac has no {kind} driver")
    commands = (f"{how} {name}" for how, name in packages.items() if shutil.which(how.split()[0]))
    advice = next((f", or for the CPU: {command}" for command in commands), "")
    return Skip(f"no {kind} driver was found; install the GPU's{advice}")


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
