#define_import_path yard::noise

fn hash(cell: vec2f) -> f32 {
    return fract(sin(dot(cell, vec2(41.3, 289.1))) * 15731.7);
}

// From 0 to 1, with features about one unit across.
fn noise(at: vec2f) -> f32 {
    let cell = floor(at);
    let t = smoothstep(vec2(0.0), vec2(1.0), at - cell);
    let near = mix(hash(cell), hash(cell + vec2(1.0, 0.0)), t.x);
    let far = mix(hash(cell + vec2(0.0, 1.0)), hash(cell + 1.0), t.x);
    return mix(near, far, t.y);
}
