"""The command queues that a benchmark makes for itself. OpenCL has no way to list them."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from flopwatch.devices.reachable import reachable


def reachable_queues(cl: Any, call: object) -> list[Any]:
    return list({each for each in reachable(call) if issubclass(type(each), cl.CommandQueue)})


@contextlib.contextmanager
def held(cl: Any, queues: Sequence[Any], seconds: float) -> Iterator[None]:
    """Let the queues start nothing new until the block ends or `seconds` have passed."""
    gates = [cl.UserEvent(queue.context) for queue in queues]
    for queue, gate in zip(queues, gates, strict=True):
        cl.enqueue_barrier(queue, wait_for=[gate])
    over = threading.Event()

    def open_gates() -> None:
        over.wait(seconds)
        for gate in gates:
            gate.set_status(cl.command_execution_status.COMPLETE)

    opener = threading.Thread(target=open_gates)
    opener.start()
    try:
        yield
    finally:
        over.set()
        opener.join()
        for queue in queues:
            queue.finish()
