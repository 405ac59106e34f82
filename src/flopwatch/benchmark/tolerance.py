"""How far an entry may be from its right value, where a reference does not say."""

import math
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray

_SAMPLE = 4096
_LEAST_MASK = 1e3  # by ratios alone, 1 among rounding residues would look like 1e9 among ones
_MASK_GAP = 100


def _sample(values: HostArray) -> HostArray:
    return values[:: max(1, values.size // _SAMPLE)]


def default_tolerance(dtype: np.dtype[Any], expected: HostArray, terms: int) -> float:
    """`terms` is how many values go into an entry. The roundings of their sum are a random walk."""
    if dtype.kind not in "fc":
        return 0.0
    epsilon = float(np.finfo(dtype).eps)
    if terms <= 1 or _is_selection(dtype, _sample(expected)):
        return 4 * epsilon
    accumulator = float(np.finfo(np.promote_types(dtype, np.float32)).eps)
    return 4 * max(epsilon, accumulator * math.sqrt(terms))


def _is_selection(dtype: np.dtype[Any], expected: HostArray) -> bool:
    """A maximum or a gather rounds nothing. Only a dtype narrower than float64 can show that."""
    narrow = np.finfo(dtype).bits < 64
    return narrow and bool((expected.real == expected.real.astype(np.finfo(dtype).dtype)).all())


def magnitudes(expected: HostArray) -> tuple[float, float]:
    """Return the mean magnitude and the median nonzero one, without masks, infinities and NaN."""
    sizes = _sorted_magnitudes(_sample(expected))
    usual = _without_masks(sizes)
    # A sample that meets a mask may have met little else.
    if usual.size < sizes.size or not ((usual > 0) & (usual < _LEAST_MASK)).any():
        sizes = _without_masks(_sorted_magnitudes(expected))
    nonzero = sizes[sizes.searchsorted(0, "right") :]
    if not nonzero.size:
        return 0.0, 0.0
    return float((sizes / sizes.size).sum()), float(nonzero[nonzero.size // 2])


def _sorted_magnitudes(values: HostArray) -> HostArray:
    wide = np.complex128 if values.dtype.kind in "cO" else np.float64
    sizes = np.sort(np.abs(values.astype(wide, copy=False)))
    return sizes[: sizes.searchsorted(np.inf)]


def _without_masks(sizes: HostArray) -> HostArray:
    """Drop each group of huge values that a wide gap parts from the rest, however many they are."""
    zeros = sizes.searchsorted(0, "right")
    gaps = (sizes[1:] >= _LEAST_MASK) & (sizes[1:] / _MASK_GAP > sizes[:-1])
    for start in np.flatnonzero(gaps)[::-1] + 1:
        # In any data, the few values nearest to zero may lie far below the others by chance.
        repeated = np.ptp(sizes[start : start + 2]) < sizes[start] / 1000
        if start - zeros >= 4 or repeated or sizes[-1] / 2 < sizes[start]:
            sizes = sizes[:start]
    return sizes
