"""Compare an output with what it should be."""

import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.tolerance import default_tolerance, magnitudes
from flopwatch.core.errors import WrongResult

_CHUNK = 1 << 15  # entries; the temporaries of one chunk stay in the cache
_INTEGER_POISON = 0x5A


@dataclass(frozen=True)
class Reference:
    """The right values of an output, in a higher precision or as `Decimal` objects.

    `at` gives their flat positions, if they cover only a sample. An entry's error is taken
    relative to its right value, or to `scale` if that is larger, so that cancellation near zero
    does not count. `scale` defaults to the mean magnitude, masks left out. `tolerance` defaults to
    four times the epsilon of the output's dtype, to more for a long sum, and to zero for integers.
    A returned result has wider defaults.
    """

    values: HostArray
    at: HostArray | None = None
    tolerance: float | None = None
    scale: float | None = None


@dataclass(frozen=True)
class Accuracy:
    error: float
    tolerance: float


Verified = tuple[object, Accuracy | None]
"""The fingerprints of a case's inputs and right result, and its accuracy if it is checked."""


def poison(array: HostArray) -> HostArray:
    """Fill an array with a value that no operation should leave behind, and return it."""
    array.fill(np.nan if array.dtype.kind in "fc" else _INTEGER_POISON)
    return array


def is_poison(array: HostArray) -> HostArray:
    if array.dtype.kind in "fc":
        return np.asarray(np.isnan(array))
    return np.asarray(array == array.dtype.type(_INTEGER_POISON))


def covered(references: Sequence[Reference], size: int) -> HostArray | None:
    """Return the flat positions that the references cover, or None if one of them is whole."""
    if any(each.at is None for each in references):
        return None
    return np.concatenate([_positions(each, size) for each in references])


def _positions(reference: Reference, size: int) -> HostArray:
    at = np.asarray(reference.at).reshape(-1)
    return np.flatnonzero(at) if at.dtype == bool else np.where(at < 0, at + size, at).astype(int)


def entry_name(output: HostArray, position: int) -> str:
    return f"entry {[int(i) for i in np.unravel_index(position, output.shape)]}"


def check(output: HostArray, references: Sequence[Reference], terms: int = 1) -> Accuracy:
    """Return the largest relative error. Raise WrongResult if one is beyond its tolerance.

    `terms` is how many values go into an entry.
    """
    with np.errstate(all="ignore"):
        if output.dtype.kind in "fc" and all(each.at is not None for each in references):
            _check_finite(output, references)
        return max((_compare(output, each, terms) for each in references), key=lambda a: a.error)


def _check_finite(output: HostArray, samples: Sequence[Reference]) -> None:
    """An infinity or a NaN is believed only if a sample has one too."""
    found = output.reshape(-1)
    if np.isfinite(found).all():
        return
    expected = np.concatenate([np.ravel(each.values).astype(np.complex128) for each in samples])
    for kind in (np.isnan, np.isinf):
        if not kind(expected).any() and (odd := kind(found)).any():
            raise _wrong(output, int(odd.argmax()), "a finite number")


def _compare(output: HostArray, reference: Reference, terms: int) -> Accuracy:
    found, values = output.reshape(-1), np.asarray(reference.values)
    expected = values.reshape(-1)
    at = None if reference.at is None else _positions(reference, found.size)
    if at is not None:
        found = found[at]
    if found.size != expected.size or not found.size:
        raise WrongResult(f"the output has {found.size} entries, and its reference {expected.size}")
    if at is None and not _shapes_agree(output.shape, values.shape):
        raise WrongResult(f"the output has shape {output.shape}, and its reference {values.shape}")
    tolerance = reference.tolerance
    if tolerance is None:
        tolerance = default_tolerance(output.dtype, expected, terms)
    tolerance = float(tolerance)
    if found.dtype.kind in "biu" and np.array_equal(found, expected):
        return Accuracy(0.0, tolerance)
    scale, median = magnitudes(expected) if reference.scale is None else (reference.scale, np.inf)
    # Where magnitudes span many orders, the mean would let most entries be anything small. Those
    # that are not subnormal must then still be right to within half of themselves or the median.
    median = max(median, 2 * float(np.finfo(found.dtype).tiny) if found.dtype.kind in "fc" else 2)
    coarse = 0 < tolerance < 0.5 and median / 2 < tolerance * scale
    worst = 0.0
    for start in range(0, found.size, _CHUNK):
        part = slice(start, start + _CHUNK)
        limits = [(tolerance, scale), (0.5, median)] if coarse else [(tolerance, scale)]
        for limit, floor in limits:
            errors = _errors(found[part], expected[part], floor)
            index = start + int(errors.argmax())  # argmax picks a NaN first
            error = float(errors[index - start])
            if not error <= limit:
                position = index if at is None else int(at[index])
                raise _wrong(output, position, _wanted(expected[index], limit, floor))
            if limit == tolerance:
                worst = max(worst, error)
    return Accuracy(worst, tolerance)


def _shapes_agree(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Either may join neighbouring axes of the other, as a flat reference does."""
    ours, theirs = ({1, *itertools.accumulate(shape, operator.mul)} for shape in (one, other))
    return ours <= theirs or theirs <= ours


def _errors(found: HostArray, expected: HostArray, scale: float) -> HostArray:
    if expected.dtype == object:
        gap = np.array([Decimal(x) for x in found.tolist()]) - expected
        gap, expected = gap.astype(np.float64), expected.astype(np.float64)
    elif found.dtype.kind in "iu" and expected.dtype.kind in "iu":
        # Beyond 2**53, float64 would round a difference away.
        gap = np.maximum(np.abs(found.astype(np.float64) - expected), found != expected)
        expected = expected.astype(np.float64)
    else:
        expected = expected.astype(np.result_type(expected, found, np.float64), copy=False)
        gap = found - expected
    errors: HostArray = np.abs(gap) / np.maximum(np.abs(expected), scale)
    if not np.isfinite(errors.max()):
        errors[gap == 0] = 0
        errors[np.isinf(expected) & (found == expected)] = 0
        errors[np.isnan(expected) & np.isnan(found)] = 0
    return errors


def _text(value: np.generic | Decimal) -> str:
    return str(value) if isinstance(value, np.integer | np.bool_ | int) else f"{value:.9g}"


def _wanted(value: np.generic | Decimal, tolerance: float, scale: float) -> str:
    size = abs(np.asarray(value).astype(np.complex128))
    if not tolerance or not np.isfinite(size):
        return f"exactly {_text(value)}"
    wanted = f"{_text(value)} within a relative {tolerance:.1e}"
    return f"{wanted} of the scale, {scale:.3g}" if scale > size else wanted


def _wrong(output: HostArray, position: int, wanted: str) -> WrongResult:
    entry = output.reshape(-1)[position : position + 1]
    unwritten = entry.dtype != bool and is_poison(entry)[0]
    state = _text(entry[0]) + (", as if never written" if unwritten else "")
    return WrongResult(
        f"wrong result: {entry_name(output, position)} is {state}; expected {wanted}"
    )
