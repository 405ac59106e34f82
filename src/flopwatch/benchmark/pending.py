"""Wait for a returned value that is still being computed."""

import concurrent.futures
import inspect
import sys
import threading
from collections.abc import Callable
from multiprocessing.pool import ApplyResult
from typing import Any

from flopwatch.core.errors import Mistake
from flopwatch.core.nests import leaves
from flopwatch.devices.base import Device

Finisher = Callable[[Any], Any]


def package_of(value: object) -> set[str]:
    """Name the packages of a value's class and its bases, without importing any."""
    return {str(kind.__module__).partition(".")[0] for kind in type(value).__mro__}


def is_pending(returned: object, device: Device[Any]) -> bool:
    """Say whether any part needs a wait that the device's own does not cover."""
    return any(_finisher(part, device) for _, part in leaves(returned))


def finished(returned: Any, device: Device[Any]) -> list[tuple[str, Any]]:
    """Return the leaves of a value. A future gives way to its result, and an event to nothing."""
    found = []
    for path, part in leaves(returned):
        done = finish(part) if (finish := _finisher(part, device)) else part
        if done is part:
            found.append((path, part))
        else:
            found += [(path + rest, each) for rest, each in finished(done, device)]
    return found


def waiter(example: object, device: Device[Any]) -> Callable[[Any], object]:
    """Return the quickest way to wait for values like this one. It returns a finished one."""
    finish = _finisher(example, device)
    if finish and ((done := finish(example)) is example or not is_pending(done, device)):
        return finish
    return lambda returned: (finished(returned, device), returned)[1]


def _finisher(part: Any, device: Device[Any]) -> Finisher | None:
    if isinstance(part, concurrent.futures.Future):
        return lambda future: future.result()
    if isinstance(part, ApplyResult):
        return lambda result: result.get()
    if isinstance(part, threading.Event):
        return _nothing_after("wait")
    if inspect.isgenerator(part) or inspect.isawaitable(part):
        raise Mistake(
            f"the call returns a {type(part).__name__}, which does no work by itself; "
            "run it to its end, with list(...) or asyncio.run(...)"
        )
    return _of_library(part, device)


def _of_library(part: Any, device: Device[Any]) -> Finisher | None:
    kind, packages = type(part), package_of(part)
    if hasattr(kind, "block_until_ready"):  # JAX
        return lambda array: array.block_until_ready()
    if hasattr(kind, "__dask_graph__") and part.__dask_graph__() is not None:
        return lambda lazy: lazy.compute()
    if "pyopencl" in packages and device.library != "opencl":
        if hasattr(part, "finish"):
            return lambda array: array.finish() or array
        return _nothing_after("wait") if hasattr(part, "wait") else None
    if "cupy" in packages and device.library != "cupy":
        return lambda each: _wait_for_cupy() or each
    if "torch" in packages:
        if kind.__name__ == "Future":
            return lambda future: future.wait()
        place = getattr(getattr(part, "device", None), "type", "cpu")
        if place not in ("cpu", "meta", getattr(device, "place", None)):
            return lambda each: _wait_for_torch(each.device) or each
    return None


def _nothing_after(method: str) -> Finisher:
    def finish(event: Any) -> None:
        getattr(event, method)()

    return finish


def _wait_for_cupy() -> Any:
    return sys.modules["cupy"].cuda.runtime.deviceSynchronize()


def _wait_for_torch(place: object) -> Any:
    return sys.modules["torch"].accelerator.synchronize(place)
