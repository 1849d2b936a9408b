// Joints as rows: locks, limits, drives, losses and couplings.
//
// A coordinate's rate is its change from the present poses to the trial ones, so the curvature of
// the motion costs neither drift nor energy.
#include "engine/dynamics/stepper.h"

#define FASTEST_SLIDE 1.0 // m/s: the fastest that an error in a joint is taken out.
#define FASTEST_TURN 4.0  // rad/s

#define OVER_DRIVE 1e7   // How many times as stiff a limit is as its freedom's drive.
#define JAMMED_RATE 1e-5 // m/s or rad/s

// A spring is followed in shorter substeps while the third difference of its coordinate over the
// steps is above this, in metres or radians.
#define NOTABLE_SWING 5e-7
#define SWING_STEP 0.004 // Seconds: the longest step over which that difference is taken.

#define LARGEST_ORBIT 0.04 // Radians in a substep, of the line of a distance joint.

// A joint's coordinates in the present substep.
typedef struct {
    double values[SST_FREEDOMS], rates[SST_FREEDOMS];
    sst_vec3 gradients[SST_FREEDOMS]; // In the world.
    sst_vec3 anchor;
} joint_measure;

// One coordinate of a joint, ready to have rows.
typedef struct {
    sst_stepper *stepper;
    sst_joint_row meaning;
    double value, rate;
} joint_coordinate;

static void measure(const sst_stepper *stepper, int index, joint_measure *result)
{
    const sst_engine *engine = stepper->engine;
    const sst_rigid_joint *joint = &engine->joints[index];
    if (joint->dof >= 0) {
        result->values[joint->freedom] = joint->freedoms[joint->freedom].now.value;
        result->rates[joint->freedom] = engine->dofs[joint->dof].guess;
        result->gradients[joint->freedom] = (sst_vec3){0, 0, 0};
        result->anchor = (sst_vec3){0, 0, 0};
        return;
    }

    const int *bodies = engine->joints[index].bodies;
    sst_body_motion a = sst_stepper_motion(stepper, bodies[0]);
    sst_body_motion b = sst_stepper_motion(stepper, bodies[1]);
    sst_pose first = sst_pose_mul(a.start, joint->frames[0]);
    sst_pose second = sst_pose_mul(b.start, joint->frames[1]);
    sst_pose relative = sst_pose_in(first, second);
    double twist = joint->freedoms[SST_ROT_X + joint->twist].now.value;
    sst_joint_measure(relative, joint->twist, twist, result->values);
    sst_joint_gradients(relative, joint->twist, result->values, result->gradients);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        result->gradients[i] = sst_rotate(first.orientation, result->gradients[i]);
    }
    result->anchor = second.position;

    if (stepper->span > 0) {
        double next[SST_FREEDOMS];
        relative = sst_pose_in(sst_pose_mul(a.end, joint->frames[0]),
                               sst_pose_mul(b.end, joint->frames[1]));
        sst_joint_measure(relative, joint->twist, result->values[SST_ROT_X + joint->twist], next);
        for (int i = 0; i < SST_FREEDOMS; i++) {
            result->rates[i] = (next[i] - result->values[i]) / stepper->span;
        }
        return;
    }

    sst_vec3 slide = sst_sub(sst_velocity_at(b.mean, sst_sub(second.position, b.start.position)),
                             sst_velocity_at(a.mean, sst_sub(second.position, a.start.position)));
    sst_vec3 spin = sst_sub(b.mean.spin, a.mean.spin);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        result->rates[i] = sst_dot(result->gradients[i], sst_is_angular(i) ? spin : slide);
    }
}

static joint_coordinate coordinate_of(sst_stepper *stepper, int joint, int freedom,
                                      const joint_measure *measured)
{
    return (joint_coordinate){stepper,
                              {.joint = joint,
                               .freedom = freedom,
                               .angular = sst_is_angular(freedom),
                               .along = measured->gradients[freedom],
                               .anchor = measured->anchor},
                              measured->values[freedom],
                              measured->rates[freedom]};
}

// ---- Rows ----

static int unknown_of(const sst_engine *engine, int joint)
{
    const sst_rigid_tree *tree = sst_tree_at(engine, (size_t)engine->joints[joint].tree);
    return sst_unknown_of(tree, engine->joints[joint].dof);
}

static void add_terms(sst_stepper *stepper, const sst_joint_row *meaning, double factor)
{
    const sst_engine *engine = stepper->engine;
    const int *bodies = engine->joints[meaning->joint].bodies;
    sst_mat3 axes = {.x = meaning->along};
    if (engine->joints[meaning->joint].dof >= 0) {
        int unknown = unknown_of(engine, meaning->joint);
        sst_system_term(&stepper->system, unknown / SST_BLOCK)->j[0].at[unknown % SST_BLOCK] +=
            factor;
    } else if (meaning->angular) {
        sst_add_angular_terms(stepper, bodies, &axes, factor);
    } else {
        sst_add_linear_terms(stepper, bodies, meaning->anchor, &axes, factor);
    }
}

// Adds a row with no law yet. `force` is where the state keeps the row's force, and may be NULL.
static sst_row *open_row(const joint_coordinate *it, sst_joint_role role, double *force)
{
    sst_stepper *stepper = it->stepper;
    SST_PUSH(&stepper->joint_rows, it->meaning);
    sst_joint_row *meaning = &stepper->joint_rows.items[stepper->joint_rows.count - 1];
    meaning->row = stepper->system.rows.count;
    meaning->role = role;
    meaning->force = force;

    sst_row *row = sst_system_add_row(&stepper->system, SST_RANGE_ROW);
    row->base.x = it->rate;
    row->impulse.x = force ? *force * stepper->kick : 0;
    if (meaning->freedom != SST_NONE && stepper->engine->joints[meaning->joint].dof >= 0) {
        row->unknown = unknown_of(stepper->engine, meaning->joint);
    } else {
        add_terms(stepper, meaning, 1);
    }
    return row;
}

static void set_range(sst_row *row, double stiffness, double low, double high)
{
    row->stiffness = stiffness;
    row->low = low;
    row->high = high;
}

// A limit must also outweigh the freedom's own drive, which acts as a mass of k h² + c h.
static double stiffness_of(const joint_coordinate *it)
{
    const sst_engine *engine = it->stepper->engine;
    const sst_rigid_joint *joint = &engine->joints[it->meaning.joint];
    double stiffness = joint->stiffness[it->meaning.angular];
    if (it->meaning.freedom == SST_NONE) {
        return stiffness;
    }

    const sst_rigid_freedom *freedom = &joint->freedoms[it->meaning.freedom];
    const sst_drive *drive = &freedom->controls.drive;
    double mass = (drive->stiffness * engine->step + drive->damping) * engine->step;
    if (!drive->enabled || freedom->low > freedom->high) {
        return stiffness;
    }
    return stiffness + OVER_DRIVE * (drive->acceleration ? mass / freedom->mobility : mass);
}

// The rate at which an error is taken out. Velocities at one pose leave the error as it is.
static double bias_rate(const joint_coordinate *it, double error)
{
    if (it->stepper->purpose != SST_FOR_POSITIONS) {
        return 0;
    }
    double fastest = it->meaning.angular ? FASTEST_TURN : FASTEST_SLIDE;
    return sst_clamp(-error / (SST_RELAXATION_STEPS * it->stepper->engine->step), -fastest,
                     fastest);
}

static void add_lock(const joint_coordinate *it, double at)
{
    double rate = bias_rate(it, it->value - at);
    set_range(open_row(it, SST_LOCK_ROLE, NULL), stiffness_of(it), rate, rate);
}

// The greatest rate towards a limit that is `room` away.
static double approach_rate(const joint_coordinate *it, double room, double force)
{
    const sst_stepper *stepper = it->stepper;
    if (stepper->purpose != SST_FOR_POSITIONS) {
        return room < 1e-9 ? 0 : INFINITY;
    }
    if (room >= 0) {
        return room / stepper->span;
    }

    // A joint may start beyond a limit that other joints keep out of its reach. That limit has
    // yielded by as much as was asked of it. It is asked for little from then on, and not with an
    // enormous force.
    int freedom = it->meaning.freedom;
    bool is_jammed = freedom != SST_NONE &&
                     !stepper->engine->joints[it->meaning.joint].freedoms[freedom].now.was_within &&
                     fabs(force) * stepper->kick / stiffness_of(it) > JAMMED_RATE / 2;
    return is_jammed ? sst_most(-bias_rate(it, room), -JAMMED_RATE) : -bias_rate(it, room);
}

static void add_limits(const joint_coordinate *it, double low, double high, double max_speed,
                       double *force)
{
    if (low == high) {
        add_lock(it, low);
        return;
    }
    double least = sst_clamp(-approach_rate(it, it->value - low, *force), -max_speed, max_speed);
    double most = sst_clamp(approach_rate(it, high - it->value, *force), -max_speed, max_speed);
    set_range(open_row(it, SST_LIMIT_ROLE, force), stiffness_of(it), least, most);
}

// Gives the last row a spring's law, and adds the half of its last impulse that is still owed.
static void finish_spring(sst_stepper *stepper, const sst_spring *spring)
{
    sst_system *system = &stepper->system;
    sst_row *row = &system->rows.items[system->rows.count - 1];
    if (stepper->purpose == SST_FOR_POSITIONS) {
        sst_row_apply(system, row, (sst_vec3){spring->owed * spring->last_force, 0, 0},
                      system->impulse);
    }
    sst_spring_set_row(stepper, spring, &stepper->joint_rows.items[stepper->joint_rows.count - 1]);

    // A spring that has no time to act, or no force to act with, is an open row.
    if (!(row->stiffness > 0 && row->cap > 0)) {
        set_range(row, 1, -INFINITY, INFINITY);
        row->cap = INFINITY;
    }
}

static sst_spring spring_of(const sst_rigid_joint *joint, int freedom, const sst_drive *law,
                            double last_force)
{
    double mobility = joint->freedoms[freedom].mobility;
    return (sst_spring){.law = law,
                        .scale = law->acceleration ? 1 / mobility : 1,
                        .mobility = mobility,
                        .last_rate = joint->freedoms[freedom].now.rate,
                        .last_force = last_force,
                        .owed = joint->now.owed};
}

static void add_spring(const joint_coordinate *it, sst_joint_role role, const sst_drive *law,
                       double *force)
{
    sst_rigid_joint *joint = &it->stepper->engine->joints[it->meaning.joint];
    sst_spring spring = spring_of(joint, it->meaning.freedom, law, *force);
    spring.value = it->value;
    spring.cursors = joint->freedoms[it->meaning.freedom].controls.cursors;
    open_row(it, role, force);
    finish_spring(it->stepper, &spring);
}

static void add_freedom(const joint_coordinate *it)
{
    const sst_stepper *stepper = it->stepper;
    int index = it->meaning.freedom;
    sst_rigid_freedom *freedom = &stepper->engine->joints[it->meaning.joint].freedoms[index];
    const sst_freedom_controls *controls = &freedom->controls;
    sst_freedom_state *state = &freedom->now;
    if (freedom->low > freedom->high) {
        add_lock(it, 0);
        return;
    }
    if (stepper->purpose == SST_FOR_LOCKS) {
        return;
    }

    if (isfinite(freedom->low) || isfinite(freedom->high) || isfinite(freedom->max_speed)) {
        add_limits(it, freedom->low, freedom->high, freedom->max_speed, &state->limit_force);
    }
    if (controls->drive.enabled || state->drive_force != 0) {
        static const sst_drive idle = {.max_force = INFINITY};
        add_spring(it, SST_DRIVE_ROLE, controls->drive.enabled ? &controls->drive : &idle,
                   &state->drive_force);
    }
    if (freedom->damping > 0) {
        sst_drive damper = {.damping = freedom->damping, .max_force = INFINITY};
        add_spring(it, SST_SPRING_ROLE, &damper, &state->damper_force);
    }

    // An armature A resists a change of rate with the impulse A (r_last - r).
    if (controls->armature > 0) {
        set_range(open_row(it, SST_LOCK_ROLE, NULL), controls->armature, state->rate, state->rate);
    }
    if (freedom->friction > 0 && stepper->kick > 0) {
        sst_row *row = open_row(it, SST_LIMIT_ROLE, &state->friction_force);
        set_range(row, stiffness_of(it), 0, 0);
        row->cap = stepper->kick * freedom->friction;
    }
}

// The swing s stays in the ellipse Σ (s_i / limit_i)² <= 1. Leaning towards the next axis is a turn
// about the last.
static void add_cone(sst_stepper *stepper, int index, const joint_measure *measured)
{
    const sst_joint *joint = &stepper->engine->scene->joints[index];
    double now = 0;
    double next = 0;
    double slope = 0;
    double rate = 0;
    sst_vec3 along = {0};
    for (int i = 0; i < 2; i++) {
        int freedom = SST_ROT_X + (joint->axis + 2 - i) % 3;
        double limit = sst_most(joint->cone[i], 1e-4);
        double part = measured->values[freedom] / limit;
        now = hypot(now, part);
        next = hypot(next, part + stepper->span * measured->rates[freedom] / limit);
        slope = hypot(slope, part / limit);
        rate += measured->rates[freedom] * part / limit;
        along = sst_add_scaled(along, measured->gradients[freedom], part / limit);
    }
    if (!(slope > 0)) {
        return;
    }

    double radians = now / slope; // In one unit of the ellipse, across its rim.
    joint_coordinate it = coordinate_of(stepper, index, SST_ROT_X, measured);
    it.meaning.freedom = SST_NONE;
    it.meaning.along = sst_scale(along, 1 / slope);
    it.value = now * radians;
    it.rate = stepper->span > 0 ? (next - now) * radians / stepper->span : rate / slope;
    add_limits(&it, -INFINITY, radians, INFINITY, &stepper->engine->joints[index].now.cone_force);
}

static void add_joint(sst_stepper *stepper, int index)
{
    unsigned acting = stepper->engine->joints[index].acting;
    joint_measure measured;
    measure(stepper, index, &measured);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (acting & 1U << i) {
            joint_coordinate it = coordinate_of(stepper, index, i, &measured);
            add_freedom(&it);
        }
    }
    if ((acting & SST_CONE_ACTS) && stepper->purpose != SST_FOR_LOCKS) {
        add_cone(stepper, index, &measured);
    }
}

// x₀ + gearing x₁ + offset = 0
static void add_coupling(sst_stepper *stepper, size_t index)
{
    const sst_engine *engine = stepper->engine;
    const sst_coupling *described = &engine->scene->couplings[index];
    sst_rigid_coupling *coupling = &engine->couplings[index];
    joint_coordinate sides[2];
    double mobility = 0;
    for (int side = 0; side < 2; side++) {
        const sst_rigid_joint *joint = &engine->joints[described->joints[side]];
        joint_measure measured;
        measure(stepper, described->joints[side], &measured);
        sides[side] = coordinate_of(stepper, described->joints[side], joint->freedom, &measured);
        double gearing = side ? described->gearing : 1;
        mobility += gearing * gearing * joint->freedoms[joint->freedom].mobility;
    }

    joint_coordinate it = sides[0];
    it.meaning.freedom = SST_NONE;
    it.value += described->gearing * sides[1].value + coupling->offset;
    it.rate += described->gearing * sides[1].rate;
    if (described->stiffness + described->damping == 0) {
        add_lock(&it, 0);
        add_terms(stepper, &sides[1].meaning, described->gearing);
        return;
    }

    const sst_rigid_joint *first = &engine->joints[described->joints[0]];
    const sst_rigid_joint *second = &engine->joints[described->joints[1]];
    sst_drive law = {
        .stiffness = described->stiffness, .damping = described->damping, .max_force = INFINITY};
    open_row(&it, SST_SPRING_ROLE, &coupling->force);
    add_terms(stepper, &sides[1].meaning, described->gearing);
    finish_spring(
        stepper,
        &(sst_spring){.law = &law,
                      .scale = 1,
                      .mobility = mobility,
                      .value = it.value,
                      .last_rate = first->freedoms[first->freedom].now.rate +
                                   described->gearing * second->freedoms[second->freedom].now.rate,
                      .last_force = coupling->force,
                      .owed = first->now.owed});
}

void sst_joints_add_rows(sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->joints.count; i++) {
        if (stepper->engine->joints[stepper->joints.items[i]].acting) {
            add_joint(stepper, (int)stepper->joints.items[i]);
        }
    }
    for (size_t i = 0; stepper->purpose != SST_FOR_LOCKS && i < stepper->couplings.count; i++) {
        add_coupling(stepper, stepper->couplings.items[i]);
    }
}

// ---- After the solve ----

// The force of a joint outside the trees counts towards breaking it, and towards tension.
static void note_reaction(const sst_stepper *stepper, const sst_joint_row *meaning, double impulse)
{
    const sst_engine *engine = stepper->engine;
    sst_joint_phase *now = &engine->joints[meaning->joint].now;
    if (meaning->angular) {
        now->torque = sst_add_scaled(now->torque, meaning->along, impulse);
        return;
    }

    now->force = sst_add_scaled(now->force, meaning->along, impulse);
    for (int side = 0; side < 2 && stepper->span > 0; side++) {
        int index = engine->joints[meaning->joint].bodies[side];
        sst_rigid_body *body = &engine->bodies[index];
        if (body->last_dof >= 0) {
            sst_vec3 force = sst_scale(meaning->along, (side ? impulse : -impulse) / stepper->kick);
            sst_vec3 lever =
                sst_mat3_apply(body->axes, engine->joints[meaning->joint].frames[side].position);
            body->reaction = sst_add(body->reaction, force);
            sst_add_tension(body, force, lever);
        }
    }
}

// A spring that has no damping of its own loses energy only where it is made to settle.
static void note_drive(const sst_stepper *stepper, const sst_joint_row *meaning, double rate)
{
    sst_rigid_joint *joint = &stepper->engine->joints[meaning->joint];
    const sst_drive *drive = &joint->freedoms[meaning->freedom].controls.drive;
    sst_freedom_state *state = &joint->freedoms[meaning->freedom].now;
    joint->now.drive_force += stepper->span * state->drive_force;
    state->acceleration = (rate - state->rate) / stepper->kick;

    if (meaning->overdamping > 0 && !drive->acceleration && !drive->positions.count) {
        double stretch = state->value - drive->position;
        joint->now.spring_energy =
            sst_most(joint->now.spring_energy, drive->stiffness * stretch * stretch / 2);
        joint->now.lost_energy += meaning->overdamping * rate * rate * stepper->span;
        stepper->island->signs.settled_joint = meaning->joint;
    }
}

static void commit_row(const sst_stepper *stepper, const sst_joint_row *meaning)
{
    const sst_row *row = &stepper->system.rows.items[meaning->row];
    const sst_rigid_joint *joint = &stepper->engine->joints[meaning->joint];
    double impulse = row->impulse.x;
    if (stepper->span > 0 && meaning->role >= SST_DRIVE_ROLE) {
        impulse += joint->now.owed * *meaning->force;
        *meaning->force = sst_spring_force(stepper, meaning);
    } else if (stepper->span > 0 && meaning->force) {
        *meaning->force = impulse / stepper->kick;
    }

    if (meaning->role == SST_LIMIT_ROLE && meaning->freedom != SST_NONE) {
        sst_rigid_freedom *freedom =
            &stepper->engine->joints[meaning->joint].freedoms[meaning->freedom];
        freedom->now.was_within |=
            freedom->now.value > freedom->low - 1e-6 && freedom->now.value < freedom->high + 1e-6;
    }
    if (stepper->span > 0 && meaning->role == SST_DRIVE_ROLE) {
        note_drive(stepper, meaning, row->rate.x);
    }
    if (!joint->in_tree && impulse != 0) {
        note_reaction(stepper, meaning, impulse);
    }
}

// Follows the coordinates to the trial poses, so that a twist counts its whole turns.
static void commit_coordinates(const sst_stepper *stepper, size_t index)
{
    const sst_engine *engine = stepper->engine;
    sst_rigid_joint *joint = &engine->joints[index];
    sst_rigid_freedom *freedoms = joint->freedoms;
    joint->now.owed = stepper->span / 2;
    if (joint->dof >= 0) {
        freedoms[joint->freedom].now.rate = engine->dofs[joint->dof].guess;
        freedoms[joint->freedom].now.value += stepper->span * freedoms[joint->freedom].now.rate;
    } else if (stepper->span > 0 && engine->scene->joints[index].type != SST_FIXED_JOINT) {
        const int *bodies = engine->joints[index].bodies;
        sst_pose first = sst_pose_mul(sst_stepper_motion(stepper, bodies[0]).end, joint->frames[0]);
        sst_pose second =
            sst_pose_mul(sst_stepper_motion(stepper, bodies[1]).end, joint->frames[1]);
        double values[SST_FREEDOMS];
        sst_joint_measure(sst_pose_in(first, second), joint->twist,
                          freedoms[SST_ROT_X + joint->twist].now.value, values);
        for (int i = 0; i < SST_FREEDOMS; i++) {
            freedoms[i].now.rate = (values[i] - freedoms[i].now.value) / stepper->span;
            freedoms[i].now.value = values[i];
        }
    }
}

void sst_joints_commit(sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->joint_rows.count; i++) {
        commit_row(stepper, &stepper->joint_rows.items[i]);
    }
    for (size_t i = 0; i < stepper->joints.count; i++) {
        commit_coordinates(stepper, stepper->joints.items[i]);
    }

    // An impact changes rates with no change of pose.
    for (size_t i = 0; stepper->span == 0 && i < stepper->joint_rows.count; i++) {
        const sst_joint_row *meaning = &stepper->joint_rows.items[i];
        if (meaning->freedom != SST_NONE) {
            stepper->engine->joints[meaning->joint].freedoms[meaning->freedom].now.rate =
                stepper->system.rows.items[meaning->row].rate.x;
        }
    }
}

// The line of a distance joint turns at v / d. Its tension T swings the bodies across that line at
// √(T / (m d)).
static double line_urgency(const sst_stepper *stepper, const sst_joint_row *meaning)
{
    const sst_engine *engine = stepper->engine;
    const int *bodies = engine->joints[meaning->joint].bodies;
    double distance = engine->joints[meaning->joint].freedoms[SST_DISTANCE].now.value;
    double tension = fabs(stepper->system.rows.items[meaning->row].impulse.x) / stepper->kick;
    if (!(tension > 0 && distance > 1e-4)) {
        return 0;
    }

    double mobility = 0;
    for (int side = 0; side < 2; side++) {
        if (engine->bodies[bodies[side]].last_dof >= 0) {
            mobility += 1 / engine->assembly.masses[bodies[side]].mass;
        }
    }
    sst_vec3 velocity = sst_sub(sst_stepper_motion(stepper, bodies[1]).mean.velocity,
                                sst_stepper_motion(stepper, bodies[0]).mean.velocity);
    double orbit = sst_length(sst_cross(velocity, meaning->along)) / distance;
    return sst_most(orbit / LARGEST_ORBIT, sqrt(4 * tension * mobility / distance));
}

double sst_joints_urgency(const sst_stepper *stepper)
{
    const sst_engine *engine = stepper->engine;
    double step = sst_least(engine->step, SWING_STEP);
    double cube = step * step * step;
    double urgency = 0;
    for (size_t i = 0; i < stepper->joint_rows.count; i++) {
        const sst_joint_row *meaning = &stepper->joint_rows.items[i];
        const sst_rigid_joint *joint = &engine->joints[meaning->joint];
        if (meaning->freedom == SST_DISTANCE) {
            urgency = sst_most(urgency, line_urgency(stepper, meaning));
        }
        if (meaning->role != SST_DRIVE_ROLE) {
            continue;
        }

        const sst_freedom_state *state = &joint->freedoms[meaning->freedom].now;
        double rate = stepper->system.rows.items[meaning->row].rate.x;
        double acceleration = (rate - state->rate) / stepper->kick;
        if (fabs(acceleration - state->acceleration) * cube > NOTABLE_SWING * stepper->kick) {
            sst_spring spring = spring_of(joint, meaning->freedom,
                                          &joint->freedoms[meaning->freedom].controls.drive, 0);
            urgency = sst_most(urgency, sst_spring_urgency(engine, &spring));
        }
    }
    return urgency;
}

// Each freedom that is not locked gets a row with the stiffness of its armature.
void sst_joints_weigh(sst_stepper *stepper)
{
    const sst_engine *engine = stepper->engine;
    size_t first = stepper->joint_rows.count;
    for (size_t i = 0; i < stepper->joints.count; i++) {
        int index = (int)stepper->joints.items[i];
        const sst_rigid_joint *joint = &engine->joints[index];
        joint_measure measured;
        measure(stepper, index, &measured);
        for (int k = 0; k < SST_FREEDOMS; k++) {
            if (!sst_is_locked(&engine->scene->joints[index].freedoms[k]) &&
                (joint->dof < 0 || k == joint->freedom)) {
                joint_coordinate it = coordinate_of(stepper, index, k, &measured);
                if (joint->dof >= 0) {
                    it.rate = 0; // The guess holds the solution already.
                }
                open_row(&it, SST_LOCK_ROLE, NULL)->stiffness =
                    joint->freedoms[k].controls.armature;
            }
        }
    }
    if (first == stepper->joint_rows.count) {
        return;
    }

    const double *mobilities = sst_system_mobilities(&stepper->system);
    for (size_t i = first; i < stepper->joint_rows.count; i++) {
        const sst_joint_row *meaning = &stepper->joint_rows.items[i];
        const sst_row *row = &stepper->system.rows.items[meaning->row];
        sst_rigid_joint *joint = &engine->joints[meaning->joint];
        joint->freedoms[meaning->freedom].mobility =
            sst_most(mobilities[meaning->row], 1 / joint->stiffness[meaning->angular]);
        joint->freedoms[meaning->freedom].now.rate =
            row->base.x + sst_row_times(&stepper->system, row, stepper->system.change).x;
    }
}
