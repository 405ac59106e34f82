// The instrument's own arithmetic: 16 independent chains of multiply-adds that never leave the
// registers. They start from memory and end there, so the compiler can neither fold nor drop
// them. The host defines `Scalar`.

@group(0) @binding(0) var<storage, read_write> values: array<vec4<Scalar>>;
@group(0) @binding(1) var<storage, read_write> steps: u32;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let scale = vec4(values[0].x);
    let shift = vec4(values[0].y);
    let first = 1u + id.x % 2u;
    var a = values[first];
    var b = values[first + 1u];
    var c = values[first + 2u];
    var d = values[first + 3u];
    for (var left = steps; left > 0u; left--) {
        a = fma(fma(fma(fma(a, scale, shift), scale, shift), scale, shift), scale, shift);
        b = fma(fma(fma(fma(b, scale, shift), scale, shift), scale, shift), scale, shift);
        c = fma(fma(fma(fma(c, scale, shift), scale, shift), scale, shift), scale, shift);
        d = fma(fma(fma(fma(d, scale, shift), scale, shift), scale, shift), scale, shift);
        a = fma(fma(fma(fma(a, scale, shift), scale, shift), scale, shift), scale, shift);
        b = fma(fma(fma(fma(b, scale, shift), scale, shift), scale, shift), scale, shift);
        c = fma(fma(fma(fma(c, scale, shift), scale, shift), scale, shift), scale, shift);
        d = fma(fma(fma(fma(d, scale, shift), scale, shift), scale, shift), scale, shift);
    }
    values[6u + id.y * 1024u + id.x] = a + b + c + d;
}
