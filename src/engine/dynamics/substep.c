// One step of one island, in as many substeps as its motion needs.
//
// A substep guesses the velocities, finds the contacts on the way that they lead, and solves for
// better ones until the poses that they give agree with the momenta. It is shortened where
// something turns or swings too fast for it, and it ends at an impact that must be timed.
#include "engine/dynamics/stepper.h"

enum {
    DEEPEST_LEVEL = 10,    // A step has at most 2 to this power of substeps, apart from impacts.
    IMPACT_BUDGET = 30000, // For one step. Each solve costs about its number of rows.
    MOST_REFINEMENTS = 4,  // Of the time of one impact.
    MOST_REBOUNDS = 8,     // At the start of one substep. Each may bring other points to close.
    MOST_SOLVES = 8,       // In one substep.
    MOST_COLLISIONS = 3,
    // Each change of the substep shifts the energy a little, so free motion is slow to lengthen it.
    CALM_IN_FREE_MOTION = 1000,
    CALM_IN_CONTACT = 4
};

// The largest angles in one substep, in radians. The error in energy goes with their squares.
#define LARGEST_SPIN 0.25    // Of any body.
#define LARGEST_ORBIT 0.04   // Of a body's centre about a joint, or of its spin about its momentum.
#define CONTACT_LENIENCE 2.5 // Contacts lose far more energy than that error is.
#define LARGEST_DECAY 0.1    // The share of a velocity that a body's damping takes.
#define HASTE 1.5            // A substep that is longer than this many times its bound is not kept.

// Free motion is followed so many times more finely, down to a substep of this many seconds.
#define REFINEMENT 5
#define FINE_SUBSTEP 1.001e-3

// Of the acceleration in a substep: the uncertainty at which its solves end.
#define FREE_TOLERANCE 1e-4
#define CONTACT_TOLERANCE 1e-2

#define RUNAWAY_SPEED 1e8 // m/s or rad/s.

// What lasts through the substeps of one step.
typedef struct {
    sst_stepper *stepper;
    double remaining;
    int level, calm;
    bool in_contact; // In the last solve.
} island_clock;

// ---- The length of a substep ----

// An urgency is the reciprocal of the longest substep that follows some motion.
static double body_urgency(const sst_engine *engine, uint32_t index, double orbit)
{
    const sst_rigid_body *body = &engine->bodies[index];
    const sst_mass *mass = &engine->assembly.masses[index];
    double urgency = sst_most(body->linear_damping, body->angular_damping) / LARGEST_DECAY;
    urgency = sst_least(urgency, 16 / engine->step);

    // None of the rates below is greater than the spin.
    double spin = sst_length(body->trial.mean.spin);
    if (spin * engine->step < orbit / 16) {
        return urgency;
    }

    sst_vec3 w = sst_mat3_apply(sst_mat3_transpose(body->axes), body->trial.mean.spin);
    sst_vec3 momentum = sst_times(mass->inertia, w);
    double precession = sst_length(sst_cross(w, momentum)) / sst_length(momentum);
    double reach = sqrt(sst_dot(body->lever, body->lever) + mass->inertia.x / mass->mass);
    double swing = body->slides ? spin : sst_length(sst_cross(w, body->lever)) / reach;
    return sst_most(urgency, sst_most(spin / LARGEST_SPIN, sst_most(precession, swing) / orbit));
}

static double trial_urgency(const island_clock *clock)
{
    const sst_stepper *stepper = clock->stepper;
    double orbit = LARGEST_ORBIT * (clock->in_contact ? CONTACT_LENIENCE : 1);
    double urgency = sst_joints_urgency(stepper);
    bool adds_inertia = false;
    for (size_t i = 0; i < stepper->island->count; i++) {
        const sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        for (size_t k = 0; k < tree->bodies.count; k++) {
            adds_inertia |=
                sst_largest(stepper->engine->bodies[tree->bodies.items[k]].added_inertia) > 0;
            urgency =
                sst_most(body_urgency(stepper->engine, tree->bodies.items[k], orbit), urgency);
        }
    }
    if (clock->in_contact) {
        return urgency;
    }

    // Free motion is also given fine substeps before it is given inertia that it does not have.
    return sst_most(urgency,
                    sst_least(adds_inertia ? INFINITY : REFINEMENT * urgency, 1 / FINE_SUBSTEP));
}

static double longest_substep(const island_clock *clock)
{
    return clock->stepper->engine->step / (double)(1 << clock->level);
}

// Deepens the level until it meets an urgency, by at most `most`.
static void hasten(island_clock *clock, double urgency, int most)
{
    while (most-- > 0 && clock->level < DEEPEST_LEVEL && longest_substep(clock) * urgency > 1) {
        clock->level++;
        clock->calm = 0;
    }
}

static void adapt_level(island_clock *clock, double urgency)
{
    hasten(clock, urgency, DEEPEST_LEVEL);
    clock->calm = longest_substep(clock) * urgency < 0.4 ? clock->calm + 1 : 0;
    if (clock->level > 0 &&
        clock->calm > (clock->in_contact ? CALM_IN_CONTACT : CALM_IN_FREE_MOTION)) {
        clock->level--;
        clock->calm = 0;
    }
    clock->calm = SST_MIN(clock->calm, CALM_IN_FREE_MOTION + 1);
}

// ---- One substep ----

static void move_trees(sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_tree_move(stepper->engine, sst_stepper_tree(stepper, i), stepper->span);
    }
    stepper->trial_is_new = true;
}

// Each rate goes on with the milder of its last two accelerations, so that an impact is not
// repeated.
static void predict(sst_stepper *stepper, double span)
{
    stepper->purpose = SST_FOR_POSITIONS;
    stepper->span = span;
    stepper->kick = 0;
    for (size_t i = 0; i < stepper->island->count; i++) {
        const sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        double kick = tree->now.owed + span / 2;
        stepper->kick = sst_most(stepper->kick, kick);
        for (int k = tree->first_dof; k < tree->first_dof + tree->dof_count; k++) {
            sst_dof *dof = &stepper->engine->dofs[k];
            double older = dof->now.accelerations[1];
            double mild =
                sst_clamp(dof->now.accelerations[0], sst_least(older, 0), sst_most(older, 0));
            dof->guess = dof->now.rate + kick * mild;
        }
        sst_tree_steady(stepper, tree);
    }
    move_trees(stepper);
}

static bool has_loaded_contact(const sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->contact_rows.count; i++) {
        if (stepper->system.rows.items[stepper->contact_rows.items[i].row].impulse.x > 0) {
            return true;
        }
    }
    return false;
}

// Solves until the trial agrees with the momenta, and returns the urgency of that motion. It stops
// early where the substep is too long for that.
static double solve(island_clock *clock)
{
    sst_stepper *stepper = clock->stepper;
    for (int solves = 1, collisions = 1;; solves++) {
        if (stepper->trial_is_new) {
            sst_pairs_measure(stepper);
        }
        sst_stepper_begin_system(stepper);
        sst_joints_add_rows(stepper);
        sst_contacts_add_rows(stepper, SST_NO_REBOUND, false);
        double uncertainty = sst_stepper_solve(stepper);
        move_trees(stepper);

        clock->in_contact = has_loaded_contact(stepper);
        double urgency = trial_urgency(clock);
        bool is_hasty = stepper->span * urgency > HASTE && clock->level < DEEPEST_LEVEL;
        if (is_hasty || solves == MOST_SOLVES || !(urgency < RUNAWAY_SPEED)) {
            return urgency;
        }

        if (collisions < MOST_COLLISIONS && sst_contacts_are_stale(stepper)) {
            collisions++;
            sst_pairs_collide(stepper);
        } else if (stepper->is_heap ||
                   !(uncertainty > (clock->in_contact ? CONTACT_TOLERANCE : FREE_TOLERANCE))) {
            return urgency;
        }
    }
}

// Notes how fast the tree's bodies move, and any that moves faster than can be followed.
static void watch_speeds(const sst_stepper *stepper, sst_rigid_tree *tree)
{
    sst_island_signs *signs = &stepper->island->signs;
    tree->speed = 0;
    for (size_t i = 0; i < tree->bodies.count; i++) {
        const sst_rigid_body *body = &stepper->engine->bodies[tree->bodies.items[i]];
        double velocity = sst_length(body->solved.velocity);
        double spin = sst_length(body->solved.spin);
        tree->speed = sst_most(tree->speed, velocity + spin * body->radius);
        if (!(velocity + spin < RUNAWAY_SPEED) && signs->diverged_body == SST_NONE) {
            signs->diverged_body = (int)tree->bodies.items[i];
        }
        if (spin * stepper->span > sst_most(signs->turn, 1)) {
            signs->turn = spin * stepper->span;
            signs->spun_body = (int)tree->bodies.items[i];
        }
    }
}

static void commit(sst_stepper *stepper)
{
    const sst_engine *engine = stepper->engine;
    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        tree->supported = false;
        for (size_t k = 0; k < tree->bodies.count; k++) {
            sst_rigid_body *body = &engine->bodies[tree->bodies.items[k]];
            body->reaction = (sst_vec3){0, 0, 0};
            body->reaction_torque = (sst_vec3){0, 0, 0};
            body->now.geometric_stiffness = (sst_vec3){0, 0, 0};
        }
    }
    sst_joints_commit(stepper);
    sst_contacts_commit(stepper);

    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        sst_tree_add_tension(stepper, tree);
        sst_tree_commit(stepper, tree);
        watch_speeds(stepper, tree);
        for (size_t k = 0; k < tree->parts.count; k++) {
            sst_engine_part *part = &engine->parts.items[tree->parts.items[k]];
            part->travelled += stepper->span * sst_part_follow(engine, part);
        }
    }
    stepper->time += stepper->span;
    stepper->total_kick += stepper->kick;
}

// Shortens the substep to end at its first impact. The way there is curved, so that may take a few
// tries.
static void end_at_impact(sst_stepper *stepper)
{
    for (int i = 0; i < MOST_REFINEMENTS; i++) {
        double share = sst_first_impact(stepper);
        if (share == 1) {
            return;
        }
        sst_spend_on_impact(stepper);
        predict(stepper, sst_most(share * stepper->span, 1e-7 * stepper->engine->step));
        sst_pairs_collide(stepper);
    }
}

static void take_substep(island_clock *clock)
{
    sst_stepper *stepper = clock->stepper;
    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_tree_prepare(stepper->engine, sst_stepper_tree(stepper, i));
    }

    int rebounds = 0;
    for (;;) {
        double count = ceil(clock->remaining / longest_substep(clock) - 1e-3);
        predict(stepper, clock->remaining / sst_most(count, 1));
        sst_pairs_collide(stepper);

        // Where impacts can no longer be timed, they come at the start of their substep.
        bool early = stepper->impact_budget <= 0;
        if (!early && !sst_contacts_rebound(stepper, false)) {
            end_at_impact(stepper);
        }
        if (rebounds < (early ? 1 : MOST_REBOUNDS) && sst_contacts_rebound(stepper, early)) {
            rebounds++;
            sst_resolve_impacts(stepper, early);
            continue;
        }

        sst_island_signs signs = stepper->island->signs;
        double urgency = solve(clock);
        if (stepper->span * urgency > HASTE && clock->level < DEEPEST_LEVEL) {
            // A substep that is far too long overstates the urgency.
            hasten(clock, urgency, 3);
            stepper->island->signs = signs;
            continue;
        }

        commit(stepper);
        clock->remaining -= stepper->span;
        adapt_level(clock, urgency);
        return;
    }
}

// ---- The step ----

static void begin_step(island_clock *clock)
{
    sst_stepper *stepper = clock->stepper;
    const sst_engine *engine = stepper->engine;
    stepper->total_kick = 0;
    stepper->impact_budget = IMPACT_BUDGET;
    stepper->system.rows.count = 0;
    for (size_t i = 0; i < stepper->island->count; i++) {
        sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        sst_tree_save(engine, tree);
        sst_tree_begin_loads(engine, tree);
        clock->level = SST_MAX(clock->level, tree->now.level);
        clock->calm = SST_MIN(clock->calm, tree->now.calm);
    }

    for (size_t i = 0; i < stepper->joints.count; i++) {
        sst_rigid_joint *joint = &engine->joints[stepper->joints.items[i]];
        sst_joint_save(joint);
        joint->now.force = (sst_vec3){0, 0, 0};
        joint->now.torque = (sst_vec3){0, 0, 0};
        joint->now.drive_force = 0;
        sst_stepper_tree(stepper, 0)->restless |= engine->time < joint->animated_until;
    }
    for (size_t i = 0; i < stepper->transmissions.count; i++) {
        sst_transmission *transmission = &engine->transmissions[stepper->transmissions.items[i]];
        transmission->saved = transmission->now;
    }
    for (size_t i = 0; i < stepper->pairs.count; i++) {
        sst_part_pair *pair = &engine->broad_phase.pairs.items[stepper->pairs.items[i]];
        pair->departed.force = 0;
        for (size_t k = 0; k < pair->points.count; k++) {
            pair->points.items[k].memory.load = 0;
        }
    }
}

static void end_tree(const island_clock *clock, sst_rigid_tree *tree)
{
    const sst_engine *engine = clock->stepper->engine;
    sst_tree_end_loads(engine, tree);
    tree->now.level = clock->level;
    tree->now.calm = clock->calm;
    tree->in_heap = clock->stepper->is_heap;
    for (size_t i = 0; i < tree->parts.count; i++) {
        const sst_engine_part *part = &engine->parts.items[tree->parts.items[i]];
        sst_bounds swept = sst_bounds_grow(part->now.bounds, part->now.reach);
        double lenience = tree->in_heap ? part->shape.size / 5 : 0;
        tree->escaped |= part->travelled > part->saved.reach + lenience;
        tree->outgrown |= !sst_bounds_hold(&part->fat, &swept);
    }
}

// The impulses of the step become its mean forces.
static void end_step(const island_clock *clock)
{
    const sst_stepper *stepper = clock->stepper;
    const sst_engine *engine = stepper->engine;
    double rate = 1 / stepper->total_kick;
    for (size_t i = 0; i < stepper->joints.count; i++) {
        sst_joint_phase *now = &engine->joints[stepper->joints.items[i]].now;
        now->force = sst_scale(now->force, rate);
        now->torque = sst_scale(now->torque, rate);
        now->drive_force /= engine->span;
    }
    for (size_t i = 0; i < stepper->pairs.count; i++) {
        sst_part_pair *pair = &engine->broad_phase.pairs.items[stepper->pairs.items[i]];
        pair->departed.force *= rate;
        for (size_t k = 0; k < pair->points.count; k++) {
            pair->points.items[k].memory.load *= rate;
        }
    }
    for (size_t i = 0; i < stepper->island->count; i++) {
        end_tree(clock, sst_stepper_tree(stepper, i));
    }
}

void sst_island_step(sst_stepper *stepper, sst_island *island)
{
    sst_stepper_open(stepper, island);
    island_clock clock = {
        .stepper = stepper, .remaining = stepper->engine->span, .calm = CALM_IN_FREE_MOTION};
    begin_step(&clock);
    while (clock.remaining > 1e-9 * stepper->engine->span &&
           island->signs.diverged_body == SST_NONE) {
        take_substep(&clock);
    }
    end_step(&clock);
}
