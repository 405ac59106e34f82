import torch
import torch_ops

from flopwatch import DeviceBenchmark

DEVICES, IMPLS = ["torch-cpu", "torch-cuda"], ["eager", "compiled"]


class _Op(DeviceBenchmark):
    params = (DEVICES, ["float32", "bfloat16"], [(64, 1024), (2048, 1024)], IMPLS)
    param_names = ("device", "dtype", "size", "impl")
    baseline = {"impl": "eager"}

    def use(self, impl, function, *inputs):
        self.f = torch.compile(function) if impl == "compiled" else function
        self.inputs = inputs

    def time_forward(self, *params):
        return self.f(*self.inputs)


class _Trained(_Op):
    def use(self, impl, function, *inputs):
        super().use(impl, function, *(each.requires_grad_() for each in inputs))
        self.upstream = self.array(inputs[0].shape)

    def time_forward_backward(self, *params):
        return torch.autograd.grad(self.f(*self.inputs), self.inputs, self.upstream)


class RmsNorm(_Trained):
    metrics = ("memory",)

    def setup(self, device, dtype, size, impl):
        self.use(impl, torch_ops.rms_norm, self.array(size), self.array(size[-1]))


class Softmax(_Trained):
    def setup(self, device, dtype, size, impl):
        self.use(impl, torch_ops.softmax, self.array(size))


class SwiGlu(_Trained):
    def setup(self, device, dtype, size, impl):
        self.use(impl, torch_ops.swiglu, self.array(size), self.array(size))


class Attention(_Trained):
    params = (DEVICES, ["float32", "bfloat16"], [(2, 4, 256, 64)], IMPLS)

    def setup(self, device, dtype, size, impl):
        self.use(impl, torch_ops.attention, *(self.array(size) for _ in range(3)))


class TopK(_Op):
    params = (DEVICES, ["float32"], [(64, 1024)], IMPLS)  # bfloat16 has ties, in any order
    metrics = ("first_call",)

    def setup(self, device, dtype, size, impl):
        self.use(impl, torch_ops.top_k, self.array(size))


class MomentumStep(_Op):
    def setup(self, device, dtype, size, impl):
        self.start = [self.array(size) for _ in range(3)]
        self.use(impl, torch_ops.momentum_step, *(each.clone() for each in self.start))

    def reset(self):
        for tensor, start in zip(self.inputs, self.start, strict=True):
            tensor.copy_(start)
