"""NumPy on the CPU."""

from collections.abc import Callable

import numpy as np

from flopwatch.arrays import HostArray, aligned
from flopwatch.devices.base import Device
from flopwatch.records import DeviceInfo


class Numpy(Device[HostArray]):
    library = "numpy"

    def __init__(self) -> None:
        self.info = DeviceInfo(
            "numpy",
            dtypes=("float16", "float32", "float64", "uint8"),
            libraries={"numpy": np.__version__},
        )

    def upload(self, host: HostArray) -> HostArray:
        return aligned(host)

    def write(self, array: HostArray, host: HostArray) -> None:
        np.copyto(array, host)

    def reader(self, array: HostArray) -> Callable[[], HostArray]:
        return lambda: array

    def wait(self) -> None:
        pass
