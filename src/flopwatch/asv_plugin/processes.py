"""Keep the processes that asv starts from hanging, flooding or outliving it."""

import shutil
import subprocess
import tempfile
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from asv import util

from flopwatch.asv_plugin.local import python_of, run_to_end
from flopwatch.measure import guardian
from flopwatch.measure.process import describe_exit, describe_timeout


def run_plain_case(
    original: Callable[..., Any],
    spawner: Any,
    name: str,
    params_str: str,
    profile_path: str,
    result_file_name: str,
    timeout: float,
    cwd: str,
) -> tuple[str, int]:
    """Run asv's own command for a plain case. asv's timeout would restart at each print."""
    args = name, params_str, profile_path, result_file_name
    return _run(spawner, "run", args, cwd, timeout)


def run_setup_cache(
    original: Callable[..., Any], spawner: Any, benchmark_id: str, timeout: float, params_str: str
) -> tuple[str | None, str | None]:
    folder = tempfile.mkdtemp()
    output, status = _run(spawner, "setup_cache", (benchmark_id, params_str), folder, timeout)
    if not status:
        return folder, None
    shutil.rmtree(folder, ignore_errors=True)
    why = describe_timeout(timeout) if status == util.TIMEOUT_RETCODE else "failed"
    return None, f"{output.strip()}\nasv: setup_cache {why}"


def _run(spawner: Any, mode: str, args: Sequence[str], cwd: str, timeout: float) -> tuple[str, int]:
    if not hasattr(spawner, "python"):
        spawner.python = python_of(spawner.env)
    command = spawner.python.with_args(mode, spawner.benchmark_dir, *args)
    status, output = run_to_end(command, Path(cwd), timeout)
    if status is None:
        return output, util.TIMEOUT_RETCODE
    if status < 0 or (status and not output.strip()):
        output += f"\n{describe_exit(status)}"
    return output, status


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
