"""One `time_*` method of a benchmark that has been set up."""

import contextlib
import os
import random
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.operands import Operands
from flopwatch.benchmark.pending import finished, is_pending, waiter
from flopwatch.benchmark.values import Value, is_array, is_sparse, overwrite, to_host, value_of
from flopwatch.core.errors import WrongResult
from flopwatch.core.nests import is_series
from flopwatch.devices.base import Call
from flopwatch.devices.reachable import reachable

_FEW = 16


def seed_libraries() -> None:
    """Give each implementation the same `torch.randn`, initial weights and dropout."""
    random.seed(0)
    np.random.seed(0)
    if cupy := sys.modules.get("cupy"):
        os.environ["CUPY_SEED"] = "0"  # seeding at once would load cuRAND for every case
        cupy.random.reset_states()
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(0)
        if torch.backends.mps.is_built():
            torch.mps.manual_seed(0)


class Operation:
    """Its result is the outputs that setup has allocated, or else what the call returns."""

    def __init__(self, operands: Operands, call: Call, reset: Call | None) -> None:
        self.operands, self.call, self.reset = operands, call, reset
        self.wait: Callable[[Any], object] | None = None
        """What waits for a returned value, if the device's own wait does not cover it."""
        self._called = False

    def first_call(self) -> list[tuple[str, Any]]:
        """Learn what later calls must wait for. `call` then includes that."""
        device, kept = self.operands.device, list[object]()
        self._called = True
        device.follow(partial(_keep, kept, self.call))
        if is_pending(returned := kept.pop(), device):
            self.wait = waiter(returned, device)
            self.call = partial(_then, self.call, self.wait)
        parts = finished(returned, device)
        device.wait()
        return parts

    def prepare(self) -> None:
        if self.reset:
            self.reset()
        self.operands.device.wait()

    def run(self, just_before: Call = lambda: None) -> list[tuple[str, Any]]:
        """Make one call from the state that `reset` gives, and return its parts as they are."""
        self.operands.poison()
        seed_libraries()
        self.prepare()
        just_before()
        returned = self.call()
        if is_pending(returned, self.operands.device) and self._called and not self.wait:
            raise WrongResult("the timing did not wait: only some calls return unfinished work")
        parts = finished(returned, self.operands.device)
        self.operands.device.wait()
        return parts

    def copies(self, parts: list[tuple[str, Any]]) -> list[Value]:
        if outputs := self.operands.outputs:
            paths = [f"[{index}]" for index in range(len(outputs))] if outputs[1:] else [""]
            pairs = zip(paths, outputs, strict=True)
            return [Value(path, each.read().copy(), each.dtype) for path, each in pairs]
        found = (value_of(path, part, self.operands.device) for path, part in parts)
        return [value for value in found if value]

    def result(self) -> list[Value]:
        return self.copies(self.run())

    @cached_property
    def _near(self) -> list[Any]:
        near = [*self.operands.seeded, *reachable(self.call)]
        return list({id(each): each for each in near}.values())

    @property
    def held(self) -> list[Any]:
        """The arrays within the call's reach. Ask before the first call, which may add a cache."""
        return [each for each in self._near if is_array(each) and not is_sparse(each)]

    def _holds_other_data(self) -> bool:
        """Say whether the inputs may also be there in a form that cannot be varied."""
        near = self._near
        return (
            sum(type(each) is float for each in near) > _FEW
            or any(is_series(each) for each in near)
            or any(type(each) in (str, bytes, bytearray) and len(each) > _FEW**2 for each in near)
            or any(is_array(a) and (is_sparse(a) or getattr(a, "grad_fn", None)) for a in near)
        )

    @contextlib.contextmanager
    def varied(self, result: list[Value]) -> Iterator[bool]:
        """Give the arrays that setup has made other values, but for copies of the `result`.

        Yields whether all could be changed. Integers stay, unless they are random: they may be
        indices, which other values would send out of bounds.
        """
        device, whole = self.operands.device, not self._holds_other_data()
        saved: list[tuple[Any, HostArray]] = []
        seeded = set(map(id, self.operands.seeded))
        for array in self.held:
            try:
                host = to_host(array, device)
            except Exception:  # it only looks like an array
                whole = False
                continue
            is_copy = any(np.array_equal(host, value.host) for value in result)
            if id(array) in seeded or (host.dtype.kind in "fc" and not is_copy):
                saved.append((array, host))
            else:
                whole &= is_copy
        written = [each for each in saved if overwrite(each[0], _others(each[1]), device)]
        try:
            yield whole and len(written) == len(saved)
        finally:
            for array, host in written:
                overwrite(array, host, device)


def _keep(kept: list[object], call: Call) -> object:
    kept.append(call())
    return kept[-1]


def _then(call: Call, wait: Callable[[Any], object]) -> object:
    return wait(call())


def _others(host: HostArray) -> HostArray:
    """Change the order, the scale and the mean, since an operation may ignore any two of them."""
    if host.dtype.kind not in "fc":
        return np.asarray(~np.roll(host, 1))
    return np.asarray(np.roll(host, 1) * 0.5 + 0.25, host.dtype)


Twin = Callable[[], contextlib.AbstractContextManager[Operation]]
"""Sets the baseline up beside a case, or the case once more if there is no baseline."""
