// An evening sky, which glows toward the sun.
#import simstage::{VertexOutput, view}

//!@engine  sun_dir_world
//!@ui      zenith color "Zenith"
//!@default zenith 0.02, 0.05, 0.16
//!@ui      horizon color "Horizon"
//!@default horizon 0.5, 0.26, 0.16
struct Material {
    sun_dir_world: vec3f,
    zenith: vec3f,
    horizon: vec3f,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> sky: Material;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    let ray = normalize(in.world_position.xyz - view.world_position);
    let glow = pow(saturate(dot(ray, sky.sun_dir_world)), 40.0);
    return vec4(mix(sky.zenith, sky.horizon, exp(-7.0 * abs(ray.y))) + glow * sky.horizon, 1.0);
}
