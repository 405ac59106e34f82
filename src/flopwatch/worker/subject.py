"""A method of a DeviceBenchmark with one case's parameters, from its setup to its teardown."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from flopwatch.benchmark.declarations import baseline_of, check_declarations, takes
from flopwatch.benchmark.device_benchmark import DeviceBenchmark
from flopwatch.benchmark.operation import Operation
from flopwatch.core.errors import Mistake
from flopwatch.core.records import Work
from flopwatch.devices.base import Device
from flopwatch.worker.plain_trial import call_setup


class Subject:
    """`found` is asv_runner's record of the method. `find_again` gives one on a new instance."""

    def __init__(self, found: Any, find_again: Callable[[], Any], device: Device[Any]) -> None:
        self.benchmark: DeviceBenchmark = found.func.__self__
        self.method: Callable[..., Any] = found.func
        self.args: Sequence[Any] = found._build_params()
        """What the hooks and the method all take."""
        self.device = device
        self.found = found
        self._find_again = find_again
        self._attributes = dict(vars(self.benchmark))
        self._needs_teardown = False
        check_declarations(self.benchmark)
        self.baseline = baseline_of(self.benchmark, found.param_names, found._params)

    def attach(self) -> Work:
        name = self.found.name.rpartition(".")[2]
        operations = self.benchmark._operations()
        if metric := getattr(self.method, "flopwatch_metric", None):
            name = name.removesuffix(f"_{metric}")
        kind, _, operation = name.partition("_")
        if kind != "time" and not metric and (kind == "track" or operation not in operations):
            operation = next(iter(operations), name)
        self.benchmark._attach(self.device, self.found._current_params, operation)
        if not isinstance(work := self.benchmark.work(), Work):
            raise Mistake(f"work returns {work!r:.40}; return Work(flops=..., bytes=...)")
        return work

    def set_up(self) -> Operation:
        for setup in self.found._setups:
            with self.naming_mistakes(setup):
                call_setup(setup, *self.args)
        self._needs_teardown = True
        return self.benchmark._bound(partial(self.method, *self.args))

    @contextlib.contextmanager
    def naming_mistakes(self, hook: Callable[..., object]) -> Iterator[None]:
        try:
            yield
        except TypeError:
            takers = [(hook, self.args), (self.benchmark.reset, ()), (self.benchmark.reference, ())]
            for function, args in takers:
                if callable(function) and not takes(function, args):
                    names = ["self", *self.found.param_names] if args else ["self"]
                    name = inspect.unwrap(function).__name__
                    raise Mistake(f"write def {name}({', '.join(names)})") from None
            raise

    def tear_down(self) -> None:
        try:
            self.device.wait()
            for teardown in self.found._teardowns if self._needs_teardown else ():
                with self.naming_mistakes(teardown):
                    teardown(*self.args)
        finally:
            self.benchmark.__dict__ = self._attributes

    @contextlib.contextmanager
    def twin(self) -> Iterator[Operation]:
        """Set up the baseline, or this case once more if there is none."""
        found = self._find_again()
        own = enumerate(self.found._current_params)
        found._current_params = tuple(
            found._params[axis][self.baseline[axis]] if axis in self.baseline else value
            for axis, value in own
        )
        found.set_cache(self.found._current_cache)
        twin = Subject(found, self._find_again, self.device)
        twin.attach()
        try:
            yield twin.set_up()
        finally:
            twin.tear_down()
