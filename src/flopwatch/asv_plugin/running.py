"""Take asv's place for DeviceBenchmark cases, and leave the plain ones to it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from asv import runner
from asv.console import log
from asv.results import Results

from flopwatch.asv_plugin import invocation, keeping
from flopwatch.core.console import Progress
from flopwatch.worker.plan import Plan

if TYPE_CHECKING:
    from flopwatch.asv_plugin.visit import Visit

_QUICK = {"number": 1, "repeat": 1, "warmup_time": 0, "rounds": 1}


def run_benchmarks(
    original: Callable[..., Any], benchmarks: Any, env: Any, results: Any = None, **options: Any
) -> Any:
    """`run_rounds` counts down to 1 if asv interleaves the rounds, and is None otherwise."""
    from flopwatch.asv_plugin.visit import Visit

    command = invocation.current
    assert command
    results = results or Results.unnamed()
    key = env.name, results.commit_hash
    if key not in command.visits:
        quick = options.get("quick", False)
        plan = Plan(
            {**(options.get("extra_params") or {}), **(_QUICK if quick else {})},
            isolated=options.get("launch_method") == "spawn",
            ceilings=not quick,
        )
        append = options.get("append_samples", False)
        command.visits[key] = Visit(
            command, benchmarks, env, results, plan, quick=quick, append=append
        )
    visit = command.visits[key]
    visit.record_samples = options.get("record_samples", False)
    keeping.adopt(results, visit.live)
    results.add_result, results.save = visit.add_plain_result, visit.save
    last = 1 in (options.get("run_rounds") or [1])

    if visit.device_benchmarks:
        log.info(f"Benchmarking {len(visit.rounds.cases)} device cases in {env.name}")
        _run_device_cases(visit, benchmarks, options, last=last)
    if plain := benchmarks.filter_out(visit.device_benchmarks):
        original(plain, env, results=results, **options)
    if last:
        command.visits.pop(key).close(finished=True)
    return results


def _run_device_cases(visit: "Visit", benchmarks: Any, options: Any, *, last: bool) -> None:
    rounds = visit.rounds
    goal = rounds.total if last else min(rounds.done + 1, rounds.total)
    log.flush()
    with Progress((visit.live.commit_hash or "Measuring")[:9], rounds.total) as progress:
        while rounds.done < goal:
            visit.run_round(progress)
    if last and options.get("profile"):
        visit.profile()
        visit.update()
    with log.indent():
        for name in visit.device_benchmarks:
            for _ in options.get("run_rounds") or range(rounds.total):
                log.step()
            if last:
                log.info(name, reserve_space=True)
                runner.log_benchmark_result(visit.live, benchmarks[name], options["show_stderr"])


def skip_benchmarks(original: Callable[..., Any], benchmarks: Any, env: Any, results: Any) -> Any:
    """A commit that cannot be built goes into the run log, and its result file stays as it is."""
    from flopwatch.project.building import BuildError

    command = invocation.current
    assert command
    key = env.name, results.commit_hash
    # With --parallel, another process has built it, and has logged why that failed.
    command.unbuilt[key] = command.build_errors.get(key) or BuildError("see above", retry=True)
    results.save = lambda results_dir: None
    for _ in benchmarks:
        log.step()
    return results
