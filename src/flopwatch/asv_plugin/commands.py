"""What surrounds `asv run`, `asv continuous` and `asv find`."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from asv import results, util

from flopwatch.asv_plugin import invocation
from flopwatch.asv_plugin.invocation import Invocation
from flopwatch.core.errors import UserError
from flopwatch.measure.lock import machine_lock
from flopwatch.project.machines import machine_name
from flopwatch.store.completion import Completion, completed_commits
from flopwatch.store.log import log_path

_measured: dict[str, Any] = {}
"""What the last run found, by the name of its result file."""


@contextlib.contextmanager
def _invoked(conf: Any, options: dict[str, Any], bench: Any) -> Iterator[Invocation]:
    """Hold the machine, and keep what has been measured whatever ends the command."""
    on_term = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with machine_lock():
            command = invocation.current = Invocation(
                results_dir=Path(conf.results_dir),
                machine=machine_name(options.get("machine"), options.get("_machine_file")),
                filters=(bench,) if isinstance(bench, str) else tuple(bench or ()),
                only_new=options.get("range_spec") == "NEW",
                saves=not (options.get("dry_run") or options.get("skip_save")),
                nightly=options.pop("nightly", False),
            )
            try:
                yield command
            finally:
                invocation.current = None
                for visit in command.visits.values():
                    visit.close(finished=False)
    except (UserError, OSError) as error:
        raise util.UserError(str(error)) from error
    except KeyboardInterrupt as interrupt:
        raise util.UserError("Interrupted.") from interrupt
    finally:
        signal.signal(signal.SIGTERM, on_term)


def run(original: Callable[..., Any], conf: Any, **options: Any) -> Any:
    """`_returns` is how `asv continuous` and `flopwatch track` hear of what happened."""
    with _invoked(conf, options, options.get("bench")) as command:
        options.get("_returns", {})["invocation"] = command
        status = original(conf, **options)
    _measured.clear()
    _measured.update(command.measured)
    # Commits from before the project existed are no failure, if the others are what was wanted.
    excused = command.runs and "_returns" not in options
    if any(not (excused and error.no_project) for error in command.unbuilt.values()):
        return 2
    return status


def find(original: Callable[..., Any], conf: Any, span: str, bench: str, **options: Any) -> Any:
    with _invoked(conf, options, bench):
        return original(conf, span, bench, **options)


def profile(original: Callable[..., Any], conf: Any, **options: Any) -> Any:
    with _invoked(conf, {"dry_run": True}, None):
        return original(conf, **options)


def just_measured() -> SimpleNamespace:
    """Stand in for the module that `asv continuous` reloads results with.

    The files may hold better values from earlier runs, and it has to judge this one.
    """

    def load(path: str, machine: str) -> Any:
        return _measured.get(Path(path).name) or results.Results.load(path, machine)

    return SimpleNamespace(get_filename=results.get_filename, Results=SimpleNamespace(load=load))


def existing_results(
    original: Callable[..., Any], results_dir: str, machine: str, commit: str
) -> Iterator[Any]:
    """Keep --skip-existing from taking the values of a quick or interrupted run for results."""
    for stored in original(results_dir, machine, commit):
        log = log_path(Path(results_dir), machine, stored.env_name, commit)
        if not Completion(log).is_provisional():
            yield stored


def existing_hashes(original: Callable[[str], list[str]], results_dir: str) -> Any:
    """Make NEW mean new to this machine. asv would count any machine's results, and any part."""
    command = invocation.current
    if not (command and command.only_new):
        return original(results_dir)
    return completed_commits(command.results_dir / command.machine, command.filters)
