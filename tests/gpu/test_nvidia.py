"""What only an NVIDIA GPU can show. `-m gpu` also runs the other folders' tests on it."""

import subprocess
import sys

import numpy as np
import pytest
from support.devices import require_device

from evaluation.gpu import CUDA, FLOAT32_ERROR, Evaluation
from flopwatch.commands.bench import Selection

pytestmark = pytest.mark.gpu
every_gpu = pytest.mark.parametrize("name", [*CUDA, "vulkan", "opencl"])


def require_gpu(name):
    device = require_device(name)
    if not device.info.gpu:
        pytest.skip(f"{name} runs on {device.info.model}")
    return device


@every_gpu
def test_the_whole_suite_gives_right_results(name):
    require_gpu(name)
    results = Evaluation().once(Selection(devices=[name]))
    assert {r.name: r.reason for r in results if r.status == "failed"} == {}
    ran = {r.name.partition("(")[0] for r in results if r.status == "ok"}
    assert ran == {r.name.partition("(")[0] for r in results}
    assert all(r.device_seconds for r in results if r.status == "ok" and "time_matmul" in r.name)


@every_gpu
def test_float32_stays_float32_whatever_the_variables_say(name):
    require_gpu(name)
    for result in Evaluation().float32_products([name]):
        assert result.status == "ok", result.reason
        assert result.error < FLOAT32_ERROR


def test_tf32_would_be_noticed():
    torch = require_gpu("torch-cuda").module
    if torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this GPU has no TF32")
    a, b = torch.randn(2, 1000, 1000, device="cuda")
    torch.set_float32_matmul_precision("high")
    try:
        product = a @ b
    finally:
        torch.set_float32_matmul_precision("highest")
    assert (product - a.double() @ b.double()).abs().max() / np.sqrt(1000) > FLOAT32_ERROR


@every_gpu
def test_nvml_describes_the_gpu_in_use(name):
    import pynvml

    device = require_gpu(name)
    assert device.info.driver.startswith("NVIDIA ")
    if "MIG" in device.info.model or (name == "vulkan" and pynvml.nvmlDeviceGetCount() > 1):
        pytest.skip("NVML cannot tell which GPU this is")
    assert device.info.model.startswith(pynvml.nvmlDeviceGetName(device._monitor.handle))
    assert device.clocks().core_megahertz > 0


@pytest.mark.parametrize("name", CUDA)
def test_a_hidden_gpu_is_missing_and_the_reason_says_why(name, monkeypatch):
    require_gpu(name)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script = f"from flopwatch.devices import open_device; open_device({name!r})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Skip: " in done.stderr and "CUDA_VISIBLE_DEVICES is ''" in done.stderr
