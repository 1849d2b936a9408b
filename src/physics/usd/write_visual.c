// Visual shapes, preview materials and cameras.
#include "physics/usd/writer.h"

#define FOCAL_LENGTH 0.5 // In tenths of a metre, like apertures.

static sst_draft add_shader(sst_writer *writer, const sst_path **path, const char *name,
                            const char *id)
{
    *path = sst_writer_path(writer, *path, name);
    sst_draft shader = sst_draft_prim(writer->visual_layer, *path, "Shader");
    sst_draft_text(shader, "uniform token", "info:id", id);
    return shader;
}

static void write_map(sst_writer *writer, const sst_path *material, const sst_path *coordinates,
                      sst_draft surface, const sst_look *look, int map)
{
    const char *input = sst_map_inputs[map];
    bool colour = map <= SST_EMISSION_MAP;
    bool vector = map <= SST_NORMAL_MAP;
    sst_draft texture = add_shader(writer, &material, strchr(input, ':') + 1, "UsdUVTexture");
    sst_draft file =
        sst_draft_text(texture, "asset", "inputs:file", writer->texture_files[look->maps[map]]);
    sst_draft_note(file, "displayName", SST_TYPE_STRING,
                   writer->scene->textures[look->maps[map]].label.name);
    sst_draft_text(texture, "token", "inputs:sourceColorSpace", colour ? "sRGB" : "raw");
    sst_draft_text(texture, "token", "inputs:wrapS", "repeat");
    sst_draft_text(texture, "token", "inputs:wrapT", "repeat");
    sst_draft_connect(sst_draft_attribute(texture, "float2", "inputs:st"), coordinates,
                      "outputs:result");
    if (map == SST_NORMAL_MAP) {
        sst_draft_reals(texture, "float4", "inputs:scale", (double[]){2, 2, 2, 1}, 1);
        sst_draft_reals(texture, "float4", "inputs:bias", (double[]){-1, -1, -1, 0}, 1);
    }

    const char *output = vector
                             ? "outputs:rgb"
                             : sst_arena_format(&writer->arena, "outputs:%c", look->channels[map]);
    sst_draft_attribute(texture, vector ? "float3" : "float", output);
    sst_draft_connect(sst_draft_attribute(surface,
                                          colour   ? "color3f"
                                          : vector ? "normal3f"
                                                   : "float",
                                          input),
                      material, output);
}

static void write_look(sst_writer *writer, const sst_path *path, const sst_look *look)
{
    sst_draft material = sst_writer_define(writer->visual_layer, path, "Material", look->label);
    const sst_path *shader = path;
    sst_draft surface = add_shader(writer, &shader, "Surface", "UsdPreviewSurface");
    sst_draft_attribute(surface, "token", "outputs:surface");
    sst_draft_connect(sst_draft_attribute(material, "token", "outputs:surface"), shader,
                      "outputs:surface");
    sst_draft_vector(surface, "color3f", sst_map_inputs[SST_COLOUR_MAP], look->colour);
    sst_draft_vector(surface, "color3f", sst_map_inputs[SST_EMISSION_MAP], look->emission);
    sst_draft_real(surface, "float", sst_map_inputs[SST_ROUGHNESS_MAP], look->roughness);
    sst_draft_real(surface, "float", sst_map_inputs[SST_METALLIC_MAP], look->metallic);
    sst_draft_real(surface, "float", sst_map_inputs[SST_OPACITY_MAP], look->opacity);
    const sst_path *coordinates = path;
    for (int map = 0; map < SST_MAPS; map++) {
        if (look->maps[map] != SST_NONE && coordinates == path) {
            sst_draft reader =
                add_shader(writer, &coordinates, "Coordinates", "UsdPrimvarReader_float2");
            sst_draft_text(reader, "string", "inputs:varname", "st");
            sst_draft_attribute(reader, "float2", "outputs:result");
        }
        if (look->maps[map] != SST_NONE) {
            write_map(writer, path, coordinates, surface, look, map);
        }
    }
}

static void write_camera(sst_writer *writer, const sst_camera *it)
{
    const sst_path *path = sst_writer_path(writer, writer->bodies[it->body], it->label.name);
    sst_draft prim = sst_writer_define(writer->visual_layer, path, "Camera", it->label);
    double aperture = it->orthographic ? 10 : FOCAL_LENGTH;
    sst_draft_pose(prim, it->pose, NULL);
    sst_draft_text(prim, "token", "projection", it->orthographic ? "orthographic" : "perspective");
    sst_draft_real(prim, "float", "focalLength", FOCAL_LENGTH);
    sst_draft_real(prim, "float", "horizontalAperture", it->width * aperture);
    sst_draft_real(prim, "float", "verticalAperture", it->height * aperture);
    sst_draft_reals(prim, "float2", "clippingRange", (double[]){it->nearest, it->farthest}, 1);
}

static void name_textures(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    writer->texture_files = SST_NEW(&writer->arena, const char *, scene->texture_count);
    for (size_t i = 0; i < scene->texture_count; i++) {
        static const char *const kinds[] = {".png", ".jpg", ".jpeg", ".exr", ".avif"};
        const char *kind = NULL;
        for (size_t k = 0; k < SST_COUNT(kinds); k++) {
            kind = sst_has_extension(scene->textures[i].label.name, kinds[k]) ? kinds[k] : kind;
        }

        if (!kind) {
            sst_writer_refuse(writer, scene->textures[i].label,
                              "a packed texture that is not PNG, JPEG, EXR or AVIF");
        }
        writer->texture_files[i] =
            sst_arena_format(&writer->arena, "./textures/%zu%s", i, kind ? kind : "");
    }
}

void sst_write_visuals(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path *scope =
        sst_writer_scope(writer, writer->visual_layer, "Looks", scene->look_count);
    const sst_path **looks = SST_NEW(&writer->arena, const sst_path *, scene->look_count);
    name_textures(writer);
    for (size_t i = 0; i < scene->look_count; i++) {
        looks[i] = sst_writer_path(writer, scope, scene->looks[i].label.name);
        write_look(writer, looks[i], &scene->looks[i]);
    }

    for (size_t i = 0; i < scene->visual_count; i++) {
        const sst_visual *it = &scene->visuals[i];
        const sst_path *path;
        sst_draft prim =
            sst_write_geometry(writer, writer->visual_layer, it->label, &it->geometry, &path);
        sst_draft_real(prim, "uniform bool", "doubleSided", it->double_sided);
        if (!it->visible) {
            sst_draft_text(prim, "token", "visibility", "invisible");
        }
        if (it->look != SST_NONE) {
            sst_draft_schema(prim, "MaterialBindingAPI");
            sst_draft_targets(prim, "material:binding", &looks[it->look], 1);
        }
    }
    for (size_t i = 0; i < scene->camera_count; i++) {
        write_camera(writer, &scene->cameras[i]);
    }
}
