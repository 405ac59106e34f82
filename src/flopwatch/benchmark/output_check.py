"""The result check of a call that fills the outputs that its setup has allocated."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.agreement import Right, from_baseline
from flopwatch.benchmark.check import Check
from flopwatch.benchmark.operands import CHANGED_INPUT, Input, Output, fingerprint
from flopwatch.benchmark.probes import probe
from flopwatch.benchmark.reference import Accuracy, Reference, check, covered
from flopwatch.benchmark.values import is_array, to_host
from flopwatch.core.errors import WrongResult
from flopwatch.devices.dtypes import Narrow
from flopwatch.devices.reachable import reachable

Expected = HostArray | Reference | Sequence["Expected"]


class OutputCheck(Check):
    """It compares what the timed calls themselves have left in the poisoned outputs.

    Only a case that is not yet `verified` gets further calls, and has its device's inputs read.
    """

    def start(self) -> None:
        self.outputs = self._operation.operands.outputs
        if not self.verified:
            _ = self._operation.held  # before a call can add its cache
        if self.outputs[1:]:
            self.arm()

    def note_first_call(self, parts: list[tuple[str, Any]]) -> None:
        if self.outputs[1:]:
            near = reachable(self._operation.call)
            self.outputs[:-1] = [each for each in self.outputs[:-1] if not each.is_abandoned(near)]
        super().note_first_call(parts)

    def arm(self) -> None:
        self._operation.operands.poison()

    def verify(self, seconds: float) -> tuple[Accuracy | None, HostArray | None]:
        self._device.wait()
        changed = [each for each in self._inputs if each.has_changed()]
        outputs = [output.read() for output in self.outputs]
        prints = [each.fingerprint for each in self._inputs], list(map(fingerprint, outputs))
        if self.verified and self.verified[0] == prints and not changed:
            return self.verified[1], outputs[-1]  # a reference takes longer than a call
        try:
            expected, checked = self._source()
            references = expected()
            accuracy, last = self._compare(references)
        except WrongResult as error:
            if not changed:
                raise
            raise WrongResult(
                f"{error}; the operation also changed one of its inputs, unless that is scratch"
            ) from None
        if not self.verified:
            pairs = zip(references, self.outputs, strict=True)
            positions = [covered(each, output.size) for each, output in pairs]
            probe(self._device, self._operation.call, seconds, self.outputs, positions)
            last = last.copy()
            if not (changed or self._follows_an_input(prints[1])):
                self._require_no_cache()
        if changed:
            self._require_scratch(changed, expected)
        self.verified = prints, accuracy if checked else None
        return self.verified[1], last

    def _follows_an_input(self, prints: list[tuple[int, bytes]]) -> bool:
        floats = (e for e in self._inputs if e.host.dtype.kind in "fc" and e.host.flags.writeable)
        if not (first := next(floats, None)):
            return False
        with contextlib.suppress(Exception), np.errstate(all="ignore"), first.nudged():
            self._operation.call()
            self._device.wait()
            return [fingerprint(output.read()) for output in self.outputs] != prints
        return True

    def _require_no_cache(self) -> None:
        if self._ignores_inputs(result := self._result()):
            self._require_same_right(result)

    def _source(self) -> tuple[Callable[[], list[list[Reference]]], bool]:
        """An unchecked case must at least write its whole output, and write it again."""
        if reference := self._expectation.reference:
            return lambda: self._by_output(reference()), True
        own = self._operation.copies([])
        rights = self._expectation.rights(self._operation)
        if rights is not None and len(rights) != len(own):
            raise WrongResult(f"it has {len(own)} outputs, and the baseline {len(rights)}")
        pairs = zip(rights or from_baseline(own), own, strict=True)
        references = [[self._standard.completed(right, value.dtype)] for right, value in pairs]
        return lambda: references, rights is not None

    def _by_output(self, declared: Expected) -> list[list[Reference]]:
        parts = declared if self.outputs[1:] and isinstance(declared, list | tuple) else [declared]
        if len(parts) != len(self.outputs):
            raise WrongResult(
                f"setup allocates {len(self.outputs)} outputs, and reference returns {len(parts)}; "
                "return a list with one for each, and allocate scratch with self.upload"
            )
        pairs = zip(parts, self.outputs, strict=True)
        return [
            [self._usable(each, output) for each in _references(part)] for part, output in pairs
        ]

    def _usable(self, reference: Reference, output: Output) -> Reference:
        if is_array(reference.values) and not isinstance(reference.values, np.ndarray):
            reference = replace(reference, values=to_host(reference.values, self._device))
        if isinstance(output.dtype, Narrow) or self._standard.tolerance is not None:
            return self._standard.completed(Right("", reference), output.dtype)
        return reference

    def _compare(self, references: list[list[Reference]]) -> tuple[Accuracy, HostArray]:
        accuracies = []
        for number, (output, each) in enumerate(zip(self.outputs, references, strict=True), 1):
            found = output.read()
            try:
                accuracies.append(check(found, each, self._standard.terms // max(1, output.size)))
            except WrongResult as error:
                if len(self.outputs) == 1:
                    raise
                raise WrongResult(f"{error} (output {number} of {len(self.outputs)})") from None
        return max(accuracies, key=lambda each: each.error), found

    def _require_scratch(
        self, changed: list[Input], expected: Callable[[], list[list[Reference]]]
    ) -> None:
        """An array is scratch if neither the reference nor the operation needs what it holds."""
        for each in changed:
            each.wipe()
        try:
            references = expected()
            self._compare(references)
            self._operation.call()
            self._device.wait()
            self._compare(references)
        except Exception as error:  # either may refuse a wiped input in a way of its own
            raise WrongResult(CHANGED_INPUT) from error


def _references(declared: Any) -> list[Reference]:
    several = isinstance(declared, list) or (
        isinstance(declared, tuple) and any(isinstance(each, Reference) for each in declared)
    )
    parts = declared if several else [declared]
    if not parts:
        raise WrongResult("reference returns an empty list")
    return [each if isinstance(each, Reference) else Reference(each) for each in parts]
