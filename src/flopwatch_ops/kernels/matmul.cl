// out (m, n) = a (m, k) @ b (k, n). With GRAM, b is a and stands for its transpose.
//
// A group of GROUP_X by GROUP_Y work-items computes one tile of out. It copies DEPTH columns of a
// and rows of b to local memory at a time. Each work-item then updates its blocks, one after the
// other, holding a block's ROWS by VECTORS sums in registers. A GPU has many work-items with one
// block each; a CPU has one work-item with many blocks.

#define TILE_M (GROUP_Y * BLOCKS_Y * ROWS)
#define TILE_N (GROUP_X * BLOCKS_X * VECTORS * WIDTH)
#define GROUP (GROUP_X * GROUP_Y)
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)

typedef union {
    vector whole;
    real at[WIDTH];
} lanes;

// The vector at (row, column) of a matrix, with zeros outside it.
inline vector fetch(global const item *matrix, int rows, int columns, int row, int column) {
    lanes value = {(vector)0};
    if (row < rows) {
        global const item *start = matrix + (size_t)row * columns + column;
        if (column + WIDTH <= columns) return LOAD(start);
        UNROLLED(i, WIDTH) if (column + i < columns) value.at[i] = LOAD_ONE(start + i);
    }
    return value.whole;
}

inline void store(global item *out, int m, int n, int row, int column, vector sum) {
    if (row >= m) return;
    global item *start = out + (size_t)row * n + column;
    if (!GRAM && column + WIDTH <= n) {
        STORE(sum, start);
        return;
    }
    const lanes value = {sum};
    for (int i = 0; i < WIDTH && column + i < n; i++) {
        if (!GRAM || column + i >= row) STORE_ONE(value.at[i], start + i);
        if (GRAM && column + i > row) STORE_ONE(value.at[i], out + (size_t)(column + i) * n + row);
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matmul(global const item *restrict a, global const item *restrict b,
            global item *restrict out, int m, int n, int k) {
    local lanes a_tile[TILE_M][DEPTH / WIDTH], b_tile[DEPTH][TILE_N / WIDTH];
    const int id = get_local_id(0), x = id % GROUP_X, y = id / GROUP_X;
    const int across = (n + TILE_N - 1) / TILE_N;
    const int top = get_group_id(0) / across * TILE_M, left = get_group_id(0) % across * TILE_N;
    // A Gram matrix is symmetric: the tiles above the diagonal write those below it too.
    if (GRAM && left + TILE_N <= top) return;

// Neighbouring work-items take neighbouring rows and vectors of the tile.
#define ROW(block, r) ((block / BLOCKS_X * ROWS + r) * GROUP_Y + y)
#define VECTOR(block, v) ((block % BLOCKS_X * VECTORS + v) * GROUP_X + x)

    vector sums[BLOCKS_X * BLOCKS_Y][ROWS][VECTORS];
    for (int block = 0; block < BLOCKS_X * BLOCKS_Y; block++)
        UNROLLED(r, ROWS) UNROLLED(v, VECTORS) sums[block][r][v] = 0;

    for (int start = 0; start < k; start += DEPTH) {
        for (int i = id; i < TILE_M * DEPTH / WIDTH; i += GROUP) {
            const int row = i / (DEPTH / WIDTH), v = i % (DEPTH / WIDTH);
            a_tile[row][v].whole = fetch(a, m, k, top + row, start + v * WIDTH);
        }
        for (int i = id; i < TILE_N * DEPTH / WIDTH; i += GROUP) {
#if GRAM
            const int column = i / (DEPTH / WIDTH), d = i % (DEPTH / WIDTH) * WIDTH;
            const lanes value = {fetch(b, n, k, left + column, start + d)};
            UNROLLED(j, WIDTH) ((local real *)b_tile[d + j])[column] = value.at[j];
#else
            const int d = i / (TILE_N / WIDTH), v = i % (TILE_N / WIDTH);
            b_tile[d][v].whole = fetch(b, k, n, start + d, left + v * WIDTH);
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int block = 0; block < BLOCKS_X * BLOCKS_Y; block++) {
            if (top + ROW(block, 0) >= m || left + VECTOR(block, 0) * WIDTH >= n) continue;
            vector sum[ROWS][VECTORS];
            UNROLLED(r, ROWS) UNROLLED(v, VECTORS) sum[r][v] = sums[block][r][v];
            for (int d = 0; d < DEPTH; d++) {
                UNROLLED(r, ROWS) {
                    const real factor = ((local real *)a_tile[ROW(block, r)])[d];
                    UNROLLED(v, VECTORS) sum[r][v] += factor * b_tile[d][VECTOR(block, v)].whole;
                }
            }
            UNROLLED(r, ROWS) UNROLLED(v, VECTORS) sums[block][r][v] = sum[r][v];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int block = 0; block < BLOCKS_X * BLOCKS_Y; block++)
        UNROLLED(r, ROWS) UNROLLED(v, VECTORS)
            store(out, m, n, top + ROW(block, r), left + VECTOR(block, v) * WIDTH,
                  sums[block][r][v]);
}
