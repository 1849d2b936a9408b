// The clock of a running model: its steps, and the search for events between them.
#include "lang/modelica/run/model.h"

enum { MOST_SETBACKS = 100, MOST_MOVES = 1 << 23 };

// As a share of the interval. The integrator takes so short a step only where it has seen a cause.
#define SHORT_STEP 1e-3

static bool evaluate_at(sst_model *model, double time)
{
    mo_integrator_interpolate(model, time);
    return mo_evaluate_plan(model, false);
}

// Bisects for the first time at which a relation has changed. Past that time the equations may no
// longer have a value, so a failure counts as a change.
static double locate_event(sst_model *model, double after, double by)
{
    while (by - after > mo_slack(by) / 8) {
        double middle = after + (by - after) / 2;
        if (!evaluate_at(model, middle) || mo_event_is_due(model)) {
            by = middle;
        } else {
            after = middle;
        }
    }

    if (!evaluate_at(model, by) && !mo_event_is_due(model)) {
        mo_fail_evaluation(model);
    }
    return by;
}

// Bisects for a time just after a switch has turned.
static double locate_turn(sst_model *model, double after, double by)
{
    while (by - after > mo_shortest_stride(model)) {
        double middle = after + (by - after) / 2;
        if (!evaluate_at(model, middle) || mo_switch_has_turned(model)) {
            by = middle;
        } else {
            after = middle;
        }
    }
    return by;
}

// Whether anything must be looked at after each step, and not only when it is asked for.
static bool is_watchful(const sst_model *model)
{
    const mo_flat *flat = &model->compiler.flat;
    return model->plan->held.count || model->plan->remembered.count || flat->assertions.count ||
           flat->delays.count || model->plan->switches.count || model->system.partials_vary;
}

// Moves the clock to `time` or to the first event before it, within the integrator's last step. It
// stays where it is if that move is too long to see all that happens in it.
static void move_to(sst_model *model, double time)
{
    // A switch that has turned within a long step ends the move there.
    bool sound = evaluate_at(model, time);
    bool restarts = sound && model->integrator.step_length > SHORT_STEP * model->interval &&
                    mo_switch_has_turned(model);
    if (restarts) {
        time = locate_turn(model, model->time, time);
        sound = evaluate_at(model, time);
    }
    if (sound && !mo_resolution_accepts(model, time)) {
        return;
    }

    // A failed evaluation is searched for like an event, since an event before it may avoid it.
    bool crossed = !sound || mo_event_is_due(model);
    model->setbacks = sound ? 0 : model->setbacks + 1;
    if (model->setbacks > MOST_SETBACKS) {
        mo_fail_evaluation(model);
    }

    model->time = crossed ? locate_event(model, model->time, time) : time;
    if (crossed || model->time >= model->next_event - mo_slack(model->time)) {
        mo_handle_event(model);
    } else {
        mo_check_assertions(model, MO_OTHER_ASSERTIONS);
        mo_check_impacts(model);
        mo_record_delays(model);
    }

    // The rest of the step may have been taken without a look at the switch's other side.
    if (restarts) {
        model->integrator.is_stale = true;
        model->integrator.time = model->time;
        mo_resolution_restart(model);
    }
    mo_revise_states(model);
}

static void advance(sst_model *model, double time, double horizon)
{
    mo_compiler *c = &model->compiler;
    if (model->inputs_changed) {
        mo_handle_event(model);
    }

    for (int64_t steps_left = MOST_MOVES >> model->limit_shift; model->time < time && !model->ended;
         steps_left--) {
        if (!steps_left) {
            c->where = c->flat.where;
            mo_fail(c, &mo_rule_limit,
                    "at %g s, %s has taken more steps in one interval than the limit allows",
                    model->time, c->flat.name);
        }

        // Take a step, once the clock has caught up with the integrator.
        double stop = fmin(model->next_event, fmax(time, horizon));
        double reach = stop;
        if (model->plan->states.count) {
            if (model->integrator.time <= model->time && stop - model->time > mo_slack(stop)) {
                mo_integrator_step(model, stop);
            }
            reach = stop - model->integrator.time > mo_slack(stop) ? model->integrator.time : stop;
        }

        // Follow with the clock. A move may be a little over the stride, so as to leave no sliver.
        reach = fmin(reach, time);
        if (is_watchful(model)) {
            double stride = mo_resolution_stride(model);
            move_to(model, reach > model->time + 1.001 * stride ? model->time + stride : reach);
        } else if (reach == time) {
            move_to(model, time);
        } else {
            model->time = reach;
        }
    }
}

// Where a fault has left through `escape`: the model cannot go on until it is started again.
static bool fault(sst_model *model)
{
    model->running = false;
    return false;
}

bool sst_model_start(sst_model *model, double time, double interval)
{
    mo_compiler *c = &model->compiler;
    if (setjmp(c->escape)) {
        return fault(model);
    }

    mo_renew_limits(c, model->limit_shift);
    model->time = time;
    model->interval = interval;
    model->ended = NULL;
    mo_forget_delays(model);
    for (int i = 0; i < c->flat.assertions.count; i++) {
        c->flat.assertions.items[i].reported = false;
    }

    mo_initialise(model);
    model->running = true;
    return true;
}

bool sst_model_advance(sst_model *model, double time, double horizon)
{
    if (!model->running) {
        return false;
    }
    if (setjmp(model->compiler.escape)) {
        return fault(model);
    }
    advance(model, time, horizon);
    return true;
}

bool sst_model_finish(sst_model *model)
{
    if (!model->running) {
        return false;
    }
    if (setjmp(model->compiler.escape)) {
        return fault(model);
    }
    *mo_register_of(model, model->compiler.graph.terminal) = 1;
    mo_handle_event(model);
    return true;
}

double sst_model_time(const sst_model *model)
{
    return model->time;
}

const char *sst_model_ended(const sst_model *model)
{
    return model->ended;
}
