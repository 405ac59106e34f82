"""Progress and notices, on standard error."""

import re
import shutil
import sys
import time
from types import TracebackType
from typing import Self

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Put text on one line, with no control character that a terminal would obey."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def notice(text: str) -> None:
    if asv := sys.modules.get("asv.console"):
        asv.log.flush()  # it ends a line only when it begins the next
    lines = "\n".join(map(printable, text.splitlines()))
    lines = "\r\x1b[K" * sys.stderr.isatty() + lines  # over a progress bar
    print(f"{lines}\n", end="", file=sys.stderr, flush=True)  # one write, for the sake of threads


class Progress:
    """A bar in a terminal, and a line now and then in a log.

    It draws only when it is called. A thread that animated it would run during the timing.
    """

    def __init__(self, title: str, total: float) -> None:
        self._title = title
        self._total = total
        self._terminal = sys.stderr.isatty()
        self._start = time.monotonic()
        self._interval = 0.2 if self._terminal else 15.0
        self._due = self._start + (0 if self._terminal else 2.0)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if self._terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def update(self, done: float, detail: str = "") -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + self._interval
        share = min(1.0, done / self._total) if self._total else 1.0
        filled = round(20 * share)
        minutes, seconds = divmod(int(now - self._start), 60)
        bar = "#" * filled + "-" * (20 - filled)
        line = printable(f"{self._title} [{bar}] {share:4.0%} {minutes}:{seconds:02} {detail}")
        if self._terminal:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{line[:width]}", end="", file=sys.stderr, flush=True)
        else:
            notice(line)
