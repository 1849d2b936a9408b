// How long a step may be: the engine's own choice, and the longest that a caller may ask for.
#include "engine/state.h"

#define LONGEST_STEP 0.005 // Seconds. Impacts and new forces are timed no better than the step.
#define LARGEST_TURN 0.1   // Radians in one step, of a body or of the phase of a swing.
#define LARGEST_FALL 0.01  // In one step from rest, as a share of the body's size.
#define LARGEST_TRAVEL 0.1 // In one step, as a share of the shape's least width.
#define LARGEST_DECAY 0.01 // The share of a velocity that a body's damping takes in one step.

double sst_round_step(double limit)
{
    static const double steps[] = {1e-3, 5e-4, 2e-4, 1e-4, 5e-5, 2e-5, 1e-5};
    size_t i = 0;
    while (i + 1 < SST_COUNT(steps) && steps[i] > limit) {
        i++;
    }
    return steps[i];
}

// The longest step in which no body falls from rest by much of its size: g h² / 2.
static sst_step_limit fall_limit(const sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    double *sizes = sst_allocate(scene->body_count + 1, sizeof *sizes);
    for (size_t i = 0; i < engine->parts.count; i++) {
        const sst_engine_part *part = &engine->parts.items[i];
        sizes[part->body + 1] = sst_most(sizes[part->body + 1], 2 * part->radius);
    }

    sst_step_limit limit = SST_ANY_STEP;
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].motion == SST_DYNAMIC && sizes[i + 1] > 0) {
            sst_limit_step(&limit,
                           sqrt(2 * LARGEST_FALL * sizes[i + 1] / sst_length(scene->gravity)),
                           scene->bodies[i].label, "the size of this body");
        }
    }
    free(sizes);
    return limit;
}

void sst_choose_step(sst_engine *engine)
{
    engine->own_limit = fall_limit(engine);
    for (size_t i = 0; i < engine->scene->body_count; i++) {
        const sst_body *body = &engine->scene->bodies[i];
        if (body->motion == SST_DYNAMIC) {
            double spin = sst_length(engine->assembly.bodies[i].angular_velocity);
            sst_limit_step(&engine->own_limit, LARGEST_TURN / spin, body->label,
                           "the spin of this body");
        }
    }
}

sst_step_limit sst_engine_own_limit(const sst_engine *engine)
{
    return engine->own_limit;
}

static void limit_by_body(const sst_engine *engine, size_t index, sst_step_limit *limit)
{
    const sst_body *body = &engine->scene->bodies[index];
    if (body->motion == SST_STATIC) {
        return;
    }
    sst_limit_step(limit, LONGEST_STEP, body->label, "a body that can move");
    sst_limit_step(limit, LARGEST_TURN / sst_length(engine->movers[index].spin), body->label,
                   "the spin of this body");
    sst_limit_step(limit, LARGEST_DECAY / sst_most(body->linear_damping, body->angular_damping),
                   body->label, "the damping of this body");
}

// The speed counts what the forces from outside will add in the next step.
static void limit_by_part(const sst_engine *engine, const sst_engine_part *part,
                          sst_step_limit *limit)
{
    const sst_mover *mover = &engine->movers[part->body];
    double speed = sst_length(mover->velocity) + sst_length(mover->spin) * part->radius;
    if (mover->pushed) {
        double force = sst_length(mover->push.force) + sst_length(mover->own_push.force);
        speed += engine->step * force / engine->assembly.masses[part->body].mass;
    }
    if (part->size > 0) {
        sst_limit_step(limit, LARGEST_TRAVEL * 2 * part->size / speed,
                       engine->scene->bodies[part->body].label, "the speed of this body");
    }
}

// An implicit spring is damped by up to its stiffness times the step. That does no harm where the
// step follows the swing, or where the spring's own damping is far greater.
static double spring_step(double stiffness, double damping, double mobility)
{
    if (!(stiffness > 0)) {
        return INFINITY;
    }
    return LARGEST_TURN * sst_most(1 / sqrt(stiffness * mobility), damping / stiffness);
}

static void limit_by_joint(const sst_engine *engine, size_t index, sst_step_limit *limit)
{
    const sst_joint *joint = &engine->scene->joints[index];
    const sst_link *link = &engine->links[index];
    if (!engine->assembly.joints[index].active || link->broken) {
        return;
    }

    // The load that breaks a joint is the mean over a step, so a long one would hide a blow.
    if (isfinite(joint->break_force) || isfinite(joint->break_torque)) {
        sst_limit_step(limit, 0, joint->label, "this joint, which can break");
    }

    for (int i = 0; i < SST_FREEDOMS; i++) {
        const sst_drive *drive = &engine->joint_controls[index][i].drive;
        double mobility = drive->acceleration ? 1 : link->mobility[sst_is_angular(i)];
        if (drive->enabled) {
            sst_limit_step(limit, spring_step(drive->stiffness, drive->damping, mobility),
                           joint->label, "the stiffness of this joint's drive");
        }
    }

    // The weight M g of a mechanism swings a link of mass m and radius of gyration r at about
    // sqrt(M g / (m r)), and m r = sqrt(m I).
    double weight = link->mechanism_mass * sst_length(engine->scene->gravity);
    for (int side = 0; side < 2; side++) {
        if (sst_motion_of(engine->scene, joint->bodies[side]) == SST_DYNAMIC) {
            const sst_mass *mass = &engine->assembly.masses[joint->bodies[side]];
            double rate = sqrt(weight / sqrt(mass->mass * mass->inertia.z));
            sst_limit_step(limit, 0.5 / rate, joint->label, "the light link at this joint");
        }
    }
}

sst_step_limit sst_engine_coarse_limit(const sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    sst_step_limit limit = engine->own_limit;
    for (size_t i = 0; i < scene->body_count; i++) {
        limit_by_body(engine, i, &limit);
    }
    for (size_t i = 0; i < engine->moving.count; i++) {
        limit_by_part(engine, &engine->parts.items[engine->moving.items[i]], &limit);
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        limit_by_joint(engine, i, &limit);
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *it = &scene->couplings[i];
        const sst_link *link = &engine->links[it->joints[0]];
        double mobility = link->mobility[sst_is_angular(link->freedom)];
        sst_limit_step(&limit, spring_step(it->stiffness, it->damping, mobility),
                       scene->joints[it->joints[0]].label, "the stiffness of this coupling");
    }
    return limit;
}
