// Integrates the states with CVODE's backward differentiation formulas, one step at a time.
#include <float.h>

#include "lang/modelica/run/model.h"

// Few models say that a state is small, so errors are held well below its nominal size.
#define ABSOLUTE_SHARE 0.01

#define SMALL_SIZE 1e-3     // A start below this says that the state is small.
#define SMALLEST_SIZE 1e-30 // A start below this stands for 0, as Modelica.Constants.small does.

// The least size of a state, as a share of its nominal value, that a difference is relative to.
#define DIFFERENCE_FLOOR 1e-3

enum { MOST_TINY_STEPS = 1000, MOST_STEPS = 1 << 21, MOST_RETRIES = 30 };

// What CVODE's callbacks return.
enum { GO_ON = 0, TRY_SHORTER_STEP = 1, GIVE_UP = -1 };

static void set_states(sst_model *model, double time, const double *states)
{
    *mo_register_of(model, model->compiler.graph.time) = time;
    for (int i = 0; i < model->plan->states.count; i++) {
        *mo_register_of(model, model->plan->states.items[i]->node) = states[i];
    }
}

// der(x) = f(x, t)
static int derivatives(double time, N_Vector states, N_Vector rates, void *user)
{
    sst_model *model = user;
    set_states(model, time, NV_DATA_S(states));
    bool sound = mo_evaluate_plan(model, true);
    double *rate = NV_DATA_S(rates);
    for (int i = 0; i < model->plan->states.count; i++) {
        rate[i] = *mo_register_of(model, model->plan->states.items[i]->derivative->node);
    }

    if (sound) {
        return GO_ON;
    }
    return model->failure == MO_ENDLESS ? GIVE_UP : TRY_SHORTER_STEP;
}

// Evaluates f with each state of one colour moved by sign sqrt(epsilon) max(|x|, floor).
static int perturb(sst_model *model, double time, const double *from, N_Vector moved,
                   N_Vector rates, int colour, int sign)
{
    double *to = NV_DATA_S(moved);
    for (int i = 0; i < model->plan->pattern.size; i++) {
        double scale =
            fmax(fabs(from[i]), DIFFERENCE_FLOOR * model->plan->states.items[i]->nominal);
        double step =
            model->plan->pattern.colours[i] == colour ? sign * sqrt(DBL_EPSILON) * scale : 0;
        to[i] = from[i] + step;
    }
    return derivatives(time, moved, rates, model);
}

// J[i][j] = (f[i](x + h e[j]) - f[i](x)) / h, with all columns j of one colour moved at once.
//
// A difference that spans a jump would be taken for a huge slope, which blinds CVODE's test of
// convergence. So where there may be jumps, f(x + 2 h) - f(x + h) is taken too, and the smaller
// counts.
static int jacobian(double time, N_Vector states, N_Vector rates, SUNMatrix matrix, void *user,
                    N_Vector moved, N_Vector near, N_Vector far)
{
    sst_model *model = user;
    const mo_pattern *pattern = &model->plan->pattern;
    double *sparse = pattern->size > MO_LARGEST_DENSE ? mo_sparse_values(matrix, pattern) : NULL;
    const double *y = NV_DATA_S(states);
    for (int colour = 0; colour < pattern->colour_count; colour++) {
        // Step forwards; or backwards, if that leaves the domain of f.
        int status = TRY_SHORTER_STEP;
        bool twice = false;
        for (int sign = 1; status == TRY_SHORTER_STEP && sign >= -1; sign -= 2) {
            twice =
                model->plan->has_jumps && !perturb(model, time, y, moved, far, colour, 2 * sign);
            status = perturb(model, time, y, moved, near, colour, sign);
        }
        if (status) {
            return status;
        }

        for (int i = 0; i < pattern->size; i++) {
            for (int at = pattern->starts[i];
                 pattern->colours[i] == colour && at < pattern->starts[i + 1]; at++) {
                int row = pattern->rows[at];
                double first = NV_DATA_S(near)[row] - NV_DATA_S(rates)[row];
                double second = twice ? NV_DATA_S(far)[row] - NV_DATA_S(near)[row] : first;
                double smaller = fabs(first) < fabs(second) ? first : second;
                double slope = smaller / (NV_DATA_S(moved)[i] - y[i]);
                if (sparse) {
                    sparse[at] = slope;
                } else {
                    SM_ELEMENT_D(matrix, row, i) = slope;
                }
            }
        }
    }
    return GO_ON;
}

void mo_integrator_free(sst_model *model)
{
    mo_integrator *integrator = &model->integrator;
    const mo_sundials *sundials = &model->sundials;
    if (integrator->plan) {
        sundials->CVodeFree(&integrator->memory);
        sundials->SUNLinSolFree(integrator->solver);
        sundials->SUNMatDestroy(integrator->jacobian);
        sundials->N_VDestroy(integrator->states);
        sundials->N_VDestroy(integrator->interpolated);
    }
    *integrator =
        (mo_integrator){.is_stale = true, .time = model->time, .counted_since = model->time};
}

// A state with no nominal value that is given a small start is taken to be that small.
static double size_of(const mo_variable *state)
{
    double start = mo_is_number(state->start) ? fabs(state->start->number) : 0;
    bool is_small = state->nominal == 1 && start > SMALLEST_SIZE && start < SMALL_SIZE;
    return is_small ? start / SMALL_SIZE : state->nominal;
}

static void create(sst_model *model)
{
    mo_integrator *integrator = &model->integrator;
    mo_sundials *sundials = &model->sundials;
    const mo_pattern *pattern = &model->plan->pattern;
    int size = pattern->size;
    bool sparse = size > MO_LARGEST_DENSE;
    mo_sundials_load(&model->compiler, sundials, sparse);

    integrator->plan = model->plan;
    integrator->states = sundials->N_VNew_Serial(size, sundials->context);
    integrator->interpolated = sundials->N_VNew_Serial(size, sundials->context);
    if (sparse) {
        integrator->jacobian = sundials->SUNSparseMatrix(size, size, pattern->starts[size],
                                                         SUN_CSC_MAT, sundials->context);
        integrator->solver =
            sundials->SUNLinSol_KLU(integrator->states, integrator->jacobian, sundials->context);
    } else {
        integrator->jacobian = sundials->SUNDenseMatrix(size, size, sundials->context);
        integrator->solver =
            sundials->SUNLinSol_Dense(integrator->states, integrator->jacobian, sundials->context);
    }
    integrator->memory = sundials->CVodeCreate(CV_BDF, sundials->context);

    // A step's error in x is held to tolerance (|x| + ABSOLUTE_SHARE size). Until the first step,
    // the vector of states holds the absolute part.
    for (int i = 0; i < size; i++) {
        double scale = size_of(model->plan->states.items[i]);
        NV_DATA_S(integrator->states)[i] = ABSOLUTE_SHARE * model->tolerance * scale;
    }

    if (sundials->CVodeInit(integrator->memory, derivatives, model->time, integrator->states) ||
        sundials->CVodeSVtolerances(integrator->memory, model->tolerance, integrator->states) ||
        sundials->CVodeSetUserData(integrator->memory, model) ||
        sundials->CVodeSetLinearSolver(integrator->memory, integrator->solver,
                                       integrator->jacobian) ||
        sundials->CVodeSetJacFn(integrator->memory, jacobian) ||
        sundials->CVodeSetMaxErrTestFails(integrator->memory, MOST_RETRIES) ||
        sundials->CVodeSetMaxConvFails(integrator->memory, MOST_RETRIES)) {
        mo_fail(&model->compiler, &mo_rule_sundials, "CVODE does not start");
    }
}

// Blames the state that is changing fastest.
static _Noreturn void give_up(sst_model *model)
{
    if (model->failure) {
        mo_fail_evaluation(model);
    }

    const mo_variable *culprit = model->plan->states.items[0];
    double fastest = 0;
    for (int i = 0; i < model->plan->states.count; i++) {
        const mo_variable *variable = model->plan->states.items[i];
        double rate = fabs(*mo_register_of(model, variable->derivative->node)) /
                      (fabs(*mo_register_of(model, variable->node)) + variable->nominal);
        if (rate > fastest) {
            culprit = variable;
            fastest = rate;
        }
    }

    model->compiler.where = culprit->where;
    mo_fail(&model->compiler, &mo_rule_solver,
            "at %g s, the steps have become too short to follow %s, which is %g and changes by %g "
            "each second",
            model->time, culprit->name, *mo_register_of(model, culprit->node),
            *mo_register_of(model, culprit->derivative->node));
}

// The limit on CVODE's step, or 0 for none. It has three reasons:
// - A formula in the time can be flat for long, and then hold a pulse.
// - A step that is longer than a stride could pass over two turns of a switch.
// - A step that is longer than a delay looks past the records, which is accurate for one stride.
static double longest_step(const sst_model *model)
{
    if (!model->plan->is_forced) {
        return 0;
    }
    if (model->plan->switches.count) {
        return mo_resolution_stride(model);
    }
    double delay = mo_shortest_delay(model);
    return delay < model->interval ? fmax(delay, mo_resolution_stride(model)) : model->interval;
}

void mo_integrator_step(sst_model *model, double stop)
{
    mo_integrator *integrator = &model->integrator;
    const mo_sundials *sundials = &model->sundials;
    if (!integrator->plan) {
        create(model);
    }
    if (integrator->is_stale) {
        double *states = NV_DATA_S(integrator->states);
        for (int i = 0; i < model->plan->states.count; i++) {
            states[i] = *mo_register_of(model, model->plan->states.items[i]->node);
        }
        sundials->CVodeReInit(integrator->memory, model->time, integrator->states);
        integrator->is_stale = false;
    }

    sundials->CVodeSetMaxStep(integrator->memory, longest_step(model));
    sundials->CVodeSetStopTime(integrator->memory, stop);
    int status = sundials->CVode(integrator->memory, stop, integrator->states, &integrator->time,
                                 CV_ONE_STEP);
    integrator->step_length = integrator->time - model->time;

    // Give up on steps that get nowhere, or on too many in one interval.
    bool is_tiny =
        integrator->step_length < 100 * mo_slack(model->time) * fmin(1, fabs(model->time));
    integrator->tiny_steps = is_tiny ? integrator->tiny_steps + 1 : 0;
    if (integrator->time - integrator->counted_since < model->interval) {
        integrator->steps++;
    } else {
        integrator->steps = 0;
        integrator->counted_since = integrator->time;
    }
    if (status < 0 || integrator->tiny_steps > MOST_TINY_STEPS ||
        integrator->steps > MOST_STEPS >> model->limit_shift) {
        give_up(model);
    }
}

void mo_integrator_interpolate(sst_model *model, double time)
{
    mo_integrator *integrator = &model->integrator;
    *mo_register_of(model, model->compiler.graph.time) = time;
    if (model->plan->states.count && !integrator->is_stale) {
        bool at_end = time >= integrator->time ||
                      model->sundials.CVodeGetDky(integrator->memory, time, 0,
                                                  integrator->interpolated) != CV_SUCCESS;
        set_states(model, time,
                   at_end ? NV_DATA_S(integrator->states) : NV_DATA_S(integrator->interpolated));
    }
}
