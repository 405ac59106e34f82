"""The CUDA and MPS devices on the real libraries, as far as they go with no such GPU."""

import os
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from flopwatch.core.errors import Skip
from flopwatch.core.machine import cuda_major
from flopwatch.devices import nvidia, open_device, opening
from flopwatch.devices import torch as torch_devices

pytestmark = pytest.mark.skipif(cuda_major() is not None, reason="this machine has the driver")


@pytest.fixture(autouse=True)
def driver(monkeypatch):
    monkeypatch.setattr(nvidia, "cuda_major", lambda: 13)


def test_cupy_with_no_gpu_says_so(monkeypatch):
    pytest.importorskip("cupy")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(Skip, match=r"CuPy finds no GPU.*CUDA_VISIBLE_DEVICES is ''"):
        open_device("cupy")


def test_torch_with_no_gpu_says_so():
    torch = pytest.importorskip("torch")
    expected = "finds no GPU" if torch.backends.cuda.is_built() else "install a GPU build"
    with pytest.raises(Skip, match=expected):
        open_device("torch-cuda")


def test_torch_cuda_turns_reduced_precision_off(monkeypatch):
    torch = pytest.importorskip("torch")
    gpu = SimpleNamespace(
        name="H100", uuid="0", total_memory=80 << 30, L2_cache_size=50 << 20, is_integrated=0
    )
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: gpu)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda: None)
    monkeypatch.setattr(torch.cuda, "Event", Mock())
    monkeypatch.setattr(torch._C, "_cuda_synchronize", lambda: None, raising=False)
    overrides = {"NVIDIA_TF32_OVERRIDE", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "CUPY_TF32"}
    for name in overrides:
        monkeypatch.setenv(name, "1")
    matmul = torch.backends.cuda.matmul
    matmul.allow_tf32 = matmul.allow_fp16_reduced_precision_reduction = True

    info = torch_devices.TorchCuda().info

    assert not overrides & os.environ.keys()
    assert not (matmul.allow_tf32 or matmul.allow_fp16_reduced_precision_reduction)
    assert (info.gpu, info.model, info.cache, info.settings["tf32"]) == (
        True,
        "H100",
        50 << 20,
        "off",
    )


def test_a_mac_that_lists_a_gpu_but_cannot_use_it_is_missing(monkeypatch):
    torch = pytest.importorskip("torch")
    if torch.backends.mps.is_built():
        pytest.skip("this torch has MPS")
    monkeypatch.setattr(torch_devices, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(Skip, match="no Metal GPU"):
        open_device("torch-mps")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "get_name", lambda: "Apple Paravirtual device")
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 1 << 30)
    with pytest.raises(Skip, match=r"a small operation failed.*(mps|MPS)"):
        open_device("torch-mps")


@pytest.mark.parametrize(
    ("library", "driver", "built_for", "words"),
    [
        ("torch", 12, 13, "driver 580 or later, or pin torch 2.14.*UV_TORCH_BACKEND=cu126"),
        ("cupy", 12, 13, "driver 580 or later, or pin cupy-cuda12x"),
        ("torch", 11, 13, "driver 580 or later$"),
        ("torch", None, 13, "AMD GPU.*UV_TORCH_BACKEND=rocm"),
        ("torch", 13, 12, "check nvidia-smi"),
    ],
)
def test_the_hint_fits_the_driver(monkeypatch, library, driver, built_for, words):
    monkeypatch.setattr(nvidia, "cuda_major", lambda: driver)
    with pytest.raises(Skip, match=words):
        raise nvidia.no_cuda_gpu("no GPU", library, built_for)


def test_the_hint_fits_the_system(monkeypatch):
    packages = {"absent install": "one", "sh install": "two"}
    assert str(opening.no_driver("Vulkan", packages)).endswith(": sh install two")
    monkeypatch.setattr(opening, "sys", SimpleNamespace(platform="darwin"))
    assert "install" not in str(opening.no_driver("Vulkan", packages))
