"""A profile names the operators, kernels and copies of each library."""

import textwrap
from dataclasses import replace

import pytest
from support.devices import require_device

from flopwatch.core.case import select
from flopwatch.measure.side import own_worker
from flopwatch.project.suite import local_suite
from flopwatch.worker.launches import BLOCKING
from flopwatch.worker.plan import Plan

SUITE = """
    import importlib
    from flopwatch import DeviceBenchmark

    class Twice(DeviceBenchmark):
        params = ([DEVICE], ["float32"], [250_000])

        def setup(self, device, dtype, size):
            self.a, self.out = self.array(size), self.output(size)
            ops = importlib.import_module("flopwatch_ops." + device.partition("-")[0])
            a, out = self.a, self.out
            if device in ("opencl", "vulkan"):
                self.first, self.add = ops.copy(a, out), ops.add(a, a, out)
            else:
                self.first, self.add = a.clone if "torch" in device else a.copy, ops.add(a, a, out)

        def time_it(self, *params):
            self.first()
            self.add()
            self.add()
"""
GPU = pytest.mark.gpu


@pytest.mark.parametrize(
    ("device", "once", "twice"),
    [
        ("torch-cpu", "aten::clone", "aten::add"),
        pytest.param("opencl", "copy on the device", "kernel ", marks=GPU),
        pytest.param("vulkan", "copy on the device", "kernel elementwise", marks=GPU),
        pytest.param("torch-cuda", "Memcpy DtoD", "kernel at::native", marks=GPU),
        pytest.param("cupy", "", "kernel cupy_add", marks=GPU),
    ],
)
def test_launches_are_counted_and_their_time_is_at_their_line(tmp_path, device, once, twice):
    require_device(device)
    (tmp_path / "__init__.py").touch()
    (tmp_path / "b.py").write_text(textwrap.dedent(SUITE.replace("DEVICE", repr(device))))
    with local_suite(tmp_path) as suite:
        (case,) = select(suite.cases, ["time_it"])
        side = suite.side([case], Plan())
        side = replace(side, launch=replace(side.launch, env={**side.launch.env, **BLOCKING}))
        with own_worker(side, [case]) as worker:
            manner = worker.first_request("begin_profile", case, (str(tmp_path),), 1e-3)
            sampled, operators = worker.ask("sampled", manner, 0.3), worker.ask("operators", manner)
            assert not worker.outcome
    uses = {**sampled.uses, **(operators.uses if operators else {})}
    for start, calls in ((once, 1), (twice, 2)):
        assert calls in [round(use.calls) for name, use in uses.items() if name.startswith(start)]
    if "torch" in device:
        assert uses["aten::clone"].bytes == pytest.approx(1e6, rel=0.01)
    lines = {f.line for stack in sampled.stacks for f in stack if f.function == "Twice.time_it"}
    assert lines >= {18, 19, 20}
