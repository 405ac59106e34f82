"""Keep the luck of memory layout from favouring one side of a comparison.

Fresh processes repeat the same heap layout, and where an array starts within a cache line moves a
SIMD loop's time by up to a third. Left alone, that looks exactly like a change in the code.
"""

import contextlib
import ctypes
import functools
import random
import sys
from collections.abc import Callable, Iterator

_CACHE_LINE = 64
_STACK_LEVELS = 16  # of a few hundred bytes each, which covers a page
# Positions in NumPy's table of C functions, which its ABI fixes.
_SET_HANDLER, _DEFAULT_HANDLER = 304, 306
_CAPSULE = b"mem_handler"

_padding: list[object] = []
_random = random.Random()  # a suite may seed the module's own


def shift_heap() -> None:
    """Shift where the next allocations land, which turns a fixed bias into noise."""
    _padding.clear()
    _padding.extend(bytearray(_random.randrange(600, 20_000)) for _ in range(8))
    _padding.extend(map(bytes, _random.randbytes(_random.randrange(100))))
    _padding.extend(map(float, range(_random.randrange(1000))))  # smaller than any bytes


def lower_on_stack(call: Callable[[], float], depth: int | None = None) -> float:
    """Make a call from a random depth of the C stack.

    Where the stack lies within a page moves a SIMD loop's time by up to a fifth. A process draws
    that place once, and batches are far cheaper to average over than processes.
    """
    depth = _random.randrange(_STACK_LEVELS) if depth is None else depth
    # Python calls Python without the C stack, unless something like `map` is in between.
    return next(map(lower_on_stack, [call], [depth - 1])) if depth else call()


class _Handler(ctypes.Structure):
    """NumPy's PyDataMem_Handler."""

    _fields_ = (
        ("name", ctypes.c_char * 127),
        ("version", ctypes.c_uint8),
        *((name, ctypes.c_void_p) for name in ("context", "malloc", "calloc", "realloc", "free")),
    )


@functools.cache
def _aligning_handler(table: object) -> tuple[Callable[[object], object], object, _Handler]:
    """Return NumPy's setter of allocators, and its default one with `memalign` for `malloc`."""
    address, thing = ctypes.c_void_p, ctypes.py_object
    unwrap = ctypes.PYFUNCTYPE(address, thing, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    wrap = ctypes.PYFUNCTYPE(thing, address, ctypes.c_char_p, address)(
        ("PyCapsule_New", ctypes.pythonapi)
    )
    api = ctypes.cast(unwrap(table, None), ctypes.POINTER(address))
    default = unwrap(thing.from_address(api[_DEFAULT_HANDLER]).value, _CAPSULE)
    handler = _Handler.from_buffer_copy(_Handler.from_address(default))
    # NumPy calls malloc(context, size), which is memalign(alignment, size) for this context.
    handler.context = _CACHE_LINE
    handler.malloc = ctypes.cast(ctypes.CDLL(None).memalign, address)
    capsule = wrap(ctypes.addressof(handler), _CAPSULE, None)
    return ctypes.PYFUNCTYPE(thing, thing)(api[_SET_HANDLER]), capsule, handler


@contextlib.contextmanager
def aligned_numpy() -> Iterator[None]:
    """Start the arrays made in the block on a cache line, if the suite has imported NumPy 2.

    It is for setups only: a timed call keeps NumPy's own allocator, with its speed.
    """
    core = sys.modules.get("numpy._core._multiarray_umath")
    if core is None or sys.platform != "linux" or sys.modules["numpy"].__version__[:2] != "2.":
        yield
        return
    set_handler, capsule, _ = _aligning_handler(core._ARRAY_API)
    previous = set_handler(capsule)
    try:
        yield
    finally:
        set_handler(previous)
