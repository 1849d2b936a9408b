// Writing a pack into a folder beside its target, which then takes the target's place in one step.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "simstage/stage.h"
#include "tools/pack/pack.h"
#include "tools/pack/rules.h"

static const char table_name[] = "instances.csv", manifest_name[] = "manifest.json",
                  preview_name[] = "preview.png";

typedef struct {
    const sst_pack *pack;
    const char *folder;
    json_t *rows;
} saving;

static bool is_dots(const char *name)
{
    return sst_equal(name, ".") || sst_equal(name, "..");
}

// A manifest may list more, such as a layer that the user has added to the pack.
static bool is_generated_layer(const json_t *manifest, const char *name)
{
    const json_t *files = json_object_get(manifest, "files");
    const char *preset = json_string_value(json_object_get(manifest, "pack"));
    bool listed = false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        listed |= file && sst_equal(file, name);
    }

    if (!listed || !preset) {
        return false;
    }

    const char *stem = sst_starts_with(name, "filaire_") ? name + strlen("filaire_") : "";
    const char *ending = NULL;
    if (sst_starts_with(name, "sockets")) {
        ending = name + strlen("sockets");
    } else if (sst_starts_with(stem, preset)) {
        ending = stem + strlen(preset);
    }

    bool generated = ending && sst_equal(ending, ".usdc");
    for (size_t i = 0; ending && i < SST_PACK_ENGINES; i++) {
        generated |= sst_equal(ending, sst_pack_engine_endings[i]);
    }
    return generated;
}

// Other tools write files called manifest.json too.
static bool belongs(const json_t *manifest, const char *name)
{
    if (!json_is_string(json_object_get(manifest, "contract")) ||
        !json_is_array(json_object_get(manifest, "files"))) {
        return false;
    }
    return sst_equal(name, table_name) || sst_equal(name, manifest_name) ||
           sst_equal(name, preview_name) || is_generated_layer(manifest, name);
}

sst_status sst_pack_may_write(const char *folder, bool force, sst_findings *findings)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        return errno == ENOENT ? SST_OK : sst_report_io(findings, "write", folder, errno);
    }

    sst_arena arena = {0};
    json_t *manifest = json_load_file(sst_file_join(&arena, folder, manifest_name), 0, NULL);
    const char *stranger = NULL;
    bool occupied = false;
    for (const struct dirent *it; (it = readdir(listing));) {
        occupied |= !is_dots(it->d_name);
        bool is_folder = sst_folder_exists(sst_file_join(&arena, folder, it->d_name));
        if (!is_dots(it->d_name) && (is_folder || !belongs(manifest, it->d_name)) &&
            (!stranger || strcmp(it->d_name, stranger) < 0)) {
            stranger = sst_arena_format(&arena, "%s", it->d_name);
        }
    }

    if (stranger) {
        sst_report(findings, &sst_rule_pack_not_empty, (sst_location){0}, NULL,
                   "'%s' holds '%s', which is no part of a pack", folder, stranger);
    } else if (occupied && !force) {
        sst_report(findings, &sst_rule_pack_exists, (sst_location){0}, NULL,
                   "'%s' already holds a pack", folder);
    }

    closedir(listing);
    json_decref(manifest);
    sst_arena_free(&arena);
    return stranger || (occupied && !force) ? SST_ERROR_IO : SST_OK;
}

// The table says what the files hold, and not what was meant, so it is read from them.
static void save_and_read_back(const saving *self, sst_arena *arena)
{
    for (size_t i = 0; i < self->pack->layer_count; i++) {
        const sst_layer *layer = self->pack->layers[i];
        const char *file = sst_file_join(arena, self->folder, layer->source.name);
        sst_stage *stage = NULL;
        if (sst_layer_save(layer, file) != SST_OK) {
            return;
        }
        if (sst_stage_open(file, NULL, &stage) == SST_OK) {
            sst_pack_read_rows(stage, layer->source.name, self->pack->extra_columns, self->rows);
        } else {
            sst_report_io(&layer->context->findings, "read back", file, EIO);
        }
        sst_stage_close(stage);
    }
}

static void save_job(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const saving *self = user;
    sst_arena arena = {0};
    for (size_t i = 0; index && i < self->pack->layer_count; i++) {
        sst_layer *layer = sst_pack_engine_layer(self->pack->layers[i], (sst_pack_engine)index - 1);
        sst_layer_save(layer, sst_file_join(&arena, self->folder, layer->source.name));
        sst_layer_destroy(layer);
    }
    if (!index) {
        save_and_read_back(self, &arena);
    }
    sst_arena_free(&arena);
}

static json_t *list_files(const sst_pack *pack)
{
    sst_text names = {0};
    for (size_t i = 0; i < pack->layer_count; i++) {
        const char *file = pack->layers[i]->source.name;
        sst_text_format(&names, "%s ", file);
        for (size_t k = 0; pack->physics && k < SST_PACK_ENGINES; k++) {
            sst_text_format(&names, "%.*s%s ", (int)(strrchr(file, '.') - file), file,
                            sst_pack_engine_endings[k]);
        }
    }

    json_t *row = json_pack("[{s:s}]", "files", sst_text_string(&names));
    json_t *files = sst_pack_words(row, "files");
    json_decref(row);
    free(names.items);
    return files;
}

static int save_index(const saving *self, sst_arena *arena)
{
    const sst_pack *pack = self->pack;
    sst_text text = {0};
    sst_pack_print_table(self->rows, &text);
    int error =
        sst_file_write(sst_file_join(arena, self->folder, table_name), text.items, text.count);
    json_t *aspects = json_array();
    for (size_t i = 0; i < pack->aspect_count; i++) {
        json_array_append_new(aspects, json_string(pack->aspects[i]));
    }

    json_t *manifest = json_pack("{s:s, s:s, s:s, s:s, s:i, s:o, s:i, s:o, s:s, s:o, s:O}",
                                 "contract", SST_PACK_CONTRACT, "generator", SST_PACK_GENERATOR,
                                 "version", SST_VERSION, "pack", pack->name, "seed", pack->seed,
                                 "aspects", aspects, "assets", (int)json_array_size(self->rows),
                                 "classes", sst_pack_words(self->rows, "classes"), "table",
                                 table_name, "files", list_files(pack), "summary", pack->summary);
    char *printed = json_dumps(manifest, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    text.count = 0;
    sst_text_format(&text, "%s\n", printed);
    error = error ? error
                  : sst_file_write(sst_file_join(arena, self->folder, manifest_name), text.items,
                                   text.count);
    free(printed);
    free(text.items);
    json_decref(manifest);
    return error;
}

// Leaves what was there, if anything, at `made`.
static int put_in_place(const char *made, const char *target, bool force, sst_arena *arena)
{
    if (rename(made, target) == 0) {
        return 0;
    }
    if (!force || (errno != ENOTEMPTY && errno != EEXIST)) {
        return errno;
    }
    if (renameat2(AT_FDCWD, made, AT_FDCWD, target, RENAME_EXCHANGE) == 0) {
        return 0;
    }

    const char *aside = sst_arena_format(arena, "%s.old", made); // Not every disk can exchange.
    if (rename(target, aside) != 0) {
        return errno;
    }
    int error = rename(made, target) ? errno : 0;
    (void)rename(aside, error ? target : made);
    return error;
}

sst_status sst_pack_save(const sst_pack *pack, const char *folder)
{
    sst_context *context = pack->layers[0]->context;
    sst_findings *findings = &context->findings;
    size_t errors = findings->errors;
    sst_arena arena = {0};
    char *real = realpath(folder, NULL);
    const char *target = real ? real : sst_file_absolute(&arena, folder);
    char *made = sst_arena_format(&arena, "%s/.%s.%d.partial", sst_file_folder(&arena, target),
                                  sst_file_name(target), (int)getpid());
    sst_remove_tree(made);
    int error = sst_folder_make(made);
    if (!error) {
        saving self = {pack, made, json_array()};
        sst_parallel_for(context->threads, pack->physics ? 1 + SST_PACK_ENGINES : 1, save_job,
                         &self);
        if (pack->preview && findings->errors == errors &&
            sst_pack_preview(pack, made, sst_file_join(&arena, made, preview_name)) != SST_OK) {
            sst_report_io(findings, "draw", preview_name, EIO);
        }

        error = findings->errors == errors ? save_index(&self, &arena) : 0;
        if (!error && findings->errors == errors &&
            sst_pack_may_write(folder, pack->force, findings) == SST_OK) {
            error = put_in_place(made, target, pack->force, &arena);
        }
        sst_remove_tree(made);
        json_decref(self.rows);
    }

    if (error) {
        sst_report_io(findings, "write", folder, error);
    }
    free(real);
    sst_arena_free(&arena);
    return findings->errors == errors ? SST_OK : SST_ERROR_IO;
}
