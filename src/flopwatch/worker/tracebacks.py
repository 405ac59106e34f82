"""Tell of an error in a suite's own terms, without the frames of flopwatch and asv."""

import importlib.util
import sys
import traceback
from pathlib import Path

from flopwatch.core.errors import Mistake


def _machinery() -> tuple[str, ...]:
    runner = importlib.util.find_spec("asv_runner")
    assert runner and runner.origin
    folders = Path(__file__).parents[1], Path(runner.origin).parent
    return *(f"{folder}/" for folder in folders), "<frozen ", "<timeit-src>"


def _own_frames(stack: traceback.StackSummary) -> list[traceback.FrameSummary]:
    ours, ends = _machinery(), ("/asv/benchmark.py", "/importlib/__init__.py", "/timeit.py")
    return [
        frame
        for frame in stack
        if "/_bundled/" in frame.filename
        or not (frame.filename.startswith(ours) or frame.filename.endswith(ends))
    ]


def printed(error: BaseException) -> str:
    """Return the traceback. An error that no frame of the suite's led to keeps all of it."""
    if isinstance(error, Mistake):
        return f"{error}\n"
    report = traceback.TracebackException.from_exception(error)
    each: traceback.TracebackException | None = report
    while each:
        if (own := _own_frames(each.stack)) or isinstance(error, SyntaxError):
            each.stack[:] = own
        each = each.__cause__ or each.__context__
    return "".join(report.format())


def cause_of(error: BaseException, root: str) -> str:
    """Say in a line or two what went wrong, and where."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"SyntaxError: {error.msg} ({Path(error.filename).name}:{error.lineno})"
    said = str(error) if isinstance(error, Mistake) else traceback.format_exception_only(error)[0]
    cause = " ".join(said.split())[:600] + place_of(error, root)
    if isinstance(error, ModuleNotFoundError) and Path(sys.prefix, "asv-env-info.json").exists():
        cause += "\nIt must come from the project's build, the pinned libraries or asv's matrix."
    elif isinstance(error, ModuleNotFoundError):
        cause += f"\nInstall it for {sys.executable}."
    return cause


def place_of(error: BaseException, root: str) -> str:
    """Name the suite's last line that led to an error, and the line that raised it."""
    frames = _own_frames(traceback.extract_tb(error.__traceback__))
    if not (own := [frame for frame in frames if frame.filename.startswith(root)]):
        return ""
    places = (f"{Path(frame.filename).name}:{frame.lineno}" for frame in (own[-1], frames[-1]))
    return f" ({', from '.join(dict.fromkeys(places))})"
