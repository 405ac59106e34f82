// Subtraction of uint8 arrays, with the work shared out as in elementwise.cl.

// Floats near 1.5 * 2^23 are one apart. Adding it rounds half to even, and leaves the integer in
// the low bits, with no call to rint or to a saturating conversion.
#define ROUNDER 12582912.0f

// For N bytes. `clamp` allows for NaN, which triples its instructions on a CPU.
#define SUBTRACT(N, x, y, result) { \
    JOIN(float, N) level = \
        ratio * JOIN(convert_float, N)(JOIN(convert_int, N)(x) - JOIN(convert_int, N)(y)); \
    level = level > low ? level : low; \
    level = level < high ? level : high; \
    result = JOIN(convert_uchar, N)((JOIN(as_int, N)(level + ROUNDER) + zero) & 255); \
}

typedef JOIN(uchar, WIDTH) bytes;

kernel void quantized_sub(global const uchar *restrict a, global const uchar *restrict b,
                          global uchar *restrict out, ulong count, float ratio, int zero) {
    const float low = -zero, high = 255 - zero;
    size_t i = (get_group_id(0) * STEPS * GROUP + get_local_id(0)) * WIDTH;
    for (int step = 0; step < STEPS; step++, i += GROUP * WIDTH) {
        if (i + WIDTH > count) {
            for (; i < count; i++) SUBTRACT(, a[i], b[i], out[i])
            return;
        }
        const bytes x = *(global const bytes *)(a + i), y = *(global const bytes *)(b + i);
        SUBTRACT(WIDTH, x, y, *(global bytes *)(out + i))
    }
}
