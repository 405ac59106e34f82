"""Have Numba keep all that it compiles in the commit's own folder, for the next process.

Its own key is the function's bytecode. It would mix up `njit(f)` and `njit(f, parallel=True)`, and
miss a global that differs between processes, so this one adds all that the code was built from.
"""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from flopwatch.worker.isolation import PLACES


class _Unknown(Exception):
    """The function uses something whose value cannot be told."""


@functools.cache
def cache_every_function() -> None:
    if PLACES not in os.environ:  # the cache would outlive the code
        return
    from numba.core.caching import FunctionCache, NullCache
    from numba.core.dispatcher import Dispatcher

    class Keyed(FunctionCache):  # type: ignore[misc]
        digest = ""

        def _index_key(self, sig: object, codegen: Any) -> object:
            return sig, codegen.magic_tuple(), self.digest

    def compile_once(dispatcher: Any, signature: object) -> object:
        if type(dispatcher._cache) in (NullCache, Keyed) and _is_the_suites(dispatcher):
            dispatcher._cache = NullCache()
            with contextlib.suppress(_Unknown, RuntimeError):  # or it has no file
                digest = hashlib.sha256(b"\0".join(_ingredients(dispatcher, ()))).hexdigest()
                dispatcher._cache = Keyed(dispatcher.py_func)
                dispatcher._cache.digest = digest
        return stock(dispatcher, signature)

    stock, Dispatcher.compile = Dispatcher.compile, compile_once


def _is_the_suites(dispatcher: Any) -> bool:
    return not str(dispatcher.py_func.__module__).startswith("numba.")


def _ingredients(
    value: Any, callers: tuple[object, ...], names: tuple[str, ...] = ()
) -> Iterator[bytes]:
    if isinstance(value, sys.modules["numba"].core.dispatcher.Dispatcher):
        if value in callers:  # Numba cannot load a recursive function
            raise _Unknown
        function = value.py_func
        names = tuple(_names(function.__code__))
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        options = sorted((name, _spelt(each)) for name, each in value.targetoptions.items())
        yield repr((function.__qualname__, function.__code__.co_firstlineno, options)).encode()
        yield repr((value.locals, function.__defaults__)).encode()
        yield from _spelt_code(function.__code__)
        for each in used:
            yield from _ingredients(each, (*callers, value), names)
    elif isinstance(value, ModuleType):
        yield value.__name__.encode()
        if (
            value.__name__.partition(".")[0] not in ("numpy", "numba", "math")
            and value not in callers
        ):
            for name in (name for name in names if name in vars(value)):
                yield from _ingredients(vars(value)[name], (*callers, value), names)
    elif isinstance(value, np.ndarray | np.generic):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple):
        for each in value:
            yield from _ingredients(each, callers, names)
    elif isinstance(value, int | float | complex | str | bytes | None):
        yield repr(value).encode()
    elif isinstance(value, np.ufunc) or str(getattr(value, "__module__", "")).partition(".")[0] in (
        "numpy",
        "numba",
        "math",
    ):
        yield str(getattr(value, "__name__", value)).encode()
    else:
        raise _Unknown


def _spelt(option: object) -> str:
    return repr(sorted(option) if isinstance(option, set) else option)


def _spelt_code(code: CodeType) -> Iterator[bytes]:
    yield code.co_code + repr(code.co_names).encode()
    for each in code.co_consts:
        yield from _spelt_code(each) if isinstance(each, CodeType) else [repr(each).encode()]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
