// From a job's number to its parameters, its key and its command line.
#include "tools/batch/job.h"

#include <strings.h>

#include "physics/usd/writer.h"
#include "tools/batch/fingerprint.h"

typedef SST_VECTOR(const char *) argument_list;

// number = (input * seeds + seed) * rows + row
sst_job sst_batch_job(const sst_batch *batch, uint64_t number, sst_arena *arena)
{
    uint64_t rows = SST_MAX(batch->sweep.rows.count, 1);
    uint64_t seeds = SST_MAX(batch->plan.seed_count, 1);
    sst_job job = {.number = number};
    if (batch->inputs.count) {
        job.input = batch->inputs.items[number / rows / seeds];
    }
    if (batch->plan.seed_count) {
        job.seed = sst_arena_format(arena, "%zu",
                                    (size_t)(batch->plan.first_seed + number / rows % seeds));
    }
    if (batch->sweep.rows.count) {
        job.cells = sst_sweep_row(&batch->sweep, number % rows, arena);
    }
    return job;
}

json_t *sst_job_parameters(const sst_batch *batch, sst_job job, sst_arena *arena)
{
    json_t *parameters = json_object();
    if (job.input) {
        const char *name = sst_batch_unanchor(batch, NULL, job.input, arena);
        json_object_set_new(parameters, "input",
                            json_string(sst_printable(arena, name, strlen(name))));
    }
    if (job.seed) {
        json_object_set_new(parameters, "seed", json_string(job.seed));
    }

    for (size_t i = 0; job.cells && i < batch->sweep.columns.count; i++) {
        const sst_sweep_column *column = &batch->sweep.columns.items[i];
        if (column->kind != SST_SWEEP_BLANK) {
            json_object_set_new(parameters, column->name, json_string(job.cells[i]));
        }
    }
    return parameters;
}

static sst_job_setting *find_setting(const sst_job_settings *settings, const sst_job_option *option)
{
    for (size_t i = 0; i < settings->count; i++) {
        if (settings->items[i].option == option) {
            return &settings->items[i];
        }
    }
    return NULL;
}

// A cell overrides the command line, unless its option may be repeated.
static void add_option_cell(sst_job_settings *settings, const sst_job_option *option,
                            const char *cell)
{
    size_t kept = 0;
    for (size_t i = 0; i < settings->count; i++) {
        if (settings->items[i].option != option || option->repeats) {
            settings->items[kept++] = settings->items[i];
        }
    }
    settings->count = kept;

    if (option->kind != SST_OPTION_FLAG) {
        SST_PUSH(settings, (sst_job_setting){option, cell});
    } else if (sst_equal(cell, "1")) {
        SST_PUSH(settings, (sst_job_setting){option, NULL});
    }
}

static void add_default(const sst_batch *batch, sst_job_settings *settings, const char *name,
                        const char *value)
{
    const sst_job_option *option = sst_job_option_find(batch->plan.command, name);
    if (option && value && !find_setting(settings, option)) {
        SST_PUSH(settings, (sst_job_setting){option, value});
    }
}

// All the options of a job; release with free(settings.items).
static sst_job_settings settings_of(const sst_batch *batch, sst_job job, sst_arena *arena)
{
    sst_job_settings settings = {0};
    if (job.seed) {
        SST_PUSH(&settings,
                 (sst_job_setting){NULL, sst_arena_format(arena, "--seed=%s", job.seed)});
    }

    for (size_t i = 0; i < batch->settings.count; i++) {
        SST_PUSH(&settings, batch->settings.items[i]);
    }

    for (size_t i = 0; job.cells && i < batch->sweep.columns.count; i++) {
        const sst_sweep_column *column = &batch->sweep.columns.items[i];
        if (!*job.cells[i]) {
            continue;
        }
        if (column->kind == SST_SWEEP_OPTION) {
            add_option_cell(&settings, column->option, job.cells[i]);
        } else if (column->kind == SST_SWEEP_PORT || column->kind == SST_SWEEP_VARIANT) {
            const char *name = column->kind == SST_SWEEP_PORT ? "--set" : "--select";
            const char *word =
                sst_arena_format(arena, "%s=%s=%s", name, column->name, job.cells[i]);
            SST_PUSH(&settings, (sst_job_setting){NULL, word});
        }
    }

    add_default(batch, &settings, "--threads", "1");
    add_default(batch, &settings, "--count", "1");
    if (sst_equal(batch->plan.command, "render")) {
        add_default(batch, &settings, "-o", "image.png");
    }
    if (sst_equal(batch->plan.command, "prepare")) {
        const char *name = sst_identifier(arena, sst_file_stem(arena, job.input));
        name = strcasecmp(name, "scene") == 0 ? "prop" : name; // The batch keeps that name.
        add_default(batch, &settings, "-o", sst_arena_format(arena, "%s.usda", name));
    }
    return settings;
}

static const char *word_of(sst_job_setting setting, sst_arena *arena)
{
    if (!setting.option) {
        return setting.value;
    }
    if (!setting.value) {
        return setting.option->name;
    }
    return sst_arena_format(arena, "%s=%s", setting.option->name, setting.value);
}

static bool is_of_kind(sst_job_setting setting, sst_option_kind kind)
{
    return setting.option && setting.option->kind == kind;
}

const char *sst_job_key(const sst_batch *batch, sst_job job, sst_arena *arena)
{
    uint64_t digest = 0;
    if (job.input) {
        sst_digest_add(&digest, sst_path_from(batch->folder, job.input, arena));
    }

    sst_job_settings settings = settings_of(batch, job, arena);
    for (size_t i = 0; i < settings.count; i++) {
        sst_job_setting setting = settings.items[i];
        if (is_of_kind(setting, SST_OPTION_INPUT)) {
            setting.value = sst_batch_stored_name(batch, setting.value, arena);
        }
        sst_digest_add(&digest, word_of(setting, arena));
    }
    free(settings.items);

    for (size_t i = 0; job.cells && i < batch->sweep.columns.count; i++) {
        const sst_sweep_column *column = &batch->sweep.columns.items[i];
        if (column->kind == SST_SWEEP_ATTRIBUTE && *job.cells[i]) {
            const char *asset = sst_job_asset(batch, column, job.cells[i], arena);
            sst_digest_add(&digest, column->name);
            sst_digest_add(&digest, column->spec->type_name);
            sst_digest_add(&digest,
                           asset ? sst_path_from(batch->folder, asset, arena) : job.cells[i]);
        }
    }
    return sst_digest_text(digest, arena);
}

// False after reporting.
static bool add_settings(sst_batch *batch, sst_job job, const char *folder, argument_list *words,
                         sst_arena *arena)
{
    int error = 0;
    sst_job_settings settings = settings_of(batch, job, arena);
    for (size_t i = 0; i < settings.count && !error; i++) {
        sst_job_setting setting = settings.items[i];
        if (is_of_kind(setting, SST_OPTION_OUTPUT)) {
            setting.value = sst_file_join(arena, folder, setting.value);
            error = sst_folder_make(sst_file_folder(arena, setting.value));
        }
        SST_PUSH(words, word_of(setting, arena));
    }
    free(settings.items);

    if (error) {
        sst_report_io(&batch->findings, "write into", folder, error);
    }
    return !error;
}

const char **sst_job_arguments(sst_batch *batch, sst_job job, const char *folder, sst_arena *arena)
{
    const char *input = job.input;
    if (sst_job_has_overlay(batch, job)) {
        input = sst_file_join(arena, folder, "scene.usda");
        if (!sst_job_write_overlay(batch, job, input, arena)) {
            return NULL;
        }

        // Findings name their files in the way that the root is named.
        if (*job.input != '/') {
            input = sst_path_from(".", input, arena);
        }
    }

    argument_list words = {0};
    SST_PUSH(&words, batch->plan.program);
    SST_PUSH(&words, batch->plan.command);
    if (batch->plan.kind) {
        SST_PUSH(&words, batch->plan.kind);
    }
    if (input) {
        SST_PUSH(&words, *input == '-' ? sst_arena_format(arena, "./%s", input) : input);
    }

    SST_PUSH(&words, "--json");
    bool ready = add_settings(batch, job, folder, &words, arena);
    SST_PUSH(&words, NULL);

    const char **kept = (const char **)SST_KEEP(arena, &words);
    free((void *)words.items);
    return ready ? kept : NULL;
}
