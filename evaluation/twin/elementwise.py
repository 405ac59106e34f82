from flopwatch import DEVICES

from ._plain import Plain


class Arithmetic(Plain):
    params = (DEVICES, ["float32", "float64"], [10**n for n in range(1, 6)])

    def setup(self, device: str, dtype: str, size: int) -> None:
        arrays = self.prepare(device, dtype, size)
        self.add, self.sub, self.mul = (
            getattr(self.ops, name)(*arrays) for name in ("add", "sub", "mul")
        )

    def time_add(self, *case: object) -> None:
        self.run(self.add)

    def time_sub(self, *case: object) -> None:
        self.run(self.sub)

    def time_mul(self, *case: object) -> None:
        self.run(self.mul)
