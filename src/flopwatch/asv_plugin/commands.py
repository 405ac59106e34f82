"""What surrounds `asv run`, `asv continuous` and `asv find`."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from asv import util

from flopwatch.asv_plugin import invocation
from flopwatch.asv_plugin.invocation import Invocation
from flopwatch.asv_plugin.machines import machine_name
from flopwatch.errors import UserError
from flopwatch.history.completion import completed_commits
from flopwatch.measure.lock import machine_lock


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
    # Commits from before the project existed are no failure, if the others are what was wanted.
    excused = command.runs and "_returns" not in options
    if any(not (excused and error.no_project) for error in command.unbuilt.values()):
        return 2
    return status


def find(original: Callable[..., Any], conf: Any, span: str, bench: str, **options: Any) -> Any:
    with _invoked(conf, options, bench):
        return original(conf, span, bench, **options)


def existing_hashes(original: Callable[[str], list[str]], results_dir: str) -> Any:
    """Make NEW mean new to this machine. asv would count any machine's results, and any part."""
    command = invocation.current
    if not (command and command.only_new):
        return original(results_dir)
    return completed_commits(command.results_dir / command.machine, command.filters)
