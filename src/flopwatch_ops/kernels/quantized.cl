// Subtraction of uint8 arrays, with the work shared out as in elementwise.cl.

// Floats near 1.5 * 2^23 are one apart. Adding it rounds half to even, and leaves the integer in
// the low bits, with no call to rint or to a saturating conversion.
#define ROUNDER 12582912.0f

#define SUBTRACT(N, x, y) \
    JOIN(convert_uchar, N)(zero + JOIN(as_int, N)(ROUNDER + clamp( \
        ratio * JOIN(convert_float, N)(JOIN(convert_int, N)(x) - JOIN(convert_int, N)(y)), \
        low, high)) & 255)

typedef JOIN(uchar, WIDTH) bytes;

kernel void quantized_sub(global const uchar *restrict a, global const uchar *restrict b,
                          global uchar *restrict out, ulong count, float ratio, int zero) {
    const float low = -zero, high = 255 - zero;
    size_t i = (get_group_id(0) * STEPS * GROUP + get_local_id(0)) * WIDTH;
    for (int step = 0; step < STEPS; step++, i += GROUP * WIDTH) {
        if (i + WIDTH > count) {
            for (; i < count; i++) out[i] = SUBTRACT(, a[i], b[i]);
            return;
        }
        const bytes x = *(global const bytes *)(a + i), y = *(global const bytes *)(b + i);
        *(global bytes *)(out + i) = SUBTRACT(WIDTH, x, y);
    }
}
