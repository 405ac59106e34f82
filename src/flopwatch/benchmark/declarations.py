"""The `baseline`, `metrics` and `cache` of a class: what they mean, and what is wrong with them.

A class may have an attribute of its own by such a name. One of another type is left alone.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flopwatch.core.errors import Mistake

METRICS = {"memory": "bytes", "first_call": "seconds", "device_time": "seconds"}
_FIXED_AXES = 3


def add_metrics(cls: Any) -> None:
    """Give a class a `track_*` method for each operation and metric, and no inherited ones."""
    for name in dir(cls):
        if hasattr(getattr(cls, name, None), "flopwatch_metric"):
            setattr(cls, name, None)
    for metric in METRICS.keys() & _metrics(cls):
        for operation in cls._operations():
            if getattr(cls, name := f"track_{operation}_{metric}", None) is None:
                setattr(cls, name, _tracker(name, getattr(cls, f"time_{operation}"), metric))


def _metrics(cls: Any) -> list[str]:
    given = [cls.metrics] if isinstance(cls.metrics, str) else cls.metrics
    names = list(given) if isinstance(given, list | tuple | set) else []
    return names if all(isinstance(name, str) for name in names) else []


def _tracker(name: str, method: Callable[..., object], metric: str) -> Callable[..., object]:
    @functools.wraps(method)  # for its source, and its own params, setup and timeout
    def track(self: Any, *params: Any) -> object:
        return method(self, *params)

    track.__name__ = name
    for label in ("benchmark_name", "pretty_name"):
        vars(track).pop(label, None)
    vars(track).update(flopwatch_metric=metric, unit=METRICS[metric])
    return track


def is_cold(benchmark: Any, method: object) -> bool:
    cache = getattr(method, "cache", type(benchmark).cache)
    return isinstance(cache, str) and cache == "cold"


def baseline_of(
    benchmark: Any, names: Sequence[str], axes: Sequence[Sequence[object]]
) -> dict[int, int]:
    """Return the baseline's position on each axis that it names."""
    baseline = type(benchmark).baseline
    if isinstance(baseline, str):
        raise Mistake(f"write baseline = {{{names[-1]!r}: {baseline!r}}}")
    positions = {}
    for name, value in baseline.items() if isinstance(baseline, Mapping) else ():
        if name not in names[_FIXED_AXES:]:
            if name in type(benchmark).param_names[_FIXED_AXES:]:
                continue  # this method has fewer params than its class
            raise Mistake(
                f"baseline names {name!r}; it must name a parameter after the size, "
                f"and param_names is {tuple(names)}"
            )
        values = axes[axis := names.index(name)]
        if value not in values:
            raise Mistake(f"the baseline {value!r} is not among the values of {name!r}: {values}")
        positions[axis] = values.index(value)
    return positions


def check_declarations(benchmark: Any) -> None:
    cls = type(benchmark)
    if unknown := [name for name in _metrics(cls) if name not in METRICS]:
        raise Mistake(f"there is no metric {unknown[0]!r}; choose from {', '.join(METRICS)}")
    if isinstance(cls.cache, str) and cls.cache not in ("cold", "warm"):
        raise Mistake(f'cache is {cls.cache!r}; write "cold" or "warm"')


def takes(function: Callable[..., object], args: Sequence[object]) -> bool:
    try:
        inspect.signature(function).bind(*args)
    except TypeError:
        return False
    return True
