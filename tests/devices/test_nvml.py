"""NVML's Python module, with its calls into the driver replaced."""

from types import SimpleNamespace

import pynvml
import pytest

from flopwatch.core.records import GpuClocks
from flopwatch.devices import opencl
from flopwatch.devices.nvidia import Monitor


def refuse(code):
    def call(*args):
        raise pynvml.NVMLError(code)

    return call


@pytest.fixture
def gpus(monkeypatch):
    gpus = [
        SimpleNamespace(uuid=f"GPU-{i}", bus=f"00000000:{i}b:03.0", model=model, core=1000 + i)
        for i, model in enumerate([0x2330, 0x2330, 0x2684])
    ]

    def finder(field):
        def find(value):
            found = [gpu for gpu in gpus if getattr(gpu, field) == value]
            return found[0] if found else refuse(pynvml.NVML_ERROR_NOT_FOUND)()

        return find

    calls = {
        "Init": lambda: None,
        "SystemGetDriverVersion": lambda: "580.65",
        "DeviceGetCount": lambda: len(gpus),
        "DeviceGetHandleByIndex": gpus.__getitem__,
        "DeviceGetHandleByUUID": finder("uuid"),
        "DeviceGetHandleByPciBusId": finder("bus"),
        "DeviceGetPciInfo": lambda gpu: pynvml.nvmlPciInfo_t(pciDeviceId=gpu.model << 16 | 0x10DE),
        "DeviceGetClockInfo": lambda gpu, kind: gpu.core if kind == pynvml.NVML_CLOCK_SM else 2619,
        "DeviceGetCurrentClocksEventReasons": lambda gpu: getattr(gpu, "mask", 0),
    }
    for name, call in calls.items():
        monkeypatch.setattr(pynvml, f"nvml{name}", call)
    return gpus


def test_each_library_finds_its_own_gpu(gpus):
    assert Monitor.by_uuid("1") == Monitor("NVIDIA 580.65", gpus[1])
    assert Monitor.by_model(0x2684).clocks() == GpuClocks(1002, 2619)
    device = SimpleNamespace(
        extensions="cl_khr_fp64 cl_nv_device_attribute_query",
        pci_domain_id_nv=0,
        pci_bus_id_nv=0x1B,
        pci_slot_id_nv=3,
    )
    assert opencl._monitor(device).handle is gpus[1]


def test_twin_gpus_give_no_clocks(gpus):
    assert Monitor.by_model(0x2330).clocks() is None


def test_an_unknown_gpu_still_gives_the_driver(gpus):
    assert Monitor.by_uuid("mig-slice") == Monitor("NVIDIA 580.65")


@pytest.mark.parametrize(
    ("mask", "causes"),
    [(0x1 | 0x2, ()), (0x4, ("power cap",)), (0x20 | 0x8, ("temperature", "hardware slowdown"))],
)
def test_idling_and_fixed_clocks_are_not_throttling(gpus, mask, causes):
    gpus[0].mask = mask
    assert Monitor.by_uuid("0").clocks().throttled_by == causes


def test_an_old_driver_is_asked_by_the_old_name(gpus, monkeypatch):
    missing = refuse(pynvml.NVML_ERROR_FUNCTION_NOT_FOUND)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetCurrentClocksEventReasons", missing)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetCurrentClocksThrottleReasons", lambda gpu: 0x4)
    assert Monitor.by_uuid("0").clocks().throttled_by == ("power cap",)


@pytest.mark.parametrize("call", ["nvmlInit", "nvmlDeviceGetClockInfo"])
def test_a_refusal_costs_only_the_clocks(gpus, monkeypatch, call):
    monkeypatch.setattr(pynvml, call, refuse(pynvml.NVML_ERROR_NOT_SUPPORTED))
    assert Monitor.by_uuid("0").clocks() is None
