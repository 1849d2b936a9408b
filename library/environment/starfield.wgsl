// Stars on a black sky. The sphere of directions is cut into cells, and some of those hold a star.
#import simstage::{VertexOutput, view}

//!@ui      density 0 1 "Density"
//!@default density 0.25
//!@ui      brightness 0 4 "Brightness"
//!@default brightness 1
struct Material {
    density: f32,
    brightness: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> sky: Material;

const CELLS = 90.0;

// Three numbers from 0 to 1, by multiplying and folding the bits of a cell's place.
fn scatter(cell: vec3i) -> vec3f {
    var bits = bitcast<vec3u>(cell) * vec3u(747796405u, 2891336453u, 277803737u);
    for (var round = 0; round < 3; round++) {
        bits = (bits + bits.yzx * bits.zxy + 12345u) * 2654435761u;
        bits ^= bits >> vec3u(15u);
    }
    return vec3f(bits >> vec3u(8u)) / 16777216.0;
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    let place = CELLS * normalize(in.world_position.xyz - view.world_position);
    let cell = vec3i(floor(place));
    let star = CELLS * normalize(floor(place) + 0.3 + 0.4 * scatter(cell));
    let traits = scatter(cell + 1000);
    let away = distance(place, star) / 0.09;
    let light = step(traits.x, sky.density) * pow(traits.y, 6.0) * exp(-away * away);
    let tint = mix(vec3(1.0, 0.8, 0.6), vec3(0.7, 0.8, 1.0), traits.z);
    return vec4(4.0 * sky.brightness * light * tint, 1.0);
}
