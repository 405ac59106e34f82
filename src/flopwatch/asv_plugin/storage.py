"""Have asv read and write its files through the store, and leave a tombstone for `asv rm`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv import util

from flopwatch.store import log
from flopwatch.store.asv_files import other_version, read_json, replace_json, warn_once
from flopwatch.store.entries import Removal
from flopwatch.store.stored_json import Damaged

Original = Callable[..., Any]


def write_json(
    _: Original, path: str, data: Any, api_version: int | None = None, compact: bool = False
) -> None:
    content = data if api_version is None else {**data, "version": api_version}
    replace_json(Path(path).absolute(), content, compact=compact)


def load_json(
    original: Original, path: str, api_version: int | None = None, js_comments: bool = False
) -> Any:
    source = Path(path).absolute()
    if js_comments or not source.is_file():
        return original(path, api_version, js_comments)
    try:
        data = read_json(source, lambda problem: warn_once(f"{source}: {problem}"))
    except Damaged as reason:
        if source.name != ".asv-machine.json":  # asv can do without it
            raise util.UserError(f"{source}: {reason}") from None
        warn_once(f"{source}: {reason}")
        data = {"version": api_version} if api_version else {}
    if api_version is not None and data.pop("version", None) != api_version:
        raise util.UserError(other_version(source, api_version))
    return data


def load(original: Original, path: str, machine_name: str | None = None) -> Any:
    try:
        return original(path, machine_name)
    except (TypeError, AttributeError) as error:
        raise util.UserError(f"{path}: not an asv result file ({error})") from None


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
    log.append_removal(Path(results_dir), tombstone, Path(results_dir, results._filename))
