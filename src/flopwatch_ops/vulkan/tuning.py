"""Tile sizes by the kind of device. Each field is a placeholder in the shader's source."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tiles:
    """How matmul.wgsl shares out a product."""

    group_x: int
    group_y: int
    rows: int
    columns: int
    depth: int
    staged: bool

    @property
    def shape(self) -> tuple[int, int]:
        return 4 * self.group_y * self.rows, 4 * self.group_x * self.columns

    @property
    def repeats(self) -> dict[str, int]:
        """How far each of the shader's counters runs."""
        staged = self.depth if self.staged else 0
        return {
            "i": self.rows,
            "j": self.columns,
            "u": staged,
            "p": self.rows * staged // self.group_x,
            "q": self.columns * staged // self.group_y,
        }


def tiles(software: bool) -> Tiles:
    if software:
        # On lavapipe a load costs as much as 15 multiply-adds, from workgroup memory too. So the
        # blocks are far larger than the registers, and nothing is staged.
        return Tiles(group_x=4, group_y=4, rows=4, columns=4, depth=1024, staged=False)
    return Tiles(group_x=16, group_y=8, rows=2, columns=1, depth=16, staged=True)


def most_flops(software: bool, integrated: bool, itemsize: int) -> float:
    """Return the work that takes a slow GPU of this kind under a second."""
    if software:
        return 2.0**62
    single, double = (1e10, 2.5e9) if integrated else (2e11, 2.5e10)
    return double if itemsize == 8 else single
