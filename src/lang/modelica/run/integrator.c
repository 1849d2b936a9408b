// Integrates the states with CVODE's backward differentiation formulas, one step at a time.
#include <float.h>

#include "lang/modelica/run/model.h"

// Few models say that a state is small, so errors are held well below its nominal size.
#define ABSOLUTE_SHARE 0.01

#define SMALL_SIZE 1e-3
#define SMALLEST_SIZE 1e-30 // A start below this stands for 0, as Modelica.Constants.small does.

enum { MOST_TINY_STEPS = 1000, MOST_STEPS = 1 << 21 };

static void set_states(sst_model *model, double time, const double *states)
{
    *mo_register_of(model, model->compiler.graph.time) = time;
    for (int i = 0; i < model->plan->states.count; i++) {
        *mo_register_of(model, model->plan->states.items[i]->node) = states[i];
    }
}

// A positive status makes CVODE try a shorter step.
static int derivatives(double time, N_Vector states, N_Vector rates, void *user)
{
    sst_model *model = user;
    set_states(model, time, NV_DATA_S(states));
    bool sound = mo_evaluate_plan(model, true);
    for (int i = 0; i < model->plan->states.count; i++) {
        NV_DATA_S(rates)
        [i] = *mo_register_of(model, model->plan->states.items[i]->derivative->node);
    }
    return sound ? 0 : model->trouble == MO_ENDLESS ? -1 : 1;
}

static int move(sst_model *model, double time, const double *from, N_Vector moved, N_Vector rates,
                int colour, int sign)
{
    for (int i = 0; i < model->plan->pattern.size; i++) {
        double scale = fmax(fabs(from[i]), 1e-3 * model->plan->states.items[i]->nominal);
        NV_DATA_S(moved)
        [i] = from[i] +
              (model->plan->pattern.colours[i] == colour ? sign * sqrt(DBL_EPSILON) * scale : 0);
    }
    return derivatives(time, moved, rates, model);
}

// Differences, with all columns of one colour moved at once. One that spans a jump would be taken
// for a huge slope, which blinds CVODE's test of convergence; so where there may be jumps, the
// smaller of two differences in a row counts.
static int jacobian(double time, N_Vector states, N_Vector rates, SUNMatrix matrix, void *user,
                    N_Vector moved, N_Vector near, N_Vector far)
{
    sst_model *model = user;
    const mo_pattern *pattern = &model->plan->pattern;
    double *sparse = pattern->size > MO_LARGEST_DENSE ? mo_sparse_values(matrix, pattern) : NULL;
    const double *y = NV_DATA_S(states);
    for (int colour = 0; colour < pattern->colour_count; colour++) {
        int status = 1;
        bool twice = false;
        for (int sign = 1; status > 0 && sign >= -1; sign -= 2) { // Backwards, at a domain's edge.
            twice = model->plan->has_jumps && !move(model, time, y, moved, far, colour, 2 * sign);
            status = move(model, time, y, moved, near, colour, sign);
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
                *(sparse ? &sparse[at] : &SM_ELEMENT_D(matrix, row, i)) =
                    (fabs(first) < fabs(second) ? first : second) / (NV_DATA_S(moved)[i] - y[i]);
            }
        }
    }
    return 0;
}

void mo_integrator_free(sst_model *model)
{
    mo_integrator *it = &model->integrator;
    const mo_sundials *s = &model->sundials;
    if (it->plan) {
        s->CVodeFree(&it->memory);
        s->SUNLinSolFree(it->solver);
        s->SUNMatDestroy(it->jacobian);
        s->N_VDestroy(it->states);
        s->N_VDestroy(it->interpolated);
    }
    *it = (mo_integrator){.is_stale = true, .time = model->time, .counted_since = model->time};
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
    mo_integrator *it = &model->integrator;
    mo_sundials *s = &model->sundials;
    const mo_pattern *pattern = &model->plan->pattern;
    int size = pattern->size;
    bool sparse = size > MO_LARGEST_DENSE;
    mo_sundials_load(&model->compiler, s, sparse);
    it->plan = model->plan;
    it->states = s->N_VNew_Serial(size, s->context);
    it->interpolated = s->N_VNew_Serial(size, s->context);
    it->jacobian =
        sparse ? s->SUNSparseMatrix(size, size, pattern->starts[size], SUN_CSC_MAT, s->context)
               : s->SUNDenseMatrix(size, size, s->context);
    it->solver =
        (sparse ? s->SUNLinSol_KLU : s->SUNLinSol_Dense)(it->states, it->jacobian, s->context);
    it->memory = s->CVodeCreate(CV_BDF, s->context);
    for (int i = 0; i < size; i++) {
        double scale = size_of(model->plan->states.items[i]);
        NV_DATA_S(it->states)[i] = ABSOLUTE_SHARE * model->tolerance * scale;
    }

    if (s->CVodeInit(it->memory, derivatives, model->time, it->states) ||
        s->CVodeSVtolerances(it->memory, model->tolerance, it->states) ||
        s->CVodeSetUserData(it->memory, model) ||
        s->CVodeSetLinearSolver(it->memory, it->solver, it->jacobian) ||
        s->CVodeSetJacFn(it->memory, jacobian) || s->CVodeSetMaxErrTestFails(it->memory, 30) ||
        s->CVodeSetMaxConvFails(it->memory, 30)) {
        mo_fail(&model->compiler, &mo_rule_sundials, "CVODE does not start");
    }
}

// Blames the state that is changing fastest.
static _Noreturn void give_up(sst_model *model)
{
    if (model->trouble) {
        mo_fail_with_trouble(model);
    }

    const mo_variable *culprit = model->plan->states.items[0];
    double fastest = 0;
    for (int i = 0; i < model->plan->states.count; i++) {
        const mo_variable *it = model->plan->states.items[i];
        double rate = fabs(*mo_register_of(model, it->derivative->node)) /
                      (fabs(*mo_register_of(model, it->node)) + it->nominal);
        culprit = rate > fastest ? it : culprit;
        fastest = fmax(fastest, rate);
    }

    model->compiler.where = culprit->where;
    mo_fail(&model->compiler, &mo_rule_solver,
            "at %g s, the steps have become too short to follow %s, which is %g and changes by %g "
            "each second",
            model->time, culprit->name, *mo_register_of(model, culprit->node),
            *mo_register_of(model, culprit->derivative->node));
}

// 0 where there is no limit. A formula in the time can be flat for long, and then hold a pulse. A
// step that is longer than a delay looks past the records, which is accurate for one stride. A
// step that is longer than a stride could pass over two turns of a switch.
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
    mo_integrator *it = &model->integrator;
    const mo_sundials *s = &model->sundials;
    if (!it->plan) {
        create(model);
    }
    if (it->is_stale) {
        for (int i = 0; i < model->plan->states.count; i++) {
            NV_DATA_S(it->states)[i] = *mo_register_of(model, model->plan->states.items[i]->node);
        }
        s->CVodeReInit(it->memory, model->time, it->states);
        it->is_stale = false;
    }

    s->CVodeSetMaxStep(it->memory, longest_step(model));
    s->CVodeSetStopTime(it->memory, stop);
    int status = s->CVode(it->memory, stop, it->states, &it->time, CV_ONE_STEP);
    it->step_length = it->time - model->time;
    it->tiny_steps =
        it->time - model->time < 100 * mo_slack(model->time) * fmin(1, fabs(model->time))
            ? it->tiny_steps + 1
            : 0;
    it->steps = it->time - it->counted_since < model->interval ? it->steps + 1 : 0;
    it->counted_since = it->steps ? it->counted_since : it->time;
    if (status < 0 || it->tiny_steps > MOST_TINY_STEPS ||
        it->steps > MOST_STEPS >> model->limit_shift) {
        give_up(model);
    }
}

void mo_integrator_interpolate(sst_model *model, double time)
{
    mo_integrator *it = &model->integrator;
    *mo_register_of(model, model->compiler.graph.time) = time;
    if (model->plan->states.count && !it->is_stale) {
        bool at_end = time >= it->time || model->sundials.CVodeGetDky(
                                              it->memory, time, 0, it->interpolated) != CV_SUCCESS;
        set_states(model, time, at_end ? NV_DATA_S(it->states) : NV_DATA_S(it->interpolated));
    }
}
