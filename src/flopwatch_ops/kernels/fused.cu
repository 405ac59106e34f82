// Fused elementwise kernels. Each thread moves 16 bytes of each array in one instruction.
// The source includes no header, so NVRTC needs no CUDA toolkit to compile it.

template <typename T>
struct alignas(16) Pack {
    static constexpr int size = 16 / sizeof(T);
    T at[size];
};

template <typename T, typename Operation>
__device__ void apply(const T* a, const T* b, T* out, unsigned long long count, Operation op) {
    const unsigned long long index = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned long long first = index * Pack<T>::size;
    if (first + Pack<T>::size <= count) {
        const Pack<T> left = reinterpret_cast<const Pack<T>*>(a)[index];
        const Pack<T> right = reinterpret_cast<const Pack<T>*>(b)[index];
        Pack<T> result;
#pragma unroll
        for (int i = 0; i < Pack<T>::size; i++) result.at[i] = op(left.at[i], right.at[i]);
        reinterpret_cast<Pack<T>*>(out)[index] = result;
    } else {
#pragma unroll 1
        for (unsigned long long i = first; i < count; i++) out[i] = op(a[i], b[i]);
    }
}

__device__ inline float from_half(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

__device__ inline unsigned short to_half(float value) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

#define OPERANDS(T) \
    const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ out, unsigned long long count

extern "C" __global__ void axpby_float16(OPERANDS(unsigned short), float alpha, float beta) {
    apply(a, b, out, count, [=](unsigned short x, unsigned short y) {
        return to_half(alpha * from_half(x) + beta * from_half(y));
    });
}

extern "C" __global__ void axpby_float32(OPERANDS(float), float alpha, float beta) {
    apply(a, b, out, count, [=](float x, float y) { return alpha * x + beta * y; });
}

extern "C" __global__ void axpby_float64(OPERANDS(double), double alpha, double beta) {
    apply(a, b, out, count, [=](double x, double y) { return alpha * x + beta * y; });
}

extern "C" __global__ void quantized_sub(OPERANDS(unsigned char), float ratio, int zero) {
    const float low = -zero, high = 255 - zero;
    apply(a, b, out, count, [=](int x, int y) {
        return (unsigned char)(__float2int_rn(fminf(fmaxf((x - y) * ratio, low), high)) + zero);
    });
}
