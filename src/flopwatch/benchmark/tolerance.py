"""How far an entry may be from its right value, where a reference does not say."""

import math
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.devices.dtypes import DType, epsilon

_SAMPLE = 4096
_LEAST_MASK = 1e3  # by ratios alone, 1 among rounding residues would look like 1e9 among ones
_MASK_GAP = 100
# The relative and absolute tolerances of torch.testing.assert_close, by the bits of a fraction.
_CLOSE = {52: (1e-7, 1e-7), 23: (1.3e-6, 1e-5), 10: (1e-3, 1e-5), 7: (1.6e-2, 1e-5)}
_MOST_SLACK = 100  # times the mean magnitude; an absolute tolerance would pass a long softmax of 0
_SLACK = (
    4  # times the mean magnitude, since intermediates are rounded at the size of the largest terms
)


def _sample(values: HostArray) -> HostArray:
    return values[:: max(1, values.size // _SAMPLE)]


def default_tolerance(dtype: np.dtype[Any], expected: HostArray, terms: int) -> float:
    """`terms` is how many values go into an entry. The roundings of their sum are a random walk."""
    if dtype.kind not in "fc":
        return 0.0
    if terms <= 1 or _is_selection(dtype, _sample(expected)):
        return 4 * epsilon(dtype)
    accumulator = float(np.finfo(np.promote_types(dtype, np.float32)).eps)
    return 4 * max(epsilon(dtype), accumulator * math.sqrt(terms))


def close_enough(dtype: DType, expected: HostArray, terms: int) -> tuple[float, float]:
    """Return the tolerance and the scale for results of a library, whose rounding is unknown."""
    if not (step := epsilon(dtype)):
        return 0.0, 0.0
    scale = magnitudes(expected)[0]
    if (bits := round(-math.log2(step))) < min(_CLOSE):
        return step, scale  # fp8: the two may round to neighbours
    relative, absolute = _CLOSE.get(bits, _CLOSE[52])
    accumulator = min(step, epsilon(np.dtype(np.float32)))
    tolerance = max(relative + absolute, 4 * step, 4 * accumulator * math.sqrt(terms))
    floor = min(_MOST_SLACK * scale or math.inf, absolute / tolerance)
    largest = float(_sorted_magnitudes(_sample(expected)).max(initial=scale))
    return tolerance, max(floor, min(_SLACK * scale, largest))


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
