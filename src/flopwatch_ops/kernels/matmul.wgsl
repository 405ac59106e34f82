// out (m, n) = a (m, k) @ b (k, n), summed from `begin` to `end` along k. With GRAM, b is a and
// stands for its transpose.
//
// A group of GROUP_X by GROUP_Y invocations computes one tile of out, and each holds ROWS by
// COLUMNS blocks of 4 by 4 sums in registers. With STAGED, the group first copies DEPTH columns of
// a and rows of b to workgroup memory, and loads the next ones while it works on those.
//
// The host repeats a line for each block row `i`, block column `j`, unrolled term `u`, and staged
// vector `p` of a and `q` of b that it names: wgpu puts a guard counter in every loop, which keeps
// drivers from unrolling it.

alias Vector = vec4<$WIDE>;
alias Block = mat4x4<$WIDE>;
struct Arguments { m: u32, n: u32, k: u32, begin: u32, end: u32, first_tile: u32, end_tile: u32 }

@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage, read> a: array<$ITEM>;
@group(0) @binding(2) var<storage, read> b: array<$ITEM>;
@group(0) @binding(3) var<storage, read_write> out: array<$ITEM>;

const GROUP = $GROUP_X * $GROUP_Y;
// The tile's size, in blocks.
const HEIGHT = $GROUP_Y * $ROWS;
const WIDTH = $GROUP_X * $COLUMNS;

const STAGED_DEPTH = select(1, $DEPTH, $STAGED);
// One more vector a row spreads a column over the memory banks.
var<workgroup> a_tile: array<array<Vector, HEIGHT + 1>, STAGED_DEPTH>;
var<workgroup> b_tile: array<array<Vector, WIDTH + 1>, STAGED_DEPTH>;

// Four rows of a at column d. Past the edge the last row is repeated; those sums are not stored.
fn from_a(row: u32, d: u32) -> Vector {
    let at = min(row + vec4u(0, 1, 2, 3), vec4(arguments.m - 1)) * arguments.k + d;
    return Vector(vec4(a[at.x], a[at.y], a[at.z], a[at.w]));
}

// Four columns of b at row d.
fn from_b(column: u32, d: u32) -> Vector {
    if $GRAM { return from_a(column, d); }
    let at = min(column + vec4u(0, 1, 2, 3), vec4(arguments.n - 1)) + d * arguments.n;
    return Vector(vec4(b[at.x], b[at.y], b[at.z], b[at.w]));
}

var<private> a_next$p: Vector;
var<private> b_next$q: Vector;
var<private> sum${i}_$j: Block;

// Where a vector goes in a tile: its depth and its block. Neighbouring invocations read
// neighbouring addresses.
fn a_place(at: u32) -> vec2u { return vec2(at % $DEPTH, at / $DEPTH); }
fn b_place(at: u32) -> vec2u { return select(vec2(at / WIDTH, at % WIDTH), a_place(at), $GRAM); }

// Terms past the end are zeros, so every staged tile is summed to its full depth.
fn fetch_a(top: u32, start: u32, place: vec2u) -> Vector {
    if start + place.x >= arguments.end { return Vector(); }
    return from_a(top + place.y * 4, start + place.x);
}

fn fetch_b(left: u32, start: u32, place: vec2u) -> Vector {
    if start + place.x >= arguments.end { return Vector(); }
    return from_b(left + place.y * 4, start + place.x);
}

fn fetch(id: u32, top: u32, left: u32, start: u32) {
    a_next$p = fetch_a(top, start, a_place(id + $p * GROUP));
    b_next$q = fetch_b(left, start, b_place(id + $q * GROUP));
}

fn stage(id: u32) {
    { let place = a_place(id + $p * GROUP); a_tile[place.x][place.y] = a_next$p; }
    { let place = b_place(id + $q * GROUP); b_tile[place.x][place.y] = b_next$q; }
}

fn left_factor(top: u32, row: u32, start: u32, d: u32) -> Vector {
    if $STAGED { return a_tile[d][row]; }
    return from_a(top + row * 4, start + d);
}

fn right_factor(left: u32, column: u32, start: u32, d: u32) -> Vector {
    if $STAGED { return b_tile[d][column]; }
    return from_b(left + column * 4, start + d);
}

fn add_outer(sum: Block, x: Vector, y: Vector) -> Block {
    return Block(fma(x.xxxx, y, sum[0]), fma(x.yyyy, y, sum[1]),
                 fma(x.zzzz, y, sum[2]), fma(x.wwww, y, sum[3]));
}

fn add_terms(id: u32, top: u32, left: u32, start: u32, d: u32) {
    let x$i = left_factor(top, id / $GROUP_X + $i * $GROUP_Y, start, d);
    let y$j = right_factor(left, id % $GROUP_X + $j * $GROUP_X, start, d);
    sum${i}_$j = add_outer(sum${i}_$j, x$i, y$j);
}

fn store(row: u32, column: u32, value: $WIDE) {
    if row >= arguments.m || column >= arguments.n || ($GRAM && column < row) { return; }
    var sum = value;
    if arguments.begin > 0 { sum += $WIDE(out[row * arguments.n + column]); }
    out[row * arguments.n + column] = $ITEM(sum);
    if $GRAM { out[column * arguments.n + row] = $ITEM(sum); }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(local_invocation_index) id: u32, @builtin(workgroup_id) group: vec3u,
        @builtin(num_workgroups) grid: vec3u) {
    let tile = arguments.first_tile + group.y * grid.x + group.x;
    let across = (arguments.n + WIDTH * 4 - 1) / (WIDTH * 4);
    let top = tile / across * HEIGHT * 4;
    let left = tile % across * WIDTH * 4;
    // A Gram matrix is symmetric: the tiles above the diagonal write those below it too.
    if tile >= arguments.end_tile || ($GRAM && left + WIDTH * 4 <= top) { return; }

    if $STAGED { fetch(id, top, left, arguments.begin); }
    for (var start = arguments.begin; start < arguments.end; start += $DEPTH) {
        if $STAGED {
            workgroupBarrier();
            stage(id);
            workgroupBarrier();
            fetch(id, top, left, start + $DEPTH);
            add_terms(id, top, left, start, $u);
        } else {
            for (var d = 0u; d < min($DEPTH, arguments.end - start); d++) {
                add_terms(id, top, left, start, d);
            }
        }
    }

    // One loop over the blocks compiles faster than a copy of `store` for each.
    for (var at = 0u; at < $ROWS * $COLUMNS; at++) {
        var block: Block;
        if at == $i * $COLUMNS + $j { block = sum${i}_$j; }
        let row = top + (id / $GROUP_X + at / $COLUMNS * $GROUP_Y) * 4;
        let column = left + (id % $GROUP_X + at % $COLUMNS * $GROUP_X) * 4;
        for (var e = 0u; e < 16; e++) { store(row + e / 4, column + e % 4, block[e / 4][e % 4]); }
    }
}
