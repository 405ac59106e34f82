"""Moving an array to the device, back to the host, and within the device."""

from flopwatch import DEVICES, DeviceBenchmark, Reference, Work

from ._subject import bind


class Transfer(DeviceBenchmark):
    version = "1"
    params = (DEVICES, ["float32"], [1, 10**3, 10**5, 10**7])

    def work(self) -> Work:
        return Work(bytes=2 * self.size * self.dtype.itemsize)

    def setup(self, device: str, dtype: str, size: int) -> None:
        self.data = self.random(size)
        source = self.data if self.operation == "upload" else self.upload(self.data)
        target = self.output(size, on_host=self.operation == "download")
        self.call = bind(self, self.operation, source, target)

    def reference(self) -> Reference:
        return Reference(self.data, tolerance=0.0)

    def time_upload(self, device: str, dtype: str, size: int) -> object:
        return self.call()

    def time_download(self, device: str, dtype: str, size: int) -> object:
        return self.call()

    def time_copy(self, device: str, dtype: str, size: int) -> object:
        return self.call()
