"""The entries of the run log. Times are milliseconds since 1970, as in asv's files."""

import time
import uuid
from typing import Literal

import msgspec

from flopwatch.core.records import CaseResult, DeviceInfo, Hotspot, MachineInfo

FORMAT = 1


def now() -> int:
    return time.time_ns() // 1_000_000


class Entry(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """Something that happened to one commit, on one machine and in one asv environment."""

    format: int = FORMAT
    id: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex)
    time: int = msgspec.field(default_factory=now)
    machine: str
    environment: str
    commit: str
    after_kill: bool | None = None
    """Set in a note that went into an empty log, which had marked a run that was killed."""


class RunHead(Entry, frozen=True, kw_only=True, tag="run"):
    """One pass of the suite over a commit, without its cases.

    A `history` run also went to asv's result file, and a `nightly` one is in the log alone. A
    `quick` one only shows that the cases work. `finished` is false if the run was cut short.
    `filters` are the `-b` arguments, and `versions` gives each benchmark's version. `started` is
    the time that its rows have in the result file. Each case's `change` is against `partner`.
    """

    started: int | None = None
    partner: str | None = None
    purpose: Literal["history", "nightly", "quick"] = "history"
    finished: bool = True
    filters: tuple[str, ...] = ()
    commit_date: int
    system: MachineInfo
    libraries: dict[str, str] = {}
    devices: tuple[DeviceInfo, ...] = ()
    versions: dict[str, str] = {}
    units: dict[str, str] = {}
    """Of the tracked values, since benchmarks.json forgets a benchmark that is removed."""


class Run(RunHead, frozen=True, kw_only=True):
    """A run with every value that it found."""

    cases: tuple[CaseResult, ...] = ()


class BuildFailure(Entry, frozen=True, kw_only=True, tag="build-failure"):
    """A commit that could not be installed. `retry` means that a download may be to blame."""

    reason: str
    retry: bool


class Removal(Entry, frozen=True, kw_only=True, tag="removal"):
    """The tombstone of `asv rm`: it hides what was measured before `time`.

    It covers the named benchmarks, or all of them if `benchmarks` is None. `seen` names the
    entries that were in the log. If it is given, any other run stays, whatever its time.
    """

    benchmarks: tuple[str, ...] | None = None
    seen: tuple[str, ...] | None = None


class Confirmation(Entry, frozen=True, kw_only=True, tag="confirmation"):
    """What measuring again said of the step in `cases` between `before` and `commit`.

    If the cause is not `code`, `since` is the oldest commit that the pairs have cleared.
    """

    before: str
    cases: tuple[str, ...]
    cause: Literal["code", "environment", "noise"]
    culprit: str | None = None
    ratio: float | None = None
    detail: str = ""
    since: str | None = None
    why: tuple[Hotspot, ...] | None = None


Note = BuildFailure | Removal | Confirmation
AnyEntry = Run | Note
