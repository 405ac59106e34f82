"""Find the objects that a benchmark's call can reach."""

import gc
from collections.abc import Sequence
from types import FunctionType, MethodType, ModuleType
from typing import Any

_MOST_OBJECTS = 2000
_MOST_ITEMS = 200  # of one container, so that a long list does not use up the search
_NOT_THEIRS = ("flopwatch", "numpy", "pyopencl", "torch")


def reachable(root: object) -> list[Any]:
    """Search attributes, containers, closures and the globals in use, nearest first."""
    found, seen = [root], {id(root)}
    for each in found:
        for other in _referents(each)[:_MOST_ITEMS]:
            if id(other) not in seen and len(found) < _MOST_OBJECTS:
                seen.add(id(other))
                found.append(other)
    return found


def _referents(item: Any) -> list[object]:
    kind = type(item)  # `isinstance` would run the code of a proxy
    if kind is MethodType:
        names = getattr(getattr(item.__func__, "__code__", None), "co_names", ())
        classes = [vars(base) for base in type(item.__self__).__mro__]
        return [item.__self__, item.__func__, *_named(names, classes)]
    if kind is FunctionType:
        if _package(item) in _NOT_THEIRS:
            return []
        names = item.__code__.co_names
        used = _named(names, [item.__globals__])
        spaces = [vars(each) for each in used if issubclass(type(each), ModuleType | type)]
        return [item.__closure__, item.__defaults__, *used, *_named(names, spaces)]
    if issubclass(kind, ModuleType | type) or _package(kind) in ("flopwatch", "numpy"):
        return []
    return gc.get_referents(item)


def _package(item: FunctionType | type) -> str:
    return str(item.__module__).partition(".")[0]


def _named(names: Sequence[str], spaces: Sequence[Any]) -> list[object]:
    return [space[name] for space in spaces for name in names if name in space]
