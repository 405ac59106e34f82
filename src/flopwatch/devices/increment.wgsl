// The instrument's own pass over memory. The host dispatches four groups along x for each row.

@group(0) @binding(0) var<storage, read_write> values: array<vec4<f32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    values[id.y * 1024u + id.x] += 1.0;
}
