"""Where the right result of a case comes from."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flopwatch.benchmark.agreement import Right, from_baseline, from_reference
from flopwatch.benchmark.operation import Operation, Twin, seed_libraries
from flopwatch.benchmark.values import Value


@dataclass(frozen=True)
class Expectation:
    """`reference` wins over the baseline. With neither, the case is unchecked."""

    reference: Callable[[], Any] | None
    twin: Twin | None = None
    has_baseline: bool = False

    def rights(self, operation: Operation) -> list[Right] | None:
        if self.reference:
            seed_libraries()
            operation.prepare()
            return from_reference(self.reference(), operation.operands.device)
        return self._of_twin(None) if self.has_baseline else None

    def varied_rights(self, operation: Operation, result: list[Value]) -> list[Right] | None:
        """Return the right result of the inputs that `Operation.varied` makes."""
        if not self.reference:
            return self._of_twin(result)
        with contextlib.suppress(Exception), operation.varied(result):
            return self.rights(operation)
        return None

    def _of_twin(self, varied: list[Value] | None) -> list[Right] | None:
        """A baseline that cannot run, as for want of memory, says why in its own case."""
        if self.twin:
            with (
                contextlib.suppress(Exception),
                self.twin() as twin,
                twin.varied(varied) if varied else contextlib.nullcontext(),
            ):
                return from_baseline(twin.result())
        return None
