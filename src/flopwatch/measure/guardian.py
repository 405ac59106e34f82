"""Kill our process groups when we die, however we die, even if they are stopped."""

import os
import subprocess
import threading

MARK = {"FLOPWATCH_RUN": os.urandom(16).hex()}
"""In a child's environment, it lets us find those of its children that have left its group."""

# The pipe closes when this process ends, and the last line lists what is still running.
_SCRIPT = """
while read -r line; do last=$line; done
kill -s KILL -- $last $(grep -lsF "FLOPWATCH_RUN=$0" /proc/[0-9]*/environ | cut -d/ -f3)
"""

_groups: set[int] = set()
_lock = threading.RLock()
_guardian: subprocess.Popen[bytes] | None = None


def start() -> None:
    """Call it before starting a process, so that `guard` takes effect at once."""
    global _guardian
    with _lock:
        if _guardian is not None:
            return
        _guardian = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, *MARK.values()],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        _guardian.returncode = 0  # it is meant to outlive us, so Popen should not warn of that


def guard(group: int) -> None:
    with _lock:
        _groups.add(group)
        _tell()


def release(group: int) -> None:
    with _lock:
        if group in _groups:
            _groups.remove(group)
            _tell()


def _tell() -> None:
    assert _guardian and _guardian.stdin
    _guardian.stdin.write(" ".join(f"-{group}" for group in _groups).encode() + b"\n")


def _forget() -> None:
    """A forked child must not hold the pipe open."""
    global _guardian
    if _guardian and _guardian.stdin:
        _guardian.stdin.close()
    _guardian = None
    _groups.clear()


os.register_at_fork(after_in_child=_forget)
