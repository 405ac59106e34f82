from dataclasses import replace

import numpy as np
import pytest
from support.devices import ALL_DEVICES, require_device

from flopwatch.core.records import DeviceInfo
from flopwatch.devices.base import Gauged
from flopwatch.worker import ceilings


class Simulated(Gauged):
    """Has known rates and a clock of its own. Time passes only when it is waited for."""

    RATES = {"float16": 1e8, "float32": 2e12, "float64": 1e12}  # noqa: RUF012
    largest = 10**9

    def __init__(self, copying, streaming, latency=1e-5):
        self.info = DeviceInfo("simulated", dtypes=(*self.RATES, "uint8"), largest_array=1 << 20)
        self.now = self.queued = 0.0
        self.copying, self.streaming, self.latency = copying, streaming, latency

    def load(self, seconds):
        return lambda: setattr(self, "queued", self.queued + seconds)

    def wait(self):
        self.now, self.queued = self.now + self.queued + self.latency * bool(self.queued), 0.0

    def upload(self, host):
        return host

    write = reader = None

    def copier(self, source, target):
        return self.load(2 * source.nbytes / self.copying)

    def incrementer(self, array):
        return self.load(2 * array.nbytes / self.streaming)

    def arithmetic(self, dtype, flops):
        flops = min(flops, self.largest)
        return self.load(flops / self.RATES[dtype]), flops


@pytest.mark.parametrize("rates", [(5e10, 2e10), (2e10, 5e10)])
def test_known_rates_are_found_on_an_asynchronous_device(rates, monkeypatch):
    device = Simulated(*rates)
    monkeypatch.setattr(ceilings, "perf_counter", lambda: device.now)
    found = ceilings.measure_ceilings(device, ["float16", "float64", "uint8"])
    assert found.bytes_per_second == pytest.approx(5e10, rel=0.01)
    # Slow float16 is no ceiling, since a kernel can widen it to float32.
    assert found.flops_per_second == pytest.approx({"float16": 2e12, "float64": 1e12}, rel=0.01)
    assert device.now < 1


def test_a_long_wait_for_threads_is_not_taken_for_work(monkeypatch):
    device = Simulated(5e10, 5e10, latency=0.016)
    device.largest = 10**12
    monkeypatch.setattr(ceilings, "perf_counter", lambda: device.now)
    assert 1e12 <= ceilings.measure_ceilings(device, ["float32"]).flops_per_second["float32"] < 2e12


def test_arrays_that_fit_in_the_cache_give_no_bandwidth(monkeypatch):
    device = Simulated(5e10, 5e10)
    device.info = replace(device.info, cache=4 * device.info.largest_array)
    monkeypatch.setattr(ceilings, "perf_counter", lambda: device.now)
    assert ceilings.measure_ceilings(device, ["float32"]).bytes_per_second is None


@pytest.mark.parametrize("name", ALL_DEVICES)
def test_every_float_dtype_of_a_real_device_gets_a_ceiling(name):
    device = require_device(name)
    found = ceilings.measure_ceilings(device, device.info.dtypes)
    assert set(found.flops_per_second) == set(device.info.dtypes) & {
        "float16",
        "float32",
        "float64",
    }
    assert min(found.bytes_per_second, *found.flops_per_second.values()) > 0


@pytest.mark.parametrize("name", ["opencl", "vulkan"])
def test_the_multiply_add_kernel_does_the_work_that_it_claims(name, monkeypatch):
    """With every value 1, each multiply-add raises its chain by 1, so the output counts them."""
    device = require_device(name)
    arrays, upload = [], device.upload

    def ones(host):
        arrays.append(upload(np.ones_like(host) if host.dtype.kind == "f" else host))
        return arrays[-1]

    monkeypatch.setattr(device, "upload", ones)
    call, flops = device.arithmetic("float32", 10**8)
    call()
    values = device.reader(arrays[0])().astype(np.int64)
    results = values[values > 1]
    chains_in_each = {"opencl": 12, "vulkan": 4}[name]
    assert 2 * (results - chains_in_each).sum() == flops
