"""Walk through tuples, lists, dicts and dataclasses of values."""

import dataclasses
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

_MOST_SEPARATE = 16


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value but None, with a path such as `[0]['mean']`. Keys are sorted."""
    if is_series(value):
        yield path, value
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    elif isinstance(value, Mapping):
        for key in sorted(value, key=repr):
            yield from leaves(value[key], f"{path}[{key!r}]")
    elif _is_record(value):
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        yield from leaves(fields, path)
    elif value is not None:
        yield path, value


def is_series(value: object) -> bool:
    """A long list of numbers counts as one array."""
    if not isinstance(value, list | tuple) or len(value) <= _MOST_SEPARATE:
        return False
    return all(issubclass(kind, numbers.Number) for kind in set(map(type, value)))


def _is_record(value: object) -> bool:
    """flopwatch's own dataclasses stand for one array."""
    kind = type(value)
    return dataclasses.is_dataclass(kind) and not kind.__module__.startswith("flopwatch.")
