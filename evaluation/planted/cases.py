import functools
import hashlib
import heapq
import pickle
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

Step = Callable[[], object]
_subject = import_module("subject")


def _step(kind: str, scale: float) -> Step:
    """Return a few microseconds of work. `scale` runs from 1 to 2."""
    n = int(100 * scale)
    rng = np.random.default_rng(n)

    def floats(*shape: int, dtype: Any = np.float64) -> Any:
        return rng.random(shape).astype(dtype)

    numbers = list(map(int, rng.permutation(n)))
    match kind:
        case "subtract" | "divide" | "maximum":
            function = getattr(np, kind)
            a, b, out = (floats(25 * n) for _ in range(3))
            return lambda: function(a, b, out=out)
        case "log" | "tanh" | "mean" | "rint":
            function, a = getattr(np, kind), floats(30 * n, dtype=np.float32)
            return lambda: function(a)
        case "less" | "dot":
            function, a, b = getattr(np, kind), floats(40 * n), floats(40 * n)
            return lambda: function(a, b)
        case "where":
            a, b = floats(20 * n), floats(20 * n)
            return lambda: np.where(a > 0.9, a, b)
        case "argsort":
            a = floats(6 * n)
            return lambda: np.argsort(a)
        case "take":
            a, places = floats(30 * n), rng.permutation(30 * n)
            return lambda: a.take(places)
        case "threaded_syrk":
            a = floats(110 + n // 4, 130)
            return lambda: a @ a.T
        case "threaded_cgemm":
            a, b, out = (floats(60 + n // 8, 60 + n // 8, dtype=np.complex64) for _ in range(3))
            return lambda: np.matmul(a, b, out=out)
        case "set":
            return lambda: set(numbers) & set(numbers[::2])
        case "join":
            return lambda: ",".join(map(str, numbers)).split(",")
        case "heap":
            return lambda: heapq.nsmallest(10, numbers)
        case "calls":
            return lambda: functools.reduce(lambda x, y: x ^ y, numbers)
        case "pickle":
            return lambda: pickle.loads(pickle.dumps(numbers))
        case _:
            data = rng.bytes(60 * n)
            return lambda: hashlib.sha256(data).digest()


class Work:
    params = (list(_subject.TURNS),)

    def setup(self, case: str) -> None:
        self.step = _step(case.rpartition("-")[0], _subject.SCALES[case])

    def time_it(self, case: str) -> None:
        step = self.step
        for _ in range(_subject.TURNS[case]):
            step()
