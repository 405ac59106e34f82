"""Calls that return their result. A method's or an implementation's name says what it deserves."""

import pytest
from support.benching import bench, misjudged, only, reasons, run_bench, write_suite
from support.devices import require_device


def on(*names):
    gpu = [pytest.param(name, marks=pytest.mark.gpu) for name in names[1:]]
    return pytest.mark.parametrize("device", [names[0], *gpu])


ARRAYS = """
import functools, threading, time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import LIBRARY as xp

from flopwatch import DeviceBenchmark, Reference, error_tracker

POOL = ThreadPoolExecutor(1)
MEMO = {}

class _Product(DeviceBenchmark):
    params = (["LIBRARY"], ["float32"], [16, 50_000])

    def setup(self, device, dtype, size):
        self.a, self.b, self.ones = self.array(size), self.array(size), xp.ones(size, dtype)
        self.kept = None

    def run(self):
        return self.a * self.b

    def reference(self):
        return self.a.astype(float) * self.b

class Plain(_Product):
    track_good_error = error_tracker(_Product.params, size=100)

    def time_good(self, *case):
        return self.run()

    def time_good_workspace(self, *case):
        self.kept = self.ones.copy() if self.kept is None else self.kept
        return xp.multiply(self.a, self.b, out=self.kept)

class Wrong(_Product):
    def time_bad_slightly(self, *case):
        return self.run() * 1.0002

    def time_bad_in_half(self, *case):
        return self.run().astype("float16").astype("float32")

    def time_bad_unwritten(self, *case):
        out = xp.empty_like(self.a)
        xp.multiply(self.a[:-1], self.b[:-1], out=out[:-1])
        return out

    def time_bad_empty(self, *case):
        self.run()
        return xp.empty(self.size, "float64") if self.size > 16 else xp.empty(16, "float32")[:8]

    def time_bad_input(self, *case):
        self.a *= self.b
        return self.a

    def time_bad_thread(self, *case):
        out = xp.zeros_like(self.a)
        POOL.submit(lambda: (time.sleep(0.05), xp.multiply(self.a, self.b, out=out))).cancel()
        return out

class Cached(_Product):
    def time_bad_same_array(self, *case):
        self.kept = self.run() if self.kept is None else self.kept
        return self.kept

    def time_bad_copy(self, *case):
        self.kept = self.run() if self.kept is None else self.kept
        return self.kept.copy()

    def time_bad_by_content(self, *case):
        return MEMO.setdefault(self.a.tobytes(), self.run())

class Precomputed(_Product):
    def setup(self, *case):
        super().setup(*case)
        self.kept = self.run()

    def time_bad(self, *case):
        return self.kept

class CachedNumber(_Product):
    def reference(self):
        return float(self.a.max())

    def time_good(self, *case):
        return float(self.a.max())

    def time_bad(self, *case):
        self.kept = self.kept or float(self.a.max())
        return self.kept

class Views(_Product):
    def reference(self):
        return self.a[::-1].copy(), xp.zeros(3), xp.ones(self.size)

    def time_good(self, *case):
        return self.a[::-1], xp.zeros(3), self.ones

class Quantized(_Product):
    def setup(self, *case):
        super().setup(*case)
        self.levels = (self.a * 1000).round().astype("int16")

    def reference(self):
        return Reference(self.a, tolerance=1e-3, scale=1)

    def time_good(self, *case):
        return self.levels / 1000

@dataclass
class Moments:
    mean: object
    places: object

class Nests(_Product):
    def reference(self):
        return {"places": self.a > 0, "mean": [self.run(), 3, list(range(99))]}

    def time_good(self, *case):
        return Moments((self.run(), 3, xp.arange(99), None), self.a > 0)

    def time_bad_second(self, *case):
        return Moments((self.run(), 4, xp.arange(99)), self.a > 0)

    def time_bad_missing(self, *case):
        return {"places": self.a > 0}

class Lazy:
    def __init__(self, work):
        self.work = work
    def block_until_ready(self):
        self.work.result()
        return self
    def __array__(self, dtype=None, copy=None):
        return getattr(done := self.work.result(), "get", lambda: done)()

class Unfinished(_Product):
    def start(self):
        return POOL.submit(lambda: (time.sleep(0.002), self.run())[1])

    def time_good_future(self, *case):
        return self.start()

    def time_good_nested(self, *case):
        return {"y": self.start()}

    def time_good_lazy(self, *case):
        return Lazy(self.start())

    def time_good_event(self, *case):
        event = threading.Event()
        self.start().add_done_callback(lambda _: event.set())
        return self.run(), event

class InPlace(_Product):
    def setup(self, *case):
        super().setup(*case)
        self.start = self.a.copy()

    def reset(self):
        self.a[:] = self.start

    def reference(self):
        return self.a + self.b

    def time_good(self, *case):
        self.a += self.b
        return self.a

    def time_bad(self, *case):
        self.a -= self.b
        return self.a

class Accumulated(_Product):
    def setup(self, device, dtype, size):
        super().setup(device, dtype, size)
        self.out = self.output(size)

    def reset(self):
        self.out[:] = 0

    def reference(self):
        return [Reference(super().reference()), Reference(self.run()[:2], [0, 1])]

    def time_good(self, *case):
        self.out += self.run()

class Unchecked(_Product):
    reference = None

    def time_good(self, *case):
        return self.run()

    def time_good_nothing(self, *case):
        self.run()

    def time_good_scratch(self, *case):
        xp.add(self.a, 1, out=self.b)

    def time_bad_in_place(self, *case):
        self.a.sort()

    def time_bad_cached(self, *case):
        self.kept = self.run() if self.kept is None else self.kept
        return self.kept.copy()

class Sorted(_Product):
    def reset(self):
        self.calls = 0

    def time_good(self, *case):
        self.calls += 1
        assert self.calls == 1
        return self.run()

class Listed(_Product):
    def setup(self, *case):
        super().setup(*case)
        self.values = self.run().tolist() * 2

    def time_good(self, *case):
        return xp.array(self.values[: self.size], "float32")

class Sparse(DeviceBenchmark):
    params = (["numpy"], ["float64"], [200_000])

    def setup(self, device, dtype, size):
        self.matrix = __import__("scipy.sparse").sparse.diags_array(self.array(size)).tocsr()

    def reference(self):
        return self.matrix + self.matrix

    def time_good(self, *case):
        return 2 * self.matrix

    def time_bad(self, *case):
        return self.matrix.copy()

class Rivals(DeviceBenchmark):
    params = (["LIBRARY"], ["float64", "int32", "complex64"], [300], ["a", "b", "bad", "bad empty"])
    param_names = ("device", "dtype", "size", "impl")
    baseline = {"impl": "a"}

    def setup(self, device, dtype, size, impl):
        self.x, self.impl = self.array(size), impl

    def time_it(self, *case):
        if self.impl == "bad empty":
            return xp.empty_like(self.x)
        return self.x * {"b": 2, "bad": 3}[self.impl] if self.impl != "a" else self.x + self.x

class Silent(Rivals):
    params = (["LIBRARY"], ["float32"], [300], ["a", "bad"])

    def time_it(self, *case):
        return self.x + 1 if self.impl == "a" else None

class Single(Rivals):
    params = (["LIBRARY"], ["float32"], [300], ["bad", "bad too"])
    baseline = {"impl": "bad"}

    def setup(self, *case):
        if not MEMO.setdefault(Single, threading.Lock()).acquire(False):
            raise Exception("in use")

    def time_it(self, *case):
        return 1

class Preallocated(Rivals):
    params = (["LIBRARY"], ["float32"], [300], ["a", "b", "bad"])

    def setup(self, *case):
        super().setup(*case)
        self.out = self.output(self.size)

    def time_it(self, *case):
        self.out[:] = super().time_it()
"""


@on("numpy", "cupy")
def test_wrong_and_cached_results_fail_and_right_ones_pass(tmp_path, device):
    require_device(device)
    cases = bench(tmp_path, ARRAYS.replace("LIBRARY", device))
    assert misjudged(cases) == {}
    for prefix in ("Cached.", "Precomputed", "CachedNumber.time_bad", "Unchecked.time_bad_c"):
        assert all("it is cached" in reason for reason in reasons(cases, prefix))
    assert all("define reset()" in reason for reason in reasons(cases, "Wrong.time_bad_input"))
    assert "['mean'][1]" in reasons(cases, "Nests.time_bad_second")[0]
    ran = {name: case for name, case in cases.items() if case["status"] == "ok"}
    assert all(case["checked"] != name.startswith("Unchecked") for name, case in ran.items())
    assert all(case["seconds"] > 0.002 for name, case in ran.items() if "Unfinished" in name)


TENSORS = """
import torch
import torch.nn.functional as F

from flopwatch import DeviceBenchmark

class _Rivals(DeviceBenchmark):
    param_names = ("device", "dtype", "size", "impl")
    baseline = {"impl": "plain"}

    def time_it(self, *case):
        return getattr(self, case[3])()

class Attention(_Rivals):
    params = (
        ["DEVICE"], ["float32", "float16", "bfloat16"], [(2, 4, 256, 64)],
        ["plain", "fused", "bad_scale"],
    )

    def setup(self, device, dtype, size, impl):
        self.q, self.k, self.v = (self.array(size) for _ in range(3))
        assert self.q.dtype == getattr(torch, dtype) and self.dtype.itemsize == self.q.itemsize

    def plain(self):
        return (self.q @ self.k.mT / 8).softmax(-1) @ self.v

    def fused(self):
        return F.scaled_dot_product_attention(self.q, self.k, self.v)

    def bad_scale(self):
        return self.fused() * 1.06

class Softmax(_Rivals):
    params = (["DEVICE"], ["float32"], [2_000_000], ["plain", "bad_zeros"])

    def setup(self, device, dtype, size, impl):
        self.x = self.array(size) / 4

    def plain(self):
        return self.x.softmax(-1)

    def bad_zeros(self):
        return self.x * 0

class Kinds(_Rivals):
    params = (
        ["DEVICE"], ["float8_e4m3fn", "complex64", "bool"],
        [(30, 40)], ["plain", "other", "bad_empty"],
    )

    def setup(self, device, dtype, size, impl):
        self.x = self.array(size)

    def plain(self):
        return self.x.T.contiguous()

    def other(self):
        return self.x.clone().permute(1, 0)

    def bad_empty(self):
        return torch.empty_like(self.x).reshape(40, 30)

class Layer(_Rivals):
    params = (["DEVICE"], ["float32"], [(64, 512)], ["plain", "backward", "bad_twice"])

    def setup(self, device, dtype, size, impl):
        self.x, self.upstream = self.array(size).requires_grad_(), self.array(size)
        self.layer = torch.nn.Linear(512, 512).to(self.x)
        self.y = F.dropout(self.layer(self.x))

    def plain(self):
        return torch.autograd.grad(self.y, self.x, self.upstream, retain_graph=True)[0]

    def backward(self):
        self.x.grad = None
        return self.bad_twice()

    def bad_twice(self):
        self.y.backward(self.upstream, retain_graph=True)
        return self.x.grad

class Step(DeviceBenchmark):
    params = (["DEVICE"], ["float32"], [1000])

    def setup(self, device, dtype, size):
        self.w = torch.nn.Parameter(self.array(size))
        self.w.grad, self.start = self.array(size), self.w.detach().clone()
        self.optimizer = torch.optim.SGD([self.w], lr=0.1)

    def reset(self):
        self.w.data.copy_(self.start)

    def reference(self):
        return self.w.double() - 0.1 * self.w.grad

    def time_good(self, *case):
        self.optimizer.step()
        return self.w

class Outputs(DeviceBenchmark):
    params = (["DEVICE"], ["bfloat16"], [1000])

    def setup(self, device, dtype, size):
        self.host = self.random(size)
        self.x, self.out = self.upload(self.host * 1), self.output(size)
        assert self.x.dtype == self.out.dtype == torch.bfloat16

    def reference(self):
        return self.host

    def time_good(self, *case):
        self.out.copy_(self.x)

    def time_bad(self, *case):
        self.out[1:].copy_(self.x[1:])
"""


@on("torch-cpu", "torch-cuda")
@pytest.mark.long
def test_every_dtype_of_torch_has_a_tolerance_that_tells_right_from_wrong(tmp_path, device):
    require_device(device)
    cases = bench(tmp_path, TENSORS.replace("DEVICE", device))
    assert misjudged(cases) == {}
    assert all(case["checked"] for case in cases.values() if case["status"] == "ok")
    assert "define reset()" in only(cases, "bad_twice", "float32")["reason"]


def test_opencl_arrays_are_returned_from_any_queue(tmp_path):
    require_device("opencl")
    source = """
import pyopencl as cl
from flopwatch import DeviceBenchmark

class Sum(DeviceBenchmark):
    params = (["opencl"], ["float32"], [100_000])

    def setup(self, device, dtype, size):
        self.x = self.array(size)
        self.other = self.x.with_queue(cl.CommandQueue(self.x.context))

    def reference(self):
        return 2 * self.x.get()

    def time_good(self, *case):
        return self.x + self.x

    def time_good_queue(self, *case):
        return self.other + self.other

    def time_bad(self, *case):
        return self.x + 0
"""
    assert misjudged(bench(tmp_path, source)) == {}


MISTAKES = """
from flopwatch import DeviceBenchmark

class _Base(DeviceBenchmark):
    params = (["numpy"], ["float32"], [4], ["a", "b"])
    param_names = ("device", "dtype", "size", "impl")
    def time_it(self, *case):
        return 1

class Signature(_Base):
    def setup(self, device, dtype, size): ...
class Arguments(_Base):
    def time_it(self): ...
class Axis(_Base):
    baseline = {"kind": "a"}
class Value(_Base):
    baseline = {"impl": "c"}
class Text(_Base):
    baseline = "a"
class Metric(_Base):
    metrics = ("memroy",)
class Cache(_Base):
    cache = "cool"
class Dtype(_Base):
    params = (["numpy"], ["flaot32"], [4], ["a"])
class Params(_Base):
    params = [1, 2]
class Shape(_Base):
    def setup(self, *case):
        self.array(1e3)
class Generator(_Base):
    def time_it(self, *case):
        yield
class Nothing(_Base):
    def reference(self):
        return 1
    def time_it(self, *case): ...
class Typo(_Base):
    def setup(self, *case):
        self.arrray(3)
class Narrow(_Base):
    params = (["numpy"], ["bfloat16"], [4], ["a"])
"""


def test_a_mistake_gets_one_line_with_the_class_and_the_mend(tmp_path):
    cases = bench(tmp_path, MISTAKES)
    mends = {
        "Signature": "write def setup(self, device, dtype, size, impl)",
        "Arguments": "write def time_it(self, device, dtype, size, impl)",
        "Axis": "must name a parameter after the size",
        "Value": "['a', 'b']",
        "Text": "write baseline = {'impl': 'a'}",
        "Metric": "choose from memory, first_call, device_time",
        "Cache": 'write "cold"',
        "Dtype": "'flaot32' is no dtype",
        "Params": "start with lists of devices",
        "Shape": "a shape is a whole number or a tuple of them, not 1000.0 (cases.py:",
        "Generator": "does no work by itself",
        "Nothing": "return its result",
        "Typo": "has no attribute 'arrray' (cases.py:",
    }
    for name, mend in mends.items():
        reason = reasons(cases, f"{name}.")[0]
        assert mend in reason and name in reason and "\n" not in reason
    assert reasons(cases, "Narrow") == ["numpy has no bfloat16"]


def test_a_suite_that_cannot_be_imported_shows_only_its_own_lines(tmp_path):
    write_suite(tmp_path, "import flopwatch\nimport nowhere\n")
    error = run_bench(tmp_path).stderr
    assert "No module named 'nowhere' (cases.py:2)\nInstall it for " in error
    assert len(error.splitlines()) == 2
