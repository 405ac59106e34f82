import functools
import importlib
from typing import Any

import numpy as np
import torch  # noqa: F401  (a plain suite imports it at the top, which is what forkserver saves)

from flopwatch.devices import open_device

_opened = functools.cache(open_device)


class Plain:
    """The usual way: a setup for each case, and a wait after each call."""

    param_names = ("device", "dtype", "size")

    def prepare(self, device: str, dtype: str, shape: Any) -> list[Any]:
        """Return two inputs and an output."""
        self.device = _opened(device)
        if dtype not in self.device.info.dtypes:
            raise NotImplementedError
        self.ops = importlib.import_module(f"flopwatch_ops.{self.device.library}")
        rng = np.random.default_rng(0)
        arrays = [self.device.upload(rng.random(shape).astype(dtype)) for _ in range(3)]
        self.device.wait()
        return arrays

    def run(self, call: Any) -> None:
        call()
        self.device.wait()
