// Couplings, tendons and actuators as rows. Each has one coordinate, which is a sum over joints or
// sites.
#include "engine/dynamics/coordinate.h"

#define LOCK_STIFFNESS 1e6 // As a multiple of the inertia that a coordinate has.

// Adds a freedom of a joint to the sum, and returns that freedom's own coordinate.
static sst_coordinate add_freedom(sst_coordinate *sum, int joint, int freedom, double gearing,
                                  double lever)
{
    sst_coordinate it = sst_freedom_coordinate(sum->stepper, joint, freedom);
    sum->value += gearing * it.value;
    sum->rate += gearing * it.rate;
    SST_PUSH(&sum->stepper->terms, sst_freedom_term(&it, lever));
    return it;
}

static void add_joint(sst_coordinate *sum, int joint, double gearing, double lever)
{
    add_freedom(sum, joint, sum->stepper->engine->joints[joint].freedom, gearing, lever);
}

// ---- Sites ----

typedef struct {
    int body;
    sst_pose start;
    sst_vec3 end, velocity, spin;
} site_motion;

static site_motion motion_of(const sst_stepper *stepper, int site)
{
    int body = stepper->engine->scene->sites[site].body;
    sst_pose local = stepper->engine->sites[site];
    sst_body_motion motion = sst_stepper_motion(stepper, body);
    sst_pose start = sst_pose_mul(motion.start, local);
    return (site_motion){
        body, start, sst_pose_apply(motion.end, local.position),
        sst_velocity_at(motion.mean, sst_sub(start.position, motion.start.position)),
        motion.mean.spin};
}

static void add_site_term(sst_coordinate *sum, const site_motion *site, sst_vec3 along,
                          bool angular, double factor)
{
    SST_PUSH(&sum->stepper->terms, (sst_jacobian_term){.unknown = -1,
                                                       .bodies = {SST_NONE, site->body},
                                                       .angular = angular,
                                                       .along = along,
                                                       .anchor = site->start.position,
                                                       .factor = factor});
}

static void add_segment(sst_coordinate *sum, const site_motion *from, const site_motion *to,
                        double gearing)
{
    sst_vec3 line = sst_sub(to->start.position, from->start.position);
    double length = sst_length(line);
    sst_vec3 along = length > 0 ? sst_scale(line, 1 / length) : line;
    sum->value += gearing * length;
    if (sum->stepper->span > 0) {
        sum->rate += gearing * (sst_distance(to->end, from->end) - length) / sum->stepper->span;
    } else {
        sum->rate += gearing * sst_dot(along, sst_sub(to->velocity, from->velocity));
    }
    add_site_term(sum, from, along, false, -gearing);
    add_site_term(sum, to, along, false, gearing);
}

// ---- The three coordinates ----

static void add_tendon(sst_coordinate *sum, const sst_tendon *tendon, double gear)
{
    sum->value += gear * tendon->offset;
    for (size_t i = 0; i < tendon->joint_count; i++) {
        const sst_tendon_joint *term = &tendon->joints[i];
        add_joint(sum, term->joint, gear * term->gearing, gear * term->lever);
    }

    site_motion last = {0};
    for (size_t i = 0; i < tendon->site_count; i++) {
        site_motion next = motion_of(sum->stepper, tendon->sites[i].site);
        if (i > 0) {
            add_segment(sum, &last, &next, gear * tendon->sites[i].gearing);
        }
        last = next;
    }
}

static void add_actuator(sst_coordinate *sum, const sst_actuator *actuator)
{
    sum->value = actuator->offset;
    if (actuator->joint != SST_NONE) {
        add_joint(sum, actuator->joint, actuator->gear, actuator->gear);
    } else if (actuator->tendon != SST_NONE) {
        add_tendon(sum, &sum->stepper->engine->scene->tendons[actuator->tendon], actuator->gear);
    } else {
        site_motion site = motion_of(sum->stepper, actuator->site);
        sst_vec3 force = sst_rotate(site.start.orientation, actuator->site_force);
        sst_vec3 torque = sst_rotate(site.start.orientation, actuator->site_torque);
        sum->rate = actuator->gear * (sst_dot(force, site.velocity) + sst_dot(torque, site.spin));
        add_site_term(sum, &site, force, false, actuator->gear);
        add_site_term(sum, &site, torque, true, actuator->gear);
    }
}

// The slope of a coupling's polynomial p between two positions, (p(b) - p(a)) / (b - a), in a form
// that also holds where they are equal.
static double slope_between(const sst_coupling *coupling, double a, double b)
{
    const double *c = coupling->higher;
    return coupling->gearing + c[0] * (a + b) + c[1] * (a * a + a * b + b * b) +
           c[2] * (a + b) * (a * a + b * b);
}

// x + offset + p(y)
static void add_coupling(sst_coordinate *sum, const sst_coupling *coupling, double offset)
{
    sst_stepper *stepper = sum->stepper;
    const sst_joint *joints = stepper->engine->scene->joints;
    sst_coordinate x =
        add_freedom(sum, coupling->joints[0], sst_coupling_freedom(coupling, joints, 0), 1, 1);
    sst_coordinate y = sst_freedom_coordinate(stepper, coupling->joints[1],
                                              sst_coupling_freedom(coupling, joints, 1));
    sum->value += offset + y.value * slope_between(coupling, 0, y.value);
    sum->rate += y.rate * slope_between(coupling, y.value, y.value + stepper->span * y.rate);
    SST_PUSH(&stepper->terms, sst_freedom_term(&y, slope_between(coupling, y.value, y.value)));

    // The first joint bears the coupling's force, and may break under it.
    sum->meaning.joint = x.meaning.joint;
    sum->meaning.angular = x.meaning.angular;
    sum->meaning.along = x.meaning.along;
    sum->stiffness = sst_most(
        sum->stiffness, stepper->engine->joints[x.meaning.joint].stiffness[x.meaning.angular]);
}

sst_coordinate sst_transmission_coordinate(sst_stepper *stepper, sst_transmission *transmission)
{
    const sst_engine *engine = stepper->engine;
    const sst_rigid_tree *tree = sst_tree_at(engine, transmission->trees[0]);
    sst_coordinate sum = {.stepper = stepper,
                          .meaning = {.joint = SST_NONE,
                                      .freedom = SST_NONE,
                                      .label = transmission->label,
                                      .rate = &transmission->now.rate,
                                      .owed = tree->now.owed},
                          .last_rate = transmission->now.rate,
                          .mobility = transmission->mobility,
                          .stiffness = LOCK_STIFFNESS / transmission->mobility};
    stepper->terms.count = 0;
    if (transmission->coupling) {
        add_coupling(&sum, transmission->coupling, transmission->offset);
    } else if (transmission->tendon) {
        add_tendon(&sum, transmission->tendon, 1);
    } else {
        add_actuator(&sum, transmission->actuator);
    }

    sum.terms = stepper->terms.items;
    sum.term_count = stepper->terms.count;
    return sum;
}

// ---- Rows ----

static void add_coupling_row(const sst_coordinate *it, sst_transmission *transmission)
{
    const sst_coupling *coupling = transmission->coupling;
    if (coupling->stiffness + coupling->damping == 0) {
        sst_add_lock(it, 0);
        return;
    }

    sst_drive law = {.acceleration = coupling->per_inertia,
                     .stiffness = coupling->stiffness,
                     .damping = coupling->damping,
                     .max_force = INFINITY};
    sst_spring spring = sst_spring_on(it, &law, transmission->now.force);
    sst_add_spring(it, SST_SPRING_ROLE, &spring, &transmission->now.force);
}

static void add_tendon_rows(const sst_coordinate *it, sst_transmission *transmission)
{
    const sst_tendon *tendon = transmission->tendon;
    sst_transmission_state *state = &transmission->now;

    // A spring that is never slack shares the damper's row, so that their swing is damped as one.
    bool is_taut = transmission->rest[0] == transmission->rest[1];
    sst_drive law = {.stiffness = is_taut ? tendon->stiffness : 0,
                     .position = is_taut ? transmission->rest[0] : 0,
                     .damping = tendon->damping,
                     .max_force = INFINITY};
    if (law.stiffness + law.damping > 0) {
        sst_spring spring = sst_spring_on(it, &law, state->force);
        sst_add_spring(it, SST_SPRING_ROLE, &spring, &state->force);
    }
    if (!is_taut && tendon->stiffness > 0 &&
        (isfinite(transmission->rest[0]) || isfinite(transmission->rest[1]))) {
        sst_add_slack_spring(it, transmission->rest, tendon->stiffness, 0, &state->cord_force);
    }

    bool is_limited = isfinite(tendon->low) || isfinite(tendon->high);
    if (is_limited && isinf(tendon->limit_stiffness)) {
        sst_add_limits(it, tendon->low, tendon->high, INFINITY, &state->limit_force);
    } else if (is_limited) {
        sst_add_slack_spring(it, (double[]){tendon->low, tendon->high}, tendon->limit_stiffness, 0,
                             &state->limit_force);
    }

    if (tendon->armature > 0) {
        sst_add_armature(it, tendon->armature);
    }
    if (tendon->friction > 0) {
        sst_add_friction(it, tendon->friction, &state->friction_force);
    }
}

static sst_transmission *transmission_at(const sst_stepper *stepper, size_t i)
{
    return &stepper->engine->transmissions[stepper->transmissions.items[i]];
}

void sst_transmissions_add_rows(sst_stepper *stepper)
{
    for (size_t i = 0; stepper->purpose != SST_FOR_LOCKS && i < stepper->transmissions.count; i++) {
        sst_transmission *transmission = transmission_at(stepper, i);
        sst_coordinate it = sst_transmission_coordinate(stepper, transmission);
        if (transmission->coupling) {
            add_coupling_row(&it, transmission);
        } else if (transmission->tendon) {
            add_tendon_rows(&it, transmission);
        } else {
            sst_actuator_add_row(&it, transmission);
        }
    }
}

void sst_transmissions_commit(sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->transmissions.count; i++) {
        sst_transmission *transmission = transmission_at(stepper, i);
        const sst_actuator *actuator = transmission->actuator;
        if (actuator && (actuator->activation != SST_DIRECT || actuator->integral_gain != 0 ||
                         transmission->is_pooled)) {
            sst_coordinate it = sst_transmission_coordinate(stepper, transmission);
            sst_actuator_commit(&it, transmission);
        }
    }
}

void sst_transmissions_add_weights(sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->transmissions.count; i++) {
        sst_transmission *transmission = transmission_at(stepper, i);
        sst_coordinate it = sst_transmission_coordinate(stepper, transmission);
        sst_open_row(&it, SST_LOCK_ROLE, NULL)->stiffness =
            transmission->tendon ? transmission->tendon->armature : 0;
    }
}

void sst_transmissions_weigh(sst_stepper *stepper, const double *mobilities)
{
    for (size_t i = 0; i < stepper->transmissions.count; i++) {
        sst_transmission *transmission = transmission_at(stepper, i);
        sst_length_and_rate start = sst_transmission_now(stepper->engine, transmission);
        transmission->now.rate = start.rate;
        if (transmission->tendon && isnan(transmission->rest[0])) {
            transmission->rest[0] = transmission->rest[1] = start.length;
        }

        // A coordinate that nothing moves at the start keeps its stand-in.
        if (mobilities[i] > 1e-30) {
            transmission->mobility = mobilities[i];
        }
    }
}
