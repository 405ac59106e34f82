"""Take device cases through their rounds, with fresh workers in each."""

import contextlib
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from flopwatch.core.case import Case
from flopwatch.core.console import Progress
from flopwatch.core.errors import Skip
from flopwatch.core.machine import allowed_cores
from flopwatch.core.records import CaseResult, DeviceInfo
from flopwatch.measure.calibration import calibration_on
from flopwatch.measure.connection import Failure, Worker
from flopwatch.measure.lock import machine_lock
from flopwatch.measure.process import Launch
from flopwatch.worker.plan import Plan


@dataclass(frozen=True)
class Measurement:
    devices: tuple[DeviceInfo, ...]
    results: tuple[CaseResult, ...]


def open_workers(
    launch: Launch, devices: Iterable[str], stack: contextlib.ExitStack
) -> dict[str, tuple[Worker, DeviceInfo]]:
    """Start a worker per device. They start side by side, since nothing is timed meanwhile."""
    workers = {
        device: stack.enter_context(contextlib.closing(Worker(launch))) for device in devices
    }
    for device, worker in workers.items():
        worker.send("open", device)
    return {device: (worker, worker.opened(device)) for device, worker in workers.items()}


def probe(launch: Launch, names: Iterable[str]) -> list[DeviceInfo]:
    with contextlib.ExitStack() as stack:
        return [info for _, info in open_workers(launch, names, stack).values()]


class Rounds:
    """The state of a run. A case that fails or is skipped takes no part in later rounds."""

    def __init__(self, launch: Launch, cases: Sequence[Case], plan: Plan) -> None:
        self.cases = cases
        self.total = max((plan.rounds(case) for case in cases), default=0)
        self.done = 0
        self.devices: dict[str, DeviceInfo] = {}
        self.output: dict[Case, str] = {}
        self.seconds: dict[str, float] = defaultdict(float)
        """The time spent on each benchmark."""
        self._launch = launch
        self._plan = plan
        self._parts: dict[Case, list[CaseResult]] = defaultdict(list)
        cores = frozenset(plan.attributes.get("cpu_affinity") or allowed_cores())
        self._calibration = calibration_on(cores) if plan.ceilings else None

    def has_run(self, case: Case) -> bool:
        return bool(self._parts[case])

    def is_settled(self, case: Case) -> bool:
        parts = self._parts[case]
        if not parts or parts[-1].status != "ok":
            return bool(parts)
        return len(parts) >= self._plan.rounds(case, parts[0].value or 0.0)

    def result(self, case: Case) -> CaseResult | None:
        """Sum up the rounds so far. A failure in any of them stands."""
        parts = self._parts[case]
        if not parts:
            return None
        first, last = parts[0], parts[-1]
        if last.status == "skipped" and first.status == "ok":
            return CaseResult(case.name, "failed", f"ran at first, but then: {last.reason}")
        if last.status != "ok":
            return last
        samples = tuple(sample for part in parts for sample in part.samples)
        cpu = [part.cpu_seconds for part in parts if part.cpu_seconds is not None]
        inside = [part.device_seconds for part in parts if part.device_seconds is not None]
        value = statistics.median(samples)
        throttled = (p.clocks for p in parts if p.clocks and p.clocks.throttled_by)
        return replace(
            first,
            value=value,
            # The device's clock times other batches, each within its own wall time, so any
            # excess over this one is noise.
            device_seconds=min(statistics.median(inside), value) if inside else None,
            samples=samples,
            cpu_seconds=statistics.median(cpu) if cpu else None,
            error=max((part.error for part in parts if part.error is not None), default=None),
            clocks=next(throttled, first.clocks),
        )

    def measurement(self) -> Measurement:
        results = (self.result(case) for case in self.cases)
        devices = (
            self._calibration.describe(info, self._cases_on(name))
            if self._calibration and info.available
            else info
            for name, info in self.devices.items()
        )
        return Measurement(tuple(devices), tuple(filter(None, results)))

    def run_round(self, progress: Progress, after: Callable[[str], None] = lambda _: None) -> None:
        """`after` is told a benchmark's name each time that a device has been through it."""
        due: dict[str, list[Case]] = defaultdict(list)
        for case in self.cases:
            if not self.is_settled(case):
                due[str(case.device)].append(case)
        count, taken = sum(map(len, due.values())), 0
        with contextlib.ExitStack() as stack:
            for device, (worker, info) in open_workers(self._launch, due, stack).items():
                cases = due[device]
                self._calibrate(device, worker, info)
                for index, case in enumerate(cases):
                    progress.update(self.done + taken / count, case.name)
                    if info.available and not worker.alive:
                        worker, info = open_workers(self._launch, [device], stack)[device]
                    self._take(case, worker, info)
                    taken += 1
                    if index + 1 == len(cases) or cases[index + 1].benchmark != case.benchmark:
                        after(case.benchmark)
                    if self._plan.isolated:
                        worker.close()
                worker.close()
        if self._calibration:
            for device, info in self.devices.items():
                python = self._launch.argv[0]
                self._calibration.survey(info, self._cases_on(device), python, self._open)
        self.done += 1

    def _take(self, case: Case, worker: Worker, info: DeviceInfo) -> None:
        parts = self._parts[case]
        if not info.available:
            parts.append(CaseResult(case.name, "skipped", info.reason))
            return
        number = (parts[0].number or 1) if parts else 0
        start = time.monotonic()
        try:
            part = worker.call(
                "measure", case, self._plan, number, timeout=self._plan.timeout(case)
            )
        except Skip as skip:
            part = CaseResult(case.name, "skipped", str(skip))
        except Failure as failure:
            part = CaseResult(case.name, "failed", str(failure))
        parts.append(part)
        self.output[case] = worker.take_output()
        self.seconds[case.benchmark] += time.monotonic() - start

    def _cases_on(self, device: str) -> list[Case]:
        return [case for case in self.cases if case.device == device]

    def _calibrate(self, device: str, worker: Worker, info: DeviceInfo) -> None:
        self.devices.setdefault(device, info)
        if info.available and self._calibration:
            results = {case: self.result(case) for case in self._cases_on(device)}
            self._calibration.update(worker, info, results)

    @contextlib.contextmanager
    def _open(self, device: str) -> Iterator[tuple[Worker, DeviceInfo]]:
        with contextlib.ExitStack() as stack:
            yield open_workers(self._launch, [device], stack)[device]

    def profile(self, case: Case) -> bytes | None:
        """Return cProfile's record of a case, from a process of its own."""
        with self._open(str(case.device)) as (worker, info), contextlib.suppress(Skip, Failure):
            if info.available:
                timeout = self._plan.timeout(case)
                return bytes(worker.call("profile", case, self._plan, timeout=timeout))
        return None


def measure(launch: Launch, cases: Sequence[Case], plan: Plan, title: str) -> Measurement:
    rounds = Rounds(launch, cases, plan)
    with machine_lock(), Progress(title, rounds.total) as progress:
        while rounds.done < rounds.total:
            rounds.run_round(progress)
    return rounds.measurement()
