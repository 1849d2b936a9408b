// Initialisation and events (Modelica 3.6, sections 8.5, 8.6 and appendix B).
//
// A relation keeps its value while the states are integrated. At an event the equations are solved
// until the relations agree with the solution; then pre() catches up, and so on until all is still.
#include "lang/modelica/run/model.h"

enum { MOST_ROUNDS = 1000, ROUNDS_ALL_AT_ONCE = 24, LONGEST_BURST = 5000 };

#define ROUNDING 1e-13
#define NOISE 1e-7

#define ACCUMULATED 1e-3 // How far the gaps between impacts shrink before they count as piling up.
#define PASSED 1e-3      // How far past its threshold a relation is then clearly through it.

static double value_of(const sst_model *model, const mo_node *node)
{
    return *mo_register_of(model, node);
}

// Within rounding of its threshold, but not exactly on it, a relation stays as it is.
static bool is_unclear(double a, double b, double rounding)
{
    return a != b && rounding > 0 && !(fabs(a - b) > rounding * (0.1 + fmin(fabs(a), fabs(b))));
}

static double fresh_value(const sst_model *model, const mo_node *held, double rounding)
{
    double kept = value_of(model, held);
    double a = value_of(model, held->args[0]);
    double b = value_of(model, held->args[held->count - 1]);
    switch (held->op) {
    case MO_HELD_LESS:
        return is_unclear(a, b, rounding) ? kept : a < b;
    case MO_HELD_AT_MOST:
        return is_unclear(a, b, rounding) ? kept : a <= b;
    case MO_HELD_FLOOR:
        return !isfinite(a) || is_unclear(a, kept, rounding) || is_unclear(a, kept + 1, rounding)
                   ? kept
                   : floor(a);
    case MO_AFTER:
        return model->plan == &model->start ? model->time > a
                                            : model->time >= a - mo_slack(model->time);
    case MO_SINCE:
        return model->time >= a - mo_slack(model->time);
    default:
        return kept;
    }
}

bool mo_event_is_due(const sst_model *model)
{
    const mo_plan *plan = model->plan;
    for (int i = 0; i < plan->held.count; i++) {
        const mo_node *it = plan->held.items[i];
        if (it->op < MO_AFTER && fresh_value(model, it, ROUNDING) != value_of(model, it)) {
            return true;
        }
    }

    // A condition under noEvent(), or from a function, has no relation to watch.
    for (int i = 0; i < plan->remembered.count; i++) {
        const mo_variable *it = plan->remembered.items[i];
        if (it->kind != MO_REAL &&
            value_of(model, it->node) != value_of(model, it->previous->node)) {
            return true;
        }
    }
    return mo_jump_is_due(model);
}

// Looks from `first` on, and round. Gives the last relation that changed, or NULL.
static const mo_node *update_relations(sst_model *model, double rounding, bool only_one,
                                       unsigned first)
{
    const mo_node *changed = NULL;
    unsigned count = (unsigned)model->plan->held.count;
    for (unsigned i = 0; i < count && !(changed && only_one); i++) {
        const mo_node *it = model->plan->held.items[(first + i) % count];
        double fresh = fresh_value(model, it, rounding);
        changed = fresh != value_of(model, it) ? it : changed;
        *mo_register_of(model, it) = fresh;
    }
    return changed;
}

static void find_variable(mo_compiler *c, mo_node *node, void *found)
{
    const mo_variable *it = mo_variable_at(c, node);
    if (it && (!*(const mo_variable **)found || !it->discrete)) {
        *(const mo_variable **)found = it;
    }
}

static _Noreturn void fail_restless(sst_model *model, const mo_node *cause, const char *fault)
{
    mo_compiler *c = &model->compiler;
    const mo_variable *it = NULL;
    mo_begin_walk(c);
    if (cause) {
        mo_walk(c, c->graph.nodes.items[cause->id], 0, find_variable, (void *)&it);
    }
    c->where = it ? it->where : c->flat.where;
    mo_fail(c, &mo_rule_solver, "at %g s, the events of %s %s", model->time,
            it ? it->name : "the time", fault);
}

// Switching all relations at once can go round in circles, where one at a time does not (Murty).
// If that does too, one relation keeps the others from their turn, or a threshold lies within the
// noise of a badly conditioned block.
static const mo_node *settle(sst_model *model)
{
    const mo_node *cause = NULL;
    for (int round = 0;; round++) {
        bool sound = mo_evaluate_plan(model, false);
        bool is_stuck = round >= ROUNDS_ALL_AT_ONCE + 2 * model->plan->held.count;
        unsigned first = is_stuck ? (uint16_t)sst_hash_pair((uint64_t)round, 0) : 0;
        const mo_node *changed = model->trouble == MO_ENDLESS
                                     ? NULL
                                     : update_relations(model, is_stuck ? NOISE : ROUNDING,
                                                        round >= ROUNDS_ALL_AT_ONCE, first);
        if (!changed) {
            if (!sound) {
                mo_fail_with_trouble(model);
            }
            return cause;
        }
        cause = changed;
        if (round > MOST_ROUNDS + 4 * model->plan->held.count) {
            fail_restless(model, cause, "contradict each other");
        }
    }
}

void mo_check_assertions(sst_model *model, bool in_when, bool others)
{
    mo_compiler *c = &model->compiler;
    for (int i = 0; i < c->flat.assertions.count; i++) {
        mo_assertion *it = &c->flat.assertions.items[i];
        bool applies =
            (it->in_when ? in_when : others) && (!it->initial || model->plan == &model->start);
        if (!applies || it->reported || value_of(model, it->holds) != 0) {
            continue;
        }

        mo_run(model, model->plan->messages[i]);
        const char *message = mo_string_at(c, value_of(model, it->message));
        c->where = it->where;
        if (it->effect == MO_FAILS) {
            mo_fail(c, &mo_rule_assert, "at %g s: %s", model->time, message);
        }
        if (it->effect == MO_WARNS) {
            mo_note(c, &mo_rule_warning, "at %g s: %s", model->time, message);
            it->reported = true;
        } else {
            model->ended = message;
        }
    }
}

// Lets pre() catch up, and makes each reinit(). Gives a variable that this changed, or NULL.
static const mo_node *commit(sst_model *model)
{
    const mo_node *changed = NULL;
    for (int i = 0; i < model->plan->remembered.count; i++) {
        const mo_variable *it = model->plan->remembered.items[i];
        double *before = mo_register_of(model, it->previous->node);
        changed = it->discrete && *before != value_of(model, it->node) ? it->node : changed;
        *before = value_of(model, it->node);
    }

    // A new value may be a state that an earlier reinit() overwrites, so all are read first.
    const mo_flat *flat = &model->compiler.flat;
    for (int i = 0; i < flat->reinits.count; i++) {
        flat->reinits.items[i].pending = value_of(model, flat->reinits.items[i].value);
    }

    for (int i = 0; i < flat->reinits.count; i++) {
        const mo_reinit *it = &flat->reinits.items[i];
        if (value_of(model, it->fires) != 0) {
            *mo_register_of(model, it->state->node) = it->pending;
            changed = it->state->node;
        }
    }
    return changed;
}

// The first instant of a sample() that is later than `time`.
static double next_sample(const sst_model *model, const mo_node *sample, double time)
{
    double start = value_of(model, sample->args[0]);
    double interval = value_of(model, sample->args[1]);
    return interval > 0 ? start + fmax(0, floor((time - start) / interval) + 1) * interval
                        : INFINITY;
}

// Gives one that has changed, or NULL.
static const mo_node *set_samples(sst_model *model, bool may_fire)
{
    const mo_node *changed = NULL;
    double slack = mo_slack(model->time);
    for (int i = 0; i < model->plan->held.count; i++) {
        const mo_node *it = model->plan->held.items[i];
        if (it->op == MO_SAMPLE) {
            double fires =
                may_fire && next_sample(model, it, fmax(model->time - 2 * slack, model->sampled)) <=
                                model->time + slack;
            changed = fires != value_of(model, it) ? it : changed;
            *mo_register_of(model, it) = fires;
        }
    }
    model->sampled = model->time + slack;
    return changed;
}

static void find_next_event(sst_model *model)
{
    double now = model->time + mo_slack(model->time);
    model->next_event = mo_next_delayed_jump(model);
    for (int i = 0; i < model->plan->held.count; i++) {
        const mo_node *it = model->plan->held.items[i];
        double time = it->op == MO_SAMPLE  ? next_sample(model, it, now)
                      : it->op >= MO_AFTER ? value_of(model, it->args[0])
                                           : INFINITY;
        model->next_event = time > now ? fmin(model->next_event, time) : model->next_event;
    }
}

void mo_forget_impacts(sst_model *model)
{
    model->impacts.count = 0;
    for (int i = 0; i < model->plan->held.count; i++) {
        SST_PUSH(&model->impacts, (mo_impacts){0});
    }
}

static bool reinit_fires(const sst_model *model)
{
    const mo_flat *flat = &model->compiler.flat;
    for (int i = 0; i < flat->reinits.count; i++) {
        if (value_of(model, flat->reinits.items[i].fires) != 0) {
            return true;
        }
    }
    return false;
}

static void note_impact(sst_model *model, const mo_node *relation, bool is_impact)
{
    int index = 0;
    while (model->plan->held.items[index] != relation) {
        index++;
    }

    mo_impacts *it = &model->impacts.items[index];
    double value = value_of(model, relation);
    if (!is_impact) {
        it->count = value == it->value ? 0 : it->count;
        return;
    }

    double gap = model->time - it->time;
    bool shrinks = it->count >= 2 && gap < it->first_gap;
    it->first_gap = shrinks ? it->first_gap : gap;
    it->gap = gap;
    it->time = model->time;
    it->value = value;
    it->count++;
}

// The bounces of a ball come ever closer, until one is too low to undo the relation that caused it.
// Unless the model then holds the ball, nothing stops it from falling through the floor.
void mo_check_impacts(sst_model *model)
{
    for (int i = 0; i < model->plan->held.count; i++) {
        const mo_impacts *it = &model->impacts.items[i];
        const mo_node *relation = model->plan->held.items[i];
        if (it->count < 3 || it->gap > ACCUMULATED * it->first_gap ||
            (relation->op != MO_HELD_LESS && relation->op != MO_HELD_AT_MOST) ||
            value_of(model, relation) != it->value) {
            continue;
        }

        double a = value_of(model, relation->args[0]);
        double b = value_of(model, relation->args[1]);
        if (a != b && !is_unclear(a, b, PASSED)) {
            model->time = it->time;
            fail_restless(model, relation,
                          "pile up, and after the last one it passes through its threshold; the "
                          "model must say how it comes to rest");
        }
    }
}

void mo_handle_event(sst_model *model)
{
    for (int i = 0; i < model->plan->remembered.count; i++) {
        const mo_variable *it = model->plan->remembered.items[i];
        if (!it->discrete) {
            *mo_register_of(model, it->previous->node) = value_of(model, it->node);
        }
    }

    mo_record_delays(model);
    mo_release_jumps(model);
    const mo_node *cause = set_samples(model, true);
    const mo_node *changed = NULL;
    for (int round = 0; !round || changed; round++) {
        if (round > MOST_ROUNDS) {
            fail_restless(model, changed, "never come to rest");
        }

        const mo_node *relation = settle(model);
        cause = relation ? relation : cause;
        if (relation && round == 0 && model->compiler.flat.reinits.count) {
            note_impact(model, relation, reinit_fires(model));
        }
        mo_check_assertions(model, true, false);
        changed = commit(model);
        const mo_node *sample = set_samples(model, false);
        changed = changed ? changed : sample;
    }

    mo_check_assertions(model, false, true);
    mo_record_delays(model);
    mo_release_jumps(model); // Those of this event, where a delay is too short to tell from 0.
    mo_resolution_restart(model);
    find_next_event(model);
    model->has_news = false;
    model->integrator.is_stale = true;
    model->integrator.time = model->time;
    if (model->time - model->burst_began > 1e-4 * fmin(model->interval, 1)) {
        model->burst_began = model->time;
        model->burst = 0;
    }
    if (cause && ++model->burst > LONGEST_BURST) {
        fail_restless(model, cause, "chatter; it needs hysteresis");
    }
}

static void check_surplus(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    for (int i = 0; i < model->start.surplus.count; i++) {
        const mo_equation *it = &model->start.surplus.items[i];
        double left = value_of(model, it->left);
        double right = value_of(model, it->right);
        if (!(fabs(left - right) <= 1e-7 * (1 + fabs(left) + fabs(right)))) {
            const mo_variable *variable = mo_variable_at(c, it->left);
            c->where = it->where;
            mo_fail(c, &mo_rule_singular,
                    "the initial conditions contradict each other: the others make %s %g, and this "
                    "one %g",
                    variable ? variable->name : "the left side", left, right);
        }
    }
}

void mo_initialise(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    model->plan = &model->start;
    for (int i = 0; i < c->flat.variables.count; i++) {
        const mo_variable *it = c->flat.variables.items[i];
        if (it->role != MO_GIVEN && it->role != MO_PREVIOUS) {
            *mo_register_of(model, it->node) = mo_is_number(it->start) ? it->start->number : 0;
        }
        if (it->previous) {
            *mo_register_of(model, it->previous->node) = value_of(model, it->node);
        }
    }

    *mo_register_of(model, c->graph.time) = model->time;
    *mo_register_of(model, c->graph.initial) = 1;
    *mo_register_of(model, c->graph.terminal) = 0;
    model->passes_left = 1 << 20;
    mo_run(model, model->start.watches);
    update_relations(model, 0, false, 0);
    settle(model);
    check_surplus(model);
    mo_check_assertions(model, true, true);
    commit(model);
    *mo_register_of(model, c->graph.initial) = 0;
    mo_revise_states(model);
    model->sampled = -INFINITY;
    model->burst = 0;
    mo_handle_event(model);
}
