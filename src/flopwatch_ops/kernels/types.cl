// The types of one build. The host defines ITEMSIZE, the bytes in an array element, and WIDTH,
// the elements in a vector. `item` is what an array holds; `real` and `vector` are computed with.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#if ITEMSIZE == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define real double
#else
#define real float
#endif
typedef JOIN(real, WIDTH) vector;

// The ALIGNED forms take an address that is a multiple of the vector's size. A GPU needs to know
// that to move the vector in one instruction.
#if ITEMSIZE == 2
// These conversions are in core OpenCL, so the device needs no half arithmetic.
#define item half
#define LOAD_ONE(p) vload_half(0, p)
#define STORE_ONE(x, p) vstore_half(x, 0, p)
#define LOAD(p) JOIN(vload_half, WIDTH)(0, p)
#define STORE(x, p) JOIN(vstore_half, WIDTH)(x, 0, p)
#define LOAD_ALIGNED(p) JOIN(vloada_half, WIDTH)(0, p)
#define STORE_ALIGNED(x, p) JOIN(vstorea_half, WIDTH)(x, 0, p)
#else
#define item real
#define LOAD_ONE(p) (*(p))
#define STORE_ONE(x, p) (*(p) = (x))
#define LOAD(p) JOIN(vload, WIDTH)(0, p)
#define STORE(x, p) JOIN(vstore, WIDTH)(x, 0, p)
#define LOAD_ALIGNED(p) (*(global const vector *)(p))
#define STORE_ALIGNED(x, p) (*(global vector *)(p) = (x))
#endif
