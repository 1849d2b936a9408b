// The modules that every shader may import. Those under bevy_pbr have the names and signatures
// that shaders written for Bevy use.

#define_import_path simstage::engine

struct View {
    world_position: vec3f,
    world_from_view: mat4x4f,
    view_from_world: mat4x4f,
    clip_from_view: mat4x4f,
    clip_from_world: mat4x4f,
    viewport: vec4f,
    exposure: f32,
}

struct Globals {
    time: f32,
}

struct Surface {
    base_color: vec4f,
    normal: vec3f,
    roughness: f32,
    emissive: vec3f,
    metallic: f32,
}

var<private> view: View;
var<private> globals: Globals;
var<private> world_from_local: mat4x4f;
var<private> asked: Surface;
var<private> answer: vec3f;

// A fragment entry that comes here is run twice. The first run says what surface it has; the
// viewer lights that, with its shadows and its environment; the second run gets the result.
fn light(surface: Surface) -> vec4f {
    asked = surface;
    return vec4(answer, surface.base_color.a);
}

#define_import_path simstage
#import simstage::engine::{view, globals, world_from_local, light, Surface}

struct VertexOutput {
    @builtin(position) position: vec4f,
    @location(0) world_position: vec4f,
    @location(1) world_normal: vec3f,
    @location(2) uv: vec2f,
    @location(6) instance_index: u32,
}

fn lit(in: VertexOutput, color: vec3f, roughness: f32, metallic: f32, emissive: vec3f) -> vec4f {
    return light(Surface(vec4(color, 1.0), normalize(in.world_normal), roughness, emissive, metallic));
}

fn local_from_world() -> mat4x4f {
    let m = world_from_local;
    let cofactors = mat3x3(cross(m[1].xyz, m[2].xyz), cross(m[2].xyz, m[0].xyz), cross(m[0].xyz, m[1].xyz));
    let r = transpose(cofactors) * (1.0 / dot(m[0].xyz, cofactors[0]));
    return mat4x4(vec4(r[0], 0.0), vec4(r[1], 0.0), vec4(r[2], 0.0), vec4(-(r * m[3].xyz), 1.0));
}

fn local_position(in: VertexOutput) -> vec3f {
    return (local_from_world() * in.world_position).xyz;
}

#define_import_path bevy_pbr::forward_io
#import simstage::VertexOutput

struct FragmentOutput {
    @location(0) color: vec4f,
}

#define_import_path bevy_pbr::mesh_view_bindings
#import simstage::engine::{view, globals}

#define_import_path bevy_pbr::mesh_types

struct Mesh {
    flags: u32,
}

const MESH_FLAGS_SHADOW_RECEIVER_BIT: u32 = 1u << 29u;

#define_import_path bevy_pbr::mesh_bindings

var<private> mesh: array<bevy_pbr::mesh_types::Mesh, 1>;

#define_import_path bevy_pbr::mesh_functions

fn get_world_from_local(instance: u32) -> mat4x4f {
    return simstage::world_from_local;
}

fn get_local_from_world(instance: u32) -> mat4x4f {
    return simstage::local_from_world();
}

fn mesh_position_local_to_world(transform: mat4x4f, position: vec4f) -> vec4f {
    return transform * position;
}

fn mesh_normal_local_to_world(normal: vec3f, instance: u32) -> vec3f {
    return normalize((vec4(normal, 0.0) * simstage::local_from_world()).xyz);
}

#define_import_path bevy_pbr::view_transformations

fn position_world_to_clip(position: vec3f) -> vec4f {
    return simstage::view.clip_from_world * vec4(position, 1.0);
}

fn position_world_to_view(position: vec3f) -> vec3f {
    return (simstage::view.view_from_world * vec4(position, 1.0)).xyz;
}

#define_import_path bevy_pbr::pbr_types

struct StandardMaterial {
    base_color: vec4f,
    emissive: vec4f,
    reflectance: vec3f,
    perceptual_roughness: f32,
    metallic: f32,
    flags: u32,
}

struct PbrInput {
    material: StandardMaterial,
    diffuse_occlusion: vec3f,
    specular_occlusion: f32,
    frag_coord: vec4f,
    world_position: vec4f,
    world_normal: vec3f,
    N: vec3f,
    V: vec3f,
    is_orthographic: bool,
    flags: u32,
}

fn pbr_input_new() -> PbrInput {
    var fresh: PbrInput;
    fresh.material = StandardMaterial(vec4(1.0), vec4(0.0), vec3(0.5), 0.5, 0.0, 0u);
    fresh.diffuse_occlusion = vec3(1.0);
    fresh.specular_occlusion = 1.0;
    fresh.N = vec3(0.0, 0.0, 1.0);
    return fresh;
}

#define_import_path bevy_pbr::pbr_functions
#import bevy_pbr::pbr_types::PbrInput
#import simstage::engine::{view, light, Surface}

fn prepare_world_normal(normal: vec3f, double_sided: bool, is_front: bool) -> vec3f {
    return select(normal, -normal, double_sided && !is_front);
}

fn calculate_view(position: vec4f, is_orthographic: bool) -> vec3f {
    return normalize(view.world_position - position.xyz);
}

fn apply_pbr_lighting(in: PbrInput) -> vec4f {
    let m = in.material;
    return light(Surface(m.base_color, in.N, m.perceptual_roughness, m.emissive.rgb, m.metallic));
}

fn main_pass_post_lighting_processing(in: PbrInput, color: vec4f) -> vec4f {
    return color;
}
