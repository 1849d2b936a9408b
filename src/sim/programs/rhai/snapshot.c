// Saving and loading the scripts of Rhai programs and of trees. They go together, since they may
// share values through a module or the prelude.
#include "sim/programs/lifecycle.h"
#include "sim/programs/rhai/script.h"

// NULL for a program of another language.
static sst_script *script_of(const sst_program *program)
{
    bool has_script =
        program->backend == &sst_rhai_backend || program->backend == &sst_tree_backend;
    return program->is_sound && has_script ? program->state : NULL;
}

static void snapshot_script(sst_program *program, sst_snapshot *snapshot, sst_rhai_snapshot *values)
{
    sst_script *script = program->state;
    SST_SNAPSHOT_ARRAY(snapshot, script->values, program->variable_count);
    SST_SNAPSHOT(snapshot, &script->draws);
    SST_SNAPSHOT(snapshot, &script->usage);
    SST_SNAPSHOT(snapshot, &script->listens);
    SST_SNAPSHOT(snapshot, &script->task_done);
    SST_SNAPSHOT_VECTOR(snapshot, &script->subscriptions);
    for (size_t i = 0; i < script->subscriptions.count; i++) {
        sst_snapshot_name(program->runtime, snapshot, &script->subscriptions.items[i].name);
    }

    sst_rhai_snapshot_instance(values, &script->instance, program);
    sst_rhai_snapshot_value(values, &script->this_map);
    sst_rhai_snapshot_value(values, &script->context);
    sst_rhai_snapshot_value(values, &script->task_source);

    // The nodes of a task borrow from its source.
    if (sst_is_loading(snapshot)) {
        sst_script_rebuild_task(program);
    }
    if (script->task_source.type != SST_RHAI_UNIT) {
        sst_tree_snapshot(&script->task, snapshot);
    }
}

void sst_scripts_snapshot(sst_runtime *runtime, sst_snapshot *snapshot)
{
    sst_rhai_snapshot *values = NULL;
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        const sst_script *script = script_of(program);
        if (!script) {
            continue;
        }
        if (!values) {
            values = sst_rhai_snapshot_begin(script->shared->vm, snapshot);
        }
        snapshot_script(program, snapshot, values);
    }
    if (values) {
        sst_rhai_snapshot_end(values);
    }
}
