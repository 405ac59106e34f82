// out (m, n) = a (m, k) @ b (k, n). With GRAM, b is a and stands for its transpose.
//
// A group of GROUP_X by GROUP_Y work-items computes one tile of out. It copies DEPTH columns of a
// and rows of b to local memory at a time. Each work-item then updates its blocks, one after the
// other, holding a block's ROWS by VECTORS sums in registers. A GPU has many work-items with one
// block each; a CPU has one work-item with many blocks. DEPTH is a multiple of WIDTH and of 4.

#define TILE_M (GROUP_Y * BLOCKS_Y * ROWS)
#define TILE_N (GROUP_X * BLOCKS_X * VECTORS * WIDTH)
#define GROUP (GROUP_X * GROUP_Y)
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)

typedef union {
    vector whole;
    real at[WIDTH];
} lanes;

// The vector at (row, column) of a matrix, with zeros outside it.
static vector fetch(global const item *matrix, int rows, int columns, int row, int column) {
    lanes value = {(vector)0};
    if (row < rows) {
        global const item *start = matrix + (size_t)row * columns + column;
        if (column + WIDTH <= columns) return LOAD(start);
        UNROLLED(i, WIDTH) if (column + i < columns) value.at[i] = LOAD_ONE(start + i);
    }
    return value.whole;
}

static void store(global item *out, int m, int n, int row, int column, vector sum) {
    if (row >= m) return;
    global item *start = out + (size_t)row * n + column;
    const lanes value = {sum};
    const int first = GRAM ? max(row - column, 0) : 0, end = min(n - column, WIDTH);
    if (first == 0 && end == WIDTH) STORE(sum, start);
    else for (int i = first; i < end; i++) STORE_ONE(value.at[i], start + i);
    if (GRAM) for (int i = first; i < end; i++)
        STORE_ONE(value.at[i], out + (size_t)(column + i) * n + row);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matmul(global const item *restrict a, global const item *restrict b,
            global item *restrict out, int m, int n, int k) {
    // One more vector a row spreads a column of b over the cache sets or memory banks.
    local lanes a_tile[TILE_M][DEPTH / WIDTH], b_tile[DEPTH][TILE_N / WIDTH + 1];
    const int id = get_local_id(0), x = id % GROUP_X, y = id / GROUP_X;
    const int across = (n + TILE_N - 1) / TILE_N, down = (m + TILE_M - 1) / TILE_M;
    // A Gram matrix is symmetric: the tiles above the diagonal write those below it too. Its long
    // and short rows of tiles take turns, since a CPU driver gives each thread a run of groups.
    const int turn = get_group_id(0) / across;
    const int top = (!GRAM ? turn : turn % 2 ? down - 1 - turn / 2 : turn / 2) * TILE_M;
    const int left = get_group_id(0) % across * TILE_N;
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
            const int right = left + (VECTOR(block, VECTORS - 1) + 1) * WIDTH;
            if (GRAM && right <= top + ROW(block, 0)) continue;
            vector sum[ROWS][VECTORS];
            UNROLLED(r, ROWS) UNROLLED(v, VECTORS) sum[r][v] = sums[block][r][v];
            for (int from = 0; from < min(k - start, DEPTH); from += 4) {
                UNROLLED(step, 4) UNROLLED(r, ROWS) {
                    const int d = from + step;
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
