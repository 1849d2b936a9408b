// A compiled model as it runs.
#pragma once

#include "lang/modelica/run/sundials.h"

enum { MO_KEPT_PLANS = 8 };

typedef struct {
    double time, value;
} mo_moment;

// The past of one delay()'s input.
typedef struct {
    SST_VECTOR(mo_moment) records;
    SST_VECTOR(double) jumps; // Their times.
    size_t released;          // How many of the jumps have come out of the delay.
    double last_jump;         // The time of the last of those.
    double duration, asked;   // In the last evaluation: the delay, and the time that it looked at.
} mo_history;

// What is known of one relation, switch or delayed input, to choose the length of a move.
typedef struct {
    double older, last; // Before the last move, and now.
    double lowest, highest;
    double curvature; // The second divided difference over the last move.
    double side;      // Of a switch: which of its formulas applies. NaN until that is clear.
    int rough_moves;
} mo_trace;

// The impacts of one relation: the events in which it changes and a reinit() acts.
typedef struct {
    double time, value; // Of the last, and what the relation became in it.
    double gap;         // Between the last two.
    double first_gap;   // Since the gaps began to shrink.
    int count;
} mo_impacts;

typedef struct {
    SST_VECTOR(mo_trace) traces;
    int known; // How many of `last` and `older` there are since the last event.
    bool had_sliver;
    double older_time, forgiven_at;
    double stride;
} mo_resolution;

typedef struct {
    const mo_plan *plan; // That the rest was made for.
    void *memory;
    N_Vector states, interpolated;
    SUNMatrix jacobian;
    SUNLinearSolver solver;
    double time;        // That it has reached, which may be ahead of the model's.
    double step_length; // Of its last step.
    bool is_stale;
    int tiny_steps, steps; // In a row; and within one interval,
    double counted_since;  // which began then.
} mo_integrator;

struct sst_model {
    mo_compiler compiler;
    mo_system system;
    sst_model_facts facts;
    size_t indexed;                      // Ports that can be found by name so far.
    mo_plan start, plans[MO_KEPT_PLANS]; // One for each recent choice of states.
    mo_plan *plan;
    int plan_count;
    SST_VECTOR(double) registers;
    mo_history *histories; // For each delay().
    mo_resolution resolution;
    SST_VECTOR(mo_impacts) impacts; // For each of the plan's relations.
    mo_sundials sundials;
    mo_integrator integrator;
    unsigned limit_shift;
    double time, interval, tolerance;
    double next_event;  // That is known ahead.
    double sampled;     // When sample() was last true.
    double burst_began; // Events in quick succession.
    int burst;
    int setbacks;        // Failures in a row, each of which a shorter move has got round.
    int64_t passes_left; // Of the loops in one evaluation.
    bool running, has_news;
    const char *ended;

    // Why the last evaluation failed.
    enum { MO_SOUND, MO_UNSOLVED, MO_SINGULAR, MO_ENDLESS, MO_NOT_FINITE } trouble;
    const mo_block *troubled_block;
    const mo_variable *troubled_variable;
};

static inline double *mo_register_of(const sst_model *model, const mo_node *node)
{
    return &model->registers.items[node->id];
}

// Times that are this close are the same.
static inline double mo_slack(double time)
{
    return 1e-13 * fmax(1, fabs(time));
}

// machine.c. A failure is left in `trouble`, and the code runs on.
void mo_run(sst_model *model, int place);
bool mo_evaluate_plan(sst_model *model, bool dynamics_only);
_Noreturn void mo_fail_with_trouble(sst_model *model);

// delay.c
double mo_recall(sst_model *model, int delay, double duration);
void mo_record_delays(sst_model *model);
void mo_forget_delays(sst_model *model);
bool mo_jump_is_due(const sst_model *model); // After an evaluation: a delay has looked past one.
void mo_release_jumps(sst_model *model);     // At an event.
double mo_next_delayed_jump(const sst_model *model);
double mo_shortest_delay(const sst_model *model);

// resolution.c
void mo_resolution_forget(sst_model *model);  // After a change of plan.
void mo_resolution_restart(sst_model *model); // After an event.
double mo_resolution_stride(const sst_model *model);
double mo_shortest_stride(const sst_model *model);
bool mo_switch_has_turned(const sst_model *model); // After an evaluation.

// After an evaluation at `time`: whether the clock may move there. If not, the stride is shorter
// now.
bool mo_resolution_accepts(sst_model *model, double time);

// newton.c
void mo_solve_block(sst_model *model, mo_block *block);

// integrator.c. A step begins at `time` with the registers' states, if it is stale.
void mo_integrator_step(sst_model *model, double stop);
void mo_integrator_interpolate(sst_model *model, double time);
void mo_integrator_free(sst_model *model);

// events.c
void mo_initialise(sst_model *model);
bool mo_event_is_due(const sst_model *model); // After an evaluation: something has crossed.
void mo_handle_event(sst_model *model);
void mo_forget_impacts(sst_model *model); // After a change of plan.
void mo_check_impacts(sst_model *model);  // After a move.
void mo_check_assertions(sst_model *model, bool in_when, bool others);

// simulate.c
void mo_prepare(sst_model *model, mo_plan *plan);
void mo_plan_free(mo_plan *plan);
mo_plan *mo_plan_for_states(sst_model *model);
void mo_revise_states(sst_model *model);
