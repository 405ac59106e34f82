"""`flopwatch init`: decide on every file first, and then write those that are not there."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from flopwatch.commands.init.editing import PLUGIN
from flopwatch.commands.init.origin import own_requirement
from flopwatch.commands.init.suites import Files, added_suite, builtin_suite, new_suite
from flopwatch.commands.init.workflows import SOURCE, workflow_files
from flopwatch.core.errors import UserError
from flopwatch.core.files import write_atomically
from flopwatch.core.git import GitError, git, git_bytes
from flopwatch.project.config import find_config, load_conf
from flopwatch.report.document import Block, Table
from flopwatch.store.stored_json import as_text

_KEPT = "kept as it was"
_OLD_PYTHON = re.compile(r"2(\.\d+)*|3\.(\d|10)(\.\d+)?")


def init(config: Path | None, *, builtin: bool) -> list[Block]:
    top = _top()
    config = find_config(config) or _tracked_config(top)
    edited = None
    if config is None:
        files = builtin_suite(top) if builtin else new_suite(top)
    elif not config.parent.resolve().is_relative_to(top):
        raise UserError(f"{config} is not in this repository")
    else:
        files, edited = _additions(top, config, builtin=builtin)
    requirement = own_requirement()
    folder = config.parent.resolve().relative_to(top) if config else Path()
    # The configuration comes last, so that an init that was cut short can be run again.
    files = {top / name: data for name, data in workflow_files(folder, requirement).items()} | files

    done = {}
    for path, data in files.items():
        if os.path.lexists(path):
            done[path] = _KEPT
        else:
            write_atomically(path, data)
            done[path] = "written"
    if config and edited:
        mode = config.stat().st_mode
        write_atomically(config, edited)
        config.chmod(mode)
        done[config] = "plugin added"
    rows = [(as_text(os.path.relpath(path, top)), what) for path, what in done.items()]
    blocks: list[Block] = [Table(("file", ""), rows)]
    if done[top / SOURCE] == "written":
        blocks += _on_source(requirement)
    first = "Nothing was missing, so" if set(done.values()) == {_KEPT} else "Commit these, then"
    return [*blocks, f"{first} run `flopwatch track` in {as_text(top / folder)}."]


def _top() -> Path:
    try:
        top = git_bytes(Path.cwd(), "rev-parse", "--show-toplevel")
    except GitError as error:
        raise UserError(f"this needs a git repository, which `git init` makes ({error})") from None
    return Path(os.fsdecode(top.removesuffix(b"\n"))).resolve()


def _tracked_config(top: Path) -> Path | None:
    """Many projects keep asv in a folder of its own."""
    patterns = ":(glob)**/asv.conf.json", ":(glob)**/asv.conf.jsonc"
    installed = ":(glob,exclude)**/site-packages/**"  # asv's own template is there
    listed = git(top, "ls-files", "-zco", "--exclude-standard", "--", *patterns, installed)
    found = [top / name for name in listed.split("\0")[:-1] if (top / name).exists()]
    found = [path for path in found if path.parent == top] or found
    if len(found) > 1:
        raise UserError(f"choose one with --config: {', '.join(map(str, found))}")
    return next(iter(found), None)


def _additions(top: Path, config: Path, *, builtin: bool) -> tuple[Files, bytes | None]:
    conf, project = load_conf(config)
    if builtin and not project.config.with_name("src").joinpath("flopwatch_ops").is_dir():
        raise UserError(f"{config} has a suite already; --builtin wants a repository of its own")
    if PLUGIN in conf.plugins:
        return {}, None
    if old := [version for version in map(str, conf.pythons) if _OLD_PYTHON.fullmatch(version)]:
        raise UserError(f'the plugin needs Python 3.11 or later; take {old[0]} out of "pythons"')
    return added_suite(top, project, has_settings=hasattr(conf, "flopwatch"))


def _on_source(requirement: str | None) -> Iterator[str]:
    if requirement:
        yield f"The runners will install `{requirement}`. {SOURCE} is the place to change that."
    else:
        yield (
            "This flopwatch came from a place that a runner cannot reach. Before you push, add a "
            f"line to {SOURCE}: `flopwatch @ git+https://HOST/OWNER/flopwatch@COMMIT`, or the "
            "address of a wheel."
        )
