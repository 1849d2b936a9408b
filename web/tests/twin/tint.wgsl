#define_import_path bench::tint

fn tinted(red: f32, green: f32, blue: f32) -> vec4f {
    return vec4(red, green, blue, 1.0);
}
