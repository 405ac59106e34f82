"""A ceiling belongs to the hardware: `flopwatch bench` and the site."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from support.devices import require_device
from support.history import SYSTEM, stored

from flopwatch.core.records import Ceilings, DeviceInfo
from flopwatch.site.build import publish_project

__all__ = ["stored"]

MAIN = [sys.executable, "-c", "from flopwatch.cli.main import main; main()"]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Returns the device's ceilings on a machine that has measured none before, and the notices."""
    kernels = os.environ["XDG_CACHE_HOME"]  # Compiling them again would be most of the time.
    monkeypatch.setenv("POCL_CACHE_DIR", f"{kernels}/pocl/kcache")
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", kernels)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def bench(device, ignore_load="1"):
        monkeypatch.setenv("FLOPWATCH_IGNORE_LOAD", ignore_load)
        options = f"-b time_add --size 8 --dtype float32 --rounds 1 --format json --device {device}"
        command = [*MAIN, "bench", *options.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        (found,) = json.loads(done.stdout)["devices"]
        return found["ceilings"], done.stderr

    return bench


@pytest.fixture
def other_work():
    spin = [sys.executable, "-c", "while True: pass"]
    processes = [subprocess.Popen(spin) for _ in range(os.cpu_count())]
    yield
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.long
def test_numpy_gets_the_ceiling_of_its_cores_and_a_busy_moment_cannot_lower_it(bench, request):
    if not require_device("opencl").info.software:
        pytest.skip("OpenCL is not on the CPU")
    first, _ = bench("numpy")
    request.getfixturevalue("other_work")
    later, _ = bench("opencl", ignore_load="")
    assert later["bytes_per_second"] >= first["bytes_per_second"]
    assert later["flops_per_second"]["float32"] >= first["flops_per_second"]["float32"]


def test_a_first_measurement_beside_other_work_gives_no_peak(bench, other_work):
    ceilings, notices = bench("numpy", ignore_load="")
    assert ceilings == {"bytes_per_second": None, "flops_per_second": {}}
    assert "Other work was using the CPU" in notices


def test_the_site_uses_the_best_that_any_run_on_the_hardware_logged(stored):
    def run(number, name, flops, gpu=False, cores=None, **fields):
        ceilings = Ceilings(None, {"float32": flops * 1e9})
        device = DeviceInfo(name, gpu=gpu, model="A", ceilings=ceilings, usable_cores=cores)
        stored.run(number, {f"time_a('{name}', 10)": 1.0}, devices=(device,), **fields)

    stored.listing({"time_a": {"param_names": ["device", "size"]}})
    run(0, "opencl", 534)
    run(1, "numpy", 23)
    run(2, "numpy", 601, machine="two")
    run(3, "numpy", 602, system=replace(SYSTEM, cpu="another"))
    run(4, "cupy", 603, gpu=True)
    run(5, "mine:Device", 604)
    run(6, "numpy", 101, cores=0.5)
    site = publish_project(stored.project()).parent
    text = "".join(path.read_text(errors="replace") for path in site.rglob("*") if path.is_file())
    shown = [text.count(f"{flops} GFLOP/s") for flops in (534, 23, 601, 602, 603, 604, 101)]
    assert shown == [2, 0, 1, 1, 1, 1, 1]
