"""What the plugin knows of the `asv run` or `asv find` in progress."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asv.console import log

from flopwatch.store import log as run_log
from flopwatch.store.entries import BuildFailure, Run

if TYPE_CHECKING:
    from flopwatch.asv_plugin.visit import Visit
    from flopwatch.project.building import BuildError


@dataclass
class Invocation:
    """Its dictionaries are keyed by environment and commit."""

    results_dir: Path
    machine: str
    filters: tuple[str, ...] = ()
    only_new: bool = False
    saves: bool = True
    nightly: bool = False
    visits: dict[tuple[str, str], "Visit"] = field(default_factory=dict)
    build_errors: dict[tuple[str, str], "BuildError"] = field(default_factory=dict)
    unbuilt: dict[tuple[str, str], "BuildError"] = field(default_factory=dict)
    """Those of `build_errors` that kept a commit from being measured, not only from discovery."""
    measured: dict[str, Any] = field(default_factory=dict)
    """asv's Results as this command found them, by file name."""
    runs: list[Run] = field(default_factory=list)

    def note_build_error(self, environment: str, commit: str, error: "BuildError") -> None:
        self.build_errors[environment, commit] = error
        log.warning(f"Cannot build {commit[:8]}: {error.stdout.splitlines()[0]}".rstrip(":"))
        path = run_log.log_path(self.results_dir, self.machine, environment, commit)
        last = next(reversed(run_log.read(path).entries), None)
        if self.saves and not (isinstance(last, BuildFailure) and last.retry == error.retry):
            entry = BuildFailure(
                machine=self.machine,
                environment=environment,
                commit=commit,
                reason=str(error),
                retry=error.retry,
            )
            run_log.append(self.results_dir, entry)


current: Invocation | None = None
