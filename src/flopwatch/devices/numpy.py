"""NumPy on the CPU."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_info

from flopwatch.arrays import HostArray, aligned
from flopwatch.core.machine import cpu_model, last_level_caches, total_memory
from flopwatch.core.records import DeviceInfo
from flopwatch.devices.array_library import ArrayLibrary
from flopwatch.devices.base import Call
from flopwatch.devices.dtypes import DTYPES
from flopwatch.devices.memory import host_peak
from flopwatch.devices.opening import variables


def _blas() -> tuple[dict[str, str], dict[str, str]]:
    """Return the version and the settings of the BLAS that NumPy has loaded."""
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    if not pools:  # Apple's Accelerate has no thread pool to ask.
        return {}, {"blas": np.show_config("dicts")["Build Dependencies"]["blas"]["name"]}
    # A suite may have imported SciPy or torch, each with a BLAS of its own.
    pool = min(pools, key=lambda pool: ("numpy" not in pool["filepath"], pool["filepath"]))
    settings = {"blas": pool["internal_api"], "threads": str(pool["num_threads"])}
    if pool.get("architecture"):
        settings["blas_kernels"] = pool["architecture"]
    return {pool["internal_api"]: pool["version"] or "unknown"}, settings


class Numpy(ArrayLibrary[HostArray]):
    library = "numpy"
    module = np

    def __init__(self) -> None:
        versions, settings = _blas()
        self.info = DeviceInfo(
            "numpy",
            model=cpu_model(),
            memory=total_memory(),
            # Outside BLAS, NumPy runs on one core and so reaches one cache.
            cache=max(last_level_caches(), default=None),
            dtypes=DTYPES,
            libraries={"numpy": np.__version__, **versions},
            settings=settings | variables("VECLIB_MAXIMUM_THREADS", "NPY_DISABLE_CPU_FEATURES"),
        )

    def upload(self, host: HostArray) -> HostArray:
        return aligned(host)

    def write(self, array: HostArray, host: HostArray) -> None:
        np.copyto(array, host)

    def reader(self, array: HostArray) -> Callable[[], HostArray]:
        return lambda: array

    def peak_memory(self, call: Call) -> int:
        return host_peak(call)

    def wait(self) -> None:
        pass
