// out = OPERATION(a, b), a vector at a time. Buffers are padded, so the last vector may run past
// the last element.

@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage, read> a: array<Vector>;
@group(0) @binding(2) var<storage, read> b: array<Vector>;
@group(0) @binding(3) var<storage, read_write> out: array<Vector>;

@compute @workgroup_size($GROUP)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
    let i = id.y * grid.x * $GROUP + id.x;
    if i < arguments.vectors {
        out[i] = $OPERATION(a[i], b[i]);
    }
}
