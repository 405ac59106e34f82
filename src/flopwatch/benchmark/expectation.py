"""Where the right result of a case comes from."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flopwatch.benchmark.agreement import Right, from_baseline, from_reference
from flopwatch.benchmark.operation import Operation, Twin, seed_libraries
from flopwatch.benchmark.values import Value
from flopwatch.core.errors import Skip, WrongResult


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
        try:
            return self._of_twin(None) if self.has_baseline else None
        except Exception as error:
            # The other implementations may be wanted just where the baseline cannot go.
            kind = type(error).__name__
            if isinstance(error, Skip | MemoryError) or "OutOfMemory" in kind:
                return None
            raise WrongResult(
                f"not checked: the baseline fails when it is set up beside it ({kind}: {error})"
            ) from None

    def varied_rights(self, operation: Operation, result: list[Value]) -> list[Right] | None:
        """Return the right result of the inputs that `Operation.varied` makes, if there is one."""
        with contextlib.suppress(Exception):
            if not self.reference:
                return self._of_twin(result)
            with operation.varied(result):
                return self.rights(operation)
        return None

    def _of_twin(self, varied: list[Value] | None) -> list[Right] | None:
        if not self.twin:
            return None
        with self.twin() as twin, twin.varied(varied) if varied else contextlib.nullcontext():
            return from_baseline(twin.result())
