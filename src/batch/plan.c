// From a plan to numbered jobs and their command lines.
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batch/batch.h"
#include "batch/rules.h"
#include "physics/author.h"
#include "stage/asset_cache.h"

#define MOST_JOBS 1000000000U

typedef SST_VECTOR(const char *) word_list;

// Hidden files are passed over, and so are links to folders, and the batch's own results.
static sst_status search(sst_batch *batch, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    sst_status status = count < 0 ? sst_report_io(&batch->findings, "list", folder, errno) : SST_OK;
    for (int i = 0; i < count; i++) {
        const char *path = sst_file_join(&batch->arena, folder, entries[i]->d_name);
        struct stat facts;
        if (!status && entries[i]->d_name[0] != '.' && lstat(path, &facts) == 0) {
            if (S_ISDIR(facts.st_mode)) {
                status = sst_same_file(path, batch->plan.folder) ? SST_OK : search(batch, path);
            } else if (sst_is_layer_name(path)) {
                SST_PUSH(&batch->inputs, path);
            }
        }
        free(entries[i]);
    }
    free(count < 0 ? NULL : (void *)entries);
    return status;
}

static sst_status list_inputs(sst_batch *batch)
{
    sst_status status = SST_OK;
    for (size_t i = 0; i < batch->plan.paths.count && !status; i++) {
        const char *path = batch->plan.paths.items[i];
        size_t before = batch->inputs.count;
        if (sst_folder_exists(path)) {
            status = search(batch, path);
        } else if (sst_file_exists(path)) {
            SST_PUSH(&batch->inputs, path);
        }
        if (!status && batch->inputs.count == before) {
            status = sst_report_io(&batch->findings, "find a USD file at", path, ENOENT);
        }
    }
    return status;
}

// The values that the jobs' options give for one flag.
static sst_names values_of(sst_batch *batch, const char *flag, sst_arena *arena)
{
    sst_names options = batch->plan.options;
    sst_name *values = SST_NEW(arena, sst_name, options.count);
    size_t count = 0;
    for (size_t i = 0; i < options.count; i++) {
        const char *rest =
            sst_starts_with(options.items[i], flag) ? options.items[i] + strlen(flag) : "?";
        if (*rest == '=' || (!*rest && i + 1 < options.count)) {
            values[count++] = *rest ? rest + 1 : options.items[i + 1];
        }
    }
    return (sst_names){values, count};
}

static sst_status open_sweep(sst_batch *batch)
{
    if (batch->inputs.count == 1) {
        sst_open_options options = sst_open_defaults();
        sst_names library = values_of(batch, "--library", &batch->arena);
        sst_names selections = values_of(batch, "--select", &batch->arena);
        sst_names schemas = values_of(batch, "--schema", &batch->arena);
        options.sink = batch->plan.sink;
        options.library = library.count ? library.items[0] : NULL;
        options.selections = selections.items;
        options.selection_count = selections.count;
        options.schemas = schemas.items;
        options.schema_count = schemas.count;
        options.loose_separators = values_of(batch, "--profile", &batch->arena).count > 0;
        sst_status status = sst_is_layer_name(batch->inputs.items[0])
                                ? sst_stage_open(batch->inputs.items[0], &options, &batch->stage)
                                : SST_OK;
        if (status) {
            return status;
        }
    }
    return sst_sweep_open(&batch->sweep, batch->plan.sweep, batch->stage, &batch->findings);
}

static uint64_t at_least_one(uint64_t count)
{
    return count ? count : 1;
}

sst_status sst_batch_open(sst_batch *batch, const sst_batch_plan *plan)
{
    *batch = (sst_batch){.plan = *plan, .lock = -1};
    sst_findings_init(&batch->findings, plan->sink);
    batch->jobs_folder =
        sst_file_join(&batch->arena, sst_file_absolute(&batch->arena, plan->folder), "jobs");
    sst_status status = list_inputs(batch);
    status = status || !plan->sweep ? status : open_sweep(batch);
    double jobs = (double)at_least_one(batch->inputs.count) *
                  (double)at_least_one(plan->seed_count) *
                  (double)at_least_one(batch->sweep.rows.count);
    if (!status && jobs > MOST_JOBS) {
        sst_report(&batch->findings, &sst_rule_batch_plan, (sst_location){0}, NULL,
                   "that is more than %u jobs", MOST_JOBS);
        status = SST_ERROR_ARGUMENT;
    }
    batch->job_count = status ? 0 : (uint64_t)jobs;
    sst_findings_flush(&batch->findings);
    return status;
}

void sst_batch_close(sst_batch *batch)
{
    sst_findings_flush(&batch->findings);
    if (batch->lock >= 0) {
        close(batch->lock);
    }
    sst_sweep_close(&batch->sweep);
    sst_stage_close(batch->stage);
    free((void *)batch->inputs.items);
    sst_findings_free(&batch->findings);
    sst_arena_free(&batch->arena);
}

typedef struct {
    const char *input; // Each is NULL where the batch has none.
    const char *seed;
    const char **cells;
} job_parts;

static job_parts parts_of(const sst_batch *batch, uint64_t job, sst_arena *arena)
{
    uint64_t rows = at_least_one(batch->sweep.rows.count);
    uint64_t seeds = at_least_one(batch->plan.seed_count);
    return (job_parts){
        batch->inputs.count ? batch->inputs.items[job / rows / seeds] : NULL,
        batch->plan.seed_count
            ? sst_arena_format(arena, "%zu", (size_t)(batch->plan.first_seed + job / rows % seeds))
            : NULL,
        batch->sweep.rows.count ? sst_sweep_row(&batch->sweep, job % rows, arena) : NULL};
}

static void set_text(json_t *object, const char *key, const char *text, sst_arena *arena)
{
    if (text && *key) {
        json_object_set_new(object, key, json_string(sst_printable(arena, text, strlen(text))));
    }
}

json_t *sst_batch_parameters(const sst_batch *batch, uint64_t job)
{
    sst_arena arena = {0};
    job_parts it = parts_of(batch, job, &arena);
    json_t *parameters = json_object();
    set_text(parameters, "input", it.input, &arena);
    set_text(parameters, "seed", it.seed, &arena);
    for (size_t i = 0; it.cells && i < batch->sweep.columns.count; i++) {
        set_text(parameters, batch->sweep.columns.items[i].name, it.cells[i], &arena);
    }
    sst_arena_free(&arena);
    return parameters;
}

// A layer of the row's attributes over the input, which stays beside the results.
static const char *write_overlay(sst_batch *batch, job_parts it, const char *folder,
                                 sst_arena *arena)
{
    const sst_layer *source = batch->stage->root_layer;
    sst_layer *layer = sst_layer_create(source->context, "scene.usda");
    for (size_t i = 0; i < batch->sweep.columns.count; i++) {
        const sst_sweep_column *column = &batch->sweep.columns.items[i];
        if (column->kind == SST_SWEEP_ATTRIBUTE && *it.cells[i]) {
            sst_draft prim = {layer, sst_layer_prim(layer, column->path->parent)};
            sst_spec *attribute =
                sst_draft_attribute(prim, column->spec->type_name, column->path->name).spec;
            attribute->uniform = column->spec->uniform;
            bool is_path =
                sst_equal(column->spec->type_name, "asset") && !strstr(it.cells[i], "://");
            const char *cell =
                is_path ? sst_file_absolute(
                              arena, sst_file_join(arena, sst_file_folder(arena, batch->plan.sweep),
                                                   it.cells[i]))
                        : it.cells[i];
            sst_spec_set(layer, attribute, sst_key_default,
                         sst_sweep_value(column, cell, layer->context, &layer->arena));
        }
    }
    const char *file = it.input;
    if (layer->root->families) {
        for (const sst_field *field = source->root->fields; field; field = field->next) {
            if (!sst_is_arc_key(field->key)) {
                sst_spec_set(layer, layer->root, field->key, field->value);
            }
        }
        sst_draft_sublayer(layer, sst_file_absolute(arena, it.input));
        file = sst_file_join(arena, folder, layer->source.name);
        file = sst_layer_save(layer, file) ? NULL : file;
        sst_findings_flush(&layer->context->findings);
    }
    sst_layer_destroy(layer);
    return file;
}

static void add_cells(const sst_batch *batch, const char **cells, word_list *words,
                      sst_arena *arena)
{
    for (size_t i = 0; cells && i < batch->sweep.columns.count; i++) {
        const sst_sweep_column *it = &batch->sweep.columns.items[i];
        const char *flag = it->kind == SST_SWEEP_PORT      ? "--set="
                           : it->kind == SST_SWEEP_VARIANT ? "--select="
                           : it->kind == SST_SWEEP_OPTION  ? "--"
                                                           : NULL;
        if (flag && *cells[i]) {
            SST_PUSH(words, sst_arena_format(arena, "%s%s=%s", flag, it->name, cells[i]));
        }
    }
}

static void add_default(word_list *words, const char *flag, const char *value)
{
    for (size_t i = 0; i < words->count; i++) {
        if (sst_starts_with(words->items[i], flag)) {
            return;
        }
    }
    SST_PUSH(words, flag);
    SST_PUSH(words, value);
}

const char **sst_batch_arguments(sst_batch *batch, uint64_t job, const char *folder,
                                 sst_arena *arena)
{
    const sst_batch_plan *plan = &batch->plan;
    job_parts it = parts_of(batch, job, arena);
    const char *input =
        batch->stage && it.cells ? write_overlay(batch, it, folder, arena) : it.input;
    if (it.input && !input) {
        return NULL;
    }
    word_list words = {0};
    const char *first[] = {
        plan->program, plan->command,
        plan->kind,    input && *input == '-' ? sst_arena_format(arena, "./%s", input) : input,
        "--json",      it.seed ? sst_arena_format(arena, "--seed=%s", it.seed) : NULL};
    for (size_t i = 0; i < SST_COUNT(first) + plan->options.count; i++) {
        const char *word =
            i < SST_COUNT(first) ? first[i] : plan->options.items[i - SST_COUNT(first)];
        if (word) {
            SST_PUSH(&words, word);
        }
    }
    add_cells(batch, it.cells, &words, arena);
    for (size_t i = 0; i < plan->saved.count; i++) {
        SST_PUSH(&words, sst_arena_format(arena, "-o=%s/%s", folder, plan->saved.items[i]));
    }
    add_default(&words, "--threads", "1");
    if (!it.input) { // A generator.
        add_default(&words, "--count", "1");
    }
    // The overlay is in another folder, around which there may be no library, or another.
    const char *library =
        batch->stage && input != it.input ? sst_assets_library(batch->stage->assets, arena) : NULL;
    if (library) {
        add_default(&words, "--library", library);
    }
    SST_PUSH(&words, NULL);
    const char **kept = (const char **)SST_KEEP(arena, &words);
    free((void *)words.items);
    return kept;
}
