// out = f(a, b). A work-item takes STEPS vectors, and the rest of its GROUP takes those between.

#define OPERANDS \
    global const item *restrict a, global const item *restrict b, global item *restrict out, \
    ulong count

#define APPLY(expression) \
    size_t i = (get_group_id(0) * STEPS * GROUP + get_local_id(0)) * WIDTH; \
    for (int step = 0; step < STEPS; step++, i += GROUP * WIDTH) { \
        if (i + WIDTH > count) { \
            for (; i < count; i++) { \
                const real x = LOAD_ONE(a + i), y = LOAD_ONE(b + i); \
                STORE_ONE(expression, out + i); \
            } \
            return; \
        } \
        const vector x = LOAD_ALIGNED(a + i), y = LOAD_ALIGNED(b + i); \
        STORE_ALIGNED(expression, out + i); \
    }

kernel void add(OPERANDS) { APPLY(x + y) }
kernel void sub(OPERANDS) { APPLY(x - y) }
kernel void mul(OPERANDS) { APPLY(x * y) }
kernel void axpby(OPERANDS, real alpha, real beta) { APPLY(alpha * x + beta * y) }
