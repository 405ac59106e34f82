"""Install the library versions that the commit under test pins."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from flopwatch.core.console import notice
from flopwatch.core.files import write_atomically
from flopwatch.core.machine import cuda_major
from flopwatch.project.discovery import libraries_of

_COMMENT = re.compile(r"(^|\s)#.*")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?![\w.+:/-])")
_CUPY = re.compile(r"cupy[-_]cuda(\d+)x", re.IGNORECASE)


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


def install_pins(env: Any, pins: Path, timeout: float) -> None:
    """Bring the environment to `pins`, unless it is there already."""
    data = pins.read_bytes()
    wanted = usable_lines(data.decode(json.detect_encoding(data), "replace"), cuda_major())
    done, begun = _record(env, "done"), _record(env, "begun")
    text = "".join(f"{line}\n" for line in wanted).encode()
    if done.exists() and done.read_bytes() == text:
        return
    notice(f"Installing the libraries of {pins.name}; the first time can take minutes")
    done.unlink(missing_ok=True)

    def pip(*args: str) -> None:
        variables = {**os.environ, **env.build_env_vars}
        env.run(["-m", "pip", *args], timeout=timeout, cwd=pins.parent, env=variables)

    earlier = begun.read_text(encoding="utf-8").splitlines() if begun.exists() else []
    dropped = _names(earlier) - _names(wanted) - {"pip"}
    # The earlier file may have been no list of packages at all.
    if dropped := dropped and dropped & libraries_of(env).keys():
        pip("uninstall", "--yes", *sorted(dropped))
    write_atomically(begun, text)
    if wanted:
        pip("install", "--requirement", str(begun))
    write_atomically(done, text)
