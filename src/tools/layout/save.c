// Writing the files of a layout, without overwriting a file that matters.
//
// The entry layer records a checksum of each other file. A later conversion replaces only files
// that the old entry layer lists, and that nobody has changed since.
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "sim/runtime/inputs.h"
#include "tools/layout/layout.h"
#include "tools/pack/rules.h"
#include "usd/stage/assets/asset_cache.h"

static const char record_key[] = "simstageLayout", entry_key[] = "entry";

static const char *checksum(sst_arena *arena, const char *bytes, size_t size)
{
    return sst_arena_format(arena, "%zu bytes, CRC-32 %08lx", size,
                            crc32_z(0, (const unsigned char *)bytes, size));
}

static sst_entry text_entry(sst_layer *layer, const char *key, const char *text)
{
    sst_name value = sst_name_of(layer->context, text);
    return (sst_entry){sst_name_of(layer->context, key),
                       sst_value_of(&layer->arena, SST_TYPE_STRING, (const void *)&value)};
}

static void record_files(sst_layout_files *files, const sst_text *encoded)
{
    sst_layer *layer = files->items[SST_ENTRY].layer;
    sst_entry entries[SST_MAX_LAYOUT_FILES];
    entries[0] = text_entry(layer, entry_key, files->items[SST_ENTRY].name);
    for (size_t i = 1; i < files->count; i++) {
        entries[i] = text_entry(layer, files->items[i].name,
                                checksum(&layer->arena, encoded[i].items, encoded[i].count));
    }

    // Where the input was a layout already, its record is replaced and not merged.
    sst_name key = sst_name_of(layer->context, "customLayerData");
    sst_value old = sst_spec_get(layer->root, key);
    size_t count = old.type == SST_TYPE_DICTIONARY ? old.count : 0;
    sst_entry *all = SST_NEW(&layer->arena, sst_entry, count + 1);
    sst_copy(all, old.data, count * sizeof *all);
    all[count] =
        (sst_entry){sst_name_of(layer->context, record_key),
                    sst_dictionary_make(&layer->arena, SST_TYPE_DICTIONARY, entries, files->count)};
    sst_spec_set(layer, layer->root, key,
                 sst_dictionary_make(&layer->arena, SST_TYPE_DICTIONARY, all, count + 1));
}

// Encodes each layer in memory. The entry layer comes last, since it records the others. False
// after an error has been reported.
static bool encode(sst_restructuring *layout, sst_layout_files *files, const char *folder,
                   sst_text *encoded)
{
    size_t errors = layout->stage->context->findings.errors;
    bool written = true;
    sst_layout_gather_textures(layout, folder);
    for (size_t i = files->count; i--;) {
        const sst_layout_file *file = &files->items[i];
        const char *path = sst_file_join(&layout->arena, folder, file->name);
        sst_layout_relocate(layout, file->layer, sst_file_folder(&layout->arena, path));
        if (i == SST_ENTRY && !layout->packed) {
            record_files(files, encoded);
        }

        sst_encoding encoding = SST_USDA;
        sst_output memory = {0};
        sst_encoding_for(path, &encoding);
        written &= sst_layer_write(file->layer, encoding, &memory);
        encoded[i] = memory.buffer;
    }
    return written &&
           (layout->stage->context->findings.errors == errors || layout->stage->keep_going);
}

// The checksum that the existing entry layer has recorded for a file; NULL where it has none.
static const char *recorded_checksum(sst_arena *arena, const char *entry, const char *name)
{
    sst_file file;
    if (sst_file_read(entry, &file) != 0) {
        return NULL;
    }

    sst_context *quiet = sst_context_create((sst_sink){0}, 1);
    sst_layer *layer = sst_layer_parse(quiet, entry, file.bytes, file.size, true);
    sst_value data = layer ? sst_layer_metadata(layer, "customLayerData") : (sst_value){0};
    sst_value record = sst_dictionary_get(data, record_key);

    // A copy of another layout's entry layer does not own that layout's files.
    const char *owner = sst_value_text(sst_dictionary_get(record, entry_key));
    const char *sum = sst_value_text(sst_dictionary_get(record, name));
    bool owns = owner && sum && sst_equal(owner, sst_file_name(entry));
    sum = owns ? sst_arena_format(arena, "%s", sum) : NULL;

    sst_layer_destroy(layer);
    sst_context_destroy(quiet);
    sst_file_close(&file);
    return sum;
}

static bool may_replace(sst_restructuring *layout, const char *entry, const char *name,
                        const sst_text *encoded)
{
    sst_arena *arena = &layout->arena;
    const char *path = sst_file_join(arena, layout->folder, name);
    sst_file old;
    if (sst_file_read(path, &old) != 0) {
        return true; // The file is missing, or else writing it will fail.
    }

    bool same = encoded->items && old.size == encoded->count &&
                memcmp(old.bytes, encoded->items, old.size) == 0;
    const char *present = checksum(arena, old.bytes, old.size);
    sst_file_close(&old);

    // Writing the same bytes loses nothing, but the file must still be recorded, so that two
    // layouts never come to share a file.
    const char *recorded = recorded_checksum(arena, entry, name);
    if (recorded && (same || sst_equal(recorded, present))) {
        return true;
    }

    sst_report(&layout->stage->context->findings, &sst_rule_layout_foreign_file, (sst_location){0},
               NULL,
               recorded ? "'%s' has been changed since the layout was written, and would be lost"
                        : "'%s' is not recorded as a part of this layout, and would be lost",
               path);
    return false;
}

static bool may_write_all(sst_restructuring *layout, const sst_layout_files *files,
                          const sst_text *encoded)
{
    const char *entry = sst_file_join(&layout->arena, layout->folder, files->items[SST_ENTRY].name);

    // Gathering the inputs is slow, so it waits until a file would be replaced.
    sst_inputs inputs = {0};
    bool gathered = false;
    bool allowed = true;
    for (size_t i = 0; i < files->count && allowed; i++) {
        const char *path = sst_file_join(&layout->arena, layout->folder, files->items[i].name);
        if (!sst_file_exists(path)) {
            continue;
        }
        if (!gathered) {
            sst_inputs_of_assets(&inputs, layout->stage->assets, NULL);
            gathered = true;
        }
        allowed = sst_inputs_allow(&inputs, path, &layout->stage->context->findings) &&
                  (i == SST_ENTRY || may_replace(layout, entry, files->items[i].name, &encoded[i]));
    }
    sst_inputs_free(&inputs);
    return allowed;
}

// Each texture has a name that no file has, so removing one loses nothing.
static void remove_textures(const sst_restructuring *layout, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        (void)remove(layout->textures.items[i].path);
    }
}

static sst_status write_textures(sst_restructuring *layout)
{
    for (size_t i = 0; i < layout->textures.count; i++) {
        sst_layout_texture texture = layout->textures.items[i];
        int error = sst_folder_make(sst_file_folder(&layout->arena, texture.path));
        if (!error) {
            error = sst_file_write(texture.path, texture.bytes, texture.size);
        }
        if (error) {
            remove_textures(layout, i);
            return sst_report_io(&layout->stage->context->findings, "write", texture.path, error);
        }
    }
    return SST_OK;
}

// No file takes its name until all have been written, and the entry layer takes its name last.
static sst_status write_all(sst_restructuring *layout, const sst_layout_files *files,
                            const char *folder, const sst_text *encoded)
{
    sst_output outputs[SST_MAX_LAYOUT_FILES];
    const char *paths[SST_MAX_LAYOUT_FILES];
    const char *failed = NULL;
    int error = 0;
    size_t opened = 0;
    while (opened < files->count && !error) {
        paths[opened] = sst_file_join(&layout->arena, folder, files->items[opened].name);
        failed = paths[opened];
        error = sst_folder_make(sst_file_folder(&layout->arena, paths[opened]));
        if (!error) {
            error = sst_output_open(&outputs[opened], paths[opened]);
        }
        if (!error) {
            sst_output_write(&outputs[opened], encoded[opened].items, encoded[opened].count);
            error = outputs[opened].error;
            opened++;
        }
    }

    while (opened--) {
        if (error) {
            sst_output_discard(&outputs[opened]);
        } else {
            failed = paths[opened];
            error = sst_output_commit(&outputs[opened]);
        }
    }
    return error ? sst_report_io(&layout->stage->context->findings, "write", failed, error)
                 : SST_OK;
}

static sst_status save_into(sst_restructuring *layout, sst_layout_files *files, const char *folder)
{
    SST_ASSERT(files->count > SST_PARTS && files->count <= SST_MAX_LAYOUT_FILES);
    sst_text encoded[SST_MAX_LAYOUT_FILES] = {0};
    sst_status status = encode(layout, files, folder, encoded) ? SST_OK : SST_ERROR_INPUT;
    if (!status && !layout->packed && !may_write_all(layout, files, encoded)) {
        status = SST_ERROR_ARGUMENT;
    }
    if (!status) {
        status = write_textures(layout);
    }
    if (!status) {
        status = write_all(layout, files, folder, encoded);
        remove_textures(layout, status ? layout->textures.count : 0);
    }

    for (size_t i = 0; i < files->count; i++) {
        free(encoded[i].items);
    }
    return status;
}

// A package with programs mirrors the folders on disk, so this folder's name must not be random.
static int make_scratch_folder(sst_restructuring *layout, const char **scratch)
{
    int error = sst_folder_make(layout->folder);
    *scratch = sst_file_join(&layout->arena, layout->folder, "simstage_layout");
    for (int number = 2; !error && mkdir(*scratch, 0700) != 0; number++) {
        error = errno == EEXIST ? 0 : errno;
        *scratch =
            sst_arena_format(&layout->arena, "%s/simstage_layout_%d", layout->folder, number);
    }
    return error;
}

// Writes the layout into a scratch folder, and packs that.
static sst_status save_package(sst_restructuring *layout, sst_layout_files *files,
                               const char *output)
{
    sst_findings *findings = &layout->stage->context->findings;
    if (!sst_may_write(layout->stage->assets, NULL, output)) {
        return SST_ERROR_ARGUMENT;
    }

    const char *scratch;
    int error = make_scratch_folder(layout, &scratch);
    if (error) {
        return sst_report_io(findings, "write", output, error);
    }

    sst_status status = save_into(layout, files, scratch);
    sst_findings_flush(findings);
    if (!status) {
        sst_open_options options = *layout->options;
        options.import = (sst_import_options){0};
        options.library = sst_assets_library(layout->stage->assets, &layout->arena);
        const char *entry = sst_file_join(&layout->arena, scratch, files->items[SST_ENTRY].name);
        status = sst_convert(entry, output, &options);
    }
    sst_remove_tree(scratch);
    return status;
}

sst_status sst_layout_save(sst_restructuring *layout, const char *output)
{
    if (layout->packed) {
        return save_package(layout, &layout->files, output);
    }
    return save_into(layout, &layout->files, layout->folder);
}
