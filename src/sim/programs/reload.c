// Hot reload: noticing that files have changed, and replacing the programs made from them.
#include "sim/programs/lifecycle.h"
#include "sim/programs/rhai/vet.h"
#include "sim/rules.h"

static bool is_stale(const sst_program *program)
{
    for (size_t i = 0; i < program->files.count && !program->retired; i++) {
        if (program->files.items[i]->changed) {
            return true;
        }
    }
    return false;
}

sst_program *sst_program_remake(const sst_program *old)
{
    if (!is_stale(old)) {
        return NULL;
    }
    if (old->prim) {
        return sst_program_prepare(old->runtime, old->entity,
                                   old->backend && old->backend->gather ? old->backend : NULL);
    }

    sst_program *program = sst_program_create(old->runtime, old->entity);
    program->parameters = json_incref(old->parameters);
    if (!sst_program_from_file_or_text(program, old->file, old->source.text) ||
        !sst_program_compile(program)) {
        program->phase = SST_PROGRAM_FAULTED;
    }
    return program;
}

static bool may_replace(const sst_program *program, const sst_program *old)
{
    if (program->phase == SST_PROGRAM_FAULTED) {
        return false;
    }
    return old->phase == SST_PROGRAM_FAULTED || sst_program_vet(program, old);
}

static sst_program **slot_of(const sst_program *program)
{
    sst_entity *entity = program->entity;
    if (entity->scenario == program) {
        return &entity->scenario;
    }
    if (entity->autopilot == program) {
        return &entity->autopilot;
    }
    return &entity->program;
}

// Returns whether the program was replaced.
static bool reload(sst_program *old)
{
    sst_program *program = sst_program_remake(old);
    if (!program) {
        return false;
    }

    if (!may_replace(program, old)) {
        // The cure may lie in a file that only the new source names.
        for (size_t i = 0; i < program->files.count; i++) {
            sst_program_watch(old, program->files.items[i]->path);
        }
        sst_program_destroy(program);
        return false;
    }

    program->paused = old->paused;
    sst_program_install(program, slot_of(old));
    sst_program_report(program, &sst_rule_program_reloaded, (sst_location){0}, "reloaded at %.3f s",
                       program->runtime->time);
    return true;
}

size_t sst_programs_reload(sst_runtime *runtime)
{
    size_t replaced = 0;
    for (size_t i = 0, count = runtime->programs->all.count; i < count; i++) {
        replaced += reload(runtime->programs->all.items[i]);
    }
    sst_runtime_clear_changes(runtime);
    return replaced;
}
