// Kinematics and dynamics at joint positions that the engine need not be in. Nothing here changes
// the engine. simstage/kinematics.h describes the vectors and matrices.
#pragma once

#include "engine/engine.h"
#include "simstage/kinematics.h"

// One body of a linkage.
typedef struct {
    int parent, joint; // The joint is SST_NONE for a floating base, and for what does not move.
    int first, count;  // The columns of that joint, or of that base.
    double sign;       // -1 where the body is its joint's first.

    // Where the linkage has been placed.
    sst_pose pose;   // Of its inertial frame.
    sst_vec3 anchor; // The origin of the joint's second frame, or of the base.
    sst_quat axes;   // Of the joint's first frame.
    sst_quat across; // Its second frame in its first.
} sst_link;

// What a unit rate of one column does to a joint's second body, or to a base, in world axes.
typedef struct {
    sst_vec3 velocity, spin; // The velocity is that at the link's anchor.
} sst_link_axis;

typedef struct {
    int joint, freedom;
} sst_linkage_dof;

// The forest of an engine's joints, in the coordinates of physics/joint.h. Unlike the engine's own
// trees, it has the joints that can break, and those of long chains. It lasts for one request.
typedef struct {
    const sst_engine *engine;
    const sst_scene *scene;
    sst_arena arena;

    size_t dof_count, base_count, width;
    sst_linkage_dof *dofs;
    int *first_dofs; // By joint, and one more.
    int *bases;

    sst_link *links; // By body. The one before the first is the world.
    int *order;      // The bodies that are placed, each after its parent.
    size_t order_count;

    double *positions;   // By dof.
    sst_link_axis *axes; // By column.

    // The axes are for the rates of the positions. Otherwise they are for the velocities of the
    // dofs, which differ from those where a joint turns about several axes.
    bool by_rates;
} sst_linkage;

// ---- linkage.c ----

// It has yet to be placed.
sst_linkage sst_linkage_create(const sst_engine *engine);
void sst_linkage_free(sst_linkage *linkage);

// NULL `positions` are those of the present.
void sst_linkage_place(sst_linkage *linkage, const double *positions);

sst_pose sst_linkage_pose(const sst_linkage *linkage, sst_body_frame frame);

// What a unit rate of a column of a link does to a point that the link carries.
sst_link_axis sst_linkage_motion(const sst_linkage *linkage, const sst_link *link, int column,
                                 sst_vec3 point);

void sst_linkage_jacobian(const sst_linkage *linkage, sst_body_frame frame, double *jacobian);

// The `width` velocities of the present.
void sst_linkage_velocities(const sst_linkage *linkage, double *velocities);

// A joint's entries of a vector by dof, as its coordinates. Those that it locks are zero.
void sst_linkage_gather(const sst_linkage *linkage, int joint, const double *vector,
                        double values[SST_FREEDOMS]);

// The dof of a freedom; SST_NONE where that is locked.
int sst_linkage_dof_of(const sst_linkage *linkage, int joint, int freedom);

// The dofs of a coupling's mimic, and of the joint that it follows. False if it ties nothing.
bool sst_linkage_coupled_dofs(const sst_linkage *linkage, int index, int dofs[2]);

// Whether a joint holds a body of the forest.
bool sst_linkage_has_joint(const sst_linkage *linkage, int joint);

// ---- inverse_dynamics.c ----

// NULL stands for zeros.
void sst_linkage_inverse_dynamics(sst_linkage *linkage, const double *velocities,
                                  const double *accelerations, double *forces);
void sst_linkage_mass_matrix(sst_linkage *linkage, double *matrix);

// ---- inverse_kinematics.c ----

// Starts from where the linkage is placed. A task that is cancelled ends the search early.
sst_ik_result sst_linkage_reach(sst_linkage *linkage, sst_body_frame frame, const sst_ik_goal *goal,
                                double *solution);

// ---- selection.c ----

// What a search for positions changes, and what it must keep true.
typedef struct {
    int *dofs;    // That move.
    int *columns; // By dof: its place among those, or SST_NONE.
    bool *chosen; // By dof: it moves for the goal's sake, and does not only follow.
    int *loops;   // The joints that close loops through those dofs.
    int *couplings;
    size_t dof_count, loop_count, coupling_count;
} sst_ik_selection;

// Also leaves in the linkage's `order` only the bodies that matter to the search.
sst_ik_selection sst_select_for_goal(sst_linkage *linkage, int body, const sst_ik_goal *goal);
