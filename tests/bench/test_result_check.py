"""What `flopwatch bench` accepts as a right result. A method's name says what it deserves."""

import pytest
from support import benching
from support.benching import misjudged, reasons
from support.devices import require_device

COMMON = """
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from flopwatch import DeviceBenchmark, Reference, Work, error_tracker


class Product(DeviceBenchmark):
    params = (["numpy"], ["float32"], [6000])

    def setup(self, device, dtype, size):
        self.a, self.b = self.random(size), self.random(size)
        self.x, self.y, self.out = self.upload(self.a), self.upload(self.b), self.output(size)

    def reference(self):
        return self.a.astype(np.result_type(self.a, float)) * self.b

    def run(self):
        np.multiply(self.x, self.y, out=self.out)
"""

VALUES = """
class Masked(Product):
    params = (
        ["numpy"], ["float16", "float32"], [8, 16384],
        ["one", "even", "most", "added", "two levels", "infinite", "on zeros"],
    )
    param_names = ("device", "dtype", "size", "mask")

    def setup(self, device, dtype, size, mask):
        super().setup(device, dtype, size)
        self.right = right = self.a.astype(float)
        huge = -3e4 if dtype == "float16" else -1e9
        if mask == "one":
            right[0] = np.finfo(dtype).min
        elif mask == "even":
            right[::2] = huge
        elif mask == "added":
            right[size // 4 :] += huge
        else:
            right *= mask != "on zeros"
            right[2 + size // 20 :] = -np.inf if mask == "infinite" else huge
        if mask == "two levels":
            right[size // 2 :] = np.finfo(dtype).min

    def reference(self):
        return self.right

    def time_good(self, *case):
        self.out[:] = self.right

    def time_bad(self, *case):
        self.out[:] = self.right
        self.out[1] += 0.125


class Softmax(Product):
    def softmax(self, dtype):
        powers = np.exp(40 * self.a.astype(dtype) - 70)
        return powers / powers.sum()

    def reference(self):
        return Reference(self.softmax(float), tolerance=1e-5)

    def time_good(self, *case):
        self.out[:] = self.softmax(np.float32)

    def time_bad_tail(self, *case):
        self.time_good()
        self.out[self.out < 1e-12] = 0


class Cancelling(Product):
    params = (["numpy"], ["float32"], [10, 6000], [1e-12, 1, 1e12], [-np.inf, 0])
    param_names = ("device", "dtype", "size", "unit", "clamp")

    def setup(self, device, dtype, size, unit, clamp):
        super().setup(device, dtype, size)
        self.b *= unit
        self.c, self.clamp = self.random(size) * np.float32(unit), clamp

    def reference(self):
        return np.maximum(super().reference() - self.c, self.clamp)

    def time_good(self, *case):
        np.maximum(self.x * self.y - self.c, self.clamp, out=self.out)


class Root(Product):
    params = (["numpy"], ["float32"], [6000], [1, 7])
    param_names = ("device", "dtype", "size", "step")

    def setup(self, device, dtype, size, step):
        super().setup(device, dtype, size)
        self.at = None if step == 1 else np.arange(0, size, step)

    def reference(self):
        roots = np.sqrt(self.a.astype(float))
        return Reference(roots if self.at is None else roots[self.at], self.at)

    def time_good(self, *case):
        np.sqrt(self.x, out=self.out)

    def time_bad_number_for_nan(self, *case):
        np.sqrt(abs(self.x), out=self.out)

    def time_bad_nan_left_unwritten(self, *case):
        np.sqrt(self.x, out=self.out, where=self.x >= 0)

    def time_bad_infinity(self, *case):
        self.time_good()
        self.out[1] = np.inf


class Dot(Product):
    params = (["numpy"], ["float32", "float64"], [1000, 300_000])

    def setup(self, *case):
        super().setup(*case)
        self.out = self.output(())

    def reference(self):
        return super().reference().sum()

    def time_good(self, *case):
        self.out[()] = self.x @ self.y

    def time_bad_last_terms(self, *case):
        self.out[()] = self.x[:-64] @ self.y[:-64]


class Largest(Product):
    def setup(self, *case):
        super().setup(*case)
        self.out = self.output(1)

    def reference(self):
        return self.a.max()

    def time_bad_nearly(self, *case):
        self.out[0] = self.x.max() - 1e-5


class Kinds(Product):
    params = (["numpy"], ["bool", "int8", "uint32", "int64", "uint64", "complex64"], [6000])

    def reference(self):
        return super().reference() if self.dtype.kind == "c" else self.a * self.b

    def time_good(self, *case):
        self.run()

    def time_bad_one_bit(self, *case):
        self.run()
        self.out[77:78].view(np.uint8)[6 if self.dtype.kind == "c" else 0] ^= 1


class Comparison(Product):
    def setup(self, device, dtype, size):
        self.a, self.out = self.random(size), self.output(size, dtype=bool)

    def reference(self):
        return self.a < 1.72

    def time_good(self, *case):
        np.less(self.a, 1.72, out=self.out)

    def time_bad_true_left_unwritten(self, *case):
        self.out[self.a >= 1.72] = False


class Several(DeviceBenchmark):
    params = (["numpy"], ["float32"], [(20, 30)])

    def setup(self, device, dtype, size):
        self.a = self.random(size)
        self.squares, self.places = self.output(size), self.output(20, dtype="int64")

    def reference(self):
        flat, at = self.a.astype(float).ravel() ** 2, np.array([3, -1])
        return [[flat, Reference(flat[at], at)], Reference(self.a.argmax(1)[[4]], [4])]

    def time_good(self, *case):
        np.square(self.a, out=self.squares)
        self.read_back(self.a.argmax(1, out=self.places))

    def time_bad_first(self, *case):
        self.a.argmax(1, out=self.places)

    def time_bad_second(self, *case):
        np.square(self.a, out=self.squares)


class Unlisted(Product):
    def setup(self, *case):
        super().setup(*case)
        self.first, self.out = self.out[:], self.output(self.size)

    def time_bad(self, *case):
        self.run()


class Shapes(DeviceBenchmark):
    params = (["numpy"], ["float32"], [(2, 3, 4)])

    def setup(self, device, dtype, size):
        self.a, self.out = self.random(size), self.output(size)

    def reference(self):
        shapes = [24, (6, 4), (1, 2, 3, 4)] if self.operation == "good" else [(4, 3, 2)]
        return [Reference(self.a.reshape(shape)) for shape in shapes]

    def time_good(self, *case):
        self.out[:] = self.a

    def time_bad(self, *case):
        self.out[:] = self.a
"""

WORK = """
class Lazy(Product):
    params = (["numpy"], ["float32"], [16, 300_000])

    def setup(self, *case):
        super().setup(*case)
        self.pool, self.right = ThreadPoolExecutor(1), self.a * self.b

    def teardown(self, *case):
        self.pool.shutdown(cancel_futures=True)

    def time_good_awaited(self, *case):
        self.pool.submit(self.run).result()

    def time_bad_pool(self, *case):
        self.pool.submit(self.run)

    def time_bad_if_poisoned(self, *case):
        if np.isnan(self.out).any():
            self.run()

    def time_bad_unless_it_looks_right(self, *case):
        at = [0, self.size // 2, -1]
        if (self.out[at] != self.right[at]).any():
            self.run()

    def time_bad_cached_copy(self, *case):
        if not hasattr(self, "kept"):
            self.kept = self.x * self.y
        self.out[:] = self.kept


class Tracked(Product):
    track_bad = error_tracker(Product.params, size=100)

    def time_bad(self, *case):
        if np.isnan(self.out[0]):
            self.run()


class Inputs(Product):
    def setup(self, device, dtype, size):
        super().setup(device, dtype, size)
        self.padded = self.upload(np.zeros(size + 1, dtype))
        self.dirty = self.upload(self.random(size))

    def time_good_scratch(self, *case):
        self.dirty[:] = self.x
        self.padded[:-1] = self.dirty
        np.multiply(self.padded[:-1] + self.padded[-1], self.y, out=self.out)

    def time_bad_overwritten(self, *case):
        self.x[:] = 1
        self.run()

    def time_bad_sorted(self, *case):
        self.x.sort()
        self.run()

    def time_bad_negated(self, *case):
        self.x *= -1
        self.y *= -1
        self.run()


class NeverUploaded(Product):
    def setup(self, device, dtype, size):
        self.x = self.a = self.random(size)
        self.y = self.b = self.random(size)
        self.out = self.output(size)

    def time_bad(self, *case):
        self.x[5] = 0
        self.run()
"""

OPENCL = '''
SOURCE = """
#define KERNEL(name) __kernel void name( \\
    __global float *x, __global float *y, __global float *spare, __global float *out)
#define I get_global_id(0)
KERNEL(plain) { out[I] = x[I] * y[I]; }
KERNEL(staged) { spare[I] = x[I]; out[I] = spare[I] * y[I]; }
KERNEL(spoiling) { out[I] = x[I] = x[I] * y[I]; y[I] = 1; }
"""
QUEUES = []


class Queues(Product):
    params = (["opencl"], ["float32"], [16, 300_000])

    def setup(self, *case):
        import pyopencl as cl

        super().setup(*case)
        context = self.out.context
        program = cl.Program(context, SOURCE).build()
        self.kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        self.spare = self.upload(self.random(self.size))
        self.own = cl.CommandQueue(context)
        QUEUES[:] = [cl.CommandQueue(context) for _ in range(2)]

    def start(self, queue, name="plain"):
        arrays = self.x, self.y, self.spare, self.out
        return self.kernels[name](queue, self.out.shape, None, *(a.data for a in arrays))

    def time_good_scratch(self, *case):
        return self.start(self.out.queue, "staged")

    def time_good_event(self, *case):
        return self.read_back(self.start(self.own))

    def time_good_events_by_turns(self, *case):
        QUEUES.reverse()
        return self.start(QUEUES[0])

    def time_good_finished(self, *case):
        self.start(self.own).wait()

    def time_bad_input(self, *case):
        return self.start(self.out.queue, "spoiling")

    def time_bad_queue(self, *case):
        self.start(self.own)

    def time_bad_global_queue(self, *case):
        self.start(QUEUES[0])
'''


@pytest.fixture
def bench(tmp_path):
    return lambda source: benching.bench(tmp_path, COMMON + source)


def test_wrong_values_fail_and_right_ones_pass(bench):
    cases = bench(VALUES)
    assert misjudged(cases) == {}
    assert all("within a relative" in reason for reason in reasons(cases, "Dot.time_bad"))
    assert "expected exactly" in reasons(cases, "Kinds.time_bad_one_bit('numpy', 'int64'")[0]
    assert "output 1 of 2" in reasons(cases, "Several.time_bad_first")[0]


def test_skipped_work_and_changed_inputs_fail(bench):
    cases = bench(WORK)
    assert misjudged(cases) == {}
    assert all("changed one of its inputs" in r for r in reasons(cases, "Inputs.time_bad"))
    assert all("it is cached" in r for r in reasons(cases, "Lazy.time_bad_cached_copy"))


def test_an_opencl_queue_counts_only_if_it_is_waited_for(bench):
    require_device("opencl")
    cases = bench(OPENCL)
    assert misjudged(cases) == {}
    assert all("changed one of its inputs" in r for r in reasons(cases, "Queues.time_bad_input"))


def test_a_skip_does_not_blame_the_library_for_a_dtype_that_it_has(bench):
    source = """
class Dates(Product):
    params = (["numpy"], ["datetime64"], [4])

    def time_it(self, *case):
        pass
"""
    assert reasons(bench(source), "Dates") == ["flopwatch does not support datetime64"]
