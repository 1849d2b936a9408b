// A description as the files of USD: a package, or a layer with a folder of textures.
#include <errno.h>
#include <sys/stat.h>

#include "physics/usd/writer.h"
#include "usd/layer/usdz.h"

static bool pack_layer(sst_package_writer *package, const char *name, const sst_layer *layer)
{
    sst_output bytes = {0};
    bool written = sst_layer_write(layer, SST_USDA, &bytes);
    sst_package_add(package, name, bytes.buffer.items, bytes.buffer.count);
    free(bytes.buffer.items);
    return written;
}

static bool pack(const sst_writer *writer, sst_output *output)
{
    sst_package_writer package = {.output = output};
    sst_draft_sublayer(writer->layer, "./visual.usda");
    bool written = pack_layer(&package, "physics.usda", writer->layer) &&
                   pack_layer(&package, "visual.usda", writer->visual_layer);

    for (size_t i = 0; i < writer->scene->texture_count; i++) {
        const sst_texture *texture = &writer->scene->textures[i];
        sst_package_add(&package, writer->texture_files[i] + strlen("./"), texture->bytes,
                        texture->size);
    }

    if (!sst_package_finish(&package)) {
        sst_report_io(writer->physics->findings, "write", "the package", EFBIG);
        return false;
    }
    return written;
}

const char *sst_texture_file(sst_context *context, sst_arena *arena, const char *folder,
                             const sst_texture *texture, sst_map *chosen)
{
    const char *name = sst_file_name(texture->label.name);
    const char *dot = strrchr(name, '.');
    size_t length = dot ? (size_t)(dot - name) : strlen(name);
    const char *stem = sst_identifier(arena, sst_arena_text(arena, name, length));
    const char *extension =
        dot ? sst_arena_format(arena, ".%.8s", sst_identifier(arena, dot + 1)) : "";

    const char *file = sst_arena_format(arena, "./textures/%s%s", stem, extension);
    for (size_t number = 2;; number++) {
        const char *path = sst_file_join(arena, folder, file);
        struct stat status;
        bool usable =
            lstat(path, &status) != 0 || sst_file_has(path, texture->bytes, texture->size);
        if (usable && sst_map_add(chosen, SST_KEY(sst_name_of(context, file)), 0)) {
            return file;
        }
        file = sst_arena_format(arena, "./textures/%s_%zu%s", stem, number, extension);
    }
}

static void name_textures(sst_writer *writer, const char *folder)
{
    const sst_scene *scene = writer->scene;
    sst_map chosen = {0};
    writer->texture_files = SST_NEW(&writer->arena, const char *, scene->texture_count);
    for (size_t i = 0; i < scene->texture_count; i++) {
        writer->texture_files[i] =
            sst_texture_file(writer->context, &writer->arena, folder, &scene->textures[i], &chosen);
    }
    sst_map_free(&chosen);
}

static sst_status save_textures(sst_writer *writer, const char *folder)
{
    for (size_t i = 0; i < writer->scene->texture_count; i++) {
        const sst_texture *texture = &writer->scene->textures[i];
        const char *path = sst_file_join(&writer->arena, folder, writer->texture_files[i]);
        int error = sst_folder_make(sst_file_folder(&writer->arena, path));
        if (!error && !sst_file_exists(path)) {
            error = sst_file_write(path, texture->bytes, texture->size);
        }
        if (error) {
            return sst_report_io(writer->physics->findings, "write", path, error);
        }
    }
    return SST_OK;
}

static sst_status write_package(sst_writer *writer, sst_output *output)
{
    writer->visual_layer = sst_layer_create(writer->context, "visual");
    sst_write_scene(writer);
    bool written = !writer->refused && pack(writer, output);
    sst_layer_destroy(writer->visual_layer);
    return written ? SST_OK : SST_ERROR_INPUT;
}

static sst_status write_layer(sst_writer *writer, sst_encoding encoding, const char *file,
                              sst_output *output)
{
    const char *folder = sst_file_folder(&writer->arena, file ? file : "");
    name_textures(writer, folder);
    writer->visual_layer = writer->layer;
    sst_write_scene(writer);
    if (writer->refused || !sst_layer_write(writer->layer, encoding, output)) {
        return SST_ERROR_INPUT;
    }
    return save_textures(writer, folder);
}

sst_status sst_write_usd(sst_physics *physics, const char *name, const char *file,
                         sst_output *output)
{
    sst_encoding encoding = SST_USDA;
    bool packed = sst_has_extension(name, ".usdz");
    if (!packed &&
        (!sst_encoding_for(name, &encoding) || (physics->scene.texture_count && !file))) {
        sst_physics_report(physics, (sst_label){0}, &sst_rule_physics_format,
                           "'%s' cannot hold this description", name);
        return SST_ERROR_ARGUMENT;
    }

    sst_writer writer = {.physics = physics,
                         .scene = &physics->scene,
                         .context = sst_context_create(physics->findings->sink, 1)};
    writer.layer = sst_layer_create(writer.context, "physics");
    sst_status status =
        packed ? write_package(&writer, output) : write_layer(&writer, encoding, file, output);

    sst_layer_destroy(writer.layer);
    sst_context_destroy(writer.context);
    sst_map_free(&writer.taken);
    sst_arena_free(&writer.arena);
    return status;
}
