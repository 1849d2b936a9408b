// Worn concrete slabs, with a striped ring round the origin.
#import simstage::{VertexOutput, lit}
#import yard::noise::noise

//!@engine  display_color
//!@ui      paint color "Paint"
//!@default paint 0.9, 0.5, 0.03
//!@ui      ring_radius 1 6 "Ring radius"
//!@default ring_radius 2.4
//!@ui      stripes int 4 64 "Stripes"
//!@default stripes 28
//!@ui      wear 0 1 "Wear"
struct Material {
    display_color: vec3f,
    ring_radius: f32,
    paint: vec3f,
    stripes: i32,
    wear: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> material: Material;

// 1 where `distance` is under `half`, with an edge one pixel wide.
fn within(distance: f32, half: f32, pixel: f32) -> f32 {
    return saturate((half - abs(distance)) / pixel + 0.5);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    let at = in.world_position.xz;
    let pixel = length(fwidth(at));
    let stain = 0.6 * noise(1.3 * at) + 0.4 * noise(9.0 * at);
    let gap = abs(fract(at / 2.0) - 0.5) * 2.0;
    let seam = within(min(gap.x, gap.y), 0.012, pixel) * min(0.03 / pixel, 1.0);
    let concrete = material.display_color * (0.85 + 0.3 * stain) * (1.0 - 0.6 * seam);

    let wave = sin(f32(material.stripes) * (atan2(at.y, at.x) + 0.35 * length(at)));
    let stripe = mix(vec3(0.02), material.paint, smoothstep(-0.1, 0.1, wave));
    let ring = within(length(at) - material.ring_radius, 0.16, pixel);
    let kept = 1.0 - material.wear * smoothstep(0.3, 0.7, stain);
    return lit(in, mix(concrete, stripe, ring * kept), 0.85, 0.0, vec3(0.0));
}
