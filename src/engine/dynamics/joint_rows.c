// Joints as rows: locks, limits, drives, springs and losses.
#include "engine/dynamics/coordinate.h"

#define OVER_DRIVE 1e7     // How many times as stiff a limit is as its freedom's drive.
#define LEAST_DROOP 1e-4   // Of a drive's top speed, under its greatest force.
#define STICKING_RATE 1e-4 // m/s or rad/s: below it, static friction holds.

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

    // Of a joint that `spins`.
    sst_quat relative;
    sst_vec3 spin_axes[3]; // In the world.
    double spins[3];
} joint_measure;

// The mean spins with which a joint goes from one rotation to another in a substep.
static void measure_spins(const sst_stepper *stepper, const sst_joint *joint, sst_quat from,
                          sst_quat to, double spins[3])
{
    sst_vec3 axes[3];
    sst_joint_spin_axes(joint, from, axes);
    sst_vec3 turn = sst_turn_between(from, to);
    for (int i = 0; i < 3; i++) {
        spins[i] = sst_dot(axes[i], turn) / stepper->span;
    }
}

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
    result->relative = relative.orientation;

    const sst_joint *described = &engine->scene->joints[index];
    if (joint->spins) {
        sst_joint_spin_axes(described, relative.orientation, result->spin_axes);
        for (int i = 0; i < 3; i++) {
            result->spin_axes[i] = sst_rotate(first.orientation, result->spin_axes[i]);
            result->spins[i] = sst_dot(result->spin_axes[i], sst_sub(b.mean.spin, a.mean.spin));
        }
    }

    if (stepper->span > 0) {
        double next[SST_FREEDOMS];
        relative = sst_pose_in(sst_pose_mul(a.end, joint->frames[0]),
                               sst_pose_mul(b.end, joint->frames[1]));
        sst_joint_measure(relative, joint->twist, result->values[SST_ROT_X + joint->twist], next);
        for (int i = 0; i < SST_FREEDOMS; i++) {
            result->rates[i] = (next[i] - result->values[i]) / stepper->span;
        }
        if (joint->spins) {
            measure_spins(stepper, described, result->relative, relative.orientation,
                          result->spins);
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

// A limit must also outweigh the freedom's own drive, which acts as a mass of k h² + c h.
static double stiffness_of(const sst_engine *engine, const sst_rigid_joint *joint, int index)
{
    const sst_rigid_freedom *freedom = &joint->freedoms[index];
    const sst_drive *drive = &freedom->controls.drive;
    double stiffness = joint->stiffness[sst_is_angular(index)];
    if (!drive->enabled || freedom->low > freedom->high) {
        return stiffness;
    }

    double mass = (drive->stiffness * engine->step + drive->damping) * engine->step;
    return stiffness + OVER_DRIVE * (drive->acceleration ? mass / freedom->mobility : mass);
}

static sst_coordinate coordinate_of(sst_stepper *stepper, int index, int freedom,
                                    const joint_measure *measured)
{
    const sst_rigid_joint *joint = &stepper->engine->joints[index];
    return (sst_coordinate){.stepper = stepper,
                            .meaning = {.joint = index,
                                        .freedom = freedom,
                                        .angular = sst_is_angular(freedom),
                                        .along = measured->gradients[freedom],
                                        .anchor = measured->anchor,
                                        .label = &stepper->engine->scene->joints[index].label,
                                        .owed = joint->now.owed},
                            .value = measured->values[freedom],
                            .rate = measured->rates[freedom],
                            .last_rate = joint->freedoms[freedom].now.rate,
                            .mobility = joint->freedoms[freedom].mobility,
                            .stiffness = stiffness_of(stepper->engine, joint, freedom),
                            .started_outside = !joint->freedoms[freedom].now.was_within};
}

// The twist and the swing are singular where a joint has swung by half a turn. What acts on speed
// alone therefore acts on the freedom's spin. For a hinge or a slider that is the coordinate
// itself.
static sst_coordinate spin_of(const sst_coordinate *it, const joint_measure *measured)
{
    const sst_rigid_joint *joint = &it->stepper->engine->joints[it->meaning.joint];
    sst_coordinate spin = *it;
    spin.meaning.spins = true;
    spin.meaning.along = measured->spin_axes[it->meaning.freedom - SST_ROT_X];
    spin.rate = measured->spins[it->meaning.freedom - SST_ROT_X];
    spin.last_rate = joint->freedoms[it->meaning.freedom].now.spin;
    spin.mobility = joint->freedoms[it->meaning.freedom].spin_mobility;
    return spin;
}

// Where the state keeps the rate of a row that acts on one freedom.
static double *rate_of(const sst_engine *engine, const sst_joint_row *meaning)
{
    sst_freedom_state *state = &engine->joints[meaning->joint].freedoms[meaning->freedom].now;
    return meaning->spins ? &state->spin : &state->rate;
}

sst_coordinate sst_freedom_coordinate(sst_stepper *stepper, int joint, int freedom)
{
    joint_measure measured;
    measure(stepper, joint, &measured);
    return coordinate_of(stepper, joint, freedom, &measured);
}

// ---- Rows ----

// While the drive brakes, only its resistance bounds it, so that it can stop from its top speed.
static void keep_to_envelope(const sst_coordinate *it, const sst_drive *drive, sst_spring *spring,
                             sst_drive *law)
{
    if (drive->resistance > 0 && isfinite(drive->max_force)) {
        double braking = sst_most(drive->max_force - drive->resistance * fabs(it->rate), 0);
        *(it->rate > 0 ? &spring->low : &spring->high) = it->rate > 0 ? -braking : braking;
        sst_spring_keep_to_line(it->stepper, spring, it->rate,
                                (sst_motor_line){drive->max_force, drive->resistance, false}, law);
    }

    // With no droop, the line is as steep as a limit, or as the solve can resolve within the
    // bounds.
    if (drive->no_load_speed > 0) {
        double steepest = sst_least(it->stiffness / it->stepper->engine->step,
                                    drive->max_force / (LEAST_DROOP * drive->no_load_speed));
        double slope = sst_least(1 / drive->droop, steepest);
        sst_spring_keep_to_line(it->stepper, spring, it->rate,
                                (sst_motor_line){slope * drive->no_load_speed, slope, false}, law);
    }
}

static void add_law(const sst_coordinate *it, sst_rigid_freedom *freedom, const sst_drive *drive)
{
    sst_spring spring = sst_spring_on(it, drive, freedom->now.drive_force);
    spring.cursors = freedom->controls.cursors;

    sst_drive line;
    if (drive->resistance + drive->no_load_speed > 0) {
        keep_to_envelope(it, drive, &spring, &line);
    }
    sst_add_spring(it, SST_DRIVE_ROLE, &spring, &freedom->now.drive_force);
}

// Whether three drives hold a ball at an orientation. Limits on its freedoms may bar the shortest
// way there, so such a joint keeps to its coordinates.
static bool holds_orientation(const sst_rigid_joint *joint)
{
    bool holds = joint->spins;
    for (int i = SST_ROT_X; holds && i < SST_DISTANCE; i++) {
        const sst_rigid_freedom *freedom = &joint->freedoms[i];
        holds = freedom->low == -INFINITY && freedom->high == INFINITY &&
                freedom->controls.drive.enabled && freedom->controls.drive.stiffness > 0;
    }
    return holds;
}

// The drives of such a ball are one spring, with the energy eᵀ K e / 2, where e is the shortest
// turn from the target to the present. Its torque in the second frame's axes is minus the gradient
//   K e - e × K e / 2 + c e × (e × K e),   c = 1 / |e|² - cot(|e| / 2) / (2 |e|).
// That is never singular, as the twist and the swing are. Returns one axis's law on its spin.
static sst_drive orienting_law(const sst_coordinate *spin, const joint_measure *measured)
{
    const sst_stepper *stepper = spin->stepper;
    const sst_rigid_joint *joint = &stepper->engine->joints[spin->meaning.joint];
    double middle = stepper->time + stepper->span / 2;
    double targets[SST_FREEDOMS] = {0};
    double gains[3];
    for (int i = SST_ROT_X; i < SST_DISTANCE; i++) {
        const sst_drive *drive = &joint->freedoms[i].controls.drive;
        targets[i] = sst_track_at(drive->positions, middle, drive->position);
        gains[i - SST_ROT_X] = drive->stiffness;
    }

    // The torque is that of the middle of the substep, where the guessed spins lead.
    double half = stepper->span / 2;
    sst_vec3 turn =
        sst_scale((sst_vec3){measured->spins[0], measured->spins[1], measured->spins[2]}, half);
    sst_quat relative = sst_quat_mul(measured->relative, sst_quat_from_turn(turn));
    sst_quat target = sst_joint_place(joint->twist, targets).orientation;
    sst_vec3 error = sst_unrotate(target, sst_turn_between(target, relative));
    double angle = sst_length(error);
    double c = angle < 1e-2 ? 1.0 / 12 : 1 / (angle * angle) - 1 / (2 * angle * tan(angle / 2));
    sst_vec3 pull = sst_times((sst_vec3){gains[0], gains[1], gains[2]}, error);
    sst_vec3 across = sst_cross(error, pull);
    pull = sst_add_scaled(sst_add_scaled(pull, across, -0.5), sst_cross(error, across), c);

    sst_drive law = joint->freedoms[spin->meaning.freedom].controls.drive;
    law.position = spin->value + half * spin->rate -
                   sst_component(pull, spin->meaning.freedom - SST_ROT_X) / law.stiffness;
    law.positions = (sst_track){0};
    return law;
}

// A drive that is switched off still owes half of its last impulse.
static void add_drive(const sst_coordinate *it, const sst_coordinate *spin,
                      const joint_measure *measured, sst_rigid_freedom *freedom)
{
    static const sst_drive idle = {.max_force = INFINITY};
    const sst_drive *drive = &freedom->controls.drive;
    if (spin != it && holds_orientation(&it->stepper->engine->joints[it->meaning.joint])) {
        sst_drive law = orienting_law(spin, measured);
        add_law(spin, freedom, &law);
    } else {
        add_law(drive->stiffness > 0 ? it : spin, freedom, drive->enabled ? drive : &idle);
    }
}

static double friction_of(const sst_coordinate *it, const sst_freedom *described)
{
    const sst_rigid_joint *joint = &it->stepper->engine->joints[it->meaning.joint];
    double force = joint->in_tree ? joint->now.borne_force : sst_length(joint->saved.force);
    double torque = joint->in_tree ? joint->now.borne_torque : sst_length(joint->saved.torque);
    double at_rest = fabs(it->last_rate) < STICKING_RATE ? described->static_friction : 0;
    return sst_most(described->friction, at_rest) + described->friction_per_force * force +
           described->friction_per_torque * torque;
}

// As in MuJoCo, the spring of a ball pulls along the shortest turn back to its rest.
static double stretch_of(const sst_coordinate *spin, const joint_measure *measured)
{
    const sst_joint *joint = &spin->stepper->engine->scene->joints[spin->meaning.joint];
    double rests[SST_FREEDOMS] = {0};
    for (int i = SST_ROT_X; i < SST_DISTANCE; i++) {
        rests[i] = sst_is_locked(&joint->freedoms[i]) ? 0 : joint->freedoms[i].rest;
    }
    if (sst_joint_unlocked(joint, SST_ROT_X) < 3) {
        return spin->value - rests[spin->meaning.freedom];
    }

    sst_quat rest = sst_joint_place(sst_joint_twist(joint), rests).orientation;
    sst_vec3 turn = sst_unrotate(rest, sst_turn_between(rest, measured->relative));
    return sst_component(turn, spin->meaning.freedom - SST_ROT_X);
}

static void add_limits(const sst_coordinate *it, const sst_coordinate *spin,
                       sst_rigid_freedom *freedom)
{
    sst_freedom_state *state = &freedom->now;
    double hard[2] = {freedom->low, freedom->high};
    if (freedom->is_elaborate && (isfinite(hard[0]) || isfinite(hard[1]))) {
        const sst_freedom *described =
            &it->stepper->engine->scene->joints[it->meaning.joint].freedoms[it->meaning.freedom];
        if (isfinite(described->limit_stiffness)) {
            sst_add_slack_spring(it, hard, described->limit_stiffness, described->limit_damping,
                                 &state->soft_limit_force);
            hard[0] = -INFINITY;
            hard[1] = INFINITY;
        }
    }

    double max_speed = freedom->max_speed;
    if (spin != it && isfinite(max_speed)) {
        sst_add_limits(spin, -INFINITY, INFINITY, max_speed, &state->speed_limit_force);
        max_speed = INFINITY;
    }
    if (isfinite(hard[0]) || isfinite(hard[1]) || isfinite(max_speed)) {
        sst_add_limits(it, hard[0], hard[1], max_speed, &state->limit_force);
    }
}

// A freedom's own spring, damper, armature and friction.
static void add_losses(const sst_coordinate *spin, const joint_measure *measured,
                       sst_rigid_freedom *freedom)
{
    sst_freedom_state *state = &freedom->now;
    sst_drive passive = {.damping = freedom->damping, .max_force = INFINITY};
    double friction = freedom->friction;
    if (freedom->is_elaborate) {
        const sst_scene *scene = spin->stepper->engine->scene;
        const sst_freedom *described =
            &scene->joints[spin->meaning.joint].freedoms[spin->meaning.freedom];
        passive.stiffness = described->stiffness;
        passive.position = described->rest;
        passive.acceleration = described->per_inertia;
        friction = friction_of(spin, described);
    }
    if (passive.stiffness > 0 && spin->meaning.spins) {
        passive.position = spin->value - stretch_of(spin, measured);
    }

    if (passive.stiffness + passive.damping > 0) {
        sst_spring spring = sst_spring_on(spin, &passive, state->damper_force);
        sst_add_spring(spin, SST_SPRING_ROLE, &spring, &state->damper_force);
    }
    if (freedom->controls.armature > 0) {
        sst_add_armature(spin, freedom->controls.armature);
    }
    if (friction > 0) {
        sst_add_friction(spin, friction, &state->friction_force);
    }
}

static void add_freedom(const sst_coordinate *it, const joint_measure *measured)
{
    const sst_engine *engine = it->stepper->engine;
    sst_rigid_joint *joint = &engine->joints[it->meaning.joint];
    sst_rigid_freedom *freedom = &joint->freedoms[it->meaning.freedom];
    if (freedom->low > freedom->high) {
        sst_add_lock(it, 0);
        return;
    }
    if (it->stepper->purpose == SST_FOR_LOCKS) {
        return;
    }

    sst_coordinate own_spin;
    const sst_coordinate *spin = it;
    if (joint->spins && it->meaning.angular) {
        own_spin = spin_of(it, measured);
        spin = &own_spin;
    }

    add_limits(it, spin, freedom);
    if (freedom->controls.drive.enabled || freedom->now.drive_force != 0) {
        add_drive(it, spin, measured, freedom);
    }
    add_losses(spin, measured, freedom);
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
    sst_coordinate it = coordinate_of(stepper, index, SST_ROT_X, measured);
    it.meaning.freedom = SST_NONE;
    it.meaning.along = sst_scale(along, 1 / slope);
    it.stiffness = stepper->engine->joints[index].stiffness[1];
    it.started_outside = false;
    it.value = now * radians;
    it.rate = stepper->span > 0 ? (next - now) * radians / stepper->span : rate / slope;
    sst_add_limits(&it, -INFINITY, radians, INFINITY,
                   &stepper->engine->joints[index].now.cone_force);
}

static void add_joint(sst_stepper *stepper, int index)
{
    unsigned acting = stepper->engine->joints[index].acting;
    joint_measure measured;
    measure(stepper, index, &measured);
    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (acting & 1U << i) {
            sst_coordinate it = coordinate_of(stepper, index, i, &measured);
            add_freedom(&it, &measured);
        }
    }
    if ((acting & SST_CONE_ACTS) && stepper->purpose != SST_FOR_LOCKS) {
        add_cone(stepper, index, &measured);
    }
}

void sst_joints_add_rows(sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->joints.count; i++) {
        if (stepper->engine->joints[stepper->joints.items[i]].acting) {
            add_joint(stepper, (int)stepper->joints.items[i]);
        }
    }
    sst_transmissions_add_rows(stepper);
    sst_bodies_add_rows(stepper);
}

// ---- After the solve ----

// The force of a joint outside the trees counts towards breaking it, and towards tension.
static void note_reaction(const sst_stepper *stepper, const sst_joint_row *meaning, double impulse)
{
    const sst_engine *engine = stepper->engine;
    sst_joint_phase *now = &engine->joints[meaning->joint].now;
    sst_vec3 *sum = meaning->angular ? &now->torque : &now->force;
    *sum = sst_add_scaled(*sum, meaning->along, impulse);

    for (int side = 0; side < 2 && stepper->span > 0; side++) {
        sst_rigid_body *body = &engine->bodies[engine->joints[meaning->joint].bodies[side]];
        if (body->last_dof < 0) {
            continue;
        }

        sst_vec3 load = sst_scale(meaning->along, (side ? impulse : -impulse) / stepper->kick);
        if (meaning->angular) {
            body->reaction_torque = sst_add(body->reaction_torque, load);
            continue;
        }
        sst_vec3 lever =
            sst_mat3_apply(body->axes, engine->joints[meaning->joint].frames[side].position);
        body->reaction = sst_add(body->reaction, load);
        body->reaction_torque = sst_add(body->reaction_torque, sst_cross(lever, load));
        sst_add_tension(body, load, lever);
    }
}

// A spring that has no damping of its own loses energy only where it is made to settle.
static void note_drive(const sst_stepper *stepper, const sst_joint_row *meaning, double rate)
{
    sst_rigid_joint *joint = &stepper->engine->joints[meaning->joint];
    const sst_drive *drive = &joint->freedoms[meaning->freedom].controls.drive;
    sst_freedom_state *state = &joint->freedoms[meaning->freedom].now;
    joint->now.drive_force += stepper->span * state->drive_force;
    state->acceleration = (rate - *rate_of(stepper->engine, meaning)) / stepper->kick;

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
    double impulse = row->impulse.x;
    if (stepper->span > 0 && meaning->role >= SST_DRIVE_ROLE) {
        impulse += meaning->owed * *meaning->force;
        *meaning->force = sst_spring_force(stepper, meaning);
    } else if (stepper->span > 0 && meaning->force) {
        *meaning->force = impulse / stepper->kick;
    }

    if (meaning->transmission) {
        meaning->transmission->rate = row->rate.x;
        meaning->transmission->impulse += impulse;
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
    if (meaning->joint != SST_NONE) {
        if (!stepper->engine->joints[meaning->joint].in_tree && impulse != 0) {
            note_reaction(stepper, meaning, impulse);
        }
    } else if (meaning->restraint) {
        *meaning->restraint = sst_add_scaled(*meaning->restraint, meaning->along, impulse);
    }
}

static void commit_spins(const sst_stepper *stepper, size_t index, sst_quat end)
{
    sst_rigid_joint *joint = &stepper->engine->joints[index];
    double start[SST_FREEDOMS];
    for (int i = 0; i < SST_FREEDOMS; i++) {
        start[i] = joint->freedoms[i].now.value;
    }

    double spins[3];
    measure_spins(stepper, &stepper->engine->scene->joints[index],
                  sst_joint_place(joint->twist, start).orientation, end, spins);
    for (int i = 0; i < 3; i++) {
        joint->freedoms[SST_ROT_X + i].now.spin = spins[i];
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
        sst_pose relative = sst_pose_in(first, second);
        if (joint->spins) {
            commit_spins(stepper, index, relative.orientation);
        }

        double values[SST_FREEDOMS];
        sst_joint_measure(relative, joint->twist, freedoms[SST_ROT_X + joint->twist].now.value,
                          values);
        for (int i = 0; i < SST_FREEDOMS; i++) {
            freedoms[i].now.rate = (values[i] - freedoms[i].now.value) / stepper->span;
            freedoms[i].now.value = values[i];
        }
    }
}

void sst_joints_commit(sst_stepper *stepper)
{
    sst_transmissions_commit(stepper);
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
            *rate_of(stepper->engine, meaning) = stepper->system.rows.items[meaning->row].rate.x;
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

// A drive counts while its acceleration changes by more than `notable` in a substep.
static double drive_urgency(const sst_stepper *stepper, const sst_joint_row *meaning,
                            double notable)
{
    const sst_rigid_freedom *freedom =
        &stepper->engine->joints[meaning->joint].freedoms[meaning->freedom];
    double rate = stepper->system.rows.items[meaning->row].rate.x;
    double acceleration = (rate - *rate_of(stepper->engine, meaning)) / stepper->kick;
    if (!(fabs(acceleration - freedom->now.acceleration) > notable)) {
        return 0;
    }

    double mobility = meaning->spins ? freedom->spin_mobility : freedom->mobility;
    sst_spring spring =
        sst_spring_on(&(sst_coordinate){.mobility = mobility}, &freedom->controls.drive, 0);
    return sst_spring_urgency(stepper->engine, &spring);
}

double sst_joints_urgency(const sst_stepper *stepper)
{
    const sst_engine *engine = stepper->engine;
    double step = sst_least(engine->step, SWING_STEP);
    double notable = NOTABLE_SWING * stepper->kick / (step * step * step);
    double urgency = 0;
    for (size_t i = 0; i < stepper->joint_rows.count; i++) {
        const sst_joint_row *meaning = &stepper->joint_rows.items[i];
        if (meaning->freedom == SST_DISTANCE) {
            urgency = sst_most(urgency, line_urgency(stepper, meaning));
        }
        if (meaning->role == SST_DRIVE_ROLE) {
            urgency = sst_most(urgency, drive_urgency(stepper, meaning, notable));
        } else if (meaning->urgency > urgency) {
            double change =
                meaning->mobility * fabs(sst_spring_force(stepper, meaning) - *meaning->force);
            urgency = change > notable ? meaning->urgency : urgency;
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
                sst_coordinate it = coordinate_of(stepper, index, k, &measured);
                if (joint->dof >= 0) {
                    it.rate = 0; // The guess holds the solution already.
                }
                if (joint->spins && it.meaning.angular) {
                    sst_open_row(&it, SST_LOCK_ROLE, NULL)->stiffness = 0;
                    it = spin_of(&it, &measured);
                }
                sst_open_row(&it, SST_LOCK_ROLE, NULL)->stiffness =
                    joint->freedoms[k].controls.armature;
            }
        }
    }
    size_t end = stepper->joint_rows.count;
    sst_transmissions_add_weights(stepper);
    if (first == stepper->joint_rows.count) {
        return;
    }

    const double *mobilities = sst_system_mobilities(&stepper->system);
    for (size_t i = first; i < end; i++) {
        const sst_joint_row *meaning = &stepper->joint_rows.items[i];
        const sst_row *row = &stepper->system.rows.items[meaning->row];
        sst_rigid_joint *joint = &engine->joints[meaning->joint];
        sst_rigid_freedom *freedom = &joint->freedoms[meaning->freedom];
        *(meaning->spins ? &freedom->spin_mobility : &freedom->mobility) =
            sst_most(mobilities[meaning->row], 1 / joint->stiffness[meaning->angular]);
        *rate_of(engine, meaning) =
            row->base.x + sst_row_times(&stepper->system, row, stepper->system.change).x;
    }
    sst_transmissions_weigh(stepper,
                            mobilities + stepper->system.rows.count - stepper->transmissions.count);
}
