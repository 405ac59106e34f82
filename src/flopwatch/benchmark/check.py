"""What the checks of outputs and of returned values have in common."""

import contextlib
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.agreement import Standard
from flopwatch.benchmark.expectation import Expectation
from flopwatch.benchmark.operands import fingerprint
from flopwatch.benchmark.operation import Operation
from flopwatch.benchmark.reference import Accuracy, Verified
from flopwatch.benchmark.values import Value
from flopwatch.core.errors import WrongResult

CACHED = "wrong result: it is cached: {}; clear the cache in the timed call"


class Check(ABC):
    """After the setup come `start`, `note_first_call`, `arm`, the timed calls and `verify`."""

    def __init__(
        self,
        operation: Operation,
        expectation: Expectation,
        standard: Standard,
        verified: Verified | None,
    ) -> None:
        self.verified = verified
        self._operation, self._expectation, self._standard = operation, expectation, standard
        self._device, self._inputs = operation.operands.device, operation.operands.inputs

    @abstractmethod
    def start(self) -> None: ...

    def note_first_call(self, parts: list[tuple[str, Any]]) -> None:
        if self.verified is None and not self._operation.reset:
            for each in self._inputs:
                each.has_changed(on_device=False)  # an even number of calls may undo a change

    @abstractmethod
    def arm(self) -> None: ...

    @abstractmethod
    def verify(self, seconds: float) -> tuple[Accuracy | None, HostArray | None]:
        """Return the worst error, unless the case is unchecked, and the result's last part."""

    def _result(self) -> list[Value]:
        return self._operation.result()

    def _ignores_inputs(self, result: list[Value]) -> bool:
        """Say whether the result stays the same, bit for bit, when all that it may read changes."""
        with (
            contextlib.suppress(Exception),  # one that refuses the values has looked at them
            np.errstate(all="ignore"),
            self._operation.varied(result) as whole,
        ):
            return whole and are_equal(self._result(), result)
        return False

    def _require_same_right(self, result: list[Value]) -> None:
        """A result that ignores its inputs is honest only if the right one does too."""
        others = self._expectation.varied_rights(self._operation, result)
        if others and not self._standard.agree(result, others):
            raise WrongResult(CACHED.format("it stays the same when the inputs change"))


def are_equal(one: list[Value], other: list[Value]) -> bool:
    return [fingerprint(each.host) for each in one] == [fingerprint(each.host) for each in other]
