// How the bodies of a description are connected: a spanning forest of its joints, and a starting
// state that those joints allow.
#pragma once

#include "physics/joint.h"

typedef struct {
    int parent;    // The next body towards the root; SST_NONE at a root, and next to the world.
    int joint;     // The joint to the parent; SST_NONE at a root.
    int mechanism; // As sst_scene_mechanisms gives it.
    sst_pose pose;
    sst_vec3 velocity, angular_velocity; // Of the centre of mass.
} sst_placed_body;

typedef struct {
    int child;   // The body that the joint holds in the forest; SST_NONE if it closes a loop.
    bool active; // The joint is enabled, and one of its bodies is dynamic.
    sst_pose frames[2];
    double values[SST_FREEDOMS]; // The starting coordinates.
} sst_placed_joint;

// Each array is indexed like the description's bodies or joints.
typedef struct {
    sst_mass *masses;
    sst_placed_body *bodies;
    sst_placed_joint *joints;
    int *order; // Every body, depth first.
} sst_assembly;

// The result is in the arena. Loops that are cut, and frames that do not meet, are reported.
sst_assembly sst_assemble(sst_physics *physics, sst_arena *arena);

// The same, but a generic joint that locks nothing also holds a body that would otherwise float.
// The joint's dofs then say where that body is.
sst_assembly sst_assemble_by_dofs(sst_physics *physics, sst_arena *arena);

// Whether a joint can be the hinges, sliders or ball of a kinematic tree.
bool sst_joint_fits_tree(const sst_scene *scene, const sst_joint *joint);

// Like sst_physics_masses, but leaves the findings pending.
void sst_masses_resolve(sst_physics *physics, sst_mass *masses);

// What a collider of a body weighs, in that body's frame.
typedef struct {
    double mass;
    sst_vec3 centre;
    sst_mat3 inertia; // About the centre.
} sst_weight;

sst_weight sst_collider_weight(sst_physics *physics, const sst_collider *collider);

// The collider's own density; else its body's; else its material's; else 0.
double sst_stated_density(const sst_scene *scene, const sst_collider *collider);

// What a point mass at `offset` adds to an inertia tensor, by the parallel axis theorem:
// m (|r|² 1 - r rᵀ).
sst_mat3 sst_point_inertia(sst_vec3 offset, double mass);

// The frame at a body's centre of mass, along its principal axes.
static inline sst_pose sst_inertial_frame(const sst_mass *mass)
{
    return (sst_pose){mass->centre, mass->axes};
}
