// The joints and tendons that a drive or an actuator can move, with one way to command them all.
#pragma once

#include "sim/world/world.h"

// What the control means, from the most direct to the least.
typedef enum { SST_SETS_POSITION, SST_SETS_VELOCITY, SST_SETS_FORCE } sst_control_mode;

// Its position is that of the joint's freedom, or the tendon's length.
typedef struct {
    sst_label label;
    int joint, freedom; // SST_NONE for a tendon.
    int actuator;       // SST_NONE for a drive.
    int body;           // A dynamic one that it moves.
    sst_control_mode mode;
    bool angular;
    double low,
        high; // Within its limits and within the reach of its control. Either may be infinite.
    double force_range[2]; // On the joint or the tendon.
    double target;         // The position that is authored for it, if it sets one.
} sst_driven;

typedef SST_VECTOR(sst_driven) sst_driven_list;

// A dynamic body of an enabled joint, or SST_NONE.
int sst_dynamic_body_of(const sst_scene *scene, const sst_joint *joint);

// One for each freedom or tendon that is driven. An actuator that cannot be tried is reported.
// Release the items with free().
sst_driven_list sst_find_driven(const sst_physics *physics);

// The force is that on the joint or the tendon.
sst_joint_state sst_driven_state(const sst_world *world, const sst_driven *driven);

// Whether its force is as great as it can be.
bool sst_driven_is_saturated(const sst_world *world, const sst_driven *driven);

// The first is for the mode SST_SETS_POSITION, and the second for the others. A motor gets whatever
// force it has that brings it nearest to the velocity.
void sst_driven_aim(sst_world *world, const sst_driven *driven, double position);
void sst_driven_move(sst_world *world, const sst_driven *driven, double velocity);
