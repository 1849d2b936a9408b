// MJCF: stepping a model in MuJoCo, to learn whether it is stable.
//
// The model runs from its start, and then goes on with every control nudged. It is unstable if
// MuJoCo says so, or if a joint still jumps back and forth with each step when either phase ends.
#include "base/stop.h"
#include "physics/mjcf/plan.h"

#define PHASE_SECONDS 0.25
#define CHATTER_TURN 0.5   // rad/s, in each step
#define CHATTER_SLIDE 0.05 // m/s, in each step

// A phase ends early once it has taken this much work, of which a unit is about a microsecond.
// A count gives the same verdict on every machine, as a time would not.
#define PHASE_WORK 1.5e6

enum { WATCHED_STEPS = 20 }; // Also the fewest steps of a phase.

// What a degree of freedom has been doing.
typedef struct {
    double velocity, change;
    int reversals; // For how many steps on end the change of velocity has changed its sign.
} dof_history;

static double work_of_step(const sst_mujoco_run *run)
{
    const mjModel *model = run->model;
    const mjData *data = run->data;
    double squares = 0; // A degree of freedom costs the square of its depth in the tree.
    for (int i = 0; i < model->nv; i++) {
        squares += (double)model->M_rownnz[i] * model->M_rownnz[i];
    }

    double each_row = 0.5 + squares / (200 * (double)(model->nv + 1));
    return (double)(model->nv + model->ngeom) / 4 + squares / 1000 + 3 * data->ncon +
           each_row * data->nefc;
}

static bool is_sliding(const mjModel *model, int dof)
{
    int joint = model->dof_jntid[dof];
    return model->jnt_type[joint] == mjJNT_SLIDE ||
           (model->jnt_type[joint] == mjJNT_FREE && dof - model->jnt_dofadr[joint] < 3);
}

static void watch(const sst_mujoco_run *run, dof_history *histories)
{
    for (int i = 0; i < run->model->nv; i++) {
        dof_history *history = &histories[i];
        double change = run->data->qvel[i] - history->velocity;
        bool reverses = change * history->change < 0 &&
                        fabs(change) > (is_sliding(run->model, i) ? CHATTER_SLIDE : CHATTER_TURN);
        *history = (dof_history){run->data->qvel[i], change, reverses ? history->reversals + 1 : 0};
    }
}

static sst_label label_of_dof(const sst_mjcf *mjcf, int part, const mjModel *model, int dof)
{
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        const sst_mjcf_coordinate *it = &mjcf->coordinates.items[i];
        if (it->kind <= SST_MJCF_FREE && sst_mjcf_in_part(mjcf, it->element, part) &&
            it->id == model->dof_jntid[dof]) {
            return it->label;
        }
    }
    return (sst_label){0};
}

// MuJoCo's warnings about a number name its degree of freedom.
static sst_mjcf_verdict failure_of(sst_mjcf *mjcf, int part, const sst_mujoco_run *run)
{
    static const int kinds[] = {mjWARN_INERTIA, mjWARN_BADQVEL, mjWARN_BADQACC};
    sst_mjcf_verdict verdict = {
        .cause = sst_arena_format(&mjcf->arena, "it says \"%s\"", run->message.text)};
    for (size_t i = 0; i < SST_COUNT(kinds); i++) {
        const mjWarningStat *warning = &run->data->warning[kinds[i]];
        if (warning->number) {
            verdict.label = label_of_dof(mjcf, part, run->model, warning->lastinfo);
        }
    }
    return verdict;
}

static sst_mjcf_verdict run_phase(sst_mjcf *mjcf, int part, sst_mujoco_run *run,
                                  dof_history *histories, sst_progress *progress)
{
    double allowed = PHASE_WORK / mjcf->part_count;
    double work = 0;
    int steps = (int)lround(PHASE_SECONDS / mjcf->timestep);
    for (int i = 0; i < steps && (i <= WATCHED_STEPS || work < allowed); i++) {
        if (sst_stop_requested()) {
            return (sst_mjcf_verdict){0};
        }
        if (!sst_mujoco_step(run)) {
            return failure_of(mjcf, part, run);
        }
        watch(run, histories);
        work += work_of_step(run);
        sst_progress_show(progress, "Trying part %d of %d in MuJoCo: %.3f s", part + 1,
                          mjcf->part_count, run->data->time);
    }

    for (int i = 0; i < run->model->nv; i++) {
        if (histories[i].reversals >= WATCHED_STEPS) {
            return (sst_mjcf_verdict){"this jumps back and forth with every step",
                                      label_of_dof(mjcf, part, run->model, i)};
        }
    }
    return (sst_mjcf_verdict){0};
}

sst_mjcf_verdict sst_mjcf_try(sst_mjcf *mjcf, int part, sst_mujoco_run *run, sst_progress *progress)
{
    dof_history *histories = sst_allocate((size_t)run->model->nv, sizeof *histories);
    sst_mjcf_verdict verdict = run_phase(mjcf, part, run, histories, progress);

    for (size_t i = 0; i < mjcf->actuators.count; i++) {
        const sst_mjcf_actuator *actuator = &mjcf->actuators.items[i];
        if (sst_mjcf_in_part(mjcf, actuator->element, part)) {
            run->data->ctrl[actuator->id] += sst_mjcf_nudge(mjcf, actuator);
        }
    }
    if (!verdict.cause && run->model->nu) {
        verdict = run_phase(mjcf, part, run, histories, progress);
    }
    free(histories);
    return verdict;
}
