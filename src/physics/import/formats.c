#include "physics/import/formats.h"

#include "physics/import/hold.h"
#include "physics/import/mesh_file.h"
#include "physics/mjcf/read.h"
#include "physics/urdf/urdf.h"
#include "physics/usd/writer.h"
#include "usd/stage/assets/asset_cache.h"

typedef struct {
    const char *name;
    const char *extensions[6];
    const char *root_element; // A file whose name ends in .xml is told by this.

    // False where the description is unusable. A fault that costs only a part is an error too.
    bool (*read)(sst_import *import);
} model_format;

static const model_format formats[] = {
    {"URDF", {".urdf", ".xacro"}, "robot", sst_read_urdf},

    {"MJCF", {".mjcf"}, "mujoco mujocoinclude", sst_read_mjcf},

    {"a mesh", {".stl", ".obj", ".dae", ".gltf", ".glb", ".ply"}, NULL, sst_read_mesh_model}};

// The name of the first element, and what follows it; empty where the text has no element.
static const char *first_element(const char *text)
{
    for (const char *at = strchr(text, '<'); at; at = strchr(at + 1, '<')) {
        if (sst_starts_with(at, "<!--")) {
            at = strstr(at, "-->");
        } else if (at[1] != '?' && at[1] != '!') {
            return at + 1;
        }
        if (!at) {
            break;
        }
    }
    return "";
}

// NULL where the file has none of the formats.
static const model_format *format_of(const char *path, const char *bytes)
{
    const char *element = sst_has_extension(path, ".xml") ? first_element(bytes) : "";
    size_t length = strcspn(element, " \t\r\n/>");
    for (const model_format *format = formats; format < formats + SST_COUNT(formats); format++) {
        if (length && format->root_element &&
            sst_among_words(element, length, format->root_element)) {
            return format;
        }
        for (size_t i = 0; i < SST_COUNT(format->extensions) && format->extensions[i]; i++) {
            if (sst_has_extension(path, format->extensions[i])) {
                return format;
            }
        }
    }
    return NULL;
}

static bool takes(const char *path, const char *bytes)
{
    return format_of(path, bytes) != NULL;
}

bool sst_is_imported_file(const char *path)
{
    sst_file file;
    if (!sst_has_extension(path, ".xml") || sst_file_read(path, &file) != 0) {
        return takes(path, "");
    }
    bool taken = takes(path, file.bytes);
    sst_file_close(&file);
    return taken;
}

bool sst_is_mesh_file(const char *path)
{
    const model_format *format = format_of(path, "");
    return format && format->read == sst_read_mesh_model;
}

bool sst_is_sought_model(const char *path)
{
    return sst_has_extension(path, ".urdf");
}

static bool describe(sst_import *import)
{
    const model_format *format = format_of(import->path, import->source->text);
    if (!format || !format->read) {
        sst_report(import->findings, &sst_rule_import_unavailable,
                   (sst_location){import->source, 0}, NULL, "simstage has no reader for %s",
                   format ? format->name : "this file");
        return false;
    }

    bool usable = format->read(import);
    if (usable && import->options->hold) {
        sst_add_holding_drives(import->physics);
    }
    return usable;
}

sst_status sst_import_root(sst_assets *assets, sst_import *import)
{
    size_t size;
    const char *bytes = sst_assets_bytes(assets, assets->root, &size);
    if (!bytes) {
        *import = (sst_import){0};
        return SST_ERROR_IO;
    }
    sst_import_start(import, assets, assets->root, bytes, size);
    return describe(import) ? SST_OK : SST_ERROR_INPUT;
}

// Each texture has a folder of its own, so that all keep their names if they are saved.
static const char **name_textures(const sst_scene *scene, sst_arena *arena)
{
    const char **files = SST_NEW(arena, const char *, scene->texture_count);
    for (size_t i = 0; i < scene->texture_count; i++) {
        const char *name = sst_file_name(scene->textures[i].label.name);
        const char *stem = sst_file_stem(arena, name);
        files[i] = sst_arena_format(arena, "./textures/%zu/%s%s", i, sst_identifier(arena, stem),
                                    name + strlen(stem));
    }
    return files;
}

// False where USD has no form for something in the description.
static bool write_layer(sst_import *import, const sst_asset *asset)
{
    sst_layer *layer = import->layer;
    sst_writer writer = {.physics = import->physics,
                         .scene = &import->physics->scene,
                         .context = layer->context,
                         .layer = layer,
                         .visual_layer = layer};
    writer.texture_files = name_textures(writer.scene, &writer.arena);
    sst_write_scene(&writer);
    sst_import_spread_places(import);

    for (size_t i = 0; i < writer.scene->texture_count && !writer.refused; i++) {
        const sst_texture *texture = &writer.scene->textures[i];
        sst_assets_attach(import->assets, asset, writer.texture_files[i],
                          sst_arena_text(&layer->arena, texture->bytes, texture->size),
                          texture->size);
    }

    sst_map_free(&writer.taken);
    sst_arena_free(&writer.arena);
    return !writer.refused;
}

static sst_layer *read_layer(sst_assets *assets, const sst_asset *asset, const char *bytes,
                             size_t size)
{
    sst_import import;
    sst_import_start(&import, assets, asset, bytes, size);
    sst_layer *layer = NULL;
    if (describe(&import) && write_layer(&import, asset)) {
        layer = import.layer;
        import.layer = NULL;
    }
    sst_import_free(&import);
    return layer;
}

const sst_importer sst_model_importer = {takes, read_layer};

// A layer has a model under it only where it is an overlay, such as a recording.
void sst_report_unused_import(const sst_assets *assets)
{
    const sst_import_options *options = assets->import_options;
    bool is_unused = options->hold || options->base;
    for (size_t i = 0; is_unused && i < assets->all.count; i++) {
        is_unused = !sst_is_imported_file(assets->all.items[i]->path);
    }
    if (is_unused) {
        sst_report(&assets->context->findings, &sst_rule_import_option, (sst_location){0}, NULL,
                   "%s does nothing to '%s', which is USD already",
                   options->hold ? "--drives" : "--base", assets->root->name);
        sst_findings_flush(&assets->context->findings);
    }
}

sst_status sst_stage_open(const char *file, const sst_open_options *options, sst_stage **stage)
{
    sst_status status =
        sst_stage_open_through(file, options, (sst_file_reader){0}, &sst_model_importer, stage);
    if (status == SST_OK) {
        sst_report_unused_import((*stage)->assets);
    }
    return status;
}
