"""The base class of a benchmark that runs on devices."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, NoReturn, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from flopwatch.arrays import HostArray, Shape, aligned, aligned_empty
from flopwatch.benchmark.inputs import Draws
from flopwatch.benchmark.operands import Output
from flopwatch.benchmark.reference import Accuracy, poison
from flopwatch.benchmark.result_check import Expected, ResultCheck
from flopwatch.core.case import ERROR_UNIT, METHOD_VERSION, PARAMS_RULE
from flopwatch.core.errors import Skip
from flopwatch.core.records import Work
from flopwatch.devices.base import Call, Device

T = TypeVar("T")


def _needs_plugin() -> NoReturn:
    if "FLOPWATCH_HOST" in os.environ:  # the plugin is on, and has passed this class over
        raise TypeError(PARAMS_RULE)
    raise RuntimeError(
        'a DeviceBenchmark needs this line in asv.conf.json: "plugins": [".flopwatch.asv_plugin"]'
    )


class _SetByWorker:
    """Stands in for an attribute that the worker sets before `setup`."""

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else _needs_plugin()


_UNSET: Any = _SetByWorker()


class DeviceBenchmark:
    """An asv benchmark class whose first three parameters are device, dtype and size.

    A subclass makes its arrays in `setup`, says in `reference` what the output must be, and has
    `time_*` methods that start the work. They need not wait for it.
    """

    params: ClassVar[Sequence[Sequence[object]]] = ()
    param_names: ClassVar[Sequence[str]] = ("device", "dtype", "size")
    version: ClassVar[str] = f"1-method{METHOD_VERSION}"

    # asv's timing attributes. Three rounds are the fewest whose median ignores an odd process.
    rounds: ClassVar[int] = 3
    repeat: ClassVar[int | tuple[int, int, float]] = 0
    sample_time: ClassVar[float] = 0.001
    warmup_time: ClassVar[float] = 0.0
    timer = staticmethod(_needs_plugin)  # only asv's own loop calls it

    device: Device[Any] = _UNSET
    dtype: np.dtype[Any] = _UNSET
    size: Any = _UNSET
    operation: str = _UNSET
    """The name of the method that is being timed, without `time_`."""
    rng: np.random.Generator = _UNSET
    """Seeded, so every process and commit gets the same inputs."""
    _draws = Draws()

    def __init_subclass__(cls) -> None:
        if "version" in vars(cls):
            cls.version = f"{cls.version}-method{METHOD_VERSION}"
        for name in dir(cls):
            if name.startswith(("time_", "track_")) and callable(method := getattr(cls, name)):
                method.flopwatch = True  # asv hands the attributes of a function to the host

    def work(self) -> Work:
        """Declare what one call does. It gives the rates, and decides which cases are too heavy."""
        return Work()

    def setup(self, device: str, dtype: str, size: Any) -> None:
        """Make the inputs and the output. It runs once per case and process."""

    def teardown(self, *params: Any) -> None:
        """Free anything that is not an attribute. Attributes are dropped afterwards."""

    def reference(self) -> Expected:
        """Return what the output must be; for several, a list. It runs after the timing."""
        raise TypeError(f"{type(self).__name__} needs a reference method to check its output")

    def facts(self, output: HostArray) -> dict[str, float]:
        """Derive further figures from the last checked output, for the run log."""
        return {}

    def random(self, shape: Shape, *, normal: bool = False) -> HostArray:
        """Return a host array: floats with mean 0 and variance 1, or integers of full range."""
        array = aligned_empty(shape, self.dtype)
        self._result_check.add_host_array(array)
        self._draws.fill(array, self.rng, normal=normal)
        return array

    def upload(self, host: HostArray) -> Any:
        """Return an input, or scratch, on the device, in its library's own type."""
        array = self._to_device(host)
        self._result_check.add_upload(host, array)
        return array

    def _to_device(self, host: HostArray) -> Any:
        limit = self.device.info.largest_array
        if limit is not None and host.nbytes > limit:
            raise Skip(f"needs an array of {host.nbytes:,} bytes; the device allows {limit:,}")
        return self.device.upload(aligned(host))

    def output(self, shape: Shape, *, dtype: DTypeLike | None = None, on_host: bool = False) -> Any:
        """Allocate an array that the timed call writes, and that is checked afterwards."""
        host = poison(aligned_empty(shape, self.dtype if dtype is None else dtype))
        array = None if on_host else self._to_device(host)
        output, outputs = Output(self.device, host, array), self._result_check.outputs
        outputs.append(output)
        # `read_back` is timed, so a single output is read with no loop around it.
        self._read: Call = (lambda: [o.read() for o in outputs]) if outputs[1:] else output.read
        return host if on_host else array

    def read_back(self, started: T) -> T:
        """Bring the outputs to host memory. Wrap the call that starts the work in it."""
        self._read()
        return started

    # The worker's side. Subclasses have no need to call or override these.

    def _attach(self, device: Device[Any], params: Sequence[Any], operation: str) -> None:
        self.device = device
        self.dtype = np.dtype(params[1])
        self.size = params[2]
        self.operation = operation
        self.rng = np.random.default_rng(0)
        self._result_check = ResultCheck(device, type(self).__name__)

    @classmethod
    def _operations(cls) -> list[str]:
        names = (name for name in dir(cls) if name.startswith("time_"))
        return [name.removeprefix("time_") for name in names if callable(getattr(cls, name))]

    def _verify(self, call: Call, seconds: float) -> tuple[Accuracy, HostArray]:
        return self._result_check.verify(self.reference, call, seconds, int(self.work().flops))


def error_tracker(params: Sequence[Sequence[object]], size: object) -> Callable[..., float]:
    """Make a `track_error` method: the worst relative error of the class's operations at `size`."""

    def track_error(self: DeviceBenchmark, *case: Any) -> float:
        errors = []
        for operation in self._operations():
            self.teardown(*case)
            self._attach(self.device, case, operation)
            self.setup(*case)
            call = partial(getattr(self, f"time_{operation}"), *case)
            self._result_check.seal()
            self._result_check.poison()
            start = time.perf_counter()
            self._result_check.first_call(call)
            errors.append(self._verify(call, time.perf_counter() - start)[0].error)
        return max(errors)

    vars(track_error).update(params=[*params[:2], [size], *params[3:]], unit=ERROR_UNIT)
    return track_error
