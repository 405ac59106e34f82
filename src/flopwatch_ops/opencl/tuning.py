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
    return Stream(group=1, steps=1024, width=16)


def tiles(simd: int | None, itemsize: int) -> Tiles:
    """`itemsize` is that of the sums."""
    if simd is None:
        return Tiles(width=16 // itemsize, rows=8, vectors=2, depth=16, group_x=8, group_y=16)
    vectors = 4 if simd == 64 else 2
    return Tiles(simd // itemsize, rows=6, vectors=vectors, depth=64, blocks_x=2, blocks_y=16)
