"""The script that starts every benchmark process, in place of asv's own.

The environment holds the commit under test, which may bring its own flopwatch. This script makes
the host's copy win, with the few modules that it needs, and nothing else of the host's packages.
"""

import sys

if not getattr(sys.flags, "safe_path", False):  # plain suites may still run on Python 3.10
    del sys.path[0]  # this folder

import gc
import json
import os
import re
import runpy
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path


class HostFinder:
    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        folder = self._folders.get(name)
        return PathFinder.find_spec(name, [folder]) if folder else None


def _own_peak_memory(inherited: Callable[[], int]) -> int:
    """On Linux, `ru_maxrss` starts from the peak of the process that started this one."""
    status = Path("/proc/self/status")
    peak = re.search(rb"^VmHWM:\s*(\d+) kB", status.read_bytes(), re.M) if status.exists() else None
    return 1024 * int(peak[1]) if peak else inherited()


def _report(kind: object, error: BaseException, trace: object) -> None:
    """A discovery that fails leaves its cause in place of the list of benchmarks."""
    from flopwatch.worker.tracebacks import cause_of, printed

    sys.stderr.write(printed(error))
    if sys.argv[1:2] == ["discover"] and len(sys.argv) == 4:
        cause = cause_of(error, str(Path(sys.argv[2]).absolute()))
        Path(sys.argv[3]).write_text(cause, "utf-8", "replace")


def main() -> None:
    host = json.loads(os.environ["FLOPWATCH_HOST"])
    sys.meta_path.insert(0, HostFinder(host["first"]))
    sys.meta_path.append(HostFinder(host["last"]))
    from flopwatch.worker.isolation import isolate

    isolate(f"{folder}/{name}" for name, folder in host["first"].items())
    if sys.argv[1] == "worker":
        gc.disable()  # a fifth of the time to import torch; the server turns it on again
    from asv_runner.benchmarks import peakmem

    peakmem.get_maxrss = partial(_own_peak_memory, peakmem.get_maxrss)
    if sys.argv[1] == "worker":
        from flopwatch.worker.loader import run_worker

        run_worker(sys.argv[2], int(sys.argv[3]))
    else:
        from flopwatch.worker.description import describe_device_benchmarks

        describe_device_benchmarks()
        sys.excepthook = _report
        runpy.run_path(host["script"], run_name="__main__")


if __name__ == "__main__":
    main()
