"""Keep the processes that asv starts, such as builds, from outliving it."""

import subprocess
import types
from typing import Any

from flopwatch.measure import guardian


class _GuardedPopen(subprocess.Popen[bytes]):
    """asv gives each child a process group of its own."""

    def __init__(self, *args: Any, **options: Any) -> None:
        guardian.start()
        super().__init__(*args, **options)
        guardian.guard(self.pid)

    def poll(self) -> int | None:
        if (status := super().poll()) is not None:
            guardian.release(self.pid)
        return status

    def wait(self, timeout: float | None = None) -> int:
        status = super().wait(timeout)
        guardian.release(self.pid)
        return status


def guarded_subprocess() -> types.SimpleNamespace:
    """Return a stand-in for the `subprocess` module."""
    return types.SimpleNamespace(**{**vars(subprocess), "Popen": _GuardedPopen})
