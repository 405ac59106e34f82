"""The result check of a call that returns its result, or that works in place."""

import contextlib
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.agreement import from_baseline
from flopwatch.benchmark.check import CACHED, Check, are_equal
from flopwatch.benchmark.operands import CHANGED_INPUT, fingerprint, unlike
from flopwatch.benchmark.probes import affordable_calls
from flopwatch.benchmark.reference import Accuracy
from flopwatch.benchmark.values import Value, overwrite, spoiler, to_host
from flopwatch.core.errors import Mistake, WrongResult

_MOST_PARTS = 16


class ReturnCheck(Check):
    """The checked calls follow the timed ones, so that nothing holds a result during those."""

    def start(self) -> None:
        self._held = self._operation.held if self.verified is None else []

    def note_first_call(self, parts: list[tuple[str, Any]]) -> None:
        self._spoilers = [spoiler(part) for _, part in parts[:_MOST_PARTS]]
        super().note_first_call(parts)

    def arm(self) -> None:
        pass

    def _run(self) -> list[tuple[str, Any]]:
        return self._operation.run(lambda: [spoil() for spoil in self._spoilers])

    def _result(self) -> list[Value]:
        return self._operation.copies(self._run())

    def verify(self, seconds: float) -> tuple[Accuracy | None, HostArray | None]:
        operation, probing = self._operation, self.verified is None
        parts = self._run()
        result = operation.copies(parts)
        if not result:
            if self._expectation.reference or self._expectation.rights(operation):
                raise Mistake(
                    "the call returns no array or number to set against the right one; "
                    "return its result, or allocate that with self.output"
                )
            if not operation.reset:
                self._require_inputs_kept(result)
            self.verified = None, None
            return None, None
        prints = [each.fingerprint for each in self._inputs], [fingerprint(v.host) for v in result]
        if self.verified and self.verified[0] == prints:
            return self.verified[1], result[-1].host
        if not operation.reset:
            self._require_inputs_kept(result)
        again = self._after_marking(parts, result) if probing else result
        del parts
        repeats = affordable_calls(seconds) if probing else 0
        further = [again, *(self._result() for _ in range(repeats))]
        deaf = probing and self._ignores_inputs(result)

        accuracy = None
        if (rights := self._expectation.rights(operation)) is not None:
            try:
                accuracy = self._standard.compare(result, rights)
                for other in (each for each in further if not are_equal(each, result)):
                    self._standard.compare(other, rights)
            except WrongResult as error:
                if operation.reset or self._standard.agree(again, from_baseline(result)):
                    raise
                raise WrongResult(
                    f"{error}; the next call gave another result: if the calls build on each "
                    "other, define reset()"
                ) from None
        if deaf:
            self._require_same_right(result)
        self.verified = prints, accuracy
        return accuracy, result[-1].host

    def _require_inputs_kept(self, result: list[Value]) -> None:
        """An array that has changed is scratch if the call does not need what it holds."""
        if changed := [each for each in self._inputs if each.has_changed()]:

            def outcome(returned: list[Value]) -> list[Value]:
                hosts = () if returned else (each.now() for each in changed)
                return returned or [Value("", host, host.dtype) for host in hosts]

            before = outcome(result)
            for each in changed:
                each.wipe()
            with contextlib.suppress(Exception):  # it may refuse a wiped input
                is_number = all(not np.isnan(v.host).all() for v in before if v.dtype.kind in "fc")
                if is_number and self._standard.agree(
                    outcome(self._result()), from_baseline(before)
                ):
                    return
            raise WrongResult(CHANGED_INPUT)

    def _after_marking(self, parts: list[tuple[str, Any]], result: list[Value]) -> list[Value]:
        """Make one entry of each returned array wrong, and return the next call's result.

        A call may return a view of its input. The mark would spoil that, so it is undone first.
        """
        hosts = {v.path: v.host for v in result if v.host.size and v.host.dtype != object}
        returned = [] if self._operation.operands.outputs else parts[:_MOST_PARTS]
        arrays = [(path, part) for path, part in returned if path in hosts]
        before = self._held_prints()
        marked = {}
        for path, array in arrays:
            wrong = hosts[path].copy()
            middle = wrong.reshape(-1)[wrong.size // 2 :][:1]
            middle[:] = unlike(middle)
            if overwrite(array, wrong, self._device):
                marked[path] = array, fingerprint(wrong)
        try:
            if marked and self._held_prints() == before:
                again = self._result()
                if any(fingerprint(v.host) == marked[v.path][1] for v in again if v.path in marked):
                    raise WrongResult(CACHED.format("the call returns an earlier call's array"))
                return again
        finally:
            for path, (array, _) in marked.items():
                overwrite(array, hosts[path], self._device)
        return self._result()

    def _held_prints(self) -> list[object]:
        prints: list[object] = []
        for array in self._held:
            with contextlib.suppress(Exception):  # it only looks like an array
                prints.append(fingerprint(to_host(array, self._device)))
        return prints
