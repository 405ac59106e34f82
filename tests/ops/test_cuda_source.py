"""The CUDA source compiles. NVRTC comes from NVIDIA's wheel, and needs no GPU or driver."""

import ctypes
import re
import sys
from importlib import metadata

import pytest
from support.ops import FLOATS

from flopwatch_ops import kernels

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="NVRTC has no wheel for macOS")


@pytest.fixture(scope="module")
def nvrtc():
    paths = {file.name: str(file.locate()) for file in metadata.files("nvidia-cuda-nvrtc")}
    # NVRTC opens its builtins by name, so the wheel's copy must be loaded first.
    ctypes.CDLL(next(path for name, path in paths.items() if "libnvrtc-builtins.so" in name))
    return ctypes.CDLL(next(path for name, path in paths.items() if "libnvrtc.so" in name))


def compile_to_ptx(nvrtc, source, architecture):
    program = ctypes.c_void_p()

    def text(what):
        size = ctypes.c_size_t()
        assert getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size)) == 0
        buffer = ctypes.create_string_buffer(size.value)
        assert getattr(nvrtc, f"nvrtcGet{what}")(program, buffer) == 0
        return buffer.value.decode()

    created = nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), None, 0, None, None)
    assert created == 0
    # A real architecture takes the code through the assembler too. CuPy adds -ftz.
    options = (ctypes.c_char_p * 2)(f"-arch={architecture}".encode(), b"-ftz=true")
    status = nvrtc.nvrtcCompileProgram(program, len(options), options)
    assert (status, text("ProgramLog")) == (0, "")
    ptx = text("PTX")
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return ptx


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_every_kernel_compiles_to_vector_loads_and_stores(nvrtc, architecture):
    ptx = compile_to_ptx(nvrtc, kernels.source("fused.cu"), architecture)
    entries = dict(entry.split("(", 1) for entry in ptx.split(".entry ")[1:])
    assert set(entries) == {"quantized_sub", *(f"axpby_{dtype}" for dtype in FLOATS)}
    sixteen_bytes = r"\.global(?:\.nc)?\.(?:v4\.[bfu]32|v2\.[bfu]64)"
    for name, body in entries.items():
        assert len(re.findall(f"ld{sixteen_bytes}", body)) == 2, name
        assert len(re.findall(f"st{sixteen_bytes}", body)) == 1, name
        assert ".local" not in body, name
