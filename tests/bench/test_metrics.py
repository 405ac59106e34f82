"""`metrics`, `peakmem_*`, `cache` and compiled code, through `flopwatch bench`."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support.benching import bench, cases_in, only, reasons
from support.devices import require_device

EXAMPLE = Path(__file__).parents[2] / "examples/torch-ops"
GPU = [pytest.param(name, marks=pytest.mark.gpu) for name in ("torch-cuda", "cupy")]
MB = 1 << 20

COPIES = """
from flopwatch import DeviceBenchmark

class Copies(DeviceBenchmark):
    params = (["DEVICE"], ["float32"], [1 << 18])
    metrics = ("memory", "device_time")

    def setup(self, device, dtype, size):
        self.x = self.array(size)

    def time_one(self, *case):
        for _ in range(3):
            self.x + self.x
        return self.x + self.x

    def time_two(self, *case):
        return self.x + self.x, self.x + self.x

    def peakmem_it(self, *case):
        return self.x + self.x

class Without(Copies):
    metrics, cache = (), "cold"
    time_two = peakmem_it = None
"""


@pytest.mark.parametrize("device", ["numpy", "torch-cpu", "opencl", *GPU])
def test_memory_is_that_of_one_call(tmp_path, device):
    info = require_device(device).info
    cases = bench(tmp_path, COPIES.replace("DEVICE", device))
    assert only(cases, "one_memory")["value"] == pytest.approx(MB, abs=4096)
    assert only(cases, "two_memory")["value"] == pytest.approx(2 * MB, abs=4096)
    assert only(cases, "two_memory")["unit"] == "bytes"
    assert only(cases, "peakmem_it")["value"] > 10 * MB
    assert only(cases, "Without")["status"] == "ok"
    clocked = only(cases, "two_device_time")
    if info.gpu and device != "opencl":
        assert 0 < clocked["value"] < 1e-3
    else:
        assert "no clock of its own" in clocked["reason"] or "event" in clocked["reason"]


def test_vulkan_counts_its_buffers():
    device = require_device("vulkan")

    def call():
        for _ in range(3):
            device.context.device.create_buffer(size=MB, usage="STORAGE")

    assert device.peak_memory(call) == MB


KERNEL = """
import pyopencl as cl
from flopwatch import DeviceBenchmark

SOURCE = "__kernel void k(__global float *x, __global float *y) { y[get_global_id(0)] = x[0]; }"

class Kernel(DeviceBenchmark):
    params = (["opencl"], ["float32"], [1000])
    metrics = ("device_time", "first_call")

    def setup(self, device, dtype, size):
        self.x, self.y, self.kernel = self.array(size), self.output(size), None

    def time_it(self, *case):
        self.kernel = self.kernel or cl.Program(self.x.context, SOURCE).build().k
        return self.kernel(self.x.queue, self.x.shape, None, self.x.data, self.y.data)
"""


def test_a_first_call_compiles_although_the_timed_case_has(tmp_path):
    require_device("opencl")
    cases = bench(tmp_path, KERNEL, rounds=2)
    assert only(cases, "first_call")["value"] > 0.02  # from its cache, PoCL takes 2 ms
    assert len(only(cases, "device_time")["samples"]) == 2
    assert 0 < only(cases, "device_time")["value"] < only(cases, "first_call")["value"]
    assert only(cases, "time_it")["checked"] is False


NUMBA = """
import pathlib, time
import numba, numpy as np
from numba.core import compiler, event
from flopwatch import DeviceBenchmark

def total(x):
    found = 0.0
    for value in x:
        found += value * FACTOR
    return found

class Log(event.Listener):
    def on_start(self, event):
        with pathlib.Path(__file__).with_name("compiled").open("a") as log:
            print(event.data["dispatcher"].py_func.__name__, file=log)
    def on_end(self, event): ...

event.register("numba:compile", Log())

class Slowly(compiler.Compiler):
    def define_pipelines(self):
        time.sleep(2)
        return super().define_pipelines()

class Total(DeviceBenchmark):
    params = (["numpy"], ["float32"], [100], [2, 3], [False, True])
    param_names = ("device", "dtype", "size", "factor", "fastmath")
    timeout = 1.5

    def setup(self, device, dtype, size, factor, fastmath):
        global FACTOR
        FACTOR, self.x = factor, self.array(size)
        slow = {"pipeline_class": Slowly} if (factor, fastmath) == (2, False) else {}
        self.f = numba.njit(total, fastmath=fastmath, **slow)

    def reference(self):
        return self.x.sum(dtype=float) * FACTOR

    def time_it(self, *case):
        return self.f(self.x)

class Changing(DeviceBenchmark):
    params = (["numpy"], ["float32"], [100])
    number, repeat = 1, 5

    def setup(self, *case):
        self.f, self.calls = numba.njit(lambda x: len(x)), 0

    def time_it(self, *case):
        self.calls += 1
        return self.f((0,) * (1 + self.calls // 4))
"""


def test_numba_compiles_once_outside_the_timeout_and_never_while_timed(tmp_path, monkeypatch):
    if not (folder := Path(sys.prefix, "numba")).exists():
        pytest.skip("Numba has no wheel here")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    cases = bench(tmp_path, NUMBA, rounds=2)
    assert set(reasons(cases, "Total")) == {None}
    assert (tmp_path / "benchmarks/compiled").read_text().split().count("total") == 4
    assert "recompiled during the timed calls" in only(cases, "Changing")["reason"]


DYNAMO = """
import torch
from flopwatch import DeviceBenchmark

SHAPES = []

def backend(graph, inputs):
    SHAPES.append([type(each) for each in inputs])
    return graph.forward

double = torch.compile(lambda x, label="": x * len(label), backend=backend)

class Compiled(DeviceBenchmark):
    params = (["DEVICE"], ["float32"], [10, 20])

    def setup(self, device, dtype, size):
        self.x, self.label = self.array(size), ""

    def time_steady(self, *case):
        result = double(self.x, "ab")
        assert SHAPES[-1] == [torch.Tensor], "an earlier case has made its shapes dynamic"
        return result

    def time_changing(self, *case):
        self.label += "a"
        return double(self.x, self.label) * 0
"""


@pytest.mark.parametrize("device", ["torch-cpu", GPU[0]])
@pytest.mark.long
def test_torch_compiles_each_case_afresh_and_never_while_timed(tmp_path, device):
    require_device(device)
    cases = bench(tmp_path, DYNAMO.replace("DEVICE", device), "-b", "steady|changing.*10")
    assert reasons(cases, "Compiled.time_steady") == [None, None]
    assert "recompiled during the timed calls" in only(cases, "changing")["reason"]


@pytest.mark.parametrize("device", ["torch-cpu", GPU[0]])
@pytest.mark.long
def test_the_example_runs_from_its_checkout(tmp_path, device):
    require_device(device)
    folder = shutil.copytree(EXAMPLE, tmp_path / "example")
    conf = json.loads((folder / "asv.conf.json").read_text())
    (folder / "asv.conf.json").write_text(json.dumps(conf | {"flopwatch": {"extra_time": 0}}))
    # Inductor takes seconds for each case on a CPU, so there one stands for all.
    compiled = "compiled" if device == "torch-cuda" else "SwiGlu.time_forward_b.*'float32', .64, "
    cases = cases_in(folder, "--device", device, "-b", "^(?!.*2048).*eager", "-b", compiled)
    assert {name: case["reason"] for name, case in cases.items() if case["status"] != "ok"} == {}
    assert len({name.split(".")[1] for name in cases}) == 6
    assert all(case["checked"] for name, case in cases.items() if ".time_" in name)
    assert any("compiled" in name for name in cases)


TRITON = """
import torch, triton, triton.language as tl
from flopwatch import DeviceBenchmark

@triton.jit
def kernel(x, y, n, FACTOR: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, tl.load(x + at, at < n) * FACTOR, at < n)

class Double(DeviceBenchmark):
    params = (["torch-cuda"], ["bfloat16"], [100_000], ["eager", "triton", "short", "changing"])
    param_names = ("device", "dtype", "size", "impl")
    baseline = {"impl": "eager"}
    metrics = ("memory", "first_call", "device_time")

    def setup(self, device, dtype, size, impl):
        self.x, self.calls = self.array(size), 0

    def time_it(self, device, dtype, size, impl):
        if impl == "eager":
            return 2 * self.x
        self.calls += impl == "changing"
        y = torch.empty_like(self.x)
        kernel[(triton.cdiv(size, 256),)](self.x, y, size - (impl == "short"), 2 + self.calls)
        return y
"""


@pytest.mark.gpu
def test_a_triton_kernel_against_eager_torch(tmp_path):
    require_device("torch-cuda")
    cases = bench(tmp_path, TRITON, "-b", "time_it|'triton'", rounds=2)
    assert only(cases, "time_it", "'triton'")["speedup"]["ratio"] > 0
    assert "wrong result" in only(cases, "short")["reason"]
    assert "recompiled" in only(cases, "changing")["reason"]
    assert only(cases, "memory")["value"] == pytest.approx(200_000, abs=4096)
    assert only(cases, "first_call")["value"] > 0.02 > only(cases, "device_time")["value"]
