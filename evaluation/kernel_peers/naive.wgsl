// The plain product of square matrices: one invocation for each element of the output.

@group(0) @binding(0) var<uniform> n: u32;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) id: vec3u) {
    let across = (n + 15) / 16;
    let row = group.x / across * 16 + id.y;
    let column = group.x % across * 16 + id.x;
    if row >= n || column >= n { return; }
    var sum = 0.0;
    for (var d = 0u; d < n; d++) {
        sum += a[row * n + d] * b[d * n + column];
    }
    out[row * n + column] = sum;
}
