// Initialisation and events (Modelica 3.6, sections 8.5, 8.6 and appendix B).
//
// A relation keeps its value while the states are integrated. At an event, the iteration is
//
//     repeat
//         repeat: solve the equations, and update the relations; until no relation changes
//         pre(v) := v for each variable, and x := value for each reinit(x, value) that fires
//     until no discrete variable and no state has changed
#include "lang/modelica/run/model.h"

enum { MOST_ROUNDS = 1000, ROUNDS_ALL_AT_ONCE = 24, LONGEST_BURST = 5000 };

// Instructions that loops may run on the start values, which are only a guess.
enum { LOOP_BUDGET_ON_GUESS = 1 << 20 };

// Relative distances from a threshold within which a relation keeps its value.
#define ROUNDING 1e-13 // As a rule.
#define NOISE 1e-7     // Once the iteration is stuck.

#define BURST_SHARE 1e-4       // Of the interval: events this close together count towards chatter.
#define SURPLUS_TOLERANCE 1e-7 // For an initial equation that is only checked.

#define ACCUMULATED 1e-3 // How far the gaps between impacts shrink before they count as piling up.
#define PASSED 1e-3      // How far past its threshold a relation is then clearly through it.

static double value_of(const sst_model *model, const mo_node *node)
{
    return *mo_register_of(model, node);
}

// Within rounding of its threshold, but not exactly on it, a relation stays as it is:
//
//     0 < |a - b| <= rounding (0.1 + min(|a|, |b|))
static bool is_unclear(double a, double b, double rounding)
{
    return a != b && rounding > 0 && !(fabs(a - b) > rounding * (0.1 + fmin(fabs(a), fabs(b))));
}

// The value that a held node would take now.
static double present_value(const sst_model *model, const mo_node *held, double rounding)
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
        if (!isfinite(a) || is_unclear(a, kept, rounding) || is_unclear(a, kept + 1, rounding)) {
            return kept;
        }
        return floor(a);
    case MO_AFTER:
        // At the start, time > t is taken as written. Later it turns true in the event at t.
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
        const mo_node *node = plan->held.items[i];
        if (!mo_is_time_event(node->op) &&
            present_value(model, node, ROUNDING) != value_of(model, node)) {
            return true;
        }
    }

    // A condition under noEvent(), or from a function, has no relation to watch.
    for (int i = 0; i < plan->remembered.count; i++) {
        const mo_variable *variable = plan->remembered.items[i];
        if (variable->kind != MO_REAL &&
            value_of(model, variable->node) != value_of(model, variable->previous->node)) {
            return true;
        }
    }
    return mo_jump_is_due(model);
}

// Updates the relations in a circle, from `first` on. Gives the last one that changed, or NULL.
static const mo_node *update_relations(sst_model *model, double rounding, bool only_one,
                                       unsigned first)
{
    const mo_node *changed = NULL;
    unsigned count = (unsigned)model->plan->held.count;
    for (unsigned i = 0; i < count && !(changed && only_one); i++) {
        const mo_node *node = model->plan->held.items[(first + i) % count];
        double fresh = present_value(model, node, rounding);
        if (fresh != value_of(model, node)) {
            changed = node;
        }
        *mo_register_of(model, node) = fresh;
    }
    return changed;
}

// Picks a variable to name in a message: a continuous one if there is one.
static void find_variable(mo_compiler *c, mo_node *node, void *found)
{
    const mo_variable *variable = mo_variable_at(c, node);
    if (variable && (!*(const mo_variable **)found || !variable->discrete)) {
        *(const mo_variable **)found = variable;
    }
}

static _Noreturn void fail_events(sst_model *model, const mo_node *cause, const char *fault)
{
    mo_compiler *c = &model->compiler;
    const mo_variable *variable = NULL;
    mo_begin_walk(c);
    if (cause) {
        mo_walk(c, c->graph.nodes.items[cause->id], 0, find_variable, (void *)&variable);
    }

    if (!variable) {
        c->where = c->flat.where;
        mo_fail(c, &mo_rule_solver, "at %g s, the events of the time %s", model->time, fault);
    }
    c->where = variable->where;
    mo_fail(c, &mo_rule_solver, "at %g s, the events of %s %s", model->time, variable->name, fault);
}

// Solves the equations until the relations agree with the solution. Gives the last that changed.
//
// Switching all relations at once can go round in circles, so later rounds switch only the first
// that is wrong (Murty's rule). If that is stuck too, one relation keeps the others from their
// turn, or a threshold lies within the noise of a badly conditioned block. The search then begins
// at a pseudo-random relation, and allows for more noise.
static const mo_node *settle(sst_model *model)
{
    const mo_node *cause = NULL;
    for (int round = 0;; round++) {
        bool sound = mo_evaluate_plan(model, false);
        bool is_stuck = round >= ROUNDS_ALL_AT_ONCE + 2 * model->plan->held.count;
        unsigned first = is_stuck ? (uint16_t)sst_hash_pair((uint64_t)round, 0) : 0;
        const mo_node *changed = NULL;
        if (model->failure != MO_ENDLESS) {
            changed = update_relations(model, is_stuck ? NOISE : ROUNDING,
                                       round >= ROUNDS_ALL_AT_ONCE, first);
        }
        if (!changed) {
            if (!sound) {
                mo_fail_evaluation(model);
            }
            return cause;
        }

        cause = changed;
        if (round > MOST_ROUNDS + 4 * model->plan->held.count) {
            fail_events(model, cause, "contradict each other");
        }
    }
}

void mo_check_assertions(sst_model *model, mo_assertion_set set)
{
    mo_compiler *c = &model->compiler;
    for (int i = 0; i < c->flat.assertions.count; i++) {
        mo_assertion *assertion = &c->flat.assertions.items[i];
        mo_assertion_set own_set = assertion->in_when ? MO_WHEN_ASSERTIONS : MO_OTHER_ASSERTIONS;
        bool applies = (set == own_set || set == MO_ALL_ASSERTIONS) &&
                       (!assertion->initial || model->plan == &model->start);
        if (!applies || assertion->reported || value_of(model, assertion->holds) != 0) {
            continue;
        }

        mo_run(model, model->plan->messages[i]);
        const char *message = mo_string_at(c, value_of(model, assertion->message));
        c->where = assertion->where;
        if (assertion->effect == MO_FAILS) {
            mo_fail(c, &mo_rule_assert, "at %g s: %s", model->time, message);
        }
        if (assertion->effect == MO_WARNS) {
            mo_note(c, &mo_rule_warning, "at %g s: %s", model->time, message);
            assertion->reported = true;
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
        const mo_variable *variable = model->plan->remembered.items[i];
        double *before = mo_register_of(model, variable->previous->node);
        if (variable->discrete && *before != value_of(model, variable->node)) {
            changed = variable->node;
        }
        *before = value_of(model, variable->node);
    }

    // A new value may be a state that an earlier reinit() overwrites, so all are read first.
    const mo_flat *flat = &model->compiler.flat;
    for (int i = 0; i < flat->reinits.count; i++) {
        flat->reinits.items[i].pending = value_of(model, flat->reinits.items[i].value);
    }

    for (int i = 0; i < flat->reinits.count; i++) {
        const mo_reinit *reinit = &flat->reinits.items[i];
        if (value_of(model, reinit->fires) != 0) {
            *mo_register_of(model, reinit->state->node) = reinit->pending;
            changed = reinit->state->node;
        }
    }
    return changed;
}

// The first instant of sample(start, interval) that is later than `time`:
//
//     start + max(0, floor((time - start) / interval) + 1) interval
static double next_sample(const sst_model *model, const mo_node *sample, double time)
{
    double start = value_of(model, sample->args[0]);
    double interval = value_of(model, sample->args[1]);
    return interval > 0 ? start + fmax(0, floor((time - start) / interval) + 1) * interval
                        : INFINITY;
}

// Makes each sample() true if it is due and may fire. Gives one that changed, or NULL.
static const mo_node *set_samples(sst_model *model, bool may_fire)
{
    const mo_node *changed = NULL;
    double slack = mo_slack(model->time);
    for (int i = 0; i < model->plan->held.count; i++) {
        const mo_node *node = model->plan->held.items[i];
        if (node->op == MO_SAMPLE) {
            double since = fmax(model->time - 2 * slack, model->sampled);
            double fires = may_fire && next_sample(model, node, since) <= model->time + slack;
            if (fires != value_of(model, node)) {
                changed = node;
            }
            *mo_register_of(model, node) = fires;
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
        const mo_node *node = model->plan->held.items[i];
        if (!mo_is_time_event(node->op)) {
            continue;
        }

        double time =
            node->op == MO_SAMPLE ? next_sample(model, node, now) : value_of(model, node->args[0]);
        if (time > now) {
            model->next_event = fmin(model->next_event, time);
        }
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

// Counts an impact. A relation that takes the same value without one ends the series.
static void note_impact(sst_model *model, const mo_node *relation, bool is_impact)
{
    int index = 0;
    while (model->plan->held.items[index] != relation) {
        index++;
        SST_ASSERT(index < model->plan->held.count);
    }

    mo_impacts *impacts = &model->impacts.items[index];
    double value = value_of(model, relation);
    if (!is_impact) {
        if (value == impacts->value) {
            impacts->count = 0;
        }
        return;
    }

    double gap = model->time - impacts->time;
    bool shrinks = impacts->count >= 2 && gap < impacts->first_gap;
    if (!shrinks) {
        impacts->first_gap = gap;
    }
    impacts->gap = gap;
    impacts->time = model->time;
    impacts->value = value;
    impacts->count++;
}

// The bounces of a ball come ever closer, until one is too low to undo the relation that caused it.
// Unless the model then holds the ball, nothing stops it from falling through the floor.
void mo_check_impacts(sst_model *model)
{
    for (int i = 0; i < model->plan->held.count; i++) {
        const mo_impacts *impacts = &model->impacts.items[i];
        const mo_node *relation = model->plan->held.items[i];
        if (impacts->count < 3 || impacts->gap > ACCUMULATED * impacts->first_gap ||
            (relation->op != MO_HELD_LESS && relation->op != MO_HELD_AT_MOST) ||
            value_of(model, relation) != impacts->value) {
            continue;
        }

        double a = value_of(model, relation->args[0]);
        double b = value_of(model, relation->args[1]);
        if (a != b && !is_unclear(a, b, PASSED)) {
            model->time = impacts->time;
            fail_events(model, relation,
                        "pile up, and after the last one it passes through its threshold; the "
                        "model must say how it comes to rest");
        }
    }
}

// Stops a model with too many events in a very short time.
static void check_chatter(sst_model *model, const mo_node *cause)
{
    if (model->time - model->burst_began > BURST_SHARE * fmin(model->interval, 1)) {
        model->burst_began = model->time;
        model->burst = 0;
    }
    if (cause && ++model->burst > LONGEST_BURST) {
        fail_events(model, cause, "chatter; it needs hysteresis");
    }
}

void mo_handle_event(sst_model *model)
{
    // pre() of a continuous variable is its value just before the event.
    for (int i = 0; i < model->plan->remembered.count; i++) {
        const mo_variable *variable = model->plan->remembered.items[i];
        if (!variable->discrete) {
            *mo_register_of(model, variable->previous->node) = value_of(model, variable->node);
        }
    }

    mo_record_delays(model);
    mo_release_jumps(model);

    // The event iteration. A sample() is true only in its first round.
    const mo_node *cause = set_samples(model, true);
    const mo_node *changed = NULL;
    for (int round = 0; !round || changed; round++) {
        if (round > MOST_ROUNDS) {
            fail_events(model, changed, "never come to rest");
        }

        const mo_node *relation = settle(model);
        if (relation) {
            cause = relation;
        }
        if (relation && round == 0 && model->compiler.flat.reinits.count) {
            note_impact(model, relation, reinit_fires(model));
        }

        mo_check_assertions(model, MO_WHEN_ASSERTIONS);
        changed = commit(model);
        const mo_node *sample = set_samples(model, false);
        if (!changed) {
            changed = sample;
        }
    }

    mo_check_assertions(model, MO_OTHER_ASSERTIONS);

    // A delay that is too short to tell from 0 passes this event's own jump on at once.
    mo_record_delays(model);
    mo_release_jumps(model);

    // Integration starts again from here.
    mo_resolution_restart(model);
    find_next_event(model);
    model->inputs_changed = false;
    model->integrator.is_stale = true;
    model->integrator.time = model->time;
    check_chatter(model, cause);
}

// The initial equations that were not needed must hold all the same.
static void check_surplus(sst_model *model)
{
    mo_compiler *c = &model->compiler;
    for (int i = 0; i < model->start.surplus.count; i++) {
        const mo_equation *equation = &model->start.surplus.items[i];
        double left = value_of(model, equation->left);
        double right = value_of(model, equation->right);
        if (!(fabs(left - right) <= SURPLUS_TOLERANCE * (1 + fabs(left) + fabs(right)))) {
            const mo_variable *variable = mo_variable_at(c, equation->left);
            c->where = equation->where;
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

    // The start values are the first guess.
    for (int i = 0; i < c->flat.variables.count; i++) {
        const mo_variable *variable = c->flat.variables.items[i];
        if (variable->role != MO_GIVEN && variable->role != MO_PREVIOUS) {
            *mo_register_of(model, variable->node) =
                mo_is_number(variable->start) ? variable->start->number : 0;
        }
        if (variable->previous) {
            *mo_register_of(model, variable->previous->node) = value_of(model, variable->node);
        }
    }

    // The relations take their first values from that guess.
    *mo_register_of(model, c->graph.time) = model->time;
    *mo_register_of(model, c->graph.initial) = 1;
    *mo_register_of(model, c->graph.terminal) = 0;
    model->loop_budget = LOOP_BUDGET_ON_GUESS;
    mo_run(model, model->start.watches);
    update_relations(model, 0, false, 0);

    // Solve the initial equations.
    settle(model);
    check_surplus(model);
    mo_check_assertions(model, MO_ALL_ASSERTIONS);
    commit(model);

    // Change to the plan for steps, with an event at which initial() is false.
    *mo_register_of(model, c->graph.initial) = 0;
    mo_revise_states(model);
    model->sampled = -INFINITY;
    model->burst = 0;
    mo_handle_event(model);
}
