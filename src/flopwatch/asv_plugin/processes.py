"""Keep the processes that asv starts from hanging, flooding or outliving it."""

import shutil
import subprocess
import tempfile
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from asv import util

from flopwatch.measure import guardian
from flopwatch.measure.process import Launch, describe_exit, describe_timeout
from flopwatch.project.discovery import python_of, run_to_end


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
    return _run(_python(spawner).with_args("run", spawner.benchmark_dir, *args), cwd, timeout)


def run_forked_case(original: Callable[..., Any], *args: Any, **options: Any) -> tuple[str, int]:
    """The fork server keeps time by the wall clock, and the launcher bounds its output."""
    return _explained(*original(*args, **options))


def run_setup_cache(
    original: Callable[..., Any], spawner: Any, benchmark_id: str, timeout: float, params_str: str
) -> tuple[str | None, str | None]:
    folder = tempfile.mkdtemp()
    args = spawner.benchmark_dir, benchmark_id, params_str
    if failure := fill_cache(_python(spawner), args, folder, timeout):
        shutil.rmtree(folder, ignore_errors=True)
        return None, f"{failure.output}\n{failure.reason}"
    return folder, None


class CacheFailure(NamedTuple):
    output: str
    reason: str


def fill_cache(
    python: Launch, args: Sequence[str], folder: str, timeout: float
) -> CacheFailure | None:
    """Run a `setup_cache` in `folder`."""
    output, status = _run(python.with_args("setup_cache", *args), folder, timeout)
    if not status:
        return None
    timed_out = status == util.TIMEOUT_RETCODE
    why = describe_timeout(timeout) if timed_out else output.strip().rpartition("\n")[2]
    return CacheFailure(output.strip(), f"setup_cache failed: {why}")


def _python(spawner: Any) -> Launch:
    if not hasattr(spawner, "python"):
        spawner.python = python_of(spawner.env)
    python: Launch = spawner.python
    return python


def _run(command: Launch, cwd: str, timeout: float) -> tuple[str, int]:
    status, output = run_to_end(command, Path(cwd), timeout)
    return _explained(output, util.TIMEOUT_RETCODE if status is None else status)


def _explained(output: str, status: int) -> tuple[str, int]:
    """Say how a process ended, unless its output does, or asv will."""
    if status != util.TIMEOUT_RETCODE and (status < 0 or (status and not output.strip())):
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
