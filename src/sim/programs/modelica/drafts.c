#include "sim/programs/modelica/drafts.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/stop.h"
#include "sim/programs/lifecycle.h"

#define PATIENCE 0.03 // Seconds: enough for most models, and too little to be seen as a stall.

typedef struct {
    const sst_rule *rule;
    sst_location where;
    const char *message;
} remark;

// It shares nothing with the runtime, which may change while it is compiled.
typedef struct {
    sst_model_options options;
    sst_status status;
    sst_model *model;
    SST_VECTOR(remark) remarks;
    SST_VECTOR(const char *) files; // That the model depends on.
    sst_map sources;                // Copies, by their originals, which go with a model that fails.
    const atomic_bool *unwanted;
    sst_arena arena;
} draft;

struct sst_drafts {
    SST_VECTOR(draft *) all;
    size_t done; // The rest are ordered, and are the worker's while there is one.
    sst_map by_key;
    sst_background *worker;
    atomic_bool unwanted;
    const sst_runtime *running; // The runtime whose change is being prepared.
};

static const char *keep(draft *it, const char *text)
{
    return text ? sst_arena_text(&it->arena, text, strlen(text)) : NULL;
}

static void keep_remark(void *user, const sst_rule *rule, sst_location where, const char *message)
{
    draft *it = user;
    if (where.source) {
        sst_word *known = sst_map_at(&it->sources, SST_KEY(where.source), 0);
        if (!known->pointer) {
            sst_source *copy = known->pointer = SST_NEW(&it->arena, sst_source, 1);
            copy->name = keep(it, where.source->name);
            copy->text = sst_arena_text(&it->arena, where.source->text, where.source->size);
            copy->size = where.source->size;
        }
        where.source = known->pointer;
    }
    SST_PUSH(&it->remarks, (remark){rule, where, keep(it, message)});
}

static void keep_file(void *user, const char *file)
{
    draft *it = user;
    SST_PUSH(&it->files, keep(it, file));
}

static bool is_wanted(void *user)
{
    const draft *it = user;
    return !*it->unwanted && !sst_stop_requested();
}

static draft *order(sst_drafts *drafts, const sst_model_options *given)
{
    draft *it = sst_allocate(1, sizeof *it);
    const char **libraries = SST_NEW(&it->arena, const char *, given->library_count);
    for (size_t i = 0; i < given->library_count; i++) {
        libraries[i] = keep(it, given->libraries[i]);
    }

    sst_model_setting *settings = SST_NEW(&it->arena, sst_model_setting, given->setting_count);
    for (size_t i = 0; i < given->setting_count; i++) {
        settings[i] =
            (sst_model_setting){keep(it, given->settings[i].name), given->settings[i].value};
    }

    it->options = *given;
    it->options.file = keep(it, given->file);
    it->options.name = keep(it, given->name);
    it->options.text = given->text ? sst_arena_text(&it->arena, given->text, given->size) : NULL;
    it->options.class_name = keep(it, given->class_name);
    it->options.libraries = libraries;
    it->options.settings = settings;
    it->options.report = keep_remark;
    it->options.depends_on = keep_file;
    it->options.user = it;
    it->options.may_go_on = is_wanted;
    it->unwanted = &drafts->unwanted;
    SST_PUSH(&drafts->all, it);
    return it;
}

static void compile_draft(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const sst_drafts *drafts = user;
    draft *it = drafts->all.items[drafts->done + index];
    sst_findings unheard;
    sst_findings_init(&unheard, (sst_sink){0});
    it->status =
        drafts->unwanted ? SST_ERROR_INPUT : sst_model_compile(&it->options, &unheard, &it->model);
    sst_findings_free(&unheard);
}

static bool finish(sst_drafts *drafts, double seconds)
{
    if (!sst_background_finish(drafts->worker, seconds)) {
        return false;
    }
    drafts->worker = NULL;
    drafts->done = drafts->all.count;
    return true;
}

static uint64_t with_text(uint64_t key, const char *text)
{
    return sst_hash_pair(key, text ? sst_hash_bytes(text, strlen(text)) : 0);
}

static sst_word *slot_for(const sst_program *program, const sst_model_options *options)
{
    uint64_t key = options->text ? sst_hash_bytes(options->text, options->size) : 0;
    key = with_text(with_text(with_text(key, options->file), options->name), options->class_name);
    for (size_t i = 0; i < options->library_count; i++) {
        key = with_text(key, options->libraries[i]);
    }
    for (size_t i = 0; i < options->setting_count; i++) {
        const sst_model_setting *it = &options->settings[i];
        key = sst_hash_pair(with_text(key, it->name), sst_hash_bytes(&it->value, sizeof it->value));
    }
    return sst_map_at(&program->runtime->programs->drafts->by_key,
                      with_text(options->depth, program->path) | 1, key);
}

// Of a model that will run, a rehearsal needs nothing. An interface is lent to it.
static sst_status rehearse(sst_drafts *drafts, sst_word *slot, const sst_model_options *options,
                           sst_model **model)
{
    const draft *known = slot->pointer;
    slot->pointer = known ? slot->pointer : order(drafts, options);
    *model = known && options->depth == SST_MODEL_INTERFACE ? known->model : NULL;
    return *model ? SST_OK : SST_ERROR_INPUT;
}

sst_status sst_drafts_compile(const sst_program *program, const sst_model_options *options,
                              sst_model **model)
{
    sst_drafts *drafts = program->runtime->programs->drafts;
    sst_word *slot = drafts ? slot_for(program, options) : NULL;
    if (slot && program->runtime->programs->rehearsing) {
        return rehearse(drafts, slot, options, model);
    }

    draft *it = slot ? slot->pointer : NULL;

    // A file that could not be read is tried again, to hear why.
    if (!it || (finish(drafts, INFINITY) && it->status == SST_ERROR_IO)) {
        return sst_model_compile(options, program->findings, model);
    }

    for (size_t i = 0; i < it->files.count; i++) {
        options->depends_on(options->user, it->files.items[i]);
    }
    for (const remark *at = it->remarks.items; at < it->remarks.items + it->remarks.count; at++) {
        options->report(options->user, at->rule, at->where, at->message);
    }

    *model = it->model;
    if (*model) {
        sst_model_hand_over(*model, options, program->findings);
    }
    it->model = NULL;
    slot->pointer = NULL;
    return it->status;
}

void sst_drafts_release(const sst_program *program, sst_model *model)
{
    sst_model_free(program->runtime->programs->rehearsing ? NULL : model);
}

bool sst_drafts_concern(const sst_program *program)
{
    const sst_runtime *running = program->runtime->programs->drafts->running;
    if (!program->backend->drafted || program->runtime == running) {
        return program->backend->drafted;
    }
    const sst_entity *entity = sst_entity_find(running, program->path);
    return !entity || !entity->program ||
           !sst_program_goes_on(entity->program, program->prim->stage);
}

bool sst_drafts_are_ready(sst_runtime *runtime, sst_rehearsal *rehearse_change, sst_stage *next)
{
    double until = sst_wall_clock();
    if (!runtime->programs->drafts) {
        runtime->programs->drafts = sst_allocate(1, sizeof(sst_drafts));
        runtime->programs->drafts->running = runtime;
        until += PATIENCE;
    }

    sst_drafts *drafts = runtime->programs->drafts;
    while (finish(drafts, until - sst_wall_clock())) {
        rehearse_change(runtime, next);
        if (drafts->done == drafts->all.count) {
            return true;
        }
        drafts->worker =
            sst_background_start(drafts->all.count - drafts->done, compile_draft, drafts);
    }
    return false;
}

void sst_drafts_discard(sst_runtime *runtime)
{
    sst_drafts *drafts = runtime->programs->drafts;
    if (!drafts) {
        return;
    }

    drafts->unwanted = true;
    finish(drafts, INFINITY);
    for (size_t i = 0; i < drafts->all.count; i++) {
        draft *it = drafts->all.items[i];
        for (size_t k = 0; k < it->remarks.count; k++) {
            if (it->remarks.items[k].where.source) {
                sst_source_free((sst_source *)it->remarks.items[k].where.source);
            }
        }

        sst_model_free(it->model);
        free(it->remarks.items);
        free((void *)it->files.items);
        sst_map_free(&it->sources);
        sst_arena_free(&it->arena);
        free(it);
    }

    free((void *)drafts->all.items);
    sst_map_free(&drafts->by_key);
    free(drafts);
    runtime->programs->drafts = NULL;
}
