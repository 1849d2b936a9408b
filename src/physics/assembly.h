// How the bodies of a description hang together: a forest that spans its joints, and a starting
// state that those joints allow.
#pragma once

#include "physics/joint.h"

typedef struct {
    int parent; // The next body towards the root; SST_NONE at a root, and next to the world.
    int joint;  // That holds it there; SST_NONE at a root.
    int mechanism;
    sst_pose pose;
    sst_vec3 velocity, angular_velocity; // Of the centre of mass.
} sst_placed_body;

typedef struct {
    int child;   // The body that it holds in the forest; SST_NONE where it closes a loop.
    bool active; // It is enabled, and one of its bodies is dynamic.
    sst_pose frames[2];
    double values[SST_FREEDOMS];
} sst_placed_joint;

typedef struct {
    sst_mass *masses;
    sst_placed_body *bodies;
    sst_placed_joint *joints;
    int *order; // Every body, depth first.
} sst_assembly;

// The result is in the arena. Reports loops that it cuts, and frames that do not meet.
sst_assembly sst_assemble(sst_physics *physics, sst_arena *arena);

// Whether a joint can be the hinges, sliders or ball of a kinematic tree.
bool sst_joint_fits_tree(const sst_scene *scene, const sst_joint *joint);

// sst_physics_masses, leaving its findings pending.
void sst_masses_resolve(sst_physics *physics, sst_mass *masses);

// The frame at a body's centre of mass, along its principal axes.
static inline sst_pose sst_inertial_frame(const sst_mass *mass)
{
    return (sst_pose){mass->centre, mass->axes};
}
