"""The operations that the built-in suite times, one module per library.

Every module has the same functions, for C-contiguous arrays of one dtype on one device:

    add(a, b, out)   sub(a, b, out)   mul(a, b, out)   axpby(alpha, x, beta, y, out)
    matmul(a, b, out)   gram(a, out)
    quantized_sub(a, b, out, in_scale, in_zero, out_scale, out_zero)
    upload(host, out)   download(a, host)   copy(a, out)

A function checks its arguments, compiles and allocates, and returns a call with no arguments.
That call starts the work and does not wait for it, except that `upload` and `download` end with
the data in place. `out` must not overlap an input.

`quantized_sub` takes uint8 inputs that share a scale and a zero point. It computes
`clip(rint(float32(a - b) * float32(in_scale / out_scale)) + out_zero, 0, 255)`, half to even.
"""

from collections.abc import Callable

Call = Callable[[], object]
