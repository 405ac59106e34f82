"""One measurement at a time on a machine."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

lazy import psutil

from flopwatch.core.console import notice

_held = False


@contextlib.contextmanager
def machine_lock() -> Iterator[None]:
    """Wait for any other run on this machine, of any user or project. It may be nested."""
    global _held
    if _held:
        yield
        return
    # Not the temporary folder of the environment, which each CI job may set for itself.
    descriptor = _open(Path(os.environ.get("FLOPWATCH_LOCK", "/tmp/flopwatch.lock")))
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            notice(f"Waiting for another run on this machine: {_holder(descriptor)}")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        os.pwrite(descriptor, f"{os.getpid():<12}".encode(), 0)
        _held = True
        yield
    finally:
        _held = False
        os.close(descriptor)


def _open(path: Path) -> int:
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        # Linux refuses O_CREAT on another user's file in /tmp.
        return os.open(path, os.O_RDWR | os.O_NOFOLLOW)
    os.fchmod(descriptor, 0o666)
    return descriptor


def _holder(descriptor: int) -> str:
    try:
        process = psutil.Process(int(os.pread(descriptor, 12, 0)))
        return f"process {process.pid} of {process.username()}, {' '.join(process.cmdline())}"
    except ValueError, psutil.Error:
        return "a process that cannot be seen from here"
