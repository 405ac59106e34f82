"""A child process with a wall-clock deadline and bounded output, which never outlives us."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from flopwatch.core.errors import REFUSED, UserError
from flopwatch.measure import guardian

KEPT_OUTPUT = 16_000  # bytes; a traceback ends the output, so the end is kept
_STOP_TIMEOUT = 0.05  # seconds; a thread that waits in a driver may not stop at all


@dataclass(frozen=True)
class Launch:
    """A command, with the whole of its environment."""

    argv: tuple[str, ...]
    env: Mapping[str, str]

    def with_args(self, *args: str) -> Launch:
        return Launch((*self.argv, *args), self.env)


class Process:
    def __init__(self, launch: Launch, cwd: Path, pass_fds: Sequence[int] = ()) -> None:
        guardian.start()
        self._popen = subprocess.Popen(
            launch.argv,
            env={**launch.env, **guardian.MARK},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=pass_fds,
            process_group=0,
        )
        guardian.guard(self._popen.pid)
        assert self._popen.stdout
        self._pipe = self._popen.stdout
        os.set_blocking(self._pipe.fileno(), False)
        self._output = b""
        self._cut = False

    def wait(self, timeout: float, readable: int | None = None) -> bool:
        """Wait until the process ends or `readable` has data. False means that time ran out."""
        deadline = time.monotonic() + timeout
        watched = [] if readable is None else [readable]
        pipes = [self._pipe.fileno()]
        while True:
            # A child of the process can hold both descriptors open after it has died.
            ready = select.select(watched + pipes, [], [], 0.5 if pipes else 0.002)[0]
            if pipes and pipes[0] in ready and not self._drain():
                pipes = []
            if readable in ready or self._popen.poll() is not None:
                return True
            if time.monotonic() > deadline:
                return False

    def _drain(self) -> bool:
        """Read what is waiting, and say whether more may come."""
        try:
            data = os.read(self._pipe.fileno(), 1 << 20)
        except BlockingIOError:
            return True
        self._cut |= len(self._output) + len(data) > KEPT_OUTPUT
        self._output = (self._output + data)[-KEPT_OUTPUT:]
        return bool(data)

    def take_output(self) -> str:
        """Return the end of what was printed since the last call."""
        if not self._pipe.closed:
            self._drain()
        text = "[earlier output dropped]\n" * self._cut + self._output.decode(errors="replace")
        self._output, self._cut = b"", False
        return text

    def pause(self) -> None:
        """Stop the process. Its idle BLAS and OpenMP threads would spin on the cores.

        Each of its threads must wake up in order to stop, so wait for that before timing another.
        """
        self._signal(signal.SIGSTOP)
        deadline = time.monotonic() + _STOP_TIMEOUT
        while self._popen.returncode is None and time.monotonic() < deadline:
            pid, status = os.waitpid(self._popen.pid, os.WUNTRACED | os.WNOHANG)
            if not pid:
                time.sleep(1e-5)
            elif os.WIFSTOPPED(status):
                return
            else:
                self._popen.returncode = os.waitstatus_to_exitcode(status)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, number)

    def kill(self) -> int:
        """End the process and its children, and return its exit status."""
        if not self._pipe.closed:
            self._signal(signal.SIGKILL)
            self._popen.wait()
            guardian.release(self._popen.pid)
            self._drain()
            self._pipe.close()
        return self._popen.returncode


def heed_refusal(status: int | None, output: str) -> None:
    if status == REFUSED:
        raise UserError(output.strip().rpartition("\n")[2] or describe_exit(status))


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"the process exited with status {status}"
    return f"the process was ended by signal {-status} ({signal.strsignal(-status)})"


def describe_timeout(timeout: float) -> str:
    return f"timed out after {timeout:g} s"
