"""A sampling profiler that runs in the process, in any environment's Python and with no rights.

Python runs a signal's handler only at certain instructions, so the time of `return a @ b` would
land in whatever runs next. Entering a trace function is such a place. One that does nothing thus
keeps each sample in its own function, and with line events on its own line.
"""

import dis
import gc
import inspect
import math
import random
import re
import signal
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from flopwatch.stats.profiles import Frame, Function, Slice, Stack

_ANONYMOUS = re.compile(r"(\.<locals>\.<\w+>)+$")
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_ENTRY = bytes([dis.opmap.get("RESUME", 0), 0])  # a function's first instruction, since 3.11


class Sampler:
    """It follows the code in the files under `ours`, and `lines` of their line events at most."""

    def __init__(self, ours: tuple[str, ...], interval: float, lines: float) -> None:
        self.lines = lines
        self._ours, self._interval = ours, interval
        self._codes: dict[int, CodeType] = {}
        self._entered: dict[int, int] = defaultdict(int)
        self._at: dict[FrameType, int] = {}
        self._samples: dict[tuple[tuple[int, int], ...], float] = defaultdict(float)
        self._top: FrameType | None = None
        self._due = self._seconds = 0.0
        self._random = random.Random()
        if dynamo := sys.modules.get("torch._dynamo.eval_frame"):  # it would compile these too
            for hook in (self._on_call, self._on_line, self._on_signal, self._delay, _on_return):
                dynamo.skip_code(hook.__code__)

    def watch(self, call: Callable[[], object]) -> None:
        signal.signal(signal.SIGALRM, self._on_signal)
        delay = self._delay()
        gc.disable()  # as in a timed call
        start = time.perf_counter()
        self._top, self._due = sys._getframe(), start + delay
        signal.setitimer(signal.ITIMER_REAL, delay)
        sys.settrace(self._on_call)
        try:
            call()
        finally:
            sys.settrace(None)
            self._top = None
            self._seconds += time.perf_counter() - start
            signal.setitimer(signal.ITIMER_REAL, 0)
            gc.enable()

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if not code.co_filename.startswith(self._ours):
            return None
        self._codes[key := id(code)] = code
        self._entered[key] += 1
        if self.lines > 0:
            return self._on_line
        frame.f_trace_lines = False
        return _on_return

    def _on_line(self, frame: FrameType, event: str, argument: object) -> None:
        self.lines -= 1
        if event == "return" or self.lines <= 0:
            self._at.pop(frame, None)
            frame.f_trace_lines = self.lines > 0
        else:
            self._at[frame] = frame.f_lineno

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        """A sample that a native call has held up weighs that much more."""
        now, stack = time.perf_counter(), []
        if self._top is None:
            return
        if frame and frame.f_code is Sampler._on_call.__code__ and frame.f_back:
            frame = frame.f_back.f_back  # the function that is being entered has not run yet
        elif frame and frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2] == _ENTRY:
            frame = frame.f_back
        while frame and frame is not self._top:
            if (code := frame.f_code).co_filename != __file__:
                self._codes[id(code)] = code
                stack.append((id(code), self._at.get(frame) or frame.f_lineno or 0))
            frame = frame.f_back
        self._samples[tuple(stack) if frame else ()] += self._interval + max(0.0, now - self._due)
        delay = self._delay()
        end = time.perf_counter()
        self._seconds -= end - now
        self._due = end + delay
        signal.setitimer(signal.ITIMER_REAL, delay)

    def _delay(self) -> float:
        """A fixed one would lock on to a long native call, and keep hitting one line after it."""
        return max(1e-6, -self._interval * math.log(1 - self._random.random()))

    def result(self, calls: int) -> Slice:
        """Share the watched time among the samples. Files have their whole paths."""
        functions = {key: _function(code) for key, code in self._codes.items()}
        scale = self._seconds / calls / (math.fsum(self._samples.values()) or 1)
        stacks: dict[Stack, float] = defaultdict(float)
        for stack, weight in self._samples.items():
            frames = (Frame(*functions[key], line) for key, line in reversed(stack))
            stacks[tuple(frames)] += weight * scale
        entered = Counter[Function]()
        for key, count in self._entered.items():
            code = self._codes[key]
            # A generator is entered for each item, and a comprehension is no call.
            if not (code.co_name.startswith("<") or code.co_flags & _RESUMABLE):
                entered[functions[key]] += count
        return Slice(dict(stacks), {key: count / calls for key, count in entered.items()})


def _on_return(frame: FrameType, event: str, argument: object) -> None:
    pass


def _function(code: CodeType) -> Function:
    return code.co_filename, _ANONYMOUS.sub("", getattr(code, "co_qualname", code.co_name))
