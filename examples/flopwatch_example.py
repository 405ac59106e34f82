"""An example that runs as it is. Put your own functions in its place, or delete this file."""

from flopwatch import DeviceBenchmark

IMPLEMENTATIONS = {
    "plain": lambda x: 2 * x * x * x + 3 * x * x + 4 * x,
    "horner": lambda x: ((2 * x + 3) * x + 4) * x,
}


class Polynomial(DeviceBenchmark):
    version = "1"  # raise it when an edit changes what is measured
    params = (["numpy"], ["float32"], [1000, 1_000_000], ["plain", "horner"])
    param_names = ("device", "dtype", "size", "impl")
    baseline = {"impl": "plain"}  # the right result, and the time to beat

    def setup(self, device, dtype, size, impl):
        self.function = IMPLEMENTATIONS[impl]
        self.x = self.array(size)  # seeded, on the device, of the dtype

    def time_evaluate(self, *params):
        return self.function(self.x)  # what it returns is waited for, and checked
