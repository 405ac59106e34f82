"""One command's measurement of one commit in one environment, and the storing of it."""

from collections import Counter
from pathlib import Path
from typing import Any

from asv import runner
from asv.results import Results

from flopwatch.asv_plugin import keeping, translate
from flopwatch.asv_plugin.invocation import Invocation
from flopwatch.core.console import Progress
from flopwatch.core.machine import describe_machine
from flopwatch.measure.rounds import Rounds
from flopwatch.project.discovery import (
    cases_of,
    is_device_benchmark,
    libraries_of,
    python_of,
    worker_launch,
)
from flopwatch.store import log as run_log
from flopwatch.store.entries import Run, now
from flopwatch.worker.plan import Plan


class Visit:
    """With --interleave-rounds it spans several calls, between which asv reloads the results.

    `live` holds what this command found, as asv prints it. The file gets that merged with what
    was there before.
    """

    def __init__(
        self,
        command: Invocation,
        benchmarks: Any,
        env: Any,
        results: Any,
        plan: Plan,
        *,
        quick: bool,
        append: bool,
    ) -> None:
        self.live = keeping.snapshot(results)
        self.record_samples = False
        self.device_benchmarks = sorted(n for n, b in benchmarks.items() if is_device_benchmark(b))
        self._command = command
        self._benchmarks = benchmarks
        self._plan = plan
        self._quick = quick
        self._append = append
        self._before = keeping.snapshot(results)
        self._folder: Path | None = getattr(results, "flopwatch_dir", None)
        self._started = now()
        self._libraries = libraries_of(env)
        for description in benchmarks.values():  # as asv's own loop does; `asv find` reads it
            default = plan.attributes.get("timeout", env._default_benchmark_timeout)
            description.setdefault("timeout", default)
        self._cases = {name: cases_of(description) for name, description in benchmarks.items()}
        self._selected = {
            name: {i: cases[i] for i in benchmarks.benchmark_selection.get(name) or [0]}
            for name, cases in self._cases.items()
        }
        self._plain_rounds: Counter[str] = Counter()
        self._profiles: dict[str, bytes] = {}
        root, affinity = Path(benchmarks.benchmark_dir), plan.attributes.get("cpu_affinity")
        self.rounds = Rounds(
            worker_launch(python_of(env), root, affinity),
            [case for name in self.device_benchmarks for case in self._selected[name].values()],
            plan,
        )
        if self._folder:
            # After a kill, a log with no finished run tells these results from stock asv's.
            log = run_log.log_path(self._folder, command.machine, env.name, results.commit_hash)
            log.parent.mkdir(parents=True, exist_ok=True)
            log.touch()
            self._started = run_log.next_time(log)

    def run_round(self, progress: Progress) -> None:
        """Save as soon as there are first values and final ones, and else after the round."""
        eager = self.rounds.done in (0, self.rounds.total - 1)
        self.rounds.run_round(progress, self._save_benchmark if eager else lambda _: None)
        if not eager:
            self.update()
            self.save()

    def _save_benchmark(self, name: str) -> None:
        self._add(name)
        self.save()

    def profile(self) -> None:
        for name in self.device_benchmarks:
            results = ((case, self.rounds.result(case)) for case in self._selected[name].values())
            good = [case for case, result in results if result and result.status == "ok"]
            self._profiles[name] = runner._combine_profile_data(map(self.rounds.profile, good))

    def update(self) -> None:
        for name in self.device_benchmarks:
            self._add(name)

    def _add(self, name: str) -> None:
        description, cases = self._benchmarks[name], self._cases[name]
        taken = [i for i, case in self._selected[name].items() if self.rounds.has_run(case)]
        if not taken:
            return
        earlier = [None] * len(cases)
        if self._append and self._before.get_result_keys({name: description}):
            earlier = self._before.get_result_samples(name, description["params"])
        self.live.add_result(
            description,
            translate.to_asv(cases, self.rounds, earlier, self._profiles.get(name)),
            duration=self.rounds.seconds[name],
            record_samples=self.record_samples,
            selected_idx=set(taken),
        )
        self.live.started_at[name] = self._started

    def add_plain_result(self, description: Any, *args: Any, **options: Any) -> None:
        """Stand in for Results.add_result while asv runs the plain benchmarks."""
        self.live.add_result(description, *args, **options)
        self.live.started_at[description["name"]] = self._started
        self._plain_rounds[description["name"]] += 1
        self.save()

    def _is_final(self, name: str, index: int) -> bool:
        case = self._cases[name][index]
        if self._quick or index not in self._selected[name]:
            return False
        if case.device:
            return self.rounds.is_settled(case)
        return self._plain_rounds[name] >= self._plan.rounds(case)

    def save(self, _results_dir: str = "") -> None:
        measured = {name: self._benchmarks[name] for name in self.live.errcode}
        if self._folder and measured and not self._command.nightly:
            merged = keeping.merge(self._before, self.live, measured, self._is_final)
            Results.save(merged, str(self._folder))

    def close(self, *, finished: bool) -> None:
        """Write the result file, and then the log entry that says whether it is complete."""
        self.update()
        self.save()
        measurement = self.rounds.measurement()
        cases = list(measurement.results)
        for name in self._plain_rounds:
            cases += translate.from_asv(self.live, self._benchmarks[name], self._selected[name])
        run = Run(
            machine=self._command.machine,
            environment=self.live.env_name or "",
            commit=self.live.commit_hash or "",
            commit_date=self.live.date if self.live.commit_hash else 0,
            purpose="quick" if self._quick else "nightly" if self._command.nightly else "history",
            started=self._started,
            finished=finished,
            filters=self._command.filters,
            system=describe_machine(),
            libraries=self._libraries,
            devices=measurement.devices,
            versions={name: self._benchmarks[name]["version"] for name in self.live.errcode},
            cases=tuple(cases),
        )
        self._command.runs.append(run)
        self._command.measured[Path(self.live._filename or "").name] = self.live
        if self._folder and cases:
            run_log.append(self._folder, run)
