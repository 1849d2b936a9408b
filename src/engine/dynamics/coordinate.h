// A coordinate is one number of the island's pose, such as a joint's angle or a tendon's length.
// Locks, limits, springs, friction and armatures act on any coordinate in the same way.
//
// A coordinate's rate is its change from the present poses to the trial ones, so the curvature of
// the motion costs neither drift nor energy.
#pragma once

#include "engine/dynamics/stepper.h"

typedef struct {
    sst_stepper *stepper;
    sst_joint_row meaning; // That its rows get.

    // Its Jacobian is the sum of these. With none, it is that of the meaning's joint and freedom.
    const sst_jacobian_term *terms;
    size_t term_count;

    double value, rate, last_rate;
    double mobility;      // The rate that a unit impulse gives it.
    double stiffness;     // Of a lock or a hard limit on it.
    bool started_outside; // It has never been within its limits.
} sst_coordinate;

// ---- joint_rows.c ----

sst_coordinate sst_freedom_coordinate(sst_stepper *stepper, int joint, int freedom);

// ---- coordinate.c ----

// The Jacobian of a coordinate that is one freedom of a joint, times a factor.
sst_jacobian_term sst_freedom_term(const sst_coordinate *it, double factor);

// In each of these, `force` is where the state keeps the row's force.

// Adds a row with no law yet. `force` may be NULL.
sst_row *sst_open_row(const sst_coordinate *it, sst_joint_role role, double *force);

void sst_add_lock(const sst_coordinate *it, double at);
void sst_add_limits(const sst_coordinate *it, double low, double high, double max_speed,
                    double *force);
void sst_add_armature(const sst_coordinate *it, double armature);
void sst_add_friction(const sst_coordinate *it, double friction, double *force);

// A spring on the coordinate, with the bounds of its law. The law must outlive it.
sst_spring sst_spring_on(const sst_coordinate *it, const sst_drive *law, double last_force);
void sst_add_spring(const sst_coordinate *it, sst_joint_role role, const sst_spring *spring,
                    double *force);

// A spring and damper that are slack between two values: a soft limit, or a cord.
void sst_add_slack_spring(const sst_coordinate *it, const double ends[2], double stiffness,
                          double damping, double *force);

// ---- transmission_rows.c ----

// The length of a tendon or an actuator, or the error of a coupling. Its terms last until the next
// call.
sst_coordinate sst_transmission_coordinate(sst_stepper *stepper, sst_transmission *transmission);

// ---- actuator_rows.c ----

void sst_actuator_add_row(const sst_coordinate *it, sst_transmission *transmission);

// Takes the activation and the integral through the substep.
void sst_actuator_commit(const sst_coordinate *it, sst_transmission *transmission);
