"""The result check of one case: its outputs are right, and its inputs are as they were."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from flopwatch.arrays import HostArray
from flopwatch.benchmark.operands import Input, Output, fingerprint
from flopwatch.benchmark.probes import probe
from flopwatch.benchmark.reference import Accuracy, Reference, check, covered
from flopwatch.core.errors import WrongResult
from flopwatch.devices.base import Call, Device
from flopwatch.devices.reachable import reachable

Expected = HostArray | Reference | Sequence["Expected"]

Verified = tuple[object, float, float]
"""The fingerprints of a case's inputs and right outputs, their error and its tolerance."""


class ResultCheck:
    """Setup adds the arrays. Then come `seal`, `first_call`, `poison`, more calls and `verify`."""

    def __init__(self, device: Device[Any], name: str) -> None:
        self.outputs: list[Output] = []
        self.verified: Verified | None = None
        self._device, self._name = device, name
        self._inputs: list[Input] = []
        self._terms = 1
        self._drawn: list[weakref.ref[HostArray]] = []

    @property
    def probing(self) -> bool:
        """Whether to make further calls and read the device's inputs. Once for a case is enough."""
        return self.verified is None

    def add_upload(self, host: HostArray, array: Any) -> None:
        if host.size:
            self._inputs.append(Input(self._device, host, array))

    def add_host_array(self, host: HostArray) -> None:
        """Watch an array that may never be uploaded, if it outlives the setup."""
        self._drawn.append(weakref.ref(host))

    def seal(self) -> None:
        if not self.outputs:
            raise TypeError(f"{self._name}.setup must allocate with self.output(shape)")
        uploaded = {id(each.host) for each in self._inputs}
        for host in (ref() for ref in self._drawn):
            if host is not None and id(host) not in uploaded:
                self.add_upload(host, None)
        self._device.wait()
        for each in self._inputs:
            each.seal(on_device=self.probing)

    def first_call(self, call: Call) -> None:
        if self.outputs[1:]:
            self.poison()
        self._device.follow(call)
        self._device.wait()
        if self.outputs[1:]:
            near = reachable(call)
            self.outputs[:-1] = [each for each in self.outputs[:-1] if not each.is_abandoned(near)]
        for each in self._inputs if self.probing else ():
            each.has_changed(on_device=False)  # an even number of calls may undo a change

    def poison(self) -> None:
        self._device.wait()
        for output in self.outputs:
            output.poison()

    def verify(
        self, reference: Callable[[], Expected], call: Call, seconds: float, flops: int
    ) -> tuple[Accuracy, HostArray]:
        """Return the worst error and the last output. `seconds` and `flops` are those of a call."""
        self._device.wait()
        self._terms = max([flops // 2, *(each.host.size for each in self._inputs)])
        changed = [each for each in self._inputs if each.has_changed()]
        outputs = [output.read() for output in self.outputs]
        prints = [each.fingerprint for each in self._inputs], list(map(fingerprint, outputs))
        if self.verified and self.verified[0] == prints and not changed:
            return Accuracy(*self.verified[1:]), outputs[-1]  # a reference takes longer than a call
        try:
            references = self._by_output(reference())
            accuracy, last = self._compare(references)
        except WrongResult as error:
            if not changed:
                raise
            raise WrongResult(
                f"{error}; the operation also changed one of its inputs, unless that is scratch"
            ) from None
        if self.probing:
            pairs = zip(references, self.outputs, strict=True)
            positions = [covered(each, output.size) for each, output in pairs]
            probe(self._device, call, seconds, self.outputs, positions)
        if changed:
            self._require_scratch(changed, reference, call)
        self.verified = prints, accuracy.error, accuracy.tolerance
        return accuracy, last

    def _by_output(self, declared: Expected) -> list[list[Reference]]:
        if len(self.outputs) == 1:
            return [_references(declared)]
        parts = declared if isinstance(declared, list | tuple) else [declared]
        if len(parts) != len(self.outputs):
            raise WrongResult(
                f"setup allocates {len(self.outputs)} outputs, and reference returns {len(parts)}; "
                "return a list with one for each, and allocate scratch with self.upload"
            )
        return [_references(part) for part in parts]

    def _compare(self, references: list[list[Reference]]) -> tuple[Accuracy, HostArray]:
        accuracies = []
        for number, (output, each) in enumerate(zip(self.outputs, references, strict=True), 1):
            found = output.read()
            try:
                accuracies.append(check(found, each, self._terms // max(1, output.size)))
            except WrongResult as error:
                if len(self.outputs) == 1:
                    raise
                raise WrongResult(f"{error} (output {number} of {len(self.outputs)})") from None
        return max(accuracies, key=lambda each: each.error), found

    def _require_scratch(
        self, changed: list[Input], reference: Callable[[], Expected], call: Call
    ) -> None:
        """An array is scratch if neither the reference nor the operation needs what it holds."""
        for each in changed:
            each.wipe()
        try:
            references = self._by_output(reference())
            self._compare(references)
            call()
            self._device.wait()
            self._compare(references)
        except Exception as error:  # either may refuse a wiped input in a way of its own
            raise WrongResult("wrong result: the operation changed one of its inputs") from error


def _references(declared: Any) -> list[Reference]:
    several = isinstance(declared, list) or (
        isinstance(declared, tuple) and any(isinstance(each, Reference) for each in declared)
    )
    parts = declared if several else [declared]
    if not parts:
        raise WrongResult("reference returns an empty list")
    return [each if isinstance(each, Reference) else Reference(each) for each in parts]
