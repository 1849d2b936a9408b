// What can be measured in a running scene. Numbers are SI, in world axes unless a field says
// otherwise. Nothing has to be switched on first, and no measurement changes the run.
//
// A force or an acceleration is that of the last step, and is zero before the first step.
// sst_world_run_mean gives its mean over a longer time.
//
// `prim` is the path of any prim, such as a body, a MateFrame or a site. A joint stands for its
// frame on body1, and "/" for the world. In a description that came from no stage, `prim` is the
// name of a body, a collider, a joint or a site. A call that is refused reports why, and gives
// SST_ERROR_ARGUMENT.
#ifndef SIMSTAGE_SENSORS_H
#define SIMSTAGE_SENSORS_H

#include "simstage/world.h"

#ifdef __cplusplus
extern "C" {
#endif

// Like sst_world_run, and gives the mean of each port over the steps that it takes. Where it takes
// none, it gives their present values.
sst_status sst_world_run_mean(sst_world *world, double time, const char *const *ports,
                              size_t port_count, double *means);

// Whether a port is a built-in force, torque or accelerometer. A recording holds the mean of such a
// port since the sample before, and the present value of any other. False if there is no such port.
bool sst_world_is_force(sst_world *world, const char *port);

// ---- Frames ----

typedef struct {
    sst_pose pose;
    sst_vec3 velocity, angular_velocity; // Of the prim's origin.
} sst_frame_state;

sst_status sst_world_frame(sst_world *world, const char *prim, sst_frame_state *frame);

// What an inertial measurement unit at a prim reads.
typedef struct {
    sst_vec3 specific_force;   // Acceleration less gravity, in the prim's axes. At rest it is up.
    sst_vec3 angular_velocity; // In the prim's axes.
    sst_quat orientation;      // Of the prim in the world.
} sst_imu_reading;

sst_status sst_world_imu(sst_world *world, const char *prim, sst_imu_reading *reading);

// ---- Joints ----

// All that a joint's body0 applies to its body1 through the joint: its locks, limits, friction,
// drives and actuators. The torque is about the origin of the joint's frame on body1.
typedef struct {
    sst_vec3 force, torque;
} sst_reaction;

// Fills in one reaction for each joint of sst_world_scene. It is zero after the step in
// which a joint breaks.
void sst_world_reactions(sst_world *world, sst_reaction *reactions);

// ---- Contacts ----

typedef struct {
    sst_vec3 point, normal; // The normal is from the pair's first collider to its second.
    sst_vec3 force;         // That the first applies to the second, with friction.
    double depth;           // Negative across a gap.
} sst_contact_force;

// Two colliders that touch. The first has the lower index.
typedef struct {
    int colliders[2], bodies[2]; // A body is SST_NONE for the world.
    sst_vec3 force;              // The sum over its points.
    sst_vec3 centre;             // Of pressure.
    sst_vec3 torque;             // About that centre, with friction against twisting and rolling.
    size_t first_point, point_count;
} sst_contact_pair;

typedef struct {
    const sst_contact_pair *pairs; // In the order of their colliders.
    const sst_contact_force *points;
    size_t pair_count, point_count;
} sst_contact_report;

// The arrays last until the world next changes, or until the next such call.
sst_contact_report sst_world_contact_report(sst_world *world);

// ---- Rays ----

// Rays in rows and columns, in the axes of a prim. Angles make a fan, as of a lidar, and offsets
// make a grid, as of a height scanner. Each range holds the values of the first and the last column
// or row; a single one is in the middle. Start from sst_ray_pattern_defaults().
typedef struct {
    size_t columns, rows;
    sst_vec3 forward, up; // By default x and z. Only the part of `up` across `forward` counts.
    double azimuth[2];    // By column: radians from `forward` to the left, about `up`.
    double elevation[2];  // By row: radians towards `up`.
    double across[2];     // By column: metres by which the origin lies to the left.
    double along[2];      // By row: metres by which the origin lies towards `up`.
    double reach;         // By default 100 m.
    bool skip_mechanism;  // Rays pass through the prim's body; with this, all jointed to it too.
} sst_ray_pattern;

sst_ray_pattern sst_ray_pattern_defaults(void); // One ray.

// What a scanner's simstage:scan: attributes describe. Any other prim has the default pattern.
sst_status sst_world_ray_pattern(sst_world *world, const char *prim, sst_ray_pattern *pattern);

// On a miss the collider is SST_NONE, the distance is infinite, and the rest is zero.
typedef struct {
    double distance;
    sst_vec3 point, normal; // The normal faces the ray.
    int collider;
} sst_ray_hit;

// Casts rays at the colliders. `hits` has room for rows × columns, and is filled row by row.
sst_status sst_world_scan(sst_world *world, const char *prim, const sst_ray_pattern *pattern,
                          sst_ray_hit *hits);

#ifdef __cplusplus
}
#endif
#endif
