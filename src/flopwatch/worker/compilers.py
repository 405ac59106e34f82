"""Just-in-time compilers: how often they have run, and how long they keep a request waiting."""

import contextlib
import functools
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

_DYNAMO = "torch._dynamo.convert_frame"
_AT_WORK = re.compile(
    r"/(torch/_dynamo/(convert_frame|__init__)|torch/_inductor/(compile_fx|codecache|async_compile)"
    r"|torch/utils/cpp_extension|numba/core/compiler|triton/(compiler/|runtime/autotuner.py:_bench)"
    r"|cupy/cuda/compiler|jax/_src/compiler)"
)
_INTERVAL = 0.25  # seconds

_heard = 0


def _hear(*_: object, **__: object) -> None:
    global _heard
    _heard += 1


def _listen_to_numba(event: Any) -> None:
    listener = type("Listener", (event.Listener,), {"on_start": _hear, "on_end": _hear})
    event.register("numba:compile", listener())


def _listen_to_triton(knobs: Any) -> None:
    theirs = knobs.runtime.jit_post_compile_hook

    def hook(**details: object) -> object:
        _hear()
        return theirs(**details) if theirs else None

    knobs.runtime.jit_post_compile_hook = hook


def _listen_to_jax(monitoring: Any) -> None:
    def listener(event: str, *_: object, **__: object) -> None:
        if event.endswith("backend_compile_duration"):
            _hear()

    monitoring.register_event_duration_secs_listener(listener)


_LISTENERS = {
    "numba.core.event": _listen_to_numba,
    "triton.knobs": _listen_to_triton,
    "jax.monitoring": _listen_to_jax,
}


@functools.cache
def _listen(module: str) -> None:
    _LISTENERS[module](sys.modules[module])


def in_use() -> bool:
    return any(module in sys.modules for module in (_DYNAMO, *_LISTENERS))


def _frames_compiled() -> int:
    dynamo = sys.modules.get(_DYNAMO)
    return sum(dynamo.FRAME_COMPILE_COUNTER.values()) if dynamo else 0


def count() -> int:
    """Return a number that grows with each compilation after the first call of this."""
    for module in _LISTENERS:
        if module in sys.modules:
            _listen(module)
    return _heard + _frames_compiled()


def keep_compiled_code() -> None:
    """torch and Triton keep theirs on disk by themselves. Numba must be asked."""
    if "numba" in sys.modules:
        from flopwatch.worker.numba_cache import cache_every_function

        cache_every_function()


def forget_shapes() -> None:
    """Once torch has seen two shapes, it compiles slower code for any. After eight, it gives up."""
    if _frames_compiled():
        sys.modules["torch"].compiler.reset()


def _is_compiling() -> bool:
    stacks = map(traceback.walk_stack, sys._current_frames().values())
    codes = (frame.f_code for each in stacks for frame, _ in each)
    return any(_AT_WORK.search(f"{code.co_filename}:{code.co_name}") for code in codes)


@contextlib.contextmanager
def watched(report: Callable[[float], None]) -> Iterator[None]:
    """Report the seconds in which a compiler is at work, four times a second."""
    over = threading.Event()

    def watch() -> None:
        last = time.monotonic()
        while not over.wait(_INTERVAL):
            now = time.monotonic()
            if _is_compiling():
                report(now - last)
            last = now

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
