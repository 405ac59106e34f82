"""Which device is chosen, and what a missing one says."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support.devices import require_device

from flopwatch.core.errors import Skip
from flopwatch.devices import open_device, opencl, vulkan
from flopwatch.devices.numpy import Numpy
from flopwatch.devices.opening import load
from flopwatch.devices.vulkan_memory import heap_size

SCRIPT = """
import dataclasses, json, sys
from flopwatch.devices import open_device
from flopwatch import Skip
try:
    found = dataclasses.asdict(open_device(sys.argv[1]).info)
except Skip as skip:
    found = {"reason": str(skip)}
print(json.dumps(found | {"modules": list(sys.modules)}))
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Linux's driver loaders")


def opened(name, **variables):
    command = [sys.executable, "-c", SCRIPT, name]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    return json.loads(done.stdout)


@linux_only
def test_no_opencl_driver_names_the_package(tmp_path):
    require_device("opencl")
    assert (
        "apt install pocl-opencl-icd" in opened("opencl", OCL_ICD_VENDORS=str(tmp_path))["reason"]
    )


@linux_only
def test_no_vulkan_driver_names_the_package(tmp_path):
    require_device("vulkan")
    none = str(tmp_path / "none.json")
    found = opened("vulkan", VK_ICD_FILENAMES=none, VK_DRIVER_FILES=none)
    assert "apt install mesa-vulkan-drivers" in found["reason"]


@pytest.mark.parametrize(
    ("name", "variable"), [("opencl", "PYOPENCL_CTX"), ("vulkan", "WGPUPY_WGPU_ADAPTER_NAME")]
)
def test_a_variable_that_names_no_device_does_not_fall_back(name, variable, monkeypatch):
    require_device(name)
    monkeypatch.setenv(variable, "nonesuch")
    with pytest.raises(Skip, match=f"{variable}=nonesuch names"):
        open_device(name)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy", "torch-mps"])
def test_a_missing_driver_is_found_without_importing_the_library(name):
    found = opened(name)
    if not (found["reason"] or "").startswith(("no NVIDIA driver", "this is not macOS")):
        pytest.skip("this machine has the driver")
    assert not {"torch", "cupy"} & set(found["modules"])


@linux_only
def test_the_thread_count_in_use_is_recorded():
    found = opened("numpy", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    assert found["settings"]["threads"] == "1"


def test_a_missing_library_differs_from_a_broken_one(tmp_path, monkeypatch):
    with pytest.raises(Skip, match="not installed; pip install the-package"):
        load("no_such_library", "the-package")
    (tmp_path / "broken_library.py").write_text("import its_missing_dependency")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(Skip, match=r"does not load .*its_missing_dependency"):
        load("broken_library")


def test_a_device_that_computes_nothing_is_missing(monkeypatch):
    monkeypatch.setattr(Numpy, "incrementer", lambda self, array: lambda: None)
    with pytest.raises(Skip, match="wrong result"):
        open_device("numpy")


def test_a_driver_that_cannot_compile_is_missing_with_its_words(monkeypatch):
    require_device("opencl")
    monkeypatch.setattr(opencl, "_CHAINS", "no_such_number")
    with pytest.raises(Skip, match=r"a small operation failed.*BUILD_PROGRAM_FAILURE") as skip:
        open_device("opencl")
    assert "\n" not in str(skip.value)


def test_an_unknown_name_lists_the_devices():
    with pytest.raises(ValueError, match="numpy, torch-cpu"):
        open_device("abacus")


def test_opencl_prefers_a_discrete_gpu(monkeypatch):
    monkeypatch.delenv("PYOPENCL_CTX", raising=False)
    cpu, integrated, discrete = (
        SimpleNamespace(type=kind, host_unified_memory=shared)
        for kind, shared in [(2, True), (4, True), (4, False)]
    )

    def chosen(*devices):
        platforms = [SimpleNamespace(get_devices=lambda d=d: [d]) for d in devices]
        cl = SimpleNamespace(get_platforms=lambda: platforms, device_type=SimpleNamespace(CPU=2))
        return opencl._choose(cl)

    assert chosen(cpu, integrated, discrete) is discrete
    assert chosen(cpu, integrated) is integrated


def test_vulkan_prefers_a_discrete_gpu_unless_one_is_named(monkeypatch):
    require_device("vulkan")
    from wgpu.backends.wgpu_native._mappings import enum_int2str

    assert set(vulkan._RANKS) <= set(enum_int2str["AdapterType"].values())
    adapters = [
        SimpleNamespace(summary=name, info={"adapter_type": kind, "backend_type": backend})
        for name, kind, backend in [
            ("gl", "DiscreteGPU", "OpenGL"),
            ("llvmpipe", "CPU", "Vulkan"),
            ("Iris", "IntegratedGPU", "Vulkan"),
            ("GeForce", "DiscreteGPU", "Vulkan"),
        ]
    ]
    wgpu = SimpleNamespace(gpu=SimpleNamespace(enumerate_adapters_sync=lambda: adapters))
    monkeypatch.delenv("WGPUPY_WGPU_ADAPTER_NAME", raising=False)
    assert vulkan._choose(wgpu).summary == "GeForce"
    monkeypatch.setenv("WGPUPY_WGPU_ADAPTER_NAME", "llvm")
    assert vulkan._choose(wgpu).summary == "llvmpipe"


@linux_only
@pytest.mark.gpu
def test_vulkans_loader_tells_the_memory_of_the_device_in_use():
    device = require_device("vulkan")
    about = device.context.device.adapter.info
    size = heap_size(about["vendor_id"], about["device_id"])
    assert device.info.largest_array <= size <= 1.05 * device.info.memory
    assert heap_size(about["vendor_id"], about["device_id"] + 0x10000) is None
