"""Compare the parts of a result with those of a reference or of the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from flopwatch.benchmark.pending import finished
from flopwatch.benchmark.reference import Accuracy, Reference, check
from flopwatch.benchmark.tolerance import close_enough
from flopwatch.benchmark.values import Value, value_of
from flopwatch.core.errors import WrongResult
from flopwatch.devices.base import Device
from flopwatch.devices.dtypes import DType, epsilon

_NEAR = 10  # times the tolerance


@dataclass(frozen=True)
class Right:
    """What one part must be. The baseline also fixes its shape, and the `dtype` that it needs."""

    path: str
    reference: Reference
    dtype: DType | None = None


def from_reference(declared: Any, device: Device[Any]) -> list[Right]:
    rights = []
    for path, part in finished(declared, device):
        reference = part if isinstance(part, Reference) else Reference(part)
        if isinstance(reference.values, list | tuple):
            reference = replace(reference, values=np.asarray(reference.values))
        if value := value_of(path, reference.values, device):
            rights.append(Right(path, replace(reference, values=value.host)))
    return rights


def from_baseline(values: Sequence[Value]) -> list[Right]:
    return [Right(value.path, Reference(value.host), value.dtype) for value in values]


@dataclass(frozen=True)
class Standard:
    """`dtype` is the case's, and `terms` how many values go into a whole result."""

    dtype: DType
    terms: int
    tolerance: float | None
    preallocated: bool

    def completed(self, right: Right, found: DType) -> Reference:
        """Fill in the tolerance and the scale that the benchmark has left open."""
        reference, own = right.reference, right.dtype or found
        if reference.tolerance is not None:
            return reference
        if self.tolerance is not None and own.kind in "fc":
            return replace(reference, tolerance=self.tolerance)
        # A float32 sum of bfloat16 products is only as good as those.
        dtype = max(own, self.dtype, key=epsilon) if own.kind in "fc" else own
        values = np.ravel(reference.values)
        tolerance, scale = close_enough(dtype, values, self.terms // max(1, values.size))
        scale = scale if reference.scale is None else reference.scale
        return replace(reference, tolerance=tolerance, scale=scale)

    def compare(self, found: Sequence[Value], rights: Sequence[Right]) -> Accuracy:
        """Return the largest error, or raise WrongResult."""
        source = "the baseline" if rights and rights[0].dtype else "the reference"
        if self.preallocated:  # several references may describe one output
            described = [v for r in rights for v in found if r.path.startswith(v.path)]
            if len(described) == len(rights) and {*map(id, described)} == {*map(id, found)}:
                found = [replace(v, path=r.path) for v, r in zip(described, rights, strict=True)]
        ours, theirs = ([each.path for each in parts] for parts in (found, rights))
        if ours != theirs and (len(ours), len(theirs)) != (1, 1):
            raise WrongResult(
                f"wrong result: the call returns {_form(ours)}, and {source} {_form(theirs)}"
            )
        accuracies = [Accuracy(0.0, 0.0)]
        for value, right in zip(found, rights, strict=True):
            where = f" in the result's {value.path}" if value.path else ""
            shape = right.reference.values.shape
            if right.dtype and value.host.shape != shape:
                raise WrongResult(
                    f"wrong result: the shape{where} is {value.host.shape}, "
                    f"and that of {source} {shape}"
                )
            if not (value.host.size or right.reference.values.size):
                continue
            reference = self.completed(right, value.dtype)
            try:
                accuracies.insert(0, check(value.host, [reference]))
            except WrongResult as error:
                hint = "; if that is rounding, set check_tolerance" * _is_near(value, reference)
                raise WrongResult(f"{error} (against {source}{where}){hint}") from None
        return max(accuracies, key=lambda each: each.error)

    def agree(self, found: Sequence[Value], rights: Sequence[Right]) -> bool:
        try:
            self.compare(found, rights)
        except WrongResult:
            return False
        return True


def _is_near(value: Value, reference: Reference) -> bool:
    try:
        check(value.host, [replace(reference, tolerance=_NEAR * (reference.tolerance or 0))])
    except WrongResult:
        return False
    return True


def _form(paths: Sequence[str]) -> str:
    if not any(paths):
        return "one value" if paths else "no array or number"
    return f"numbers in {', '.join(paths[:6])}{' and more' * (len(paths) > 6)}"
