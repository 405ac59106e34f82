"""The code to track: the length of each of many 2-D vectors, on NumPy and on OpenCL."""

import numpy as np

SOURCE = """
__kernel void lengths(__global const float *x, __global const float *y, __global float *out) {
    size_t i = get_global_id(0);
    out[i] = sqrt(x[i] * x[i] + y[i] * y[i]);
}
"""


def on_numpy(x, y, out):
    return lambda: np.hypot(x, y, out=out)


def on_opencl(x, y, out):
    import pyopencl as cl

    kernel = cl.Program(out.context, SOURCE).build().lengths
    return lambda: kernel(out.queue, out.shape, None, x.data, y.data, out.data)
