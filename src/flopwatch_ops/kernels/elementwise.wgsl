// The float operations for stream.wgsl. Arrays hold ITEM, and axpby computes in WIDE.

alias Vector = vec4<$ITEM>;
struct Arguments { alpha: $WIDE, beta: $WIDE, vectors: u32 }

fn add(x: Vector, y: Vector) -> Vector { return x + y; }
fn sub(x: Vector, y: Vector) -> Vector { return x - y; }
fn mul(x: Vector, y: Vector) -> Vector { return x * y; }
fn axpby(x: Vector, y: Vector) -> Vector {
    return Vector(arguments.alpha * vec4<$WIDE>(x) + arguments.beta * vec4<$WIDE>(y));
}
