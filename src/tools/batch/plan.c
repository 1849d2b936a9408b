// Opening a batch: its options, its inputs and its table.
#include <errno.h>

#include "base/reads.h"
#include "base/rules.h"
#include "base/stop.h"
#include "base/walk.h"
#include "physics/import/formats.h"
#include "simstage/version.h"
#include "tools/batch/fingerprint.h"
#include "tools/batch/rules.h"
#include "usd/stage/assets/assets.h"

#define MOST_JOBS 1000000000U

static sst_status refuse(sst_batch *batch, const char *format, ...) SST_PRINTF(2, 3);

static sst_status refuse(sst_batch *batch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&batch->findings, &sst_rule_batch_plan, (sst_location){0}, NULL, format, arguments);
    va_end(arguments);
    return SST_ERROR_ARGUMENT;
}

static sst_status add_setting(sst_batch *batch, const sst_job_option *option, const char *value)
{
    const char *problem = NULL;
    if (option && option->kind == SST_OPTION_OUTPUT) {
        problem = sst_job_output_problem(value, &batch->arena);
    }
    if (problem) {
        return refuse(batch, "a job cannot save '%s': %s", value, problem);
    }
    SST_PUSH(&batch->settings, (sst_job_setting){option, value});
    return SST_OK;
}

// Reads `--name`, `--name value` or `--name=value` at *index, and leaves *index on its last word.
static sst_status read_setting(sst_batch *batch, size_t *index)
{
    sst_names words = {batch->plan.arguments, batch->plan.argument_count};
    const char *word = words.items[*index];
    size_t length = strcspn(word, "=");
    const sst_job_option *option =
        sst_job_option_find(batch->plan.command, sst_arena_text(&batch->arena, word, length));
    if (!option || (option->kind == SST_OPTION_FLAG && word[length])) {
        return add_setting(batch, NULL, word);
    }
    if (option->kind == SST_OPTION_FLAG) {
        return add_setting(batch, option, NULL);
    }
    if (word[length]) {
        return add_setting(batch, option, word + length + 1);
    }
    if (++*index == words.count) {
        return refuse(batch, "%s needs a value", word);
    }
    return add_setting(batch, option, words.items[*index]);
}

static sst_status read_settings(sst_batch *batch)
{
    const sst_batch_options *plan = &batch->plan;
    sst_status status = SST_OK;
    for (size_t i = 0; i < plan->argument_count && !status; i++) {
        status = read_setting(batch, &i);
    }

    const sst_job_option *output = sst_job_option_find(plan->command, "-o");
    if (!status && !output && plan->saved_count) {
        return refuse(batch, "`%s` writes no file for --save to keep", plan->command);
    }

    for (size_t i = 0; i < plan->saved_count && !status; i++) {
        status = add_setting(batch, output, plan->saved[i]);
    }
    return status;
}

static void add_input(void *user, const char *file)
{
    sst_batch *batch = user;
    bool prepares = sst_equal(batch->plan.command, "prepare");
    if (sst_is_layer_name(file) ||
        (prepares ? sst_is_mesh_file(file) : sst_is_sought_model(file))) {
        SST_PUSH(&batch->inputs, file);
    }
}

// A search for inputs stays out of batches' folders, since batches write layers of their own.
static bool holds_no_batch(void *user, const char *folder)
{
    sst_batch *batch = user;
    return !sst_same_file(folder, batch->folder) &&
           !(sst_file_exists(sst_file_join(&batch->arena, folder, "batch.json")) &&
             sst_folder_exists(sst_file_join(&batch->arena, folder, "jobs")));
}

static void report_unread(void *user, const char *path, const char *problem)
{
    sst_batch *batch = user;
    sst_report(&batch->findings, &sst_rule_file_access,
               (sst_location){&(sst_source){.name = path}, 0}, NULL, "%s", problem);
}

static sst_status list_inputs(sst_batch *batch)
{
    for (size_t i = 0; i < batch->plan.path_count; i++) {
        const char *path = batch->plan.paths[i];
        size_t before = batch->inputs.count;
        if (sst_folder_exists(path)) {
            sst_walker walker = {&batch->arena, batch, add_input, holds_no_batch,
                                 .fail = report_unread};
            sst_walk(&walker, path);
            sst_walker_free(&walker);
        } else if (sst_file_exists(path)) {
            SST_PUSH(&batch->inputs, path);
        }

        if (batch->findings.errors) {
            return SST_ERROR_IO;
        }
        if (batch->inputs.count == before && !sst_stop_requested()) {
            return sst_report_io(&batch->findings, "find a USD file at", path, ENOENT);
        }
    }
    return SST_OK;
}

// Widens the project to hold a path that the user gave. The batch replaces what is in its own
// folder, so it refuses an input that is there, even by way of a link.
static sst_status admit(sst_batch *batch, const char *path)
{
    char *real = realpath(path, NULL);
    char *own = realpath(batch->folder, NULL);
    bool inside = real && own && sst_file_is_within(real, own);
    free(real);
    free(own);
    if (inside) {
        sst_report(&batch->findings, &sst_rule_batch_folder, (sst_location){0}, NULL,
                   "'%s' is for results, and holds the input '%s'", batch->plan.folder, path);
        return SST_ERROR_ARGUMENT;
    }

    batch->project = sst_file_common_folder(&batch->arena, batch->project,
                                            sst_file_absolute(&batch->arena, path));
    return SST_OK;
}

static sst_status find_project(sst_batch *batch)
{
    batch->project = sst_file_folder(&batch->arena, batch->folder);
    sst_status status = batch->plan.sweep ? admit(batch, batch->plan.sweep) : SST_OK;
    for (size_t i = 0; i < batch->plan.path_count && !status; i++) {
        status = admit(batch, batch->plan.paths[i]);
    }
    for (size_t i = 0; i < batch->settings.count && !status; i++) {
        sst_job_setting setting = batch->settings.items[i];
        if (setting.option && setting.option->kind == SST_OPTION_INPUT && *setting.value != '/') {
            status = admit(batch, setting.value);
        }
    }
    return status;
}

// The values that the jobs' options give for one name.
static sst_names values_of(sst_batch *batch, const char *name)
{
    sst_name *values = SST_NEW(&batch->arena, sst_name, batch->settings.count);
    size_t count = 0;
    for (size_t i = 0; i < batch->settings.count; i++) {
        sst_job_setting setting = batch->settings.items[i];
        if (setting.option && sst_equal(setting.option->name, name)) {
            values[count++] = setting.value;
        }
    }
    return (sst_names){values, count};
}

static sst_status open_stage(sst_batch *batch, const char *file)
{
    sst_open_options options = sst_open_defaults();
    sst_names library = values_of(batch, "--library");
    sst_names selections = values_of(batch, "--select");
    sst_names schemas = values_of(batch, "--schema");
    options.sink = batch->plan.sink;
    options.library = library.count ? library.items[0] : NULL;
    options.selections = selections.items;
    options.selection_count = selections.count;
    options.schemas = schemas.items;
    options.schema_count = schemas.count;
    options.loose_separators = values_of(batch, "--profile").count > 0;

    // A job checks the words of these options.
    sst_names base = values_of(batch, "--base");
    sst_names packages = values_of(batch, "--package");
    if (base.count) {
        options.import.base =
            sst_equal(base.items[0], "fixed") ? SST_BASE_FIXED : SST_BASE_FLOATING;
    }
    options.import.hold = values_of(batch, "--drives").count > 0;
    options.import.trust = values_of(batch, "--trust").count > 0;
    options.import.packages = packages.items;
    options.import.package_count = packages.count;

    batch->stage_stamp = sst_arena_format(&batch->arena, "%s", sst_file_stamp(file).text);
    return sst_stage_open(file, &options, &batch->stage);
}

static sst_status open_sweep(sst_batch *batch)
{
    const sst_batch_options *plan = &batch->plan;
    sst_status status = SST_OK;
    if (batch->inputs.count == 1 && (sst_is_layer_name(batch->inputs.items[0]) ||
                                     sst_is_imported_file(batch->inputs.items[0]))) {
        status = open_stage(batch, batch->inputs.items[0]);
    }
    if (!status) {
        status = sst_sweep_open(&batch->sweep, plan->sweep, plan->command, batch->stage,
                                &batch->findings);
    }

    for (size_t i = 0; !status && i < batch->sweep.columns.count; i++) {
        const sst_sweep_column *column = &batch->sweep.columns.items[i];
        if (plan->seed_count && column->option && sst_equal(column->name, "seed")) {
            status = refuse(batch, "the table has a column of seeds, so leave out --seeds");
        } else if (!batch->inputs.count && column->option && sst_equal(column->name, "o")) {
            status = refuse(batch, "the batch names each job's pack, so leave out the column -o");
        }
    }

    if (!status) {
        status = sst_overlay_check_settings(batch);
    }
    if (!status) {
        status = sst_overlay_check_place(batch);
    }
    return status;
}

static sst_status count_jobs(sst_batch *batch)
{
    double jobs = (double)SST_MAX(batch->inputs.count, 1) *
                  (double)SST_MAX(batch->plan.seed_count, 1) *
                  (double)SST_MAX(batch->sweep.rows.count, 1);
    if (jobs > MOST_JOBS) {
        return refuse(batch, "that is more than %u jobs", MOST_JOBS);
    }
    batch->job_count = (uint64_t)jobs;
    return SST_OK;
}

// The program's own bytes, and the versions of the libraries that it has loaded.
static const char *digest_simstage(sst_batch *batch)
{
    uint64_t digest = 0;
    char *libraries = sst_libraries();
    sst_digest_add(&digest, libraries);
    sst_digest_add(&digest, sst_file_digest(batch, batch->plan.program, &batch->arena));
    free(libraries);
    return sst_digest_text(digest, &batch->arena);
}

sst_status sst_batch_open(sst_batch *batch, const sst_batch_options *plan)
{
    *batch = (sst_batch){.plan = *plan};
    sst_findings_init(&batch->findings, plan->sink);
    batch->folder = sst_file_absolute(&batch->arena, plan->folder);
    batch->jobs_folder = sst_file_join(&batch->arena, batch->folder, "jobs");
    batch->built_in_library = sst_built_in_library(&batch->arena);
    batch->simstage_digest = digest_simstage(batch);

    sst_status status = read_settings(batch);
    if (!status) {
        status = find_project(batch);
    }
    if (!status) {
        status = list_inputs(batch);
    }
    if (!status && plan->sweep) {
        status = open_sweep(batch);
    }
    if (!status) {
        status = count_jobs(batch);
    }

    sst_findings_flush(&batch->findings);
    return status;
}

void sst_batch_close(sst_batch *batch)
{
    sst_findings_flush(&batch->findings);
    sst_sweep_close(&batch->sweep);
    sst_stage_close(batch->stage);
    free((void *)batch->inputs.items);
    free(batch->settings.items);
    sst_map_free(&batch->digests);
    sst_findings_free(&batch->findings);
    sst_arena_free(&batch->arena);
}
