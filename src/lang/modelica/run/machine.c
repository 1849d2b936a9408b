// Runs bytecode over an array of doubles.
#include "lang/modelica/run/model.h"

void mo_run(sst_model *model, int place)
{
    double *r = model->registers.items;
    const mo_instruction *code = model->plan->code.items;
    for (const mo_instruction *next = code + place;;) {
        const mo_instruction *it = next++;
        switch (it->op) {
        case MO_PLUS:
            r[it->to] = r[it->a] + r[it->b];
            break;
        case MO_MINUS:
            r[it->to] = r[it->a] - r[it->b];
            break;
        case MO_TIMES:
            r[it->to] = r[it->a] * r[it->b];
            break;
        case MO_OVER:
            r[it->to] = r[it->a] / r[it->b];
            break;
        case MO_NEGATE:
            r[it->to] = -r[it->a];
            break;
        case MO_COPY:
            r[it->to] = r[it->a];
            break;
        case MO_SELECT:
            r[it->to] = r[r[it->a] != 0 ? it->b : it->c];
            break;
        case MO_DELAY:
            r[it->to] = mo_recall(model, it->c, r[it->a]);
            break;
        case MO_JUMP_UNLESS:
            next = r[it->b] != 0 ? next : code + it->a;
            break;
        case MO_JUMP_BACK:
            mo_pace(&model->compiler, next - (code + it->a));
            model->passes_left -= next - (code + it->a);
            next = model->passes_left > 0 ? code + it->a : next;
            break;
        case MO_SOLVE:
            mo_solve_block(model, model->plan->blocks.items[it->c]);
            next = code + it->a;
            break;
        case MO_STOP:
            mo_pace(&model->compiler, next - (code + place));
            return;
        default:
            r[it->to] = mo_apply(&model->compiler, it->op, r[it->a], r[it->b]);
        }
    }
}

// The first in the order of evaluation is the cause of the others.
static void find_not_finite(sst_model *model)
{
    const mo_variables *lists[] = {&model->plan->states, &model->plan->solved};
    for (size_t list = 0; list < SST_COUNT(lists); list++) {
        for (int i = 0; i < lists[list]->count; i++) {
            const mo_variable *it = lists[list]->items[i];
            if (model->troubled_block && it == model->troubled_block->torn.items[0]) {
                return;
            }
            if (!isfinite(*mo_register_of(model, it->node))) {
                model->trouble = MO_NOT_FINITE;
                model->troubled_variable = it;
                return;
            }
        }
    }
}

bool mo_evaluate_plan(sst_model *model, bool dynamics_only)
{
    const mo_plan *plan = model->plan;
    model->trouble = MO_SOUND;
    model->troubled_block = NULL;
    model->passes_left = (INT64_C(1) << 29) >> model->limit_shift;
    mo_run(model, plan->dynamics);
    double sum = 0;
    for (int i = 0; i < plan->states.count; i++) {
        sum += 0 * *mo_register_of(model, plan->states.items[i]->derivative->node);
    }

    if (!dynamics_only) {
        mo_run(model, plan->outputs);
        mo_run(model, plan->watches);
    }
    if (!dynamics_only || sum != 0 || model->trouble) {
        find_not_finite(model);
    }
    model->trouble = model->passes_left > 0 ? model->trouble : MO_ENDLESS;
    return !model->trouble;
}

void mo_fail_with_trouble(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    double time = *mo_register_of(model, c->graph.time);
    if (model->trouble == MO_ENDLESS) {
        c->where = c->flat.where;
        mo_fail(c, &mo_rule_limit, "at %g s, a loop in %s does not end", time, c->flat.name);
    }
    if (model->trouble == MO_NOT_FINITE) {
        const mo_variable *it = model->troubled_variable;
        c->where = it->where;
        mo_fail(c, &mo_rule_solver, "at %g s, %s is %s", time, it->name,
                isnan(*mo_register_of(model, it->node)) ? "not a number" : "infinite");
    }

    const mo_block *block = model->troubled_block;
    mo_ints variables = {0};
    for (int i = 0; i < block->torn.count + block->steps.count; i++) {
        MO_ADD(c, &variables,
               (i < block->torn.count ? block->torn.items[i]
                                      : block->steps.items[i - block->torn.count].variable)
                   ->index);
    }

    c->where = block->torn.items[0]->where;
    bool singular = model->trouble == MO_SINGULAR;
    mo_fail(c, singular ? &mo_rule_singular : &mo_rule_solver, "at %g s, %s %s", time,
            singular ? "the equations do not decide" : "no solution was found for",
            mo_list_variables(c, variables));
}
