// Subtraction of uint8 arrays, for stream.wgsl. WGSL has no bytes, so a vector holds 16 as words.

alias Vector = vec4u;
struct Arguments { ratio: f32, zero: f32, vectors: u32 }

// The result for one byte of each word, in its place. `round` takes a half to the even side.
fn one_byte(x: Vector, y: Vector, shift: u32) -> Vector {
    let by = vec4(shift);
    let difference = vec4i((x >> by) & vec4(255u)) - vec4i((y >> by) & vec4(255u));
    let level = round(vec4f(difference) * arguments.ratio) + arguments.zero;
    return Vector(vec4i(clamp(level, vec4(0.0), vec4(255.0)))) << by;
}

fn quantized_sub(x: Vector, y: Vector) -> Vector {
    return one_byte(x, y, 0u) | one_byte(x, y, 8u) | one_byte(x, y, 16u) | one_byte(x, y, 24u);
}
