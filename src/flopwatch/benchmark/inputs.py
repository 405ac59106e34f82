"""Seeded random host arrays."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.core.machine import total_memory

_WORTH_KEEPING = 1 << 20  # bytes
_MOST_KEPT = 320 << 20


class Draws:
    """Many cases draw the same inputs, and a copy takes a quarter of the time of a draw."""

    def __init__(self, room: int | None = None) -> None:
        self._room = min(_MOST_KEPT, total_memory() // 32) if room is None else room
        self._kept: dict[Hashable, tuple[HostArray, Mapping[str, Any]]] = {}

    def fill(self, array: HostArray, rng: np.random.Generator, *, normal: bool) -> None:
        """Leave the array and the generator just as a draw would."""
        if not _WORTH_KEEPING <= array.nbytes <= self._room // 4:
            _fill(array, rng, normal)
            return
        key = array.shape, array.dtype, normal, _frozen(rng.bit_generator.state)
        if kept := self._kept.pop(key, None):
            array[...], rng.bit_generator.state = kept
        else:
            _fill(array, rng, normal)
        self._kept[key] = kept or (array.copy(), rng.bit_generator.state)
        while sum(each.nbytes for each, _ in self._kept.values()) > self._room:
            del self._kept[next(iter(self._kept))]


def _frozen(state: object) -> Hashable:
    if isinstance(state, Mapping):
        return tuple((name, _frozen(value)) for name, value in state.items())
    return state.tobytes() if isinstance(state, np.ndarray) else repr(state)


def _fill(array: HostArray, rng: np.random.Generator, normal: bool) -> None:
    """Floats get mean 0 and variance 1, and integers their full range."""
    if array.dtype.kind in "biu":
        limits = None if array.dtype.kind == "b" else np.iinfo(array.dtype)
        low, high = (limits.min, limits.max) if limits else (0, 1)
        array[...] = rng.integers(low, high, array.shape, array.dtype, endpoint=True)
    elif array.dtype.kind == "c":
        _fill(array.reshape(-1).view(array.real.dtype), rng, normal)
        array *= math.sqrt(0.5)
    else:
        draw = array if array.itemsize in (4, 8) else np.empty(array.shape, np.float32)
        if normal:
            rng.standard_normal(dtype=draw.dtype, out=draw)
        else:
            rng.random(dtype=draw.dtype, out=draw)
            draw -= 0.5
            draw *= math.sqrt(12)
        if draw is not array:
            array[...] = draw
