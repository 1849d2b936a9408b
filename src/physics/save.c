// Writing a description in the format that a file name asks for.
#include <errno.h>

#include "physics/mjcf/mjcf.h"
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

static sst_status write_usd(sst_physics *physics, bool packed, sst_encoding encoding,
                            sst_output *output)
{
    sst_writer writer = {.physics = physics,
                         .scene = &physics->scene,
                         .context = sst_context_create(physics->findings->sink, 1)};
    writer.layer = sst_layer_create(writer.context, "physics");
    writer.visual_layer = packed ? sst_layer_create(writer.context, "visual") : writer.layer;
    sst_write_scene(&writer);

    bool written;
    if (writer.refused) {
        written = false;
    } else if (packed) {
        written = pack(&writer, output);
    } else {
        written = sst_layer_write(writer.layer, encoding, output);
    }

    if (packed) {
        sst_layer_destroy(writer.visual_layer);
    }
    sst_layer_destroy(writer.layer);
    sst_context_destroy(writer.context);
    sst_map_free(&writer.taken);
    sst_arena_free(&writer.arena);
    return written ? SST_OK : SST_ERROR_INPUT;
}

static sst_status encode(sst_physics *physics, const char *name, sst_output *output)
{
    if (sst_has_extension(name, ".xml")) {
        sst_write_mjcf(physics, &output->buffer);
        return SST_OK;
    }

    // Only a package can hold textures.
    sst_encoding encoding = SST_USDA;
    bool packed = sst_has_extension(name, ".usdz");
    if (!packed && (!sst_encoding_for(name, &encoding) || physics->scene.texture_count)) {
        sst_physics_report(physics, (sst_label){0}, &sst_rule_physics_format,
                           "'%s' cannot hold this description", name);
        return SST_ERROR_ARGUMENT;
    }
    return write_usd(physics, packed, encoding, output);
}

sst_status sst_physics_encode(sst_physics *physics, const char *extension, void **bytes,
                              size_t *size)
{
    sst_output output = {0};
    sst_text name = {0};
    sst_text_format(&name, "memory%s%s", *extension == '.' ? "" : ".", extension);
    sst_status status = encode(physics, sst_text_string(&name), &output);
    free(name.items);

    if (status == SST_OK) {
        *bytes = sst_text_string(&output.buffer);
        *size = output.buffer.count;
    } else {
        *bytes = NULL;
        *size = 0;
        free(output.buffer.items);
    }
    sst_findings_flush(physics->findings);
    return status;
}

sst_status sst_physics_save(sst_physics *physics, const char *file)
{
    sst_output output;
    sst_status status = SST_OK;
    int error = sst_output_open(&output, file);
    if (!error) {
        status = encode(physics, file, &output);
        if (status == SST_OK) {
            error = sst_output_commit(&output);
        } else {
            sst_output_discard(&output);
        }
    }

    if (error) {
        status = sst_report_io(physics->findings, "write", file, error);
    }
    sst_findings_flush(physics->findings);
    return status;
}
