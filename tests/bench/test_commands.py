"""`flopwatch bench` and `flopwatch devices`, through real workers."""

import json
import subprocess
import sys

import pytest
from support.devices import require_device

from flopwatch.devices import DEVICES

SUITE = """
from flopwatch import DeviceBenchmark

class Mine(DeviceBenchmark):
    params = (["numpy"], ["float32"], [8])

    def setup(self, device, dtype, size):
        self.a, self.out = self.random(size), self.output(size)

    def reference(self):
        return self.a

    def time_right(self, device, dtype, size):
        self.out[...] = self.a

    def time_idle(self, device, dtype, size):
        pass
"""


@pytest.fixture
def run(tmp_path):
    def run(*args):
        command = [sys.executable, "-c", "from flopwatch.cli.main import main; main()", *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture
def bench(run):
    return lambda options: run("bench", "--rounds", "1", *options.split())


def test_devices(run):
    done = run("devices", "--format", "json")
    data = json.loads(done.stdout)
    assert (done.returncode, data["machine"]["logical_cores"] > 0) == (0, True)
    assert tuple(device["name"] for device in data["devices"]) == DEVICES
    assert all({"available", "reason", "software"} <= d.keys() for d in data["devices"])


def test_gram_at_any_size(bench):
    done = bench("-b Gram --device numpy --dtype float64 --size 3e2")
    assert done.returncode == 0, done.stderr
    rows = {line[:14].strip(): line.split() for line in done.stdout.splitlines()}
    assert float(rows["sanity"][-1]) == pytest.approx(1, abs=0.05)
    assert rows["matrix MB"][-2:] == ["300", "0.72"]
    assert "CPU time" in rows and "of RAM" in done.stdout


def test_vulkan_gives_the_kernels_own_time_at_any_shape_from_a_cold_cache(bench):
    require_device("vulkan")
    done = bench("-b nchw.*readback --device vulkan --size 1,3,5,7 --cold --format json")
    cases = json.loads(done.stdout)["cases"]
    assert sorted(case["name"] for case in cases) == [
        "nchw.QuantizedSubtract.time_sub_readback('vulkan', 'uint8', (1, 3, 5, 7))",
        "nchw.Subtract.time_sub_readback('vulkan', 'float32', (1, 3, 5, 7))",
    ]
    for case in cases:
        assert case["status"] == "ok", case["reason"]
        assert min(case["seconds"], case["device_seconds"], case["share"]["fraction"]) > 0
        assert case["error"] <= case["tolerance"]


def test_axpby_with_its_plot(bench, tmp_path):
    require_device("opencl")
    done = bench("-b Axpby --device numpy --device opencl --size 1 --size 99 --plot a.png")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Faster than numpy: opencl") == 2
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"\x89PNG"]


def test_a_size_lifts_the_limit_on_work_but_not_on_memory(bench):
    done = bench("-b Matmul --device numpy --dtype float16 --size 257 --size 1e7 --format json")
    lifted, huge = json.loads(done.stdout)["cases"]
    assert (done.returncode, lifted["status"], huge["status"]) == (0, "ok", "skipped")
    assert "too little memory" in huge["reason"]


def test_measuring_nothing_is_status_2(bench, tmp_path):
    done = bench("-b time_copy --device numpy --size 1e15 --plot a.png")
    assert done.returncode == 2
    assert "nothing was measured: too little memory" in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_projects_suite_runs_and_a_wrong_result_is_status_1(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ".")
    (tmp_path / "subject.py").touch()
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/__init__.py").touch()
    (tmp_path / "suite/mine.py").write_text(f"import subject{SUITE}")
    config = {"version": 1, "project": "mine", "repo": ".", "benchmark_dir": "suite"}
    (tmp_path / "asv.conf.json").write_text(json.dumps(config))
    done = bench("--format markdown")
    assert done.returncode == 1
    assert "| time | 8 | FAILED |" in done.stdout
    assert done.stdout.count("Failed on numpy") == 1 and "mine.Mine.time_right" in done.stdout


@pytest.mark.parametrize("options", ["--size 0", "--plot none/a.png", "--config none.json"])
def test_a_bad_option_stops_the_command_before_it_measures(bench, options):
    done = bench(options)
    assert (done.returncode, done.stdout) == (2, "")
    assert options.split()[1] in done.stderr and "Traceback" not in done.stderr
