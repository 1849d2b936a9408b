// Visual shapes, preview materials, cameras and lights.
#include "physics/usd/writer.h"

// USD gives focal lengths and apertures in tenths of the stage's unit.
#define TENTHS_PER_METRE 10
#define FOCAL_LENGTH 0.5

typedef struct {
    const sst_path *path;
    sst_draft prim;
} shader_draft;

static shader_draft add_shader(sst_writer *writer, const sst_path *material, const char *name,
                               const char *id)
{
    const sst_path *path = sst_writer_path(writer, material, name);
    sst_draft prim = sst_draft_prim(writer->visual_layer, path, "Shader");
    sst_draft_text(prim, "uniform token", "info:id", id);
    return (shader_draft){path, prim};
}

// Adds the shader that reads the texture coordinates, and gives its path.
static const sst_path *add_coordinates(sst_writer *writer, const sst_path *material)
{
    shader_draft reader = add_shader(writer, material, "Coordinates", "UsdPrimvarReader_float2");
    sst_draft_text(reader.prim, "string", "inputs:varname", "st");
    sst_draft_attribute(reader.prim, "float2", "outputs:result");
    return reader.path;
}

static void write_map(sst_writer *writer, const sst_path *material, const sst_path *coordinates,
                      sst_draft surface, const sst_look *look, int map)
{
    const char *input = sst_map_inputs[map];
    bool colour = map == SST_COLOUR_MAP || map == SST_EMISSION_MAP;
    shader_draft shader = add_shader(writer, material, strchr(input, ':') + 1, "UsdUVTexture");
    sst_draft texture = shader.prim;
    sst_draft file =
        sst_draft_text(texture, "asset", "inputs:file", writer->texture_files[look->maps[map]]);
    sst_draft_note(file, "displayName", SST_TYPE_STRING,
                   writer->scene->textures[look->maps[map]].label.name);
    sst_draft_text(texture, "token", "inputs:sourceColorSpace", colour ? "sRGB" : "raw");
    sst_draft_text(texture, "token", "inputs:wrapS", "repeat");
    sst_draft_text(texture, "token", "inputs:wrapT", "repeat");
    sst_draft_connect(sst_draft_attribute(texture, "float2", "inputs:st"), coordinates,
                      "outputs:result");

    // A normal is 2 texel - 1.
    if (map == SST_NORMAL_MAP) {
        sst_draft_reals(texture, "float4", "inputs:scale", (double[]){2, 2, 2, 1}, 1);
        sst_draft_reals(texture, "float4", "inputs:bias", (double[]){-1, -1, -1, 0}, 1);
    }

    // Connect three channels, or one, to the surface.
    const char *output = "outputs:rgb";
    const char *output_type = "float3";
    const char *input_type = "color3f";
    if (map == SST_NORMAL_MAP) {
        input_type = "normal3f";
    } else if (!colour) {
        output = sst_arena_format(&writer->arena, "outputs:%c", look->channels[map]);
        output_type = input_type = "float";
    }
    sst_draft_attribute(texture, output_type, output);
    sst_draft_connect(sst_draft_attribute(surface, input_type, input), shader.path, output);
}

static void write_look(sst_writer *writer, const sst_path *path, const sst_look *look)
{
    sst_draft material = sst_writer_define(writer->visual_layer, path, "Material", look->label);
    shader_draft shader = add_shader(writer, path, "Surface", "UsdPreviewSurface");
    sst_draft surface = shader.prim;
    sst_draft_attribute(surface, "token", "outputs:surface");
    sst_draft_connect(sst_draft_attribute(material, "token", "outputs:surface"), shader.path,
                      "outputs:surface");

    sst_draft_vector(surface, "color3f", sst_map_inputs[SST_COLOUR_MAP], look->colour);
    if (sst_length(look->emission) > 0) {
        sst_draft_vector(surface, "color3f", sst_map_inputs[SST_EMISSION_MAP], look->emission);
    }
    sst_draft_real(surface, "float", sst_map_inputs[SST_ROUGHNESS_MAP], look->roughness);
    sst_draft_real(surface, "float", sst_map_inputs[SST_METALLIC_MAP], look->metallic);
    sst_draft_real(surface, "float", sst_map_inputs[SST_OPACITY_MAP], look->opacity);

    const sst_path *coordinates = NULL;
    for (int map = 0; map < SST_MAPS; map++) {
        if (look->maps[map] == SST_NONE) {
            continue;
        }
        if (!coordinates) {
            coordinates = add_coordinates(writer, path);
        }
        write_map(writer, path, coordinates, surface, look, map);
    }
}

// In perspective, aperture = focal length · (the size of the view at a distance of 1). An
// orthographic aperture is the size of the view itself.
static void write_camera(sst_writer *writer, const sst_camera *camera)
{
    const sst_path *path =
        sst_writer_path(writer, writer->bodies[camera->body], camera->label.name);
    sst_draft prim = sst_writer_define(writer->visual_layer, path, "Camera", camera->label);
    double to_aperture = camera->orthographic ? TENTHS_PER_METRE : FOCAL_LENGTH;
    sst_draft_pose(prim, camera->pose, NULL);
    sst_draft_text(prim, "token", "projection",
                   camera->orthographic ? "orthographic" : "perspective");
    sst_draft_real(prim, "float", "focalLength", FOCAL_LENGTH);
    sst_draft_real(prim, "float", "horizontalAperture", camera->width * to_aperture);
    sst_draft_real(prim, "float", "verticalAperture", camera->height * to_aperture);
    sst_draft_reals(prim, "float2", "clippingRange", (double[]){camera->nearest, camera->farthest},
                    1);
}

// With `normalize`, a sun's intensity is its irradiance. A sphere's is its radiance times its area,
// 4 π r² L, which is four times the irradiance π r² L that it gives at a distance of 1.
static void write_light(sst_writer *writer, const sst_light_source *light)
{
    const sst_path *path = sst_writer_path(writer, writer->bodies[light->body], light->label.name);
    sst_draft prim = sst_writer_define(
        writer->visual_layer, path, light->distant ? "DistantLight" : "SphereLight", light->label);
    sst_draft_pose(prim, light->pose, NULL);

    double peak = sst_largest(light->strength);
    sst_draft_real(prim, "bool", "inputs:normalize", true);
    sst_draft_real(prim, "float", "inputs:intensity", light->distant ? peak : 4 * peak);
    if (peak > 0) {
        sst_draft_vector(prim, "color3f", "inputs:color", sst_scale(light->strength, 1 / peak));
    }

    if (!light->distant) {
        double r = light->radius;
        sst_draft_real(prim, "float", "inputs:radius", r);
        sst_draft_reals(prim, "float3[]", "extent", (double[]){-r, -r, -r, r, r, r}, 2);
    }
    if (!light->distant && light->cone < M_PI) {
        sst_draft_schema(prim, "ShapingAPI");
        sst_draft_real(prim, "float", "inputs:shaping:cone:angle", light->cone / SST_DEGREE);
    }
    if (!light->shadows) {
        sst_draft_schema(prim, "ShadowAPI");
        sst_draft_real(prim, "bool", "inputs:shadow:enable", false);
    }
}

// A package numbers its textures, and cannot hold every format.
static void number_textures(sst_writer *writer)
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".exr", ".avif"};
    const sst_scene *scene = writer->scene;
    writer->texture_files = SST_NEW(&writer->arena, const char *, scene->texture_count);
    for (size_t i = 0; i < scene->texture_count; i++) {
        const char *extension = "";
        for (size_t k = 0; k < SST_COUNT(extensions); k++) {
            if (sst_has_extension(scene->textures[i].label.name, extensions[k])) {
                extension = extensions[k];
            }
        }
        if (!*extension) {
            sst_writer_refuse(writer, scene->textures[i].label,
                              "a packed texture that is not PNG, JPEG, EXR or AVIF");
        }
        writer->texture_files[i] =
            sst_arena_format(&writer->arena, "./textures/%zu%s", i, extension);
    }
}

void sst_write_visuals(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path *scope =
        sst_writer_scope(writer, writer->visual_layer, "Looks", scene->look_count);
    const sst_path **looks = SST_NEW(&writer->arena, const sst_path *, scene->look_count);
    if (!writer->texture_files) {
        number_textures(writer);
    }
    for (size_t i = 0; i < scene->look_count; i++) {
        looks[i] = sst_writer_path(writer, scope, scene->looks[i].label.name);
        write_look(writer, looks[i], &scene->looks[i]);
    }

    for (size_t i = 0; i < scene->visual_count; i++) {
        const sst_visual *visual = &scene->visuals[i];
        const sst_geometry *geometry = &visual->geometry;
        const sst_path *path = sst_writer_path_in(writer, writer->visual_layer, geometry->body,
                                                  "Visuals", visual->label.name);
        sst_draft prim = sst_writer_define(writer->visual_layer, path,
                                           sst_shape_types[geometry->form], visual->label);
        sst_write_shape(writer, prim, geometry, true);

        // Only a plane has two sides unless it says otherwise.
        sst_draft_unless(prim, "uniform bool", "doubleSided", visual->double_sided,
                         geometry->form == SST_PLANE);
        if (!visual->visible) {
            sst_draft_text(prim, "token", "visibility", "invisible");
        }
        if (visual->look != SST_NONE) {
            sst_draft_schema(prim, "MaterialBindingAPI");
            sst_draft_targets(prim, "material:binding", &looks[visual->look], 1);
        }
    }

    for (size_t i = 0; i < scene->camera_count; i++) {
        write_camera(writer, &scene->cameras[i]);
    }
    for (size_t i = 0; i < scene->light_count; i++) {
        write_light(writer, &scene->lights[i]);
    }
}
