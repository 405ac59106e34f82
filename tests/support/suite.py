"""Benchmarks that go wrong, on a fake device whose work finishes later than its calls."""

import os
import queue
import threading
import time
from pathlib import Path

import numpy as np

from flopwatch import DeviceBenchmark, Work
from flopwatch.core.records import DeviceInfo
from flopwatch.devices.base import Device

DELAY = 0.004


class Delayed(Device):
    library = "numpy"

    def __init__(self):
        self.info = DeviceInfo("delayed", dtypes=("float32",))
        self.jobs = queue.Queue()
        threading.Thread(target=self.drain, daemon=True).start()

    def drain(self):
        while job := self.jobs.get():
            time.sleep(DELAY)
            job()
            self.jobs.task_done()

    def upload(self, host):
        return host.copy()

    def write(self, array, host):
        array[...] = host

    def reader(self, array):
        return lambda: self.jobs.join() or array

    def wait(self):
        self.jobs.join()


class Impatient(Delayed):
    """Its `wait` does not, which only its own clock can show."""

    def wait(self):
        pass

    def write(self, array, host):
        self.jobs.join()
        super().write(array, host)

    def clock(self, call, number):
        for _ in range(number):
            call()
        return lambda: self.jobs.join() or 1000 * number * DELAY


class Double(DeviceBenchmark):
    params = (["suite.cases:Delayed", "suite.cases:Impatient"], ["float32", "float64"], [1001])
    rounds = 3
    number = 3

    def work(self):
        return Work(flops=self.size, bytes=8 * self.size)

    def setup(self, device, dtype, size):
        self.a, self.out = self.random(size), self.output(size)
        self.upload(self.a)
        self.calls = 0

    def reference(self):
        return 2.0 * self.a

    def start(self, part=slice(None), factor=2):
        self.device.jobs.put(lambda: np.multiply(self.a[part], factor, out=self.out[part]))

    def time_right(self, *case):
        self.start()

    def time_wrong(self, *case):
        self.start(factor=2.001)

    def time_nothing(self, *case):
        pass

    def time_all_but_the_last_entry(self, *case):
        self.start(slice(-1))

    def time_only_once(self, *case):
        self.calls += 1
        if self.calls == 1:
            self.start()

    def time_spoiling_its_input(self, *case):
        self.device.wait()
        self.a.fill(0)
        self.start()

    def time_unimplemented(self, *case):
        raise NotImplementedError("not any more")

    def time_wrong_in_the_second_process(self, *case):
        first = Path(__file__).with_name("first-process")
        if not first.exists():
            first.write_text(str(os.getpid()))
        self.start(factor=2 if first.read_text() == str(os.getpid()) else 3)
