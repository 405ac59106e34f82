import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import suite

from benchmarks.nchw import QuantizedSubtract
from flopwatch.core.bundled import bundled
from flopwatch.core.case import select
from flopwatch.measure.loop import Loop
from flopwatch.project.suite import local_suite
from flopwatch.worker.plan import QUICK, Plan


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("fake") / "suite"
    root.mkdir()
    (root / "__init__.py").touch()
    shutil.copy(suite.__file__, root / "cases.py")

    def run(method, device="Delayed", dtype="float32", size="1001"):
        (case,) = select(found.cases, [rf"time_{method}\(.*{device}.*{dtype}"])
        side = found.side([case], Plan({"rounds": 3}))
        loop = Loop(side, [replace(case, params=(*case.params[:2], size))])
        loop.run("test")
        return next(iter(loop.results().values()))

    with local_suite(root) as found:
        yield run


def test_the_clock_waits_for_the_work(run):
    result = run("right")
    assert result.status == "ok" and len(result.samples) == 3
    assert min(result.samples) >= suite.DELAY


def test_a_device_time_beyond_the_wall_time_fails(run):
    assert "did not wait" in run("right", device="Impatient").reason


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        ("wrong", "wrong result"),
        ("nothing", "never written"),
        ("all_but_the_last_entry", "entry [1000]"),
        ("only_once", "never written"),
        ("wrong_in_the_second_process", "wrong result"),
        ("spoiling_its_input", "changed one of its inputs"),
        ("unimplemented", "not any more"),
    ],
)
def test_a_bad_operation_fails_and_has_no_time(run, method, reason):
    result = run(method)
    assert (result.status, result.value, result.samples) == ("failed", None, ())
    assert reason in result.reason


def test_a_missing_dtype_and_a_size_beyond_memory_are_skips(run):
    assert run("right", dtype="float64").reason == "delayed has no float64"
    huge = run("right", size=str(10**15))
    assert huge.status == "skipped" and "too little memory" in huge.reason


def test_the_built_in_quantized_inputs_reach_both_clamps():
    benchmark = QuantizedSubtract()
    benchmark.a, benchmark.b = np.mgrid[:256, :256].astype(np.uint8)
    counts = np.bincount(benchmark.reference().values.ravel(), minlength=256)
    assert min(counts[0], counts[255]) > 2 * counts[1:255].max()


def test_the_built_in_suite_runs_and_is_right():
    with local_suite(bundled("benchmarks")) as found:
        cases = found.cases
        chosen = select(cases, [r"error", r", (1|10|64|256|\(1, .*)\)$"])
        loop = Loop(found.side(chosen, Plan(QUICK)), chosen)
        loop.run("test")

    results = loop.results()
    assert [r for r in results.values() if r.status == "failed"] == []
    for device in (device for device in loop.devices.values() if device.available):
        ran = {
            c.benchmark for c, r in results.items() if c.device == device.name and r.status == "ok"
        }
        assert ran == {case.benchmark for case in cases}
    by_name = {result.name: result for result in results.values()}
    assert 0 < by_name["elementwise.Arithmetic.track_error('numpy', 'float64', 100)"].value < 2e-16
    gram = by_name["matmul.Gram.time_gram('numpy', 'float32', 256)"]
    assert gram.facts["sanity"] == pytest.approx(1, abs=0.05)
