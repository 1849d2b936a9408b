#import simstage::VertexOutput
#import bench::tint::tinted

//!@engine  display_color
//!@ui      green_level 0 1 "Green"
//!@default blue 0.25
struct Material {
    display_color: vec3f,
    green_level: f32,
    blue: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> material: Material;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    return tinted(material.display_color.r, material.green_level, material.blue);
}
