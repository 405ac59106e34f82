"""Read and write asv's files so that nothing stored is ever lost."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log

from flopwatch.asv_plugin.mending import mended_listing, mended_results
from flopwatch.core.files import write_atomically
from flopwatch.core.redaction import has_credentials, is_secret, redactor
from flopwatch.store import log as run_log
from flopwatch.store.entries import Removal
from flopwatch.store.listings import VERSIONS
from flopwatch.store.merge import aside_of
from flopwatch.store.redacted import redacted_file
from flopwatch.store.result_file import VERSION, read_result
from flopwatch.store.stored_json import Damaged, read_object

Original = Callable[..., Any]

_mended: set[Path] = set()
"""The files that asv got only a part of. Writing that part back would destroy the rest."""


@functools.cache
def _warn_once(message: str) -> None:
    log.warning(message)


def _set_aside(path: Path, reason: object) -> None:
    log.warning(f"{path}: {reason}; kept as {path.rename(aside_of(path)).name}")


def write_json(
    original: Original, path: str, data: Any, api_version: int | None = None, compact: bool = False
) -> None:
    if api_version is not None:
        data = {**data, "version": api_version}
    if isinstance(data, dict):
        data = redacted_file(Path(path).name, data, redactor())
    text = json.dumps(data) if compact else json.dumps(data, indent=4, sort_keys=True)
    target = Path(path).absolute()
    if target in _mended and target.exists():
        write_atomically(kept := aside_of(target), target.read_bytes())
        log.warning(f"{target}: kept as it was in {kept.name}")
        _mended.remove(target)
    elif isinstance(data, dict) and not compact and target.exists():
        try:
            read_object(target)
        except Damaged as reason:
            _set_aside(target, reason)
    write_atomically(target, text.encode())


def load_json(
    original: Original, path: str, api_version: int | None = None, js_comments: bool = False
) -> Any:
    source = Path(path).absolute()
    if js_comments or not source.is_file():
        return original(path, api_version, js_comments)

    def complain(problem: str) -> None:
        _mended.add(source)
        _warn_once(f"{source}: {problem}")

    try:
        data = read_object(source)
        if source.name not in VERSIONS and data.get("version") == api_version == VERSION:
            data = mended_results(data, complain)
    except Damaged as reason:
        # asv can do without these, and writes them anew in its next run.
        if source.name not in (*VERSIONS, ".asv-machine.json"):
            raise util.UserError(f"{source}: {reason}") from None
        _warn_once(f"{source}: {reason}")
        data = {"version": api_version} if api_version else {}
    if source.name in VERSIONS:
        data = mended_listing(source, data, complain)
    if api_version is not None and data.pop("version", None) != api_version:
        raise util.UserError(
            f"{source} is not in version {api_version} of asv's format; "
            "`asv update` converts an older one"
        )
    return data


def load(original: Original, path: str, machine_name: str | None = None) -> Any:
    try:
        return original(path, machine_name)
    except (TypeError, AttributeError) as error:
        raise util.UserError(f"{path}: not an asv result file ({error})") from None


def load_data(original: Original, results: Any, results_dir: str) -> None:
    """asv calls this before a run if, and only if, it is going to save the results."""
    results.flopwatch_dir = Path(results_dir)
    _warn_of_secret_in_name(results)
    path = Path(results_dir, results._filename)
    try:
        original(results, results_dir)
    except util.UserError as error:
        reason: object = error
        try:
            if isinstance(version := read_object(path).get("version"), int) and version != VERSION:
                raise error
            read_result(path)
        except Damaged as damage:
            reason = damage
        _set_aside(path, reason)


def _warn_of_secret_in_name(results: Any) -> None:
    """asv names an environment after its `matrix`, and a series by that name, so it must stay."""
    named = [name for name, value in results.env_vars.items() if is_secret(name, str(value))]
    if any(
        has_credentials(f"{k} {v}") for k, v in (results._requirements | results.env_vars).items()
    ):
        named.append("a URL's credentials")
    if named:
        _warn_once(
            f'"matrix" puts {" and ".join(named)} into the name of an environment, which is '
            "published. Set a secret in the runner's own variables instead."
        )


def remove_result(original: Original, results: Any, name: str) -> None:
    vars(results).setdefault("flopwatch_removed", []).append(name)
    original(results, name)


def save(original: Original, results: Any, results_dir: str) -> None:
    if removed := vars(results).pop("flopwatch_removed", None):
        _bury(results, results_dir, tuple(removed))
    original(results, results_dir)


def rm(original: Original, results: Any, results_dir: str) -> None:
    _bury(results, results_dir, None)
    original(results, results_dir)


def _bury(results: Any, results_dir: str, benchmarks: tuple[str, ...] | None) -> None:
    tombstone = Removal(
        machine=results.params["machine"],
        environment=results.env_name,
        commit=results.commit_hash,
        benchmarks=benchmarks,
    )
    run_log.append_removal(Path(results_dir), tombstone, Path(results_dir, results._filename))
