"""All that one machine writes into the results folder as it measures."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flopwatch.core.errors import UserError
from flopwatch.core.redaction import public_requirements, public_value, redactor
from flopwatch.store import log
from flopwatch.store.asv_files import replace_json
from flopwatch.store.entries import BuildFailure, Run
from flopwatch.store.journal import Journal
from flopwatch.store.listings import BENCHMARKS, MACHINE, VERSIONS
from flopwatch.store.result_writer import Extras, result_path, stored_results


class _Measured:
    """The commits that have a result file."""

    def __init__(self, folder: Path, environment: str) -> None:
        ending = result_path(folder, "", environment, "").name
        files = (path.name for path in folder.glob("*.json"))
        self._prefixes = {name.removesuffix(ending) for name in files if name.endswith(ending)}

    def __contains__(self, commit: object) -> bool:
        return str(commit)[:8] in self._prefixes


class Recorder:
    """`machine` is asv's description of it. Without `saves`, only the listings are written."""

    def __init__(self, results_dir: Path, machine: Mapping[str, Any], *, saves: bool) -> None:
        self.machine: str = machine["machine"]
        self._results_dir, self._description, self._saves = results_dir, machine, saves

    def measured(self, environment: str) -> _Measured:
        return _Measured(self._results_dir / self.machine, environment)

    def write_listings(self, benchmarks: Mapping[str, Any]) -> None:
        redact = redactor()
        for name, found in benchmarks.items():
            if any(redact.finds_own_secret(text) for axis in found["params"] for text in axis):
                raise UserError(
                    f"a parameter of {name} holds the value of a secret variable, and parameters"
                    " are published; read the variable in `setup`"
                )
        files = {Path(BENCHMARKS): benchmarks, Path(self.machine, MACHINE): self._description}
        for path, entries in files.items():
            replace_json(self._results_dir / path, {**entries, "version": VERSIONS[path.name]})

    def extras(self, run: Run, env: Any, benchmarks: Mapping[str, Any]) -> Extras:
        """`env` is asv's environment."""
        requirements = public_requirements(env.requirements)
        variables = {name: public_value(name, value) for name, value in env.env_vars.items()}
        header = {
            "commit_hash": run.commit,
            "env_name": run.environment,
            "date": run.commit_date,
            "params": {**self._description, "python": env.python, **requirements},
            "python": env.python,
            "requirements": requirements,
            "env_vars": variables,
        }
        axes = {name: tuple(map(tuple, found["params"])) for name, found in benchmarks.items()}
        return Extras(json.dumps(header), axes)

    def journal(self, run: Run, extras: Extras, *, saves: bool) -> Journal:
        saves = saves and self._saves
        if saves:  # refuse a file of another format now, and not after the measuring
            stored_results(result_path(self._results_dir, run.machine, run.environment, run.commit))
        return Journal(self._results_dir if saves else None, run, extras)

    def note_build_failure(
        self, environment: str, commit: str, reason: str, *, retry: bool
    ) -> None:
        path = log.log_path(self._results_dir, self.machine, environment, commit)
        last = next(reversed(log.read(path).entries), None)
        if self._saves and not (isinstance(last, BuildFailure) and last.retry == retry):
            whose = {"machine": self.machine, "environment": environment, "commit": commit}
            log.append(self._results_dir, BuildFailure(**whose, reason=reason, retry=retry))  # type: ignore[arg-type]
