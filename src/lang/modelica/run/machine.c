// Runs bytecode over an array of doubles.
#include "lang/modelica/run/model.h"

// Instructions that the loops of one evaluation may run.
enum { MOST_LOOP_INSTRUCTIONS = 1 << 29 };

void mo_run(sst_model *model, int place)
{
    double *r = model->registers.items;
    const mo_instruction *code = model->plan->code.items;
    for (const mo_instruction *next = code + place;;) {
        const mo_instruction *step = next++;
        switch (step->op) {
        case MO_PLUS:
            r[step->to] = r[step->a] + r[step->b];
            break;
        case MO_MINUS:
            r[step->to] = r[step->a] - r[step->b];
            break;
        case MO_TIMES:
            r[step->to] = r[step->a] * r[step->b];
            break;
        case MO_DIVIDE:
            r[step->to] = r[step->a] / r[step->b];
            break;
        case MO_NEGATE:
            r[step->to] = -r[step->a];
            break;
        case MO_COPY:
            r[step->to] = r[step->a];
            break;
        case MO_SELECT:
            r[step->to] = r[r[step->a] != 0 ? step->b : step->c];
            break;
        case MO_DELAY:
            r[step->to] = mo_delayed_value(model, step->c, r[step->a]);
            break;
        case MO_JUMP_UNLESS:
            if (r[step->b] == 0) {
                next = code + step->a;
            }
            break;
        case MO_JUMP_BACK:
            mo_pace(&model->compiler, next - (code + step->a));
            model->loop_budget -= next - (code + step->a);
            if (model->loop_budget > 0) {
                next = code + step->a;
            }
            break;
        case MO_SOLVE:
            mo_solve_block(model, model->plan->blocks.items[step->c]);
            next = code + step->a;
            break;
        case MO_STOP:
            mo_pace(&model->compiler, next - (code + place));
            return;
        default:
            r[step->to] = mo_apply(&model->compiler, step->op, r[step->a], r[step->b]);
        }
    }
}

// Blames the first variable, in the order of evaluation, that is not finite, unless a failed block
// comes before it.
static void find_not_finite(sst_model *model)
{
    const mo_variables *lists[] = {&model->plan->states, &model->plan->solved};
    for (size_t list = 0; list < SST_COUNT(lists); list++) {
        for (int i = 0; i < lists[list]->count; i++) {
            const mo_variable *variable = lists[list]->items[i];
            if (model->failed_block && variable == model->failed_block->torn.items[0]) {
                return;
            }
            if (!isfinite(*mo_register_of(model, variable->node))) {
                model->failure = MO_NOT_FINITE;
                model->failed_variable = variable;
                return;
            }
        }
    }
}

bool mo_evaluate_plan(sst_model *model, bool dynamics_only)
{
    const mo_plan *plan = model->plan;
    model->failure = MO_NO_FAILURE;
    model->failed_block = NULL;
    model->loop_budget = MOST_LOOP_INSTRUCTIONS >> model->limit_shift;
    mo_run(model, plan->dynamics);

    // 0 x is NaN unless x is finite, so one sum tests all derivatives.
    double sum = 0;
    for (int i = 0; i < plan->states.count; i++) {
        sum += 0 * *mo_register_of(model, plan->states.items[i]->derivative->node);
    }

    if (!dynamics_only) {
        mo_run(model, plan->outputs);
        mo_run(model, plan->watches);
    }

    if (!dynamics_only || sum != 0 || model->failure) {
        find_not_finite(model);
    }
    if (model->loop_budget <= 0) {
        model->failure = MO_ENDLESS;
    }
    return !model->failure;
}

void mo_fail_evaluation(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    double time = *mo_register_of(model, c->graph.time);
    if (model->failure == MO_ENDLESS) {
        c->where = c->flat.where;
        mo_fail(c, &mo_rule_limit, "at %g s, a loop in %s does not end", time, c->flat.name);
    }
    if (model->failure == MO_NOT_FINITE) {
        const mo_variable *variable = model->failed_variable;
        c->where = variable->where;
        mo_fail(c, &mo_rule_solver, "at %g s, %s is %s", time, variable->name,
                isnan(*mo_register_of(model, variable->node)) ? "not a number" : "infinite");
    }

    const mo_block *block = model->failed_block;
    SST_ASSERT(block);
    mo_ints variables = {0};
    for (int i = 0; i < block->torn.count; i++) {
        MO_ADD(c, &variables, block->torn.items[i]->index);
    }
    for (int i = 0; i < block->steps.count; i++) {
        MO_ADD(c, &variables, block->steps.items[i].variable->index);
    }

    c->where = block->torn.items[0]->where;
    const char *names = mo_list_variables(c, variables);
    if (model->failure == MO_SINGULAR) {
        mo_fail(c, &mo_rule_singular, "at %g s, the equations do not decide %s", time, names);
    }
    mo_fail(c, &mo_rule_solver, "at %g s, no solution was found for %s", time, names);
}
