// Writing a pack into a folder beside its target, which then takes the target's place in one step.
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
} pack_saving;

bool sst_pack_lists_file(const json_t *files, const char *name)
{
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        if (file && sst_equal(file, name)) {
            return true;
        }
    }
    return false;
}

// Being listed is not enough, since a manifest may list a layer that the user added to the pack.
static bool is_generated_layer(const json_t *manifest, const char *name)
{
    const char *preset = json_string_value(json_object_get(manifest, "pack"));
    if (!preset || !sst_pack_lists_file(json_object_get(manifest, "files"), name)) {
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

// Whether a file is part of the pack. The manifest's keys are checked too, since other tools also
// write files called manifest.json.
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
    sst_arena arena = {0};
    sst_folder_entries entries;
    int error = sst_folder_read(folder, &arena, &entries);
    if (error) {
        return error == ENOENT ? SST_OK : sst_report_io(findings, "write", folder, error);
    }

    // Find the first thing in the folder that is not part of a pack.
    json_t *manifest = json_load_file(sst_file_join(&arena, folder, manifest_name), 0, NULL);
    const char *foreign = NULL;
    for (size_t i = 0; i < entries.count && !foreign; i++) {
        const char *name = entries.items[i].name;
        if (sst_folder_exists(sst_file_join(&arena, folder, name)) || !belongs(manifest, name)) {
            foreign = name;
        }
    }
    json_decref(manifest);

    sst_status status = SST_ERROR_IO;
    if (foreign) {
        sst_report(findings, &sst_rule_pack_not_empty, (sst_location){0}, NULL,
                   "'%s' holds '%s', which is no part of a pack", folder, foreign);
    } else if (entries.count && !force) {
        sst_report(findings, &sst_rule_pack_exists, (sst_location){0}, NULL,
                   "'%s' already holds a pack", folder);
    } else {
        status = SST_OK;
    }
    sst_arena_free(&arena);
    return status;
}

// The table must say what the files hold, not what was meant, so its rows are read from the files.
static void save_and_read_back(const pack_saving *saving, sst_arena *arena)
{
    for (size_t i = 0; i < saving->pack->layer_count; i++) {
        const sst_layer *layer = saving->pack->layers[i];
        const char *file = sst_file_join(arena, saving->folder, layer->source.name);
        sst_stage *stage = NULL;
        if (sst_layer_save(layer, file) != SST_OK) {
            return;
        }
        if (sst_stage_open(file, NULL, &stage) == SST_OK) {
            sst_pack_read_rows(stage, layer->source.name, saving->pack->extra_columns,
                               saving->rows);
        } else {
            sst_report_io(&layer->context->findings, "read back", file, EIO);
        }
        sst_stage_close(stage);
    }
}

static void save_engine_layers(const pack_saving *saving, sst_pack_engine engine, sst_arena *arena)
{
    for (size_t i = 0; i < saving->pack->layer_count; i++) {
        sst_layer *layer = sst_pack_engine_layer(saving->pack->layers[i], engine);
        sst_layer_save(layer, sst_file_join(arena, saving->folder, layer->source.name));
        sst_layer_destroy(layer);
    }
}

// Job 0 saves the plain layers, and each later job saves the layers of one engine.
static void save_job(void *user, size_t index, unsigned worker)
{
    (void)worker;
    sst_arena arena = {0};
    if (index == 0) {
        save_and_read_back(user, &arena);
    } else {
        save_engine_layers(user, (sst_pack_engine)(index - 1), &arena);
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

static int save_index(const pack_saving *saving, sst_arena *arena)
{
    const sst_pack *pack = saving->pack;
    sst_text text = {0};
    sst_pack_print_table(saving->rows, &text);
    int error =
        sst_file_write(sst_file_join(arena, saving->folder, table_name), text.items, text.count);

    json_t *aspects = json_array();
    for (size_t i = 0; i < pack->aspect_count; i++) {
        json_array_append_new(aspects, json_string(pack->aspects[i]));
    }

    json_t *manifest = json_pack("{s:s, s:s, s:s, s:s, s:i, s:o, s:i, s:o, s:s, s:o, s:O}",
                                 "contract", SST_PACK_CONTRACT, "generator", SST_PACK_GENERATOR,
                                 "version", SST_VERSION, "pack", pack->name, "seed", pack->seed,
                                 "aspects", aspects, "assets", (int)json_array_size(saving->rows),
                                 "classes", sst_pack_words(saving->rows, "classes"), "table",
                                 table_name, "files", list_files(pack), "summary", pack->summary);
    char *printed = json_dumps(manifest, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    text.count = 0;
    sst_text_format(&text, "%s\n", printed);
    if (!error) {
        error = sst_file_write(sst_file_join(arena, saving->folder, manifest_name), text.items,
                               text.count);
    }

    free(printed);
    free(text.items);
    json_decref(manifest);
    return error;
}

// Moves the finished folder to `target`. A pack that was there before is left at `staging`.
static int put_in_place(const char *staging, const char *target, bool force, sst_arena *arena)
{
    if (rename(staging, target) == 0) {
        return 0;
    }
    if (!force || (errno != ENOTEMPTY && errno != EEXIST)) {
        return errno;
    }
    if (renameat2(AT_FDCWD, staging, AT_FDCWD, target, RENAME_EXCHANGE) == 0) {
        return 0;
    }

    // Not every file system can exchange two names.
    const char *aside = sst_arena_format(arena, "%s.old", staging);
    if (rename(target, aside) != 0) {
        return errno;
    }
    int error = rename(staging, target) ? errno : 0;
    (void)rename(aside, error ? target : staging);
    return error;
}

// Fills the staging folder, and moves it into place unless an error has been reported meanwhile.
// Returns 0 or an errno value.
static int stage_and_commit(const sst_pack *pack, const char *folder, const char *staging,
                            const char *target, sst_arena *arena)
{
    sst_context *context = pack->layers[0]->context;
    sst_findings *findings = &context->findings;
    size_t errors = findings->errors;
    pack_saving saving = {pack, staging, json_array()};
    sst_parallel_for(context->threads, pack->physics ? 1 + SST_PACK_ENGINES : 1, save_job, &saving);
    if (pack->preview && findings->errors == errors &&
        sst_pack_preview(pack, staging, sst_file_join(arena, staging, preview_name)) != SST_OK) {
        sst_report_io(findings, "draw", preview_name, EIO);
    }

    int error = findings->errors == errors ? save_index(&saving, arena) : 0;
    json_decref(saving.rows);
    if (error || findings->errors != errors ||
        sst_pack_may_write(folder, pack->force, findings) != SST_OK) {
        return error;
    }
    return put_in_place(staging, target, pack->force, arena);
}

sst_status sst_pack_save(const sst_pack *pack, const char *folder)
{
    sst_findings *findings = &pack->layers[0]->context->findings;
    size_t errors = findings->errors;
    sst_arena arena = {0};
    char *real = realpath(folder, NULL);
    const char *target = real ? real : sst_file_absolute(&arena, folder);
    char *staging = sst_arena_format(&arena, "%s/.%s.%d.partial", sst_file_folder(&arena, target),
                                     sst_file_name(target), (int)getpid());

    sst_remove_tree(staging);
    int error = sst_folder_make(staging);
    if (!error) {
        error = stage_and_commit(pack, folder, staging, target, &arena);
        sst_remove_tree(staging);
    }

    if (error) {
        sst_report_io(findings, "write", folder, error);
    }
    free(real);
    sst_arena_free(&arena);
    return findings->errors == errors ? SST_OK : SST_ERROR_IO;
}
