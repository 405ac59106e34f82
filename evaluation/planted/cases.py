import json
import re
import zlib
from collections import Counter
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
        case "add" | "multiply":
            function = getattr(np, kind)
            a, b, out = (floats(40 * n, dtype=np.float32) for _ in range(3))
            return lambda: function(a, b, out=out)
        case "sqrt" | "exp" | "sum" | "sort" | "cumsum" | "argmax":
            function, a = getattr(np, kind), floats(20 * n)
            return lambda: function(a)
        case "temporaries":
            a, b = floats(30 * n), floats(30 * n)
            return lambda: 2 * a + 3 * b
        case "cast":
            a = floats(60 * n)
            return lambda: a.astype(np.float32)
        case "fft":
            a = floats(4 * n)
            return lambda: np.fft.rfft(a)
        case "threaded_gemm" | "threaded_sgemm":
            dtype = np.float32 if kind == "threaded_sgemm" else np.float64
            a, b, out = (floats(90 + n // 4, 90 + n // 4, dtype=dtype) for _ in range(3))
            return lambda: np.matmul(a, b, out=out)
        case "loop":
            return lambda: sum(x * x for x in numbers)
        case "sorted":
            return lambda: sorted(numbers)
        case "dict":
            return lambda: {str(x): x for x in numbers}
        case "counter":
            return lambda: Counter(numbers)
        case "json":
            return lambda: json.loads(json.dumps(numbers))
        case "regex":
            text, pattern = str(numbers), re.compile(r"\d*7\b")
            return lambda: pattern.findall(text)
        case _:
            data = rng.bytes(300 * n)
            return lambda: zlib.crc32(data)


class Work:
    params = (list(_subject.TURNS),)

    def setup(self, case: str) -> None:
        self.step = _step(case.rpartition("-")[0], _subject.SCALES[case])

    def time_it(self, case: str) -> None:
        step = self.step
        for _ in range(_subject.TURNS[case]):
            step()
