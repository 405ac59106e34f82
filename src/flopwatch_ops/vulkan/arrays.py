"""What the Vulkan operations need from an array. wgpu itself has only buffers."""

from typing import Any, Protocol

import numpy as np
import wgpu
from numpy.typing import NDArray

from flopwatch_ops import Call


class Context(Protocol):
    @property
    def device(self) -> wgpu.GPUDevice: ...

    @property
    def software(self) -> bool:
        """Whether the driver runs on the CPU."""

    @property
    def integrated(self) -> bool:
        """Whether it is a GPU that uses the host's memory."""

    @property
    def timestamp_writes(self) -> dict[str, Any] | None:
        """Where a call's first compute pass should write its start, and its last pass its end."""

    def wait(self) -> None:
        """Return when all submitted work has finished."""

    def reader(self, buffer: wgpu.GPUBuffer, host: NDArray[Any]) -> Call:
        """Return a call that fills `host` from the start of `buffer`."""


class Array(Protocol):
    @property
    def buffer(self) -> wgpu.GPUBuffer:
        """A storage buffer that can be copied from and to, padded to a multiple of 256 bytes."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def context(self) -> Context: ...
