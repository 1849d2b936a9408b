// A description in motion.
//
// MuJoCo holds the kinematic trees, and gives their inertia, their bias forces and the contacts of
// convex shapes. Joints outside the trees, limits, drives and contacts are rows of one implicit
// solve (solver.h), which is what gives them the meaning that they have in UsdPhysics.
#pragma once

#include "physics/assembly.h"
#include "simstage/world.h"

typedef struct sst_engine sst_engine;
typedef SST_VECTOR(sst_event) sst_events;

// The description must outlive the engine, and only its drives may change. `step` 0 chooses one.
// NULL after an error has been reported.
sst_engine *sst_engine_create(sst_physics *physics, double time, double step);
void sst_engine_destroy(sst_engine *engine); // Accepts NULL.

// Lets an engine made from another's present state go on from what that one knew.
void sst_engine_inherit(sst_engine *engine, const sst_engine *earlier);

// Takes one step, of at most the engine's own, to `time`. False after an error has been reported.
bool sst_engine_advance(sst_engine *engine, double time, sst_events *events);

typedef struct {
    double step;
    size_t dofs, tree_joints, row_joints;
} sst_engine_summary;

sst_engine_summary sst_engine_summarise(const sst_engine *engine);

sst_body_state sst_engine_body(const sst_engine *engine, int body);
sst_joint_state sst_engine_joint(const sst_engine *engine, int joint);
const sst_contact *sst_engine_contacts(const sst_engine *engine, size_t *count);

// The coordinates of physics/joint.h.
void sst_engine_coordinates(const sst_engine *engine, int joint, double values[SST_FREEDOMS]);

// Call it after a drive has changed in the description.
void sst_engine_redrive(sst_engine *engine, int joint, int freedom);
