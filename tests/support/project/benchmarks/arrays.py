import tiny

from flopwatch import DeviceBenchmark, Work, error_tracker


class Add(DeviceBenchmark):
    params = (["numpy", "absent:Device"], ["float32"], [10, 1000])
    rounds = 2
    track_error = error_tracker(params, size=10)

    def work(self):
        return Work(flops=self.size, bytes=12 * self.size)

    def setup(self, device, dtype, size):
        self.a, self.b, self.out = self.random(size), self.random(size), self.output(size)

    def reference(self):
        return self.a.astype(float) + self.b

    def time_add(self, device, dtype, size):
        tiny.add(self.a, self.b, self.out)
