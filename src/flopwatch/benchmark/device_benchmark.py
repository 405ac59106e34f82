"""The base class of a benchmark that runs on devices."""

import operator
import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, NoReturn, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from flopwatch.arrays import HostArray, Shape, aligned, aligned_empty
from flopwatch.benchmark.agreement import Standard
from flopwatch.benchmark.check import Check
from flopwatch.benchmark.declarations import add_metrics, takes
from flopwatch.benchmark.expectation import Expectation
from flopwatch.benchmark.inputs import Draws
from flopwatch.benchmark.operands import Operands, Output
from flopwatch.benchmark.operation import Operation, Twin, seed_libraries
from flopwatch.benchmark.output_check import OutputCheck
from flopwatch.benchmark.reference import Verified, poison
from flopwatch.benchmark.return_check import ReturnCheck
from flopwatch.core.case import ERROR_UNIT, METHOD_VERSION, PARAMS_RULE
from flopwatch.core.errors import Mistake, Skip
from flopwatch.core.records import Work
from flopwatch.devices.base import Call, Device
from flopwatch.devices.dtypes import NARROW, DType, Narrow, dtype_of, host_dtype, require_dtype

T = TypeVar("T")
_KINDS = "time_", "track_", "peakmem_", "mem_"


def _needs_plugin() -> NoReturn:
    if "FLOPWATCH_HOST" in os.environ:  # the plugin is on, and has passed this class over
        raise Mistake(PARAMS_RULE)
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

    A subclass makes its arrays in `setup`, and has `time_*` methods that start the work and return
    its result. They need not wait for it. `reference` or `baseline` says what is right.
    """

    params: ClassVar[Sequence[Sequence[object]]] = ()
    param_names: ClassVar[Sequence[str]] = ("device", "dtype", "size")
    version: ClassVar[str] = f"1-method{METHOD_VERSION}"
    baseline: ClassVar[Mapping[str, object]] = {}
    """The parameters of the implementation that has the right result, and the time to beat."""
    metrics: ClassVar[Sequence[str]] = ()
    """Any of `memory`, `first_call` and `device_time`. Each adds `track_<operation>_<metric>`."""
    cache: ClassVar[str] = "warm"
    """With `cold`, the device's cache is cleared before each call."""
    check_tolerance: ClassVar[float | None] = None
    """The relative error that a float may have, in place of its dtype's."""

    # asv's timing attributes. Three rounds are the fewest whose median ignores an odd process.
    rounds: ClassVar[int] = 3
    repeat: ClassVar[int | tuple[int, int, float]] = 0
    sample_time: ClassVar[float] = 0.001
    warmup_time: ClassVar[float] = 0.0
    timer = staticmethod(_needs_plugin)  # only asv's own loop calls it

    device: Device[Any] = _UNSET
    dtype: Any = _UNSET
    """NumPy's. For one that it lacks, an object with its `name`, `itemsize` and `kind`."""
    size: Any = _UNSET
    operation: str = _UNSET
    """The name of the method that is being timed, without `time_`."""
    rng: np.random.Generator = _UNSET
    """Seeded, so every process and commit gets the same inputs."""
    _draws = Draws()
    _operands: Operands = _UNSET

    def __init_subclass__(cls) -> None:
        if "version" in vars(cls):
            cls.version = f"{cls.version}-method{METHOD_VERSION}"
        add_metrics(cls)
        for name in dir(cls):
            if name.startswith(_KINDS) and callable(method := getattr(cls, name)):
                method.flopwatch = True  # asv hands the attributes of a function to the host

    def work(self) -> Work:
        """Declare what one call does. It gives the rates, and decides which cases are too heavy."""
        return Work()

    def setup(self, *params: Any, **named: Any) -> None:
        """Make the inputs, and any output. It may run several times in one process."""

    def teardown(self, *params: Any) -> None:
        """Free anything that is not an attribute. Attributes are dropped afterwards."""

    def reset(self) -> None:
        """Restore what a call changes. It runs untimed, before each batch and each checked call."""

    def reference(self) -> Any:
        """Return what the result must be. It runs after the timing."""

    def facts(self, output: HostArray) -> dict[str, float]:
        """Derive further figures from the last checked output, for the run log."""
        return {}

    def array(self, shape: Shape, dtype: Any = None) -> Any:
        """Return a seeded array on the device: standard normal, or integers of full range."""
        host = self._drawn(shape, kind := self._dtype(dtype), normal=True)
        array = self._uploaded(host, kind)
        self._operands.seeded.append(array)
        return array

    def random(self, shape: Shape, *, normal: bool = False) -> HostArray:
        """Return a host array: floats with mean 0 and variance 1, or integers of full range."""
        host = self._drawn(shape, self.dtype, normal=normal)
        if isinstance(self.dtype, Narrow):
            np.copyto(host, self.device.reader(self._to_device(host, self.dtype))())
        self._operands.add_host_array(host)
        return host

    def _drawn(self, shape: Shape, dtype: DType, *, normal: bool) -> HostArray:
        host = aligned_empty(_shape(shape), host_dtype(dtype))
        self._draws.fill(host, self.rng, normal=normal)
        return host

    def upload(self, host: HostArray, dtype: Any = None) -> Any:
        """Return an input, or scratch, on the device, in its library's own type.

        In a case of bfloat16 or fp8, a float32 array gets that dtype, unless `dtype` names another.
        """
        if not isinstance(host, np.ndarray):
            raise Mistake(f"self.upload takes a NumPy array, not a {type(host).__name__}")
        if dtype is None and host.dtype != host_dtype(self.dtype):
            return self._uploaded(host, host.dtype)
        kind = self._dtype(dtype)
        return self._uploaded(host.astype(host_dtype(kind), copy=False), kind)

    def _uploaded(self, host: HostArray, dtype: DType) -> Any:
        array = self._to_device(host, dtype)
        self._operands.add_upload(host, array)
        return array

    def _dtype(self, given: Any) -> DType:
        try:
            dtype: DType = self.dtype if given is None else dtype_of(given)
        except TypeError:
            raise Mistake(f"{given!r} is no dtype; name one as NumPy or torch does") from None
        if given is not None and dtype.name in NARROW:
            require_dtype(self.device.info, dtype.name)
        return dtype

    def _to_device(self, host: HostArray, dtype: DType) -> Any:
        limit = self.device.info.largest_array
        if limit is not None and host.nbytes > limit:
            raise Skip(f"needs an array of {host.nbytes:,} bytes; the device allows {limit:,}")
        array = self.device.upload(aligned(host))
        return self.device.narrowed(array, dtype.name) if isinstance(dtype, Narrow) else array

    def output(self, shape: Shape, *, dtype: DTypeLike | None = None, on_host: bool = False) -> Any:
        """Allocate an array that the timed call writes, and that is checked afterwards."""
        host = poison(aligned_empty(_shape(shape), host_dtype(kind := self._dtype(dtype))))
        array = None if on_host else self._to_device(host, kind)
        output, outputs = Output(self.device, kind, host, array), self._operands.outputs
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
        self.dtype = self._named_dtype(params[1])
        self.size = params[2]
        self.operation = operation
        self.rng = np.random.default_rng(0)
        self._operands = Operands(device)
        seed_libraries()

    @staticmethod
    def _named_dtype(name: str) -> DType:
        try:
            return dtype_of(name)
        except TypeError:
            if hasattr(sys.modules.get("torch"), name):
                raise Skip(f"flopwatch does not support {name}") from None
            raise Mistake(f"{name!r} is no dtype; {PARAMS_RULE}") from None

    @classmethod
    def _operations(cls) -> list[str]:
        names = (name for name in dir(cls) if name.startswith("time_"))
        return [name.removeprefix("time_") for name in names if callable(getattr(cls, name))]

    def _own(self, name: str) -> Any:
        """Return an optional method, if the subclass has it."""
        method = getattr(self, name)
        inherited = getattr(method, "__func__", None) is getattr(DeviceBenchmark, name)
        return method if callable(method) and not inherited else None

    def _bound(self, call: Call) -> Operation:
        reset = self._own("reset")
        if reset and self._operands.outputs and not takes(reset, ()):
            reset = None  # a helper of the class's own
        return Operation(self._operands, call, reset)

    def _check(
        self,
        operation: Operation,
        verified: Verified | None = None,
        twin: Twin | None = None,
        *,
        has_baseline: bool = False,
    ) -> Check:
        """Call it between the setup and the first call."""
        operands = self._operands
        operands.seal(on_device=verified is None)
        terms = operands.terms(self.work().flops)
        standard = Standard(self.dtype, terms, self.check_tolerance, bool(operands.outputs))
        expectation = Expectation(self._own("reference"), twin, has_baseline)
        kind = OutputCheck if operands.outputs and not operation.reset else ReturnCheck
        check = kind(operation, expectation, standard, verified)
        check.start()
        return check


def _shape(given: Any) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, given if np.iterable(given) else [given]))
    except TypeError:
        raise Mistake(f"a shape is a whole number or a tuple of them, not {given!r:.60}") from None


def error_tracker(params: Sequence[Sequence[object]], size: object) -> Callable[..., float]:
    """Make a `track_error` method: the worst relative error of the class's operations at `size`."""

    def track_error(self: DeviceBenchmark, *case: Any) -> float:
        errors = []
        for operation in self._operations():
            self.teardown(*case)
            self._attach(self.device, case, operation)
            self.setup(*case)
            bound = self._bound(partial(getattr(self, f"time_{operation}"), *case))
            check = self._check(bound)
            check.arm()
            bound.prepare()
            start = time.perf_counter()
            check.note_first_call(bound.first_call())
            if (accuracy := check.verify(time.perf_counter() - start)[0]) is None:
                raise Mistake("track_error needs a reference method")
            errors.append(accuracy.error)
        return max(errors)

    vars(track_error).update(params=[*params[:2], [size], *params[3:]], unit=ERROR_UNIT)
    return track_error
