"""`flopwatch init`: decide on every file first, and then write those that are not there."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from flopwatch.commands.init.editing import PLUGIN
from flopwatch.commands.init.origin import own_requirement
from flopwatch.commands.init.suites import Files, added_suite, builtin_suite, new_suite
from flopwatch.commands.init.workflows import PYTHONS, SOURCE, is_out_of_date, workflow_files
from flopwatch.core.errors import UserError
from flopwatch.core.files import write_atomically
from flopwatch.core.git import MERCURIAL, GitError, top_of
from flopwatch.project.commits import require_git
from flopwatch.project.config import find_config, load_conf
from flopwatch.project.environments import is_too_old, version_of
from flopwatch.report.document import Block, Table
from flopwatch.store.stored_json import as_text

_WRITTEN, _KEPT = "written", "kept as it was"
_OUTDATED = "out of date"
_HOSTED = (
    "Each push is measured on GitHub's own runners, in turns with the commit before it, so the"
    " verdicts hold although the CPU changes. The variable FLOPWATCH_RUNNERS adds your own."
)


@dataclass(frozen=True)
class _Additions:
    """`config` is the text of an existing configuration, with the plugin."""

    files: Files
    config: bytes | None = None
    pythons: Sequence[str] = ()
    notes: Sequence[str] = ()


def init(config: Path | None, *, builtin: bool) -> list[Block]:
    top, config = _top(), find_config(config)
    if config is None:
        added = _Additions(builtin_suite(top) if builtin else new_suite(top))
    elif not config.parent.resolve().is_relative_to(top):
        raise UserError(f"{config} is not in this repository")
    else:
        added = _additions(top, config, builtin=builtin)
    requirement, edited = own_requirement(), added.config
    folder = config.parent.resolve().relative_to(top) if config else Path()
    workflows = workflow_files(folder, requirement, added.pythons)
    # The configuration comes last, so that an init that was cut short can be run again.
    files = {top / name: data for name, data in workflows.items()} | added.files

    done = {}
    for path, data in files.items():
        if os.path.lexists(path):
            done[path] = _OUTDATED if is_out_of_date(path, data) else _KEPT
        else:
            write_atomically(path, data)
            done[path] = _WRITTEN
    if config and edited:
        mode = config.stat().st_mode
        write_atomically(config, edited)
        config.chmod(mode)
        done[config] = "plugin added"
    if _OUTDATED in done.values():  # the runners need the flopwatch that the new files call
        done |= dict.fromkeys((top / SOURCE, top / PYTHONS), _OUTDATED)
    rows = [(as_text(os.path.relpath(path, top)), what) for path, what in done.items()]
    blocks: list[Block] = [Table(("file", ""), rows), *added.notes]
    if outdated := [name for name, what in rows if what == _OUTDATED]:
        renewed = shlex.join(outdated)
        return [
            *blocks,
            f"To renew them, run this in {as_text(top)}, and carry your own edits over from"
            f" `git diff HEAD`: `rm {renewed} && flopwatch init`",
        ]
    if done[top / SOURCE] == _WRITTEN:
        blocks += _HOSTED, *_on_source(requirement)
    elif (top / SOURCE).is_file() and not re.search(
        rb"(?m)^\s*[^#\s]", (top / SOURCE).read_bytes()
    ):
        blocks.append(f"{SOURCE} does not yet say where the runners get flopwatch.")
    first = "Nothing was missing, so" if set(done.values()) == {_KEPT} else "Commit these, then"
    return [*blocks, f"{first} run `flopwatch track`."]


def _top() -> Path:
    try:
        return top_of(Path.cwd())
    except GitError as error:
        if any((folder / ".hg").is_dir() for folder in (Path.cwd(), *Path.cwd().parents)):
            raise UserError(MERCURIAL) from None
        raise UserError(f"this needs a git repository, which `git init` makes ({error})") from None


def _additions(top: Path, config: Path, *, builtin: bool) -> _Additions:
    conf, project = load_conf(config)
    require_git(conf, config)
    if builtin and not project.config.with_name("src").joinpath("flopwatch_ops").is_dir():
        raise UserError(f"{config} has a suite already; --builtin wants a repository of its own")
    listed = list(map(str, conf.pythons))
    pythons = [name for name in listed if not is_too_old(name)]
    if listed and not pythons:
        raise UserError(
            f"flopwatch needs Python 3.10 or later, and {os.path.relpath(config)} has only"
            f' {", ".join(listed)}; add one to "pythons"'
        )
    if PLUGIN in conf.plugins:
        return _Additions({}, pythons=pythons)
    if old := [name for name in listed if name not in pythons]:
        note = (
            f"The plugin is left out, since asv could then not measure on Python {old[0]}."
            f" flopwatch's own commands and the workflows use {', '.join(pythons)}."
        )
        return _Additions({}, pythons=pythons, notes=[note])
    is_plain = any(version_of(name) < (3, 11) for name in pythons)
    files, text = added_suite(
        top, project, with_example=not (is_plain or hasattr(conf, "flopwatch"))
    )
    note = "There is no example, since a DeviceBenchmark needs Python 3.11. All else works on 3.10."
    return _Additions(files, text, pythons, [note] * is_plain)


def _on_source(requirement: str | None) -> Iterator[str]:
    if requirement:
        yield f"The runners will install `{requirement}`. {SOURCE} is the place to change that."
    else:
        yield (
            "This flopwatch came from a place that a runner cannot reach. Before you push, add a "
            f"line to {SOURCE}: `flopwatch @ git+https://HOST/OWNER/flopwatch@COMMIT`, or the "
            "address of a wheel."
        )
