"""Tile and vector sizes by the kind of device. Each field is a macro in the kernel's source."""

from dataclasses import dataclass

import pyopencl as cl


@dataclass(frozen=True)
class Stream:
    """How an elementwise kernel shares out an array."""

    group: int
    steps: int
    width: int

    @property
    def span(self) -> int:
        return self.group * self.steps * self.width


@dataclass(frozen=True)
class Tiles:
    """How matmul.cl shares out a product."""

    width: int
    rows: int
    vectors: int
    depth: int
    group_x: int = 1
    group_y: int = 1
    blocks_x: int = 1
    blocks_y: int = 1

    @property
    def group(self) -> int:
        return self.group_x * self.group_y

    @property
    def shape(self) -> tuple[int, int]:
        return (
            self.group_y * self.blocks_y * self.rows,
            self.group_x * self.blocks_x * self.vectors * self.width,
        )


def simd_bytes(device: cl.Device) -> int | None:
    """Return the size of a CPU's vector register, or None for a GPU."""
    if device.type & cl.device_type.CPU:
        return min(max(4 * int(device.native_vector_width_float), 16), 64)
    return None


def stream(simd: int | None, itemsize: int) -> Stream:
    if simd is None:
        return Stream(group=256, steps=1, width=16 // itemsize)
    # With one work-item to a group, the loop over the array is ours and not the driver's.
    return Stream(group=1, steps=1024, width=16)


def tiles(simd: int | None, itemsize: int, local_memory: int, entries: int) -> Tiles:
    """`itemsize` is that of the sums, and `entries` is the size of the output."""
    if simd is None and entries <= 512**2:  # Larger tiles would leave much of a GPU idle.
        return Tiles(width=16 // itemsize, rows=2, vectors=1, depth=32, group_x=8, group_y=16)
    if simd is None:
        return Tiles(width=16 // itemsize, rows=8, vectors=1, depth=16, group_x=16, group_y=8)
    # A block's sums fill half of AVX-512's 32 registers, or 12 of the 16 that AVX2 has. A tile is
    # about 128 rows of 512 bytes.
    rows = 8 if simd == 64 else 6
    return Tiles(
        width=simd // itemsize,
        rows=rows,
        vectors=2,
        depth=64 if local_memory >= 128 * 1024 else 16,
        blocks_x=256 // simd,
        blocks_y=128 // rows,
    )


def most_flops(device: cl.Device, itemsize: int) -> float:
    """Return the work that takes a slow GPU of this kind and size under half a second."""
    if device.type & cl.device_type.CPU:
        return 2.0**62
    single, double = (1e9, 2.5e8) if device.host_unified_memory else (16e9, 1e9)
    return int(device.max_compute_units) * (double if itemsize == 8 else single)
