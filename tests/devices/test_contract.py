"""What every device must do, on the real libraries and drivers."""

import mmap
import sys
import time

import numpy as np
import pytest
from support.devices import ALL_DEVICES, require_device

from flopwatch.commands.bench import find_devices
from flopwatch.devices import DEVICES
from flopwatch.devices.base import BLOCK, busy_seconds
from flopwatch.devices.dtypes import DTYPES
from flopwatch.worker.cold import cache_clearer

CLOCKED = ("torch-cuda", "cupy", "vulkan", *["opencl"] * (sys.platform != "darwin"))
every_device = pytest.mark.parametrize("name", ALL_DEVICES)


@every_device
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1,), (3, 5, 7), (1025,)])
def test_values_go_there_and_back(name, dtype, shape):
    device = require_device(name, dtype)
    first, second = np.random.default_rng(0).uniform(0, 127, (2, *shape)).astype(dtype)
    array = device.upload(first.copy())
    read = device.reader(array)
    np.testing.assert_array_equal(read(), first, strict=True)
    device.write(array, second)
    np.testing.assert_array_equal(read(), second, strict=True)
    assert read().ctypes.data == read().ctypes.data


@every_device
def test_a_reader_waits_for_the_work_before_it(name):
    device = require_device(name)
    source, target = (device.upload(np.zeros(64 * BLOCK, np.float32)) for _ in range(2))
    increment = device.incrementer(source)
    for _ in range(20):
        increment()
    device.copier(source, target)()
    assert set(device.reader(target)()) == {20}


@pytest.mark.parametrize("name", ["numpy", "torch-cpu"])
def test_a_cpu_library_works_on_aligned_memory_and_reads_it_in_place(name):
    device = require_device(name)
    array = device.upload(np.arange(101, dtype=np.float32)[1:])
    host = device.reader(array)()
    assert host.ctypes.data % mmap.PAGESIZE == 0
    array[0] = -1
    assert host[0] == -1


@every_device
def test_the_device_clock_lies_within_the_wall_clock(name):
    device = require_device(name)
    array = device.upload(np.zeros(BLOCK, np.float32))
    increment = device.incrementer(array)
    start = time.perf_counter()
    reading = device.clock(increment, 2100)  # more than one of Vulkan's query sets holds
    device.wait()
    wall = time.perf_counter() - start
    if name in CLOCKED:
        assert 0 < reading() <= wall
    else:
        assert reading is None
    assert set(device.reader(array)()) == {2100 if name in CLOCKED else 0}


def test_device_time_leaves_out_gaps_and_counts_overlaps_once():
    assert busy_seconds([(10, 20), (15, 30), (100, 105)], nanoseconds=40) == 25 * 40 / 1e9
    assert busy_seconds([(10, 20), (2**32 - 1, 5)]) is None
    assert busy_seconds([(0, 0)]) is None


@pytest.mark.parametrize("name", ["opencl", "vulkan"])
@pytest.mark.skipif(sys.platform == "darwin", reason="Apple's OpenCL has no clock")
def test_a_call_with_no_kernel_leaves_no_reading(name):
    device = require_device(name)
    array = device.upload(np.zeros(BLOCK, np.float32))
    assert device.clock(device.incrementer(array), 3)() > 0
    assert device.clock(device.reader(array), 3)() is None


@every_device
def test_the_cache_clearer_passes_over_more_than_the_cache(name, monkeypatch):
    device = require_device(name)
    swept, incrementer = [], device.incrementer
    monkeypatch.setattr(device, "incrementer", lambda a: swept.append(a) or incrementer(a))
    cache_clearer(device)()
    values = device.reader(swept[0])()
    wanted = min(2 * (device.info.cache or 2**25), device.info.largest_array or 2**29, 2**29)
    assert values.nbytes >= wanted
    assert values.min() == values.max() == 2


def test_descriptions_are_the_same_in_every_process():
    found = find_devices()
    assert found == find_devices()
    assert tuple(device.name for device in found) == DEVICES
    for device in found:
        if device.available:
            assert device.model and device.libraries and "float32" in device.dtypes
            assert not (device.gpu and device.software)
        else:
            assert device.reason
    assert int(found[0].settings.get("threads", 1)) >= 1 and found[0].settings["blas"]
