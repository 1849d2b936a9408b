#include "sim/programs/modelica/drafts.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/stop.h"
#include "sim/programs/lifecycle.h"

#define FIRST_WAIT 0.03 // Seconds: enough for most models, and too little to be seen as a stall.

typedef struct {
    const sst_rule *rule;
    sst_location where;
    const char *message;
} saved_finding;

// A model that is compiled in the background. It shares nothing with the runtime, which may change
// meanwhile.
typedef struct {
    sst_model_options options;
    sst_status status;
    sst_model *model;
    SST_VECTOR(saved_finding) findings;
    SST_VECTOR(const char *) files; // That the model depends on.
    sst_map sources; // Copies by their originals, since a failed model frees its own.
    const atomic_bool *unwanted;
    sst_arena arena;
} model_draft;

struct sst_drafts {
    SST_VECTOR(model_draft *) all;
    size_t done; // How many are compiled. The rest are queued, and belong to the worker if any.
    sst_map by_key;
    sst_background *worker;
    atomic_bool unwanted;
    const sst_runtime *running; // The runtime whose change is being prepared.
};

static const char *keep(model_draft *draft, const char *text)
{
    return text ? sst_arena_text(&draft->arena, text, strlen(text)) : NULL;
}

static void keep_finding(void *user, const sst_rule *rule, sst_location where, const char *message)
{
    model_draft *draft = user;
    if (where.source) {
        sst_word *known = sst_map_at(&draft->sources, SST_KEY(where.source), 0);
        if (!known->pointer) {
            sst_source *copy = SST_NEW(&draft->arena, sst_source, 1);
            known->pointer = copy;
            copy->name = keep(draft, where.source->name);
            copy->text = sst_arena_text(&draft->arena, where.source->text, where.source->size);
            copy->size = where.source->size;
        }
        where.source = known->pointer;
    }
    SST_PUSH(&draft->findings, (saved_finding){rule, where, keep(draft, message)});
}

static void keep_file(void *user, const char *file)
{
    model_draft *draft = user;
    SST_PUSH(&draft->files, keep(draft, file));
}

static bool is_wanted(void *user)
{
    const model_draft *draft = user;
    return !*draft->unwanted && !sst_stop_requested();
}

static model_draft *queue_draft(sst_drafts *drafts, const sst_model_options *given)
{
    model_draft *draft = sst_allocate(1, sizeof *draft);
    const char **libraries = SST_NEW(&draft->arena, const char *, given->library_count);
    for (size_t i = 0; i < given->library_count; i++) {
        libraries[i] = keep(draft, given->libraries[i]);
    }

    sst_model_setting *settings = SST_NEW(&draft->arena, sst_model_setting, given->setting_count);
    for (size_t i = 0; i < given->setting_count; i++) {
        settings[i] =
            (sst_model_setting){keep(draft, given->settings[i].name), given->settings[i].value};
    }

    draft->options = *given;
    draft->options.file = keep(draft, given->file);
    draft->options.name = keep(draft, given->name);
    draft->options.text =
        given->text ? sst_arena_text(&draft->arena, given->text, given->size) : NULL;
    draft->options.class_name = keep(draft, given->class_name);
    draft->options.libraries = libraries;
    draft->options.settings = settings;
    draft->options.report = keep_finding;
    draft->options.depends_on = keep_file;
    draft->options.user = draft;
    draft->options.may_go_on = is_wanted;
    draft->unwanted = &drafts->unwanted;
    SST_PUSH(&drafts->all, draft);
    return draft;
}

static void compile_draft(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const sst_drafts *drafts = user;
    model_draft *draft = drafts->all.items[drafts->done + index];
    if (drafts->unwanted) {
        draft->status = SST_ERROR_INPUT;
        return;
    }

    sst_findings unheard;
    sst_findings_init(&unheard, (sst_sink){0});
    draft->status = sst_model_compile(&draft->options, &unheard, &draft->model);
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

static uint64_t hash_text(uint64_t key, const char *text)
{
    return sst_hash_pair(key, text ? sst_hash_bytes(text, strlen(text)) : 0);
}

static sst_word *slot_for(const sst_program *program, const sst_model_options *options)
{
    uint64_t key = options->text ? sst_hash_bytes(options->text, options->size) : 0;
    key = hash_text(hash_text(hash_text(key, options->file), options->name), options->class_name);
    for (size_t i = 0; i < options->library_count; i++) {
        key = hash_text(key, options->libraries[i]);
    }
    for (size_t i = 0; i < options->setting_count; i++) {
        const sst_model_setting *setting = &options->settings[i];
        key = sst_hash_pair(hash_text(key, setting->name),
                            sst_hash_bytes(&setting->value, sizeof setting->value));
    }
    return sst_map_at(&program->runtime->programs->drafts->by_key,
                      hash_text(options->depth, program->path) | 1, key);
}

// A rehearsal queues a model that has no draft yet. It borrows the model only if that is a member's
// interface, which a network needs in order to write its own model.
static sst_status rehearse(sst_drafts *drafts, sst_word *slot, const sst_model_options *options,
                           sst_model **model)
{
    const model_draft *known = slot->pointer;
    *model = NULL;
    if (!known) {
        slot->pointer = queue_draft(drafts, options);
    } else if (options->depth == SST_MODEL_INTERFACE) {
        *model = known->model;
    }
    return *model ? SST_OK : SST_ERROR_INPUT;
}

sst_status sst_drafts_compile(const sst_program *program, const sst_model_options *options,
                              sst_model **model)
{
    sst_drafts *drafts = program->runtime->programs->drafts;
    if (!drafts) {
        return sst_model_compile(options, program->findings, model);
    }
    sst_word *slot = slot_for(program, options);
    if (program->runtime->programs->rehearsing) {
        return rehearse(drafts, slot, options, model);
    }

    // A file that could not be read is tried again, so that the reason is reported.
    model_draft *draft = slot->pointer;
    if (draft) {
        finish(drafts, INFINITY);
    }
    if (!draft || draft->status == SST_ERROR_IO) {
        return sst_model_compile(options, program->findings, model);
    }

    // Replay what the compiler said on its own thread.
    for (size_t i = 0; i < draft->files.count; i++) {
        options->depends_on(options->user, draft->files.items[i]);
    }
    for (const saved_finding *at = draft->findings.items;
         at < draft->findings.items + draft->findings.count; at++) {
        options->report(options->user, at->rule, at->where, at->message);
    }

    *model = draft->model;
    if (*model) {
        sst_model_hand_over(*model, options, program->findings);
    }
    draft->model = NULL;
    slot->pointer = NULL;
    return draft->status;
}

void sst_drafts_release(const sst_program *program, sst_model *model)
{
    // A rehearsal has only borrowed the model.
    if (!program->runtime->programs->rehearsing) {
        sst_model_free(model);
    }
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
        until += FIRST_WAIT;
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
        model_draft *draft = drafts->all.items[i];
        for (size_t k = 0; k < draft->findings.count; k++) {
            if (draft->findings.items[k].where.source) {
                sst_source_free((sst_source *)draft->findings.items[k].where.source);
            }
        }

        sst_model_free(draft->model);
        free(draft->findings.items);
        free((void *)draft->files.items);
        sst_map_free(&draft->sources);
        sst_arena_free(&draft->arena);
        free(draft);
    }

    free((void *)drafts->all.items);
    sst_map_free(&drafts->by_key);
    free(drafts);
    runtime->programs->drafts = NULL;
}
