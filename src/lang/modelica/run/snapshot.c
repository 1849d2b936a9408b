// Saving a model's state, and loading it into a model that was compiled from the same.
//
// CVODE and KLU do not show what they remember of earlier steps. So both saving and loading make
// them forget it, as an event does, and the two models go on alike.
#include "lang/modelica/run/model.h"

static void forget_factors(const mo_plan *plan)
{
    for (int i = 0; i < plan->blocks.count; i++) {
        mo_matrix_forget(plan->blocks.items[i]->matrix);
    }
}

// A register holds a string as its index, and a run adds strings.
static void snapshot_strings(sst_model *model, sst_snapshot *snapshot)
{
    mo_compiler *c = &model->compiler;
    size_t count = sst_snapshot_number(snapshot, c->graph.strings.count);
    if (sst_is_loading(snapshot)) {
        mo_forget_strings(c, model->compiled_strings);
    }
    for (size_t i = model->compiled_strings; i < count; i++) {
        mo_string_index(c, sst_snapshot_text(snapshot, mo_string_at(c, (double)i)));
    }

    const char *ended = sst_snapshot_text(snapshot, model->ended);
    model->ended = ended ? mo_name(c, ended) : NULL;
}

static void snapshot_delays(sst_model *model, sst_snapshot *snapshot)
{
    for (int i = 0; i < model->compiler.flat.delays.count; i++) {
        mo_history *past = &model->histories[i];
        mo_history own = *past;
        SST_SNAPSHOT(snapshot, past);
        past->records = own.records;
        past->jumps = own.jumps;
        SST_SNAPSHOT_VECTOR(snapshot, &past->records);
        SST_SNAPSHOT_VECTOR(snapshot, &past->jumps);
    }
}

// The nodes that later plans add depend on the order of those plans. Their registers hold only
// what an evaluation works out anew.
static void snapshot_numbers(sst_model *model, sst_snapshot *snapshot)
{
    const mo_flat *flat = &model->compiler.flat;
    SST_SNAPSHOT_ARRAY(snapshot, model->registers.items, model->compiled_nodes);
    for (int i = 0; i < flat->variables.count; i++) {
        SST_SNAPSHOT(snapshot, &flat->variables.items[i]->is_state);
    }
    for (int i = 0; i < flat->assertions.count; i++) {
        SST_SNAPSHOT(snapshot, &flat->assertions.items[i].reported);
    }

    mo_resolution own = model->resolution;
    SST_SNAPSHOT(snapshot, &model->resolution);
    model->resolution.traces = own.traces;
    SST_SNAPSHOT_VECTOR(snapshot, &model->resolution.traces);
    SST_SNAPSHOT_VECTOR(snapshot, &model->impacts);
    sst_snapshot_bytes(snapshot, (char *)model + offsetof(sst_model, time),
                       offsetof(sst_model, ended) - offsetof(sst_model, time));
}

bool sst_model_snapshot(sst_model *model, sst_snapshot *snapshot)
{
    snapshot_numbers(model, snapshot);
    snapshot_delays(model, snapshot);
    snapshot_strings(model, snapshot);

    mo_integrator_free(model);
    forget_factors(&model->start);
    for (int i = 0; i < MO_KEPT_PLANS; i++) {
        forget_factors(&model->plans[i]);
    }
    if (!model->running || !sst_is_loading(snapshot)) {
        return true;
    }

    if (setjmp(model->compiler.escape)) {
        model->running = false;
        return false;
    }
    mo_renew_limits(&model->compiler, model->limit_shift);
    model->plan = mo_plan_for_states(model);
    return true;
}
