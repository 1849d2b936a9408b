#import simstage::{VertexOutput, view}

// Red above the horizon, and blue below.
@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    let above = in.world_position.y > view.world_position.y;
    return vec4(f32(above), 0.0, f32(!above), 1.0);
}
