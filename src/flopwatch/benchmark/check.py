"""What the checks of outputs and of returned values have in common."""

from abc import ABC, abstractmethod
from typing import Any

from flopwatch.arrays import HostArray
from flopwatch.benchmark.agreement import Standard
from flopwatch.benchmark.expectation import Expectation
from flopwatch.benchmark.operation import Operation
from flopwatch.benchmark.reference import Accuracy, Verified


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
