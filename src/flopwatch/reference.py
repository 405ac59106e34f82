"""Check an output against what it should be."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.errors import WrongResult

_CHUNK = 1 << 15  # entries; the temporaries of one chunk stay in the cache


@dataclass(frozen=True)
class Reference:
    """The right values of an output, in a higher precision or as `Decimal` objects.

    `at` gives their flat positions, if they cover only a sample. An entry's error is taken
    relative to its right value, or to `scale` if that is larger, so that cancellation near zero
    does not count. `scale` defaults to the mean magnitude. `tolerance` defaults to four times the
    epsilon of the output's dtype, and to zero for integers.
    """

    values: HostArray
    at: HostArray | None = None
    tolerance: float | None = None
    scale: float | None = None


@dataclass(frozen=True)
class Accuracy:
    error: float
    tolerance: float


def poison(array: HostArray) -> HostArray:
    """Fill an array with a value that no operation should leave behind, and return it."""
    array.fill(np.nan if array.dtype.kind in "fc" else 0x5A)
    return array


def fingerprint(array: HostArray) -> tuple[int, bytes]:
    """Tell cheaply whether an array has changed: a sum of all its bits, and a sample in order."""
    flat = array.ravel()
    bits = flat.view(np.uint8)
    words = bits[: bits.size // 8 * 8].view(np.uint64)
    return int(words.sum()), bits[-8:].tobytes() + flat[:: max(1, flat.size // 256)].tobytes()


def check(output: HostArray, reference: Reference) -> Accuracy:
    """Return the largest relative error. Raise WrongResult if it is beyond the tolerance."""
    found = output.reshape(-1)
    expected = np.asarray(reference.values).reshape(-1)
    if reference.at is not None:
        if np.isnan(found).any():
            raise WrongResult(_describe(output, int(np.isnan(found).argmax()), "a number"))
        found = found[reference.at]
    if found.size != expected.size or not found.size:
        raise WrongResult(f"the output has {found.size} entries, and its reference {expected.size}")
    tolerance = reference.tolerance
    if tolerance is None:
        tolerance = 4 * float(np.finfo(output.dtype).eps) if output.dtype.kind in "fc" else 0.0
    scale = reference.scale
    if scale is None:
        typical = np.abs(expected[:: max(1, expected.size // 4096)].astype(np.complex128))
        scale = float(np.nan_to_num(typical, posinf=0).mean())
    worst = 0.0
    for start in range(0, found.size, _CHUNK):
        part = slice(start, start + _CHUNK)
        errors = _errors(found[part], expected[part], scale)
        index = start + int(errors.argmax())  # argmax picks a NaN first
        error = float(errors[index - start])
        if not error <= tolerance:
            position = index if reference.at is None else int(reference.at[index])
            wanted = f"{expected[index]:.9g} within {tolerance:.1e}"
            raise WrongResult(_describe(output, position, wanted))
        worst = max(worst, error)
    return Accuracy(worst, tolerance)


def _errors(found: HostArray, expected: HostArray, scale: float) -> HostArray:
    with np.errstate(all="ignore"):
        if expected.dtype == object:
            gap = np.array([Decimal(x) for x in found.tolist()]) - expected
            gap, expected = gap.astype(np.float64), expected.astype(np.float64)
        else:
            expected = expected.astype(np.result_type(expected, found, np.float64), copy=False)
            gap = found - expected
        errors: HostArray = np.abs(gap) / np.maximum(np.abs(expected), scale)
    if not np.isfinite(errors.max()):
        errors[found == expected] = 0  # zero against zero, or the same infinity
    return errors


def _describe(output: HostArray, position: int, wanted: str) -> str:
    entry = output.reshape(-1)[position : position + 1]
    index = [int(i) for i in np.unravel_index(position, output.shape)]
    unwritten = np.array_equal(entry, poison(entry.copy()), equal_nan=True)
    state = f"{entry[0]}, as if never written" if unwritten else f"{entry[0]:.9g}"
    return f"wrong result: entry {index} is {state}; expected {wanted}"
