// out (m, n) = a (m, k) @ b (k, n). With GRAM, b is a and stands for its transpose.
//
// A group of GROUP_X by GROUP_Y work-items computes one tile of out. It copies DEPTH columns of a
// and rows of b to local memory at a time. Each work-item then updates its blocks, one after the
// other, holding a block's ROWS by VECTORS sums in registers. A GPU has many work-items with one
// block each; a CPU has one work-item with many blocks. DEPTH is a multiple of WIDTH and of 4.
// A tile has a multiple of GROUP vectors. With ALIGNED, the rows of a and b are whole vectors.

#define TILE_M (GROUP_Y * BLOCKS_Y * ROWS)
#define TILE_N (GROUP_X * BLOCKS_X * VECTORS * WIDTH)
#define GROUP (GROUP_X * GROUP_Y)
// A GPU loads the next tiles into registers while it works on these, to hide the memory's latency.
#define AHEAD (GROUP > 1)
#define UNROLL (AHEAD ? DEPTH : 4)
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
        if (ALIGNED) return column < columns ? LOAD_ALIGNED(start) : value.whole;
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

// A tile's sides in vectors, and vector `i` of the tiles of a and b that begin at `start` along k.
#define DEEP (DEPTH / WIDTH)
#define WIDE (TILE_N / WIDTH)
#define A_VECTORS (TILE_M * DEEP)
#define B_VECTORS (TILE_N * DEEP)
#define FROM_A(start) fetch(a, m, k, top + i / DEEP, start + i % DEEP * WIDTH)
#if GRAM
#define FROM_B(start) fetch(b, n, k, left + i / DEEP, start + i % DEEP * WIDTH)
#else
#define FROM_B(start) fetch(b, k, n, start + i / WIDE, left + i % WIDE * WIDTH)
#endif

// Loop over a work-item's share of a tile: its `s`th vector is the tile's `i`th.
#if AHEAD
#define SHARE(count) _Pragma("unroll") for (int s = 0, i = id; s < count / GROUP; s++, i += GROUP)
#else
#define SHARE(count) for (int s = 0, i = id; i < count; s++, i += GROUP)
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matmul(global const item *restrict a, global const item *restrict b,
            global item *restrict out, int m, int n, int k) {
    // One more vector a row spreads a column of b over the cache sets or memory banks.
    local lanes a_tile[TILE_M][DEEP], b_tile[DEPTH][WIDE + 1];
    const int id = get_local_id(0), x = id % GROUP_X, y = id / GROUP_X;
    const int across = (n + TILE_N - 1) / TILE_N, down = (m + TILE_M - 1) / TILE_M;
    // A Gram matrix is symmetric: the tiles above the diagonal write those below it too. Its long
    // and short rows of tiles take turns, since a CPU driver gives each thread a run of groups.
    const int tile = get_group_id(0) + get_global_offset(0) / GROUP, turn = tile / across;
    const int top = (!GRAM ? turn : turn % 2 ? down - 1 - turn / 2 : turn / 2) * TILE_M;
    const int left = tile % across * TILE_N;
    if (GRAM && left + TILE_N <= top) return;

// Neighbouring work-items take neighbouring rows and vectors of the tile.
#define ROW(block, r) ((block / BLOCKS_X * ROWS + r) * GROUP_Y + y)
#define VECTOR(block, v) ((block % BLOCKS_X * VECTORS + v) * GROUP_X + x)

    vector sums[BLOCKS_X * BLOCKS_Y][ROWS][VECTORS];
    for (int block = 0; block < BLOCKS_X * BLOCKS_Y; block++)
        UNROLLED(r, ROWS) UNROLLED(v, VECTORS) sums[block][r][v] = 0;

    vector a_next[A_VECTORS / GROUP], b_next[B_VECTORS / GROUP];
#define FETCH_AHEAD(start) if (AHEAD) { \
    SHARE(A_VECTORS) a_next[s] = FROM_A(start); \
    SHARE(B_VECTORS) b_next[s] = FROM_B(start); \
}
    FETCH_AHEAD(0)
    for (int start = 0; start < k; start += DEPTH) {
        SHARE(A_VECTORS) a_tile[i / DEEP][i % DEEP].whole = AHEAD ? a_next[s] : FROM_A(start);
        SHARE(B_VECTORS) {
            const lanes value = {AHEAD ? b_next[s] : FROM_B(start)};
#if GRAM
            UNROLLED(j, WIDTH) ((local real *)b_tile[i % DEEP * WIDTH + j])[i / DEEP] = value.at[j];
#else
            b_tile[i / WIDE][i % WIDE].whole = value.whole;
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        FETCH_AHEAD(start + DEPTH)

        for (int block = 0; block < BLOCKS_X * BLOCKS_Y; block++) {
#if BLOCKS_X * BLOCKS_Y > 1
            if (top + ROW(block, 0) >= m || left + VECTOR(block, 0) * WIDTH >= n) continue;
            const int right = left + (VECTOR(block, VECTORS - 1) + 1) * WIDTH;
            if (GRAM && right <= top + ROW(block, 0)) continue;
#endif
            vector sum[ROWS][VECTORS];
            UNROLLED(r, ROWS) UNROLLED(v, VECTORS) sum[r][v] = sums[block][r][v];
            for (int from = 0; from < min(k - start, DEPTH); from += UNROLL) {
                UNROLLED(step, UNROLL) UNROLLED(r, ROWS) {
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
