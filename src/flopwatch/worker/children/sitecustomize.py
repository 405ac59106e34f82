"""Traces a child process of a case that is being traced. Python runs it at its start.

It appends to one file for each process, as things happen, since a child may be killed.
"""

import contextlib
import importlib
import json
import marshal
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any

VARIABLE = "FLOPWATCH_CHILD_TRACES"
"""The folder for those files, and the paths of the code to follow."""


def follow() -> None:
    folder, *ours = json.loads(os.environ[VARIABLE])
    prefixes, seen = tuple(ours), dict[int, CodeType]()
    name = f"{folder}/{os.urandom(8).hex()}.{sys.implementation.cache_tag}"
    file = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        if id(code := frame.f_code) not in seen:
            seen[id(code)] = code
            if code.co_filename.startswith(prefixes):
                os.write(file, marshal.dumps(code))

    def on_event(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(args[0], str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(args[0]))  # noqa: PTH100
            if path.startswith(prefixes):
                os.write(file, marshal.dumps(path))

    sys.addaudithook(on_event)
    threading.settrace(on_call)
    sys.settrace(on_call)


if __name__ == "sitecustomize":
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]  # noqa: PTH120
    if VARIABLE in os.environ and sys.version_info >= (3, 11):
        follow()
    ours = sys.modules.pop(__name__)
    with contextlib.suppress(ImportError):  # the one that this hides
        importlib.import_module("sitecustomize")
    sys.modules.setdefault("sitecustomize", ours)
