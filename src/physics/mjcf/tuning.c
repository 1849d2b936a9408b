// MJCF: making springs and servos stable in MuJoCo.
//
// Its integrator `implicitfast` takes stiffness explicitly. It takes damping implicitly, but not
// while an actuator is at its limit of force, and not in the solve that finds the forces of
// contacts, limits and couplings. So a servo is safe only where explicit Euler is stable:
//   k h² + 2 c h < 4 m,
// for a stiffness k, a damping c, a timestep h and an inertia m. Where a servo is stiffer than
// that, armature raises m, and k and c are lowered together as far as that does no harm.
#include "physics/mjcf/plan.h"

// The limit above is 4. The links count for only a share of their inertia, since they move each
// other and change their pose.
#define SAFE_GAIN 3.0
#define LINK_SHARE 0.5

// A servo that swings by more than this in a step gets the damping of backward Euler, k h.
#define FASTEST_SWING 0.1 // rad

// Armature slows a joint only while its servo is at its limit of force. It is harmless while that
// force still gives the armature this acceleration.
#define AMPLE_TURNING 500.0 // rad/s²
#define AMPLE_SLIDING 25.0  // m/s²

// A servo stays stiff enough to reach its limit of force within this error.
#define LARGEST_ANGLE 0.02     // rad
#define LARGEST_DISTANCE 0.001 // m

#define GREATEST_FORCE 1e5 // Stands for no limit, and keeps the inertia matrix well conditioned.

// PhysX integrates a compliant mimic joint by backward Euler, 60 times a second. That adds a
// damping of k / 60, without which most grippers would ring for many seconds.
#define PHYSX_STEP (1.0 / 60)

enum { MOST_REPORTS = 50 };

// ---- The survey ----

bool sst_mjcf_needs_survey(const sst_mjcf *mjcf, int part)
{
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        const sst_mjcf_coordinate *it = &mjcf->coordinates.items[i];
        if (sst_mjcf_in_part(mjcf, it->element, part) &&
            (it->is_actuated || sst_mjcf_is_tendon(it) || !sst_mjcf_is_free(&it->law))) {
            return true;
        }
    }
    return false;
}

// J M⁻¹ Jᵀ, where J is 1 at one degree of freedom and `slope` at another.
static double mobility_of(const sst_mujoco_run *run, int first, int second, double slope)
{
    size_t count = (size_t)run->model->nv;
    double *row = sst_allocate(2 * count, sizeof *row);
    double *solved = row + count;
    row[first] = 1;
    row[second] += slope;
    run->mujoco->mj_solveM(run->model, run->data, solved, row, 1);

    double mobility = solved[first] + slope * solved[second];
    free(row);
    return mobility;
}

static void survey_as_described(const sst_mjcf *mjcf, const sst_mujoco_run *run,
                                sst_mjcf_coordinate *it)
{
    const int *dofs = run->model->jnt_dofadr;
    if (sst_mjcf_is_tendon(it)) {
        it->mobility = it->weight;
        it->start = run->model->tendon_length0[it->id];
        it->law.rest = isnan(it->law.rest) ? it->start : it->law.rest;
    } else if (it->kind == SST_MJCF_COUPLING) {
        const sst_coupling *coupling = &mjcf->scene->couplings[it->source];
        const sst_mjcf_coordinate *axes[2];
        double polynomial[5];
        sst_mjcf_coupled_axes(mjcf, coupling, axes);
        sst_mjcf_coupling_polynomial(mjcf, coupling, polynomial);
        it->mobility = mobility_of(run, dofs[axes[0]->id], dofs[axes[1]->id], -polynomial[1]);
    } else if (it->kind <= SST_MJCF_SLIDE) {
        it->mobility = mobility_of(run, dofs[it->id], dofs[it->id], 0);
    }
}

void sst_mjcf_survey(sst_mjcf *mjcf, int part, sst_mujoco_run *skeleton, bool as_described)
{
    const mjModel *model = skeleton->model;
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        sst_mjcf_coordinate *it = &mjcf->coordinates.items[i];
        if (!sst_mjcf_in_part(mjcf, it->element, part)) {
            continue;
        }

        if (sst_mjcf_is_tendon(it)) {
            it->weight = model->tendon_invweight0[it->id];
        } else if (it->kind != SST_MJCF_COUPLING) {
            it->weight = model->dof_invweight0[model->jnt_dofadr[it->id]];
        }
        if (as_described) {
            survey_as_described(mjcf, skeleton, it);
        }
    }
}

// ---- Springs and servos ----

// A tendon that nothing moves at the start has no mobility, and any inertia will do for it.
static double inertia_of(const sst_mjcf_coordinate *it)
{
    return it->mobility > 1e-12 ? 1 / it->mobility : 1e12;
}

static double safe_inertia(const sst_mjcf_coordinate *it)
{
    double armature = sst_least(it->law.armature, inertia_of(it));
    return armature + LINK_SHARE * (inertia_of(it) - armature);
}

static double spring_scale(const sst_mjcf_coordinate *it)
{
    return it->law.per_inertia ? inertia_of(it) : 1;
}

bool sst_mjcf_is_taut(const sst_mjcf *mjcf, const sst_mjcf_coordinate *tendon)
{
    double h = mjcf->timestep;
    return sst_mjcf_is_tendon(tendon) && tendon->slack == 0 &&
           (tendon->stiffness * h + tendon->damping) * h > safe_inertia(tendon);
}

// A passive spring has no limit of force, so backward Euler's damping makes it stable.
static void tune_spring(const sst_mjcf *mjcf, sst_mjcf_coordinate *it)
{
    double h = mjcf->timestep;
    double k = it->law.stiffness * spring_scale(it);
    it->stiffness = k;
    it->damping = it->law.damping * spring_scale(it);

    if (it->kind == SST_MJCF_COUPLING && it->law.per_inertia) {
        double critical = 2 * sqrt(k * inertia_of(it));
        it->damping = sst_most(it->damping, sst_least(k * PHYSX_STEP, critical));
    }
    if (k * h * h > safe_inertia(it)) {
        it->damping = sst_most(it->damping, k * h);
    }
}

// All the servos of a coordinate together.
typedef struct {
    double stiffness, damping, force;
} servo_total;

static bool is_servo(const sst_mjcf_actuator *actuator)
{
    return actuator->coordinate != SST_NONE &&
           (actuator->law.bias[1] < 0 || actuator->law.bias[2] < 0);
}

static void add_servo(servo_total *total, const sst_actuator *law, double scale)
{
    double square = scale * law->gear * law->gear;
    total->stiffness += square * sst_most(-law->bias[1], 0);
    total->damping += square * sst_most(-law->bias[2], 0);
    if (law->gear != 0) {
        total->force +=
            fabs(law->gear) * sst_most(fabs(law->force_range[0]), fabs(law->force_range[1]));
    }
}

// For each coordinate. Release the result with free().
static servo_total *total_servos(const sst_mjcf *mjcf, bool tuned)
{
    servo_total *totals = sst_allocate(mjcf->coordinates.count, sizeof *totals);
    for (size_t i = 0; i < mjcf->actuators.count; i++) {
        const sst_mjcf_actuator *actuator = &mjcf->actuators.items[i];
        if (!is_servo(actuator)) {
            continue;
        }

        const sst_mjcf_coordinate *it = &mjcf->coordinates.items[actuator->coordinate];
        sst_actuator law = tuned ? sst_mjcf_tuned(mjcf, actuator) : actuator->law;
        add_servo(&totals[actuator->coordinate], &law,
                  actuator->per_inertia && !tuned ? inertia_of(it) : 1);
    }
    return totals;
}

static void tune_servos(const sst_mjcf *mjcf, sst_mjcf_coordinate *it, servo_total total)
{
    double h = mjcf->timestep;
    double k = total.stiffness;
    it->damps_servos = k * h * h > FASTEST_SWING * FASTEST_SWING * inertia_of(it) &&
                       total.damping + it->damping < k * h;
    double c = it->damps_servos ? k * h : total.damping;

    double needed = (k * h + 2 * c) * h / SAFE_GAIN;
    double present = safe_inertia(it);
    if (needed <= present) {
        return;
    }

    double force = sst_least(total.force, GREATEST_FORCE);
    if (it->is_actuated) {
        const double *range = it->law.actuator_range;
        force = sst_least(force, sst_most(fabs(range[0]), fabs(range[1])));
    }

    // The ratio of the gains is kept, since that sets how the joint approaches its target.
    bool angular = sst_mjcf_is_angular(mjcf, it);
    double harmless = force / (angular ? AMPLE_TURNING : AMPLE_SLIDING);
    double scale = sst_most(present, harmless) / needed;
    if (k > 0) {
        scale = sst_most(scale, force / (k * (angular ? LARGEST_ANGLE : LARGEST_DISTANCE)));
    }
    it->servo_scale = sst_least(scale, 1);
    if (it->servo_scale * needed > present * (1 + 1e-9)) {
        it->armature += it->servo_scale * needed - present;
    }
}

void sst_mjcf_tune(sst_mjcf *mjcf)
{
    servo_total *totals = total_servos(mjcf, false);
    mjcf->added_armature = 0;
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        sst_mjcf_coordinate *it = &mjcf->coordinates.items[i];
        it->armature = it->law.armature;
        it->servo_scale = 1;
        tune_spring(mjcf, it);
        tune_servos(mjcf, it, totals[i]);
        mjcf->added_armature = sst_most(mjcf->added_armature, it->armature - it->law.armature);
    }
    free(totals);
}

sst_actuator sst_mjcf_tuned(const sst_mjcf *mjcf, const sst_mjcf_actuator *actuator)
{
    sst_actuator law = actuator->law;
    if (!is_servo(actuator)) {
        return law;
    }

    const sst_mjcf_coordinate *it = &mjcf->coordinates.items[actuator->coordinate];
    double scale = it->servo_scale * (actuator->per_inertia ? inertia_of(it) : 1);
    for (int i = 0; i < 3; i++) {
        law.gain[i] *= scale;
        law.bias[i] *= scale;
    }
    law.integral_gain *= scale;

    // A target velocity keeps the force that it gave.
    double damping = law.bias[1] * mjcf->timestep;
    if (it->damps_servos && damping < law.bias[2]) {
        law.input.velocity *= law.bias[2] / damping;
        law.bias[2] = damping;
    }
    return law;
}

// ---- Findings ----

static void describe_change(sst_text *text, const char *what, double from, double to)
{
    if (fabs(to - from) > 1e-9 * from) {
        sst_text_format(text, "%s%s from %.3g to %.3g", text->count ? ", " : "", what, from, to);
    }
}

void sst_mjcf_report_tuning(const sst_mjcf *mjcf)
{
    servo_total *before = total_servos(mjcf, false);
    servo_total *after = total_servos(mjcf, true);
    sst_text changes = {0};
    size_t count = 0;
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        const sst_mjcf_coordinate *it = &mjcf->coordinates.items[i];
        changes.count = 0;
        describe_change(&changes, "servo stiffness", before[i].stiffness, after[i].stiffness);
        describe_change(&changes, "servo damping", before[i].damping, after[i].damping);
        describe_change(&changes, "damping", it->law.damping * spring_scale(it), it->damping);
        describe_change(&changes, "armature", it->law.armature, it->armature);
        if (!changes.count || ++count > MOST_REPORTS) {
            continue;
        }

        const char *subject = "";
        if (it->kind == SST_MJCF_COUPLING) {
            subject = " in the coupling";
        } else if (it->kind <= SST_MJCF_SLIDE && it->freedom != sst_joint_freedom(it->joint)) {
            sst_text_format(&changes, " of %s", sst_freedom_words[it->freedom]);
        }
        sst_physics_report(mjcf->physics, it->label, &sst_rule_mjcf_changed,
                           "to settle in MuJoCo at steps of %g ms, this was changed%s: %s",
                           1e3 * mjcf->timestep, subject, sst_text_string(&changes));
    }

    if (count > MOST_REPORTS) {
        sst_physics_report(mjcf->physics, (sst_label){0}, &sst_rule_mjcf_changed,
                           "the gains or armature of %zu more joints were changed in that way",
                           count - MOST_REPORTS);
    }
    free(changes.items);
    free(before);
    free(after);
}
