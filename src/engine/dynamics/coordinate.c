#include "engine/dynamics/coordinate.h"

#define FASTEST_SLIDE 1.0 // m/s: the fastest that an error in a joint is taken out.
#define FASTEST_TURN 4.0  // rad/s
#define JAMMED_RATE 1e-5  // m/s or rad/s

// Where the coordinate is one degree of freedom of a tree: its index in the system. Otherwise -1.
static int unknown_of(const sst_coordinate *it)
{
    const sst_engine *engine = it->stepper->engine;
    const sst_rigid_joint *joint = &engine->joints[it->meaning.joint];
    if (joint->dof < 0) {
        return -1;
    }
    return sst_unknown_of(sst_tree_at(engine, (size_t)joint->tree), joint->dof);
}

sst_jacobian_term sst_freedom_term(const sst_coordinate *it, double factor)
{
    const int *bodies = it->stepper->engine->joints[it->meaning.joint].bodies;
    return (sst_jacobian_term){.unknown = unknown_of(it),
                               .bodies = {bodies[0], bodies[1]},
                               .angular = it->meaning.angular,
                               .along = it->meaning.along,
                               .anchor = it->meaning.anchor,
                               .factor = factor};
}

static void add_term(sst_stepper *stepper, const sst_jacobian_term *term)
{
    sst_mat3 axes = {.x = term->along};
    if (term->unknown >= 0) {
        sst_term *block = sst_system_term(&stepper->system, term->unknown / SST_BLOCK);
        block->j[0].at[term->unknown % SST_BLOCK] += term->factor;
    } else if (term->angular) {
        sst_add_angular_terms(stepper, term->bodies, &axes, term->factor);
    } else {
        sst_add_linear_terms(stepper, term->bodies, term->anchor, &axes, term->factor);
    }
}

sst_row *sst_open_row(const sst_coordinate *it, sst_joint_role role, double *force)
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
    for (size_t i = 0; i < it->term_count; i++) {
        add_term(stepper, &it->terms[i]);
    }
    if (!it->term_count) {
        row->unknown = unknown_of(it);
    }
    if (!it->term_count && row->unknown < 0) {
        sst_jacobian_term term = sst_freedom_term(it, 1);
        add_term(stepper, &term);
    }
    return row;
}

static void set_range(sst_row *row, double stiffness, double low, double high)
{
    row->stiffness = stiffness;
    row->low = low;
    row->high = high;
}

// ---- Locks and hard limits ----

// The rate at which an error is taken out. Velocities at one pose leave the error as it is.
static double bias_rate(const sst_coordinate *it, double error)
{
    if (it->stepper->purpose != SST_FOR_POSITIONS) {
        return 0;
    }
    double fastest = it->meaning.angular ? FASTEST_TURN : FASTEST_SLIDE;
    return sst_clamp(-error / (SST_RELAXATION_STEPS * it->stepper->engine->step), -fastest,
                     fastest);
}

void sst_add_lock(const sst_coordinate *it, double at)
{
    double rate = bias_rate(it, it->value - at);
    set_range(sst_open_row(it, SST_LOCK_ROLE, NULL), it->stiffness, rate, rate);
}

// The greatest rate towards a limit that is `room` away.
static double approach_rate(const sst_coordinate *it, double room, double force)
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
    bool is_jammed =
        it->started_outside && fabs(force) * stepper->kick / it->stiffness > JAMMED_RATE / 2;
    return is_jammed ? sst_most(-bias_rate(it, room), -JAMMED_RATE) : -bias_rate(it, room);
}

void sst_add_limits(const sst_coordinate *it, double low, double high, double max_speed,
                    double *force)
{
    if (low == high) {
        sst_add_lock(it, low);
        return;
    }
    double least = sst_clamp(-approach_rate(it, it->value - low, *force), -max_speed, max_speed);
    double most = sst_clamp(approach_rate(it, high - it->value, *force), -max_speed, max_speed);
    set_range(sst_open_row(it, SST_LIMIT_ROLE, force), it->stiffness, least, most);
}

// ---- Losses ----

// An armature A resists a change of rate with the impulse A (r_last - r).
void sst_add_armature(const sst_coordinate *it, double armature)
{
    set_range(sst_open_row(it, SST_LOCK_ROLE, NULL), armature, it->last_rate, it->last_rate);
}

void sst_add_friction(const sst_coordinate *it, double friction, double *force)
{
    if (it->stepper->kick > 0) {
        sst_row *row = sst_open_row(it, SST_LIMIT_ROLE, force);
        set_range(row, it->stiffness, 0, 0);
        row->cap = it->stepper->kick * friction;
        row->floor = -row->cap;
    }
}

// ---- Springs ----

sst_spring sst_spring_on(const sst_coordinate *it, const sst_drive *law, double last_force)
{
    return (sst_spring){.law = law,
                        .scale = law->acceleration ? 1 / it->mobility : 1,
                        .mobility = it->mobility,
                        .low = -law->max_force,
                        .high = law->max_force,
                        .value = it->value,
                        .last_rate = it->last_rate,
                        .last_force = last_force,
                        .owed = it->meaning.owed};
}

void sst_add_spring(const sst_coordinate *it, sst_joint_role role, const sst_spring *spring,
                    double *force)
{
    // Half of the spring's last impulse is still owed.
    sst_stepper *stepper = it->stepper;
    sst_row *row = sst_open_row(it, role, force);
    if (stepper->purpose == SST_FOR_POSITIONS) {
        sst_row_apply(&stepper->system, row, (sst_vec3){spring->owed * spring->last_force, 0, 0},
                      stepper->system.impulse);
    }

    sst_joint_row *meaning = &stepper->joint_rows.items[stepper->joint_rows.count - 1];
    sst_spring_set_row(stepper, spring, meaning);
    if (role == SST_SPRING_ROLE && spring->law->stiffness > 0) {
        meaning->mobility = spring->mobility;
        meaning->urgency = sst_spring_urgency(stepper->engine, spring);
    }

    // A spring that has no time to act, or no force to act with, is an open row.
    if (!(row->stiffness > 0) || (row->cap == 0 && row->floor == 0)) {
        set_range(row, 1, -INFINITY, INFINITY);
        row->floor = -INFINITY;
        row->cap = INFINITY;
    }
}

// The spring of the nearer end can only push away from that end, so the solve itself finds whether
// it acts.
void sst_add_slack_spring(const sst_coordinate *it, const double ends[2], double stiffness,
                          double damping, double *force)
{
    bool is_upper = ends[1] - it->value < it->value - ends[0];
    bool is_beyond = it->value <= ends[0] || it->value >= ends[1];
    sst_drive law = {.stiffness = stiffness,
                     .damping = is_beyond ? damping : 0,
                     .position = ends[is_upper],
                     .max_force = INFINITY};
    sst_spring spring = sst_spring_on(it, &law, *force);
    if (ends[0] < ends[1]) {
        *(is_upper ? &spring.high : &spring.low) = 0;
    }
    sst_add_spring(it, SST_SPRING_ROLE, &spring, force);
}
