"""Waiting, reading and timestamps on Vulkan, through wgpu's C API.

wgpu's Python API hands each wait to a polling thread, which costs more than a small kernel,
and it does not give the length of a timestamp's tick.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.devices.base import Call, Reading, busy_seconds
from flopwatch.devices.opening import load

_QUERIES = 4096  # The most that one query set may hold.


class Context:
    """An open wgpu device, as operations see it."""

    def __init__(self, device: Any, software: bool, integrated: bool) -> None:
        self.device = device
        self.software, self.integrated = software, integrated
        native = load("wgpu.backends.wgpu_native")
        self._ffi, self._lib = native.ffi, native.lib
        self._query_sets: list[Any] = []
        self._writes: dict[str, Any] | None = None
        self._taken = False

    @property
    def timestamp_writes(self) -> dict[str, Any] | None:
        """Where a call's first compute pass writes its start, and its last pass its end."""
        self._taken = True
        return self._writes

    def wait(self) -> None:
        self._lib.wgpuDevicePoll(self.device._internal, True, self._ffi.NULL)

    def copy(self, source: Any, target: Any, size: int) -> None:
        encoder = self.device.create_command_encoder()
        encoder.copy_buffer_to_buffer(source, 0, target, 0, size)
        self.device.queue.submit([encoder.finish()])

    def reader(self, buffer: Any, host: HostArray) -> Callable[[], HostArray]:
        """Return a call that fills `host` from the start of `buffer`."""
        ffi, lib = self._ffi, self._lib
        size = -(-host.nbytes // 8) * 8
        staging = self.device.create_buffer(size=size, usage="MAP_READ|COPY_DST")
        target = ffi.from_buffer(host)
        outcomes: list[int] = []
        request = ffi.new("WGPUBufferMapCallbackInfo *")
        request.mode = lib.WGPUCallbackMode_AllowProcessEvents
        callback = ffi.callback("WGPUBufferMapCallback", lambda status, *_: outcomes.append(status))

        def read() -> HostArray:
            self.copy(buffer, staging, size)
            request.callback = callback  # The closure is what keeps the callback alive.
            lib.wgpuBufferMapAsync(staging._internal, lib.WGPUMapMode_Read, 0, size, request[0])
            while not outcomes:
                self.wait()
            if (status := outcomes.pop()) != lib.WGPUMapAsyncStatus_Success:
                raise RuntimeError(f"wgpu could not map a buffer for reading (status {status})")
            mapped = lib.wgpuBufferGetConstMappedRange(staging._internal, 0, size)
            ffi.memmove(target, mapped, host.nbytes)
            lib.wgpuBufferUnmap(staging._internal)
            return host

        return read

    def clock(self, call: Call, number: int) -> Reading:
        """Make the calls, each with a pair of timestamps of its own."""
        while len(self._query_sets) * _QUERIES < 2 * number:
            self._query_sets.append(self.device.create_query_set(type="timestamp", count=_QUERIES))
        complete = True
        try:
            for query in range(0, 2 * number, 2):
                self._taken = False
                self._writes = {
                    "query_set": self._query_sets[query // _QUERIES],
                    "beginning_of_pass_write_index": query % _QUERIES,
                    "end_of_pass_write_index": query % _QUERIES + 1,
                }
                call()
                complete &= self._taken
        finally:
            self._writes = None
        # Resolving a query that nothing wrote would wait for ever.
        return lambda: self._seconds(2 * number) if complete else None

    def _seconds(self, queries: int) -> float | None:
        self.wait()
        resolved = self.device.create_buffer(size=8 * queries, usage="QUERY_RESOLVE|COPY_SRC")
        encoder = self.device.create_command_encoder()
        for first in range(0, queries, _QUERIES):
            count = min(_QUERIES, queries - first)
            encoder.resolve_query_set(
                self._query_sets[first // _QUERIES], 0, count, resolved, 8 * first
            )
        self.device.queue.submit([encoder.finish()])
        spans = self.reader(resolved, np.empty((queries // 2, 2), np.uint64))().tolist()
        period = self._lib.wgpuQueueGetTimestampPeriod(self.device.queue._internal)
        return busy_seconds(spans, period)
