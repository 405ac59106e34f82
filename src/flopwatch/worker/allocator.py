"""Give glibc's allocator the state that it has in a warm, long-running process.

Left alone, it takes each block over 128 kB from the kernel and gives it back, until some larger
block has been freed. What ran earlier would then decide, several times over, what a call costs.
"""

import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_KEPT = 32 << 20  # where glibc's own threshold stops growing
_NEVER = 2**31 - 1

_libc = ctypes.CDLL(None)


def warm_allocator() -> None:
    """Call it between cases, since it also gives back what the last one has freed."""
    if hasattr(_libc, "gnu_get_libc_version"):
        _libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT)
        _libc.mallopt(_M_TRIM_THRESHOLD, _NEVER)
        _libc.malloc_trim(0)
