// The plans that a model keeps, one for each recent choice of states, and the change between them.
#include "lang/modelica/run/model.h"

void mo_prepare(sst_model *model, mo_plan *plan)
{
    mo_compiler *c = &model->compiler;
    for (int i = 0; i < plan->blocks.count; i++) {
        plan->blocks.items[i]->matrix =
            mo_matrix_create(c, &model->sundials, &plan->blocks.items[i]->pattern);
    }

    // New nodes get registers, and constants their values.
    SST_RESERVE(&model->registers, c->graph.nodes.count);
    for (; model->registers.count < c->graph.nodes.count; model->registers.count++) {
        const mo_node *node = c->graph.nodes.items[model->registers.count];
        model->registers.items[model->registers.count] = mo_is_number(node) ? node->number : 0;
    }
}

void mo_plan_free(mo_plan *plan)
{
    for (int i = 0; i < plan->blocks.count; i++) {
        mo_matrix_free(plan->blocks.items[i]->matrix);
    }
    sst_arena_free(&plan->arena);
    *plan = (mo_plan){0};
}

static bool has_present_states(const mo_plan *plan)
{
    for (int i = 0; i < plan->states.count; i++) {
        if (!plan->states.items[i]->is_state) {
            return false;
        }
    }
    return true;
}

mo_plan *mo_plan_for_states(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    for (int i = 0; i < SST_MIN(model->plan_count, MO_KEPT_PLANS); i++) {
        if (has_present_states(&model->plans[i])) {
            return &model->plans[i];
        }
    }

    // Make a new plan, in the place of the oldest.
    mo_plan *plan = &model->plans[model->plan_count++ % MO_KEPT_PLANS];
    mo_plan_free(plan);
    c->arena = &plan->arena;
    mo_plan_steps(c, &model->system, plan);
    mo_prepare(model, plan);
    c->arena = &c->lasting;
    return plan;
}

// The registers must hold every variable, so that any of them can become a state.
void mo_revise_states(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    bool changed = false;
    if (model->system.partials_vary) {
        mo_renew_limits(c, model->limit_shift);
        sst_arena mark = c->lasting;
        changed = mo_choose_states(c, &model->system, model->registers.items);
        sst_arena_rewind(&c->lasting, mark);
    }

    if (changed || model->plan == &model->start) {
        mo_integrator_free(model);
        model->plan = mo_plan_for_states(model);
        mo_resolution_forget(model);
        mo_forget_impacts(model);
    }
}
