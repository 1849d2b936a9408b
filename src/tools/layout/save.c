// Writing the files of a layout, and no file over one that matters.
//
// The entry layer records a checksum of each other file. A later layout replaces only files that
// its own entry layer lists, and that nobody has changed since.
#include <errno.h>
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
    sst_entry entries[SST_MOST_LAYOUT_FILES];
    entries[0] = text_entry(layer, entry_key, files->items[SST_ENTRY].name);
    for (size_t i = 1; i < files->count; i++) {
        entries[i] = text_entry(layer, files->items[i].name,
                                checksum(&layer->arena, encoded[i].items, encoded[i].count));
    }

    // The record of an asset that was a layout already is replaced, and not merged.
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

// The entry layer comes last, since it records the others. False after an error has been reported.
static bool encode(sst_restructuring *self, sst_layout_files *files, const char *folder,
                   sst_text *encoded)
{
    size_t errors = self->stage->context->findings.errors;
    bool fine = true;
    for (size_t i = files->count; i--;) {
        const sst_layout_file *file = &files->items[i];
        const char *path = sst_file_join(&self->arena, folder, file->name);
        sst_layout_relocate(self, file->layer, sst_file_folder(&self->arena, path));
        if (i == SST_ENTRY && !self->packed) {
            record_files(files, encoded);
        }

        sst_encoding encoding = SST_USDA;
        sst_output memory = {0};
        sst_encoding_for(path, &encoding);
        fine &= sst_layer_write(file->layer, encoding, &memory);
        encoded[i] = memory.buffer;
    }
    return fine && (self->stage->context->findings.errors == errors || self->stage->keep_going);
}

// What the entry layer that is there now has recorded of a file; NULL where it has nothing.
static const char *recorded_checksum(sst_arena *arena, const char *entry, const char *name)
{
    sst_file file;
    if (sst_file_read(entry, &file) != 0) {
        return NULL;
    }

    sst_context *unheard = sst_context_create((sst_sink){0}, 1);
    sst_layer *layer = sst_layer_parse(unheard, entry, file.bytes, file.size, true);
    sst_value data = layer ? sst_layer_metadata(layer, "customLayerData") : (sst_value){0};
    sst_value record = sst_dictionary_get(data, record_key);

    // A copy of another layout's entry layer does not own that layout's files.
    const char *owner = sst_value_text(sst_dictionary_get(record, entry_key));
    const char *sum = sst_value_text(sst_dictionary_get(record, name));
    bool owns = owner && sum && sst_equal(owner, sst_file_name(entry));
    sum = owns ? sst_arena_text(arena, sum, strlen(sum)) : NULL;

    sst_layer_destroy(layer);
    sst_context_destroy(unheard);
    sst_file_close(&file);
    return sum;
}

static bool may_replace(sst_restructuring *self, const char *entry, const char *name,
                        const sst_text *encoded)
{
    sst_arena *arena = &self->arena;
    const char *path = sst_file_join(arena, self->folder, name);
    sst_file old;
    if (sst_file_read(path, &old) != 0) {
        return true; // It is missing, or else writing it will fail.
    }

    bool same = old.size == encoded->count && memcmp(old.bytes, encoded->items, old.size) == 0;
    const char *present = checksum(arena, old.bytes, old.size);
    sst_file_close(&old);

    // The same bytes lose nothing, but two layouts must not come to share a file.
    const char *recorded = recorded_checksum(arena, entry, name);
    if (recorded && (same || sst_equal(recorded, present))) {
        return true;
    }

    sst_report(&self->stage->context->findings, &sst_rule_layout_foreign_file, (sst_location){0},
               NULL,
               recorded ? "'%s' has been changed since the layout was written, and would be lost"
                        : "'%s' is not recorded as a part of this layout, and would be lost",
               path);
    return false;
}

static bool may_write_all(sst_restructuring *self, const sst_layout_files *files,
                          const sst_text *encoded)
{
    const char *entry = sst_file_join(&self->arena, self->folder, files->items[SST_ENTRY].name);
    sst_inputs inputs = {0};
    bool gathered = false;
    bool allowed = true;
    for (size_t i = 0; i < files->count && allowed; i++) {
        const char *path = sst_file_join(&self->arena, self->folder, files->items[i].name);
        if (!sst_file_exists(path)) {
            continue;
        }
        if (!gathered) {
            sst_inputs_of_assets(&inputs, self->stage->assets, NULL);
            gathered = true;
        }
        allowed = sst_inputs_allow(&inputs, path, &self->stage->context->findings) &&
                  (i == SST_ENTRY || may_replace(self, entry, files->items[i].name, &encoded[i]));
    }
    sst_inputs_free(&inputs);
    return allowed;
}

// No file takes its place until all have been written, and the entry layer is the last to.
static sst_status write_all(sst_restructuring *self, const sst_layout_files *files,
                            const char *folder, const sst_text *encoded)
{
    sst_output outputs[SST_MOST_LAYOUT_FILES];
    const char *paths[SST_MOST_LAYOUT_FILES];
    const char *failed = NULL;
    int error = 0;
    size_t opened = 0;
    while (opened < files->count && !error) {
        failed = paths[opened] = sst_file_join(&self->arena, folder, files->items[opened].name);
        error = sst_folder_make(sst_file_folder(&self->arena, failed));
        error = error ? error : sst_output_open(&outputs[opened], failed);
        if (!error) {
            sst_output_write(&outputs[opened], encoded[opened].items, encoded[opened].count);
            error = outputs[opened++].error;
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
    return error ? sst_report_io(&self->stage->context->findings, "write", failed, error) : SST_OK;
}

static sst_status save_into(sst_restructuring *self, sst_layout_files *files, const char *folder)
{
    sst_text encoded[SST_MOST_LAYOUT_FILES] = {0};
    sst_status status = encode(self, files, folder, encoded) ? SST_OK : SST_ERROR_INPUT;
    if (!status && !self->packed && !may_write_all(self, files, encoded)) {
        status = SST_ERROR_ARGUMENT;
    }
    status = status ? status : write_all(self, files, folder, encoded);
    for (size_t i = 0; i < files->count; i++) {
        free(encoded[i].items);
    }
    return status;
}

// A package with programs mirrors the folders on disk, so the name of this one must not be random.
static int make_scratch_folder(sst_restructuring *self, const char **scratch)
{
    int error = sst_folder_make(self->folder);
    *scratch = sst_file_join(&self->arena, self->folder, "simstage_layout");
    for (int number = 2; !error && mkdir(*scratch, 0700) != 0; number++) {
        error = errno == EEXIST ? 0 : errno;
        *scratch = sst_arena_format(&self->arena, "%s/simstage_layout_%d", self->folder, number);
    }
    return error;
}

static sst_status save_package(sst_restructuring *self, sst_layout_files *files, const char *output)
{
    sst_findings *findings = &self->stage->context->findings;
    if (!sst_may_write(self->stage->assets, NULL, output)) {
        return SST_ERROR_ARGUMENT;
    }

    const char *scratch;
    int error = make_scratch_folder(self, &scratch);
    if (error) {
        return sst_report_io(findings, "write", output, error);
    }

    sst_status status = save_into(self, files, scratch);
    sst_findings_flush(findings);
    if (!status) {
        sst_open_options options = *self->options;
        options.library = sst_assets_library(self->stage->assets, &self->arena);
        const char *entry = sst_file_join(&self->arena, scratch, files->items[SST_ENTRY].name);
        status = sst_convert(entry, output, &options);
    }
    sst_remove_tree(scratch);
    return status;
}

sst_status sst_layout_save(sst_restructuring *self, sst_layout_files *files, const char *output)
{
    return self->packed ? save_package(self, files, output) : save_into(self, files, self->folder);
}
