// The instrument's own loads. The host defines VECTOR (the type that fills a register),
// WIDE (the float vector that moves memory best) and CHAINS.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT ON

kernel void increment(global WIDE *values) {
    values[get_global_id(0)] += 1.0f;
}

// Independent chains of multiply-adds that never leave the registers. They start from memory
// and end there, so the compiler can neither fold nor drop them.
kernel void multiply_add(global VECTOR *values, int steps) {
    const VECTOR scale = values[0], shift = values[1];
    VECTOR chain[CHAINS];
#pragma unroll
    for (int c = 0; c < CHAINS; c++) chain[c] = values[2 + c + get_global_id(0) % 2];
#pragma unroll 4
    for (int step = 0; step < steps; step++) {
#pragma unroll
        for (int c = 0; c < CHAINS; c++) chain[c] = chain[c] * scale + shift;
    }
#pragma unroll
    for (int c = 1; c < CHAINS; c++) chain[0] += chain[c];
    values[3 + CHAINS + get_global_id(0)] = chain[0];
}
