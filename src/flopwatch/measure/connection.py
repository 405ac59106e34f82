"""The host's handle on a worker process."""

import contextlib
import tempfile
import time
from collections.abc import Iterable, Iterator
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from flopwatch.core.errors import Crowded, Skip
from flopwatch.core.records import DeviceInfo
from flopwatch.measure.process import Launch, Process, describe_exit, describe_timeout, heed_refusal

OPEN_TIMEOUT = 120.0  # seconds; the first import of a CUDA library from a cold disk is slow
_LONGEST_REASON = 500
_LONGEST_COMPILING = 3600.0  # seconds


class Failure(Exception):
    """A request failed. The worker is gone, since a device's error may stick to its process."""


class Timeout(Failure):
    """A request took too long."""


class Worker:
    """It runs only while it has a request to answer, and is stopped in between."""

    def __init__(self, launch: Launch) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="flopwatch-")
        self._last_words = ""
        self.compiling = 0.0
        """The seconds of the last request that went to a compiler."""
        self._connection, theirs = Pipe()
        with theirs:
            self._process = Process(
                launch.with_args(str(theirs.fileno())),
                Path(self._scratch.name),
                pass_fds=[theirs.fileno()],
            )

    @property
    def alive(self) -> bool:
        return not self._connection.closed

    def send(self, request: str, *args: object) -> None:
        """Make one of Server's requests, and do not wait."""
        self._process.resume()  # a long request does not fit in the pipe
        with contextlib.suppress(OSError):  # `receive` finds out how it died
            self._connection.send((request, args))

    def receive(self, timeout: float) -> Any:
        """Return the answer to the last request, or raise Skip or Failure.

        The time in which a compiler is at work does not count towards `timeout`.
        """
        deadline, self.compiling = time.monotonic() + timeout, 0.0
        while (reply := self._reply(deadline + self.compiling, timeout))[0] == "compiling":
            self.compiling = min(self.compiling + reply[1], _LONGEST_COMPILING)
        status, answer = reply
        if status == "failed":
            raise self._fail(answer)
        self._process.pause()
        if status != "ok":
            raise (Crowded if status == "crowded" else Skip)(answer[:_LONGEST_REASON])
        return answer

    def _reply(self, deadline: float, timeout: float) -> tuple[str, Any]:
        if not self._process.wait(deadline - time.monotonic(), self._connection.fileno()):
            raise self._fail(describe_timeout(timeout), Timeout)
        try:
            if not self._connection.poll():
                raise EOFError
            reply: tuple[str, Any] = self._connection.recv()
        except EOFError, OSError:
            self._process.wait(2.0)
            raise self._fail(describe_exit(self._process.kill()), quote=True) from None
        return reply

    def call(self, request: str, *args: object, timeout: float) -> Any:
        self.send(request, *args)
        return self.receive(timeout)

    def opened(self, device: str) -> DeviceInfo:
        """Return the answer to an `open` request. A device that cannot open is missing."""
        try:
            info: DeviceInfo = self.receive(OPEN_TIMEOUT)
        except (Skip, Failure) as error:
            self.close()
            return DeviceInfo(device, available=False, reason=str(error))
        return info

    def take_output(self) -> str:
        words, self._last_words = self._last_words, ""
        return words + self._process.take_output()

    def _fail(self, reason: str, kind: type[Failure] = Failure, *, quote: bool = False) -> Failure:
        self.close()
        self._last_words = self._process.take_output()
        heed_refusal(self._process.kill(), self._last_words)
        if quote and (lines := self._last_words.strip().splitlines()):
            reason += f": {lines[-1]}"
        return kind(reason[:_LONGEST_REASON])

    def close(self) -> None:
        self._process.kill()
        self._connection.close()
        self._scratch.cleanup()


@contextlib.contextmanager
def opened(launch: Launch, device: str) -> Iterator[tuple[Worker, DeviceInfo]]:
    with contextlib.closing(Worker(launch)) as worker:
        worker.send("open", device)
        yield worker, worker.opened(device)


def probe(launch: Launch, names: Iterable[str]) -> list[DeviceInfo]:
    """Open devices side by side, where a driver that crashes or hangs costs only its own."""
    with contextlib.ExitStack() as stack:
        workers = {name: stack.enter_context(contextlib.closing(Worker(launch))) for name in names}
        for name, worker in workers.items():
            worker.send("open", name)
        return [worker.opened(name) for name, worker in workers.items()]
