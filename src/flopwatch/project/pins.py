"""Install the library versions that the commit under test pins."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from asv import util
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from flopwatch.core.console import notice
from flopwatch.core.files import write_atomically
from flopwatch.core.machine import NO_WHEEL, TORCH_BACKEND, cuda_major, describe_system
from flopwatch.project.discovery import libraries_of

NETWORK_TROUBLE = re.compile(
    r"Connection\w* ?(Error|refused|reset|broken)|Retrying \(|[Tt]imed out|name resolution"
    r"|resolve host|HTTP error|Failed to (download|fetch)|Network is unreachable|No space left"
)
_COMMENT = re.compile(r"(^|\s)#.*")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?![\w.+:/-])")
_CUPY = re.compile(r"cupy[-_]cuda(\d+)x", re.IGNORECASE)
_WHEEL = re.compile(r"[\w.+!-]+\.whl")
_BACKEND = "# torch for "


def usable_lines(text: str, cuda: int | None) -> list[str]:
    """Drop comments, and every CuPy build but the newest that the NVIDIA driver can run."""
    lines = [_COMMENT.sub("", line).strip() for line in text.replace("\\\n", " ").splitlines()]
    builds = {line: int(found[1]) for line in lines if (found := _CUPY.match(line))}
    best = max((major for major in builds.values() if major <= (cuda or 0)), default=None)
    return [line for line in lines if line and builds.get(line, best) == best]


def _names(lines: Iterable[str]) -> set[str]:
    found = filter(None, map(_NAME.match, lines))
    return {canonicalize_name(name[0]) for name in found}


def _record(env: Any, state: str) -> Path:
    return Path(env._path, f"flopwatch-pins-{state}.txt")


def installed_pins(env: Any) -> bytes:
    return done.read_bytes() if (done := _record(env, "done")).exists() else b""


def lacks_pins(env: Any) -> bool:
    return (noted := Path(env._path, NO_WHEEL)).exists() and bool(json.loads(noted.read_bytes()))


def uv_command() -> str | None:
    """Return uv, if it is to install: it knows where torch's other builds are, and pip does not."""
    if not os.environ.get(TORCH_BACKEND):
        return None
    if not (found := shutil.which("uv")):
        raise util.UserError(f"{TORCH_BACKEND} is set, so uv must be on the path; pip install uv")
    return found


def install_pins(env: Any, pins: Path, timeout: float) -> None:
    """Bring the environment to `pins`, unless it is there already."""
    data = pins.read_bytes()
    wanted = usable_lines(data.decode(json.detect_encoding(data), "replace"), cuda_major())
    if uv := uv_command():
        wanted.append(_BACKEND + os.environ[TORCH_BACKEND])
    done, begun = _record(env, "done"), _record(env, "begun")
    if done.exists() and done.read_bytes() == _text(wanted):
        return
    notice(f"Installing the libraries of {pins.name}; the first time can take minutes")
    done.unlink(missing_ok=True)
    options = {"timeout": timeout, "cwd": pins.parent, "display_error": False}

    def pip(*args: str) -> None:
        env.run(["-m", "pip", *args], env={**os.environ, **env.build_env_vars}, **options)

    def install(lines: Sequence[str]) -> None:
        write_atomically(begun, _text(lines))
        if uv:
            command = [uv, "pip", "install", "--compile-bytecode", "--python", env._path]
            variables = {**os.environ, **env.build_env_vars}
            util.check_output([*command, "--requirement", str(begun)], env=variables, **options)
        elif lines:
            pip("install", "--requirement", str(begun))

    def uninstall(names: set[str]) -> None:
        # The earlier file may have been no list of packages at all.
        if present := names and names & libraries_of(env).keys() - {"pip"}:
            pip("uninstall", "--yes", *sorted(present))

    earlier = begun.read_text(encoding="utf-8").splitlines() if begun.exists() else []
    is_rebuilt = any(line.startswith(_BACKEND) for line in {*earlier} ^ {*wanted})
    uninstall(
        _names(earlier) - _names(wanted) | (_names(earlier) & {"torch"} if is_rebuilt else set())
    )
    lacking = []
    try:
        install(wanted)
    except util.ProcessError as error:
        if NETWORK_TROUBLE.search(error.stdout + error.stderr):
            raise
        scratch = _record(env, "tried")
        if not (lacking := [line for line in wanted if _has_no_wheel(line, wanted, scratch, pip)]):
            raise
        uninstall(_names(lacking))  # another version must not stand in
        install([line for line in wanted if line not in lacking])
    _note_lacking(env, lacking)
    write_atomically(done, _text(wanted))


def _text(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _has_no_wheel(line: str, lines: Sequence[str], scratch: Path, pip: Callable[..., None]) -> bool:
    """pip says the same of a wrong version and of an index that is down.

    So this holds only if the index is seen to have wheels of that version, for other systems.
    """
    try:
        pin = Requirement(line.partition(" --")[0])
    except InvalidRequirement:
        return False
    write_atomically(scratch, _text([*(each for each in lines if each.startswith("--")), line]))
    try:
        pip("install", "-vv", "--dry-run", "--no-deps", "--only-binary=:all:", "-r", str(scratch))
    except util.ProcessError as error:
        said = unquote(error.stdout + error.stderr)
        if "No matching distribution" in said and not NETWORK_TROUBLE.search(error.stderr):
            return any(_is_wheel_of(name, pin) for name in set(_WHEEL.findall(said)))
    return False


def _is_wheel_of(file: str, pin: Requirement) -> bool:
    try:
        name, version, *_ = parse_wheel_filename(file)
    except InvalidWheelFilename:
        return False
    return name == canonicalize_name(pin.name) and pin.specifier.contains(version, True)


def _note_lacking(env: Any, lines: Sequence[str]) -> None:
    """A device gives this as the reason why it is missing."""
    where = f"Python {env.python} on {describe_system()}"
    reasons = {
        name: f"{line.split()[0]} has no wheel for {where}"
        for line in lines
        for name in _names([line])
    }
    for reason in reasons.values():
        notice(f"{reason}, so it is left out.")
    write_atomically(Path(env._path, NO_WHEEL), json.dumps(reasons).encode())
