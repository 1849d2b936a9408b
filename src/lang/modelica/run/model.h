// A compiled model as it runs.
#pragma once

#include "lang/modelica/run/sundials.h"

enum { MO_KEPT_PLANS = 8 };

// Why the last evaluation failed.
typedef enum { MO_NO_FAILURE, MO_UNSOLVED, MO_SINGULAR, MO_ENDLESS, MO_NOT_FINITE } mo_failure;

typedef struct {
    double time, value;
} mo_delay_record;

// The past of one delay()'s input.
typedef struct {
    SST_VECTOR(mo_delay_record) records;
    SST_VECTOR(double) jumps; // Their times.
    size_t released;          // How many of the jumps have come out of the delay.
    double last_jump;         // The time of the last jump that came out.
    double duration, asked;   // In the last evaluation: the delay, and the time that it looked at.
} mo_history;

// What is known of one relation, switch or delayed input, to choose the length of a move.
typedef struct {
    double older, last; // Before the last move, and now.
    double lowest, highest;
    double curvature; // The second divided difference over the last move.
    double side;      // Of a switch: which of its formulas applies. NaN until that is clear.
    int rough_moves;  // How often it has bulged too much even at the shortest stride.
} mo_trace;

// The impacts of one relation: the events in which it changes and a reinit() acts.
typedef struct {
    double time, value; // Of the last impact: when it was, and what the relation became.
    double gap;         // The time between the last two impacts.
    double first_gap;   // The gap before the gaps began to shrink.
    int count;
} mo_impacts;

// The control of the clock's moves; see resolution.c.
typedef struct {
    SST_VECTOR(mo_trace) traces;
    int known;          // How many of `last` and `older` there are since the last event.
    bool had_sliver;    // The last move was too short to take a slope from.
    double older_time;  // The time of the traces' `older`.
    double forgiven_at; // When the counts of rough moves were last cleared.
    double stride;      // The longest move to try next.
} mo_resolution;

// CVODE and its objects, which mo_integrator_free() releases.
typedef struct {
    const mo_plan *plan; // The plan that these objects were made for; NULL if there are none.
    void *memory;
    N_Vector states, interpolated;
    SUNMatrix jacobian;
    SUNLinearSolver solver;
    double time;        // The time that CVODE has reached, which may be ahead of the model's.
    double step_length; // Of its last step.
    bool is_stale;      // The states have jumped, so CVODE must start again.
    int tiny_steps;     // How many steps in a row were tiny.
    int steps;          // How many steps there were in the interval that began at `counted_since`.
    double counted_since;
} mo_integrator;

// The model owns all of this. What has no free() in sst_model_free() is in an arena.
struct sst_model {
    mo_compiler compiler;
    mo_system system;
    sst_model_facts facts;
    size_t indexed;                      // Ports that can be found by name so far.
    mo_plan start, plans[MO_KEPT_PLANS]; // One for each recent choice of states.
    mo_plan *plan;                       // The plan in use.
    int plan_count;
    SST_VECTOR(double) registers; // One for each node of the graph.
    mo_history *histories;        // For each delay().
    mo_resolution resolution;
    SST_VECTOR(mo_impacts) impacts; // For each of the plan's relations.
    mo_sundials sundials;
    mo_integrator integrator;
    unsigned limit_shift;
    size_t compiled_nodes, compiled_strings; // A run may add to both.

    // A snapshot takes all from here up to `ended`.
    double time, interval, tolerance;
    double next_event;   // The next time event.
    double sampled;      // When sample() was last true.
    double burst_began;  // The time of the first of several events in quick succession.
    int burst;           // The number of those events.
    int setbacks;        // Failures in a row, each of which a shorter move has got round.
    int64_t loop_budget; // Of the loops in one evaluation.
    bool running;
    bool inputs_changed; // An input was set, which makes an event.
    const char *ended;

    mo_failure failure;
    const mo_block *failed_block;
    const mo_variable *failed_variable;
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

// machine.c. A failure is left in `model->failure`, and the code runs on.
void mo_run(sst_model *model, int place);
bool mo_evaluate_plan(sst_model *model, bool dynamics_only);
_Noreturn void mo_fail_evaluation(sst_model *model);

// delay.c
double mo_delayed_value(sst_model *model, int delay, double duration);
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

// After an evaluation at `time`: whether the clock may move there. A refusal shortens the stride.
bool mo_resolution_accepts(sst_model *model, double time);

// newton.c
void mo_solve_block(sst_model *model, mo_block *block);

// integrator.c. A stale integrator starts again from the model's time and registers.
void mo_integrator_step(sst_model *model, double stop);
void mo_integrator_interpolate(sst_model *model, double time);
void mo_integrator_free(sst_model *model);

typedef enum { MO_WHEN_ASSERTIONS, MO_OTHER_ASSERTIONS, MO_ALL_ASSERTIONS } mo_assertion_set;

// events.c
void mo_initialise(sst_model *model);
bool mo_event_is_due(const sst_model *model); // After an evaluation: something has crossed.
void mo_handle_event(sst_model *model);
void mo_forget_impacts(sst_model *model); // After a change of plan.
void mo_check_impacts(sst_model *model);  // After a move.
void mo_check_assertions(sst_model *model, mo_assertion_set set);

// plans.c
void mo_prepare(sst_model *model, mo_plan *plan); // Makes its matrices and registers.
void mo_plan_free(mo_plan *plan);
mo_plan *mo_plan_for_states(sst_model *model); // A kept plan for the present states, or a new one.
void mo_revise_states(sst_model *model);
