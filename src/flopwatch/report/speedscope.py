"""Profiles in speedscope's file format."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from flopwatch.core.case import Case
from flopwatch.core.files import write_atomically
from flopwatch.stats.profiles import Frame, Profile, Stack

_SCHEMA = "https://www.speedscope.app/file-format-schema.json"
_WAITING = (Frame("", "(between calls, or waiting for a device)", 0),)
_LONGEST_STEM = 120


def write_profiles(
    folder: Path, case: Case, commits: Sequence[str], profiles: Sequence[Profile]
) -> None:
    """Write a file for the base and one for the head, with the seconds of one call."""
    stem = re.sub(r"[^\w.]+", "-", case.name, flags=re.ASCII).strip("-.")[:_LONGEST_STEM]
    stem += "-" + hashlib.sha256(ascii(case.name).encode()).hexdigest()[:6]  # for what that drops
    for side, commit, profile in zip(("base", "head"), commits, profiles, strict=True):
        where = commit if "/" in commit else commit[:8]  # an existing Python has a path
        content = _content(f"{case.name} at {where} ({side})", profile)
        write_atomically(folder / f"{stem}.{side}.speedscope.json", json.dumps(content).encode())


def _content(name: str, profile: Profile) -> dict[str, object]:
    turns = [each.stacks for each in profile if each.stacks]
    weights: dict[Stack, float] = defaultdict(float)
    for stacks in turns:
        for stack, seconds in stacks.items():
            weights[stack or _WAITING] += seconds / len(turns)
    stacks_in_order = sorted(weights)
    frames = {frame: None for stack in stacks_in_order for frame in stack}
    numbers = {frame: number for number, frame in enumerate(frames)}
    sampled = {
        "type": "sampled",
        "name": name,
        "unit": "seconds",
        "startValue": 0,
        "endValue": sum(weights.values()),
        "samples": [[numbers[frame] for frame in stack] for stack in stacks_in_order],
        "weights": [weights[stack] for stack in stacks_in_order],
    }
    listed = [
        {"name": f.function + f":{f.line}" * bool(f.line), "file": f.file, "line": f.line}
        for f in frames
    ]
    return {"$schema": _SCHEMA, "name": name, "shared": {"frames": listed}, "profiles": [sampled]}
