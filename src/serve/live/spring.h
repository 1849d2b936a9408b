// The spring by which a person drags a body of a served scene, as with a mouse joint.
//
// The spring names its body by the entity's id, so it survives a change of stage. An id means
// nothing in another world, so a reset must zero the spring.
#pragma once

#include "base/math.h"
#include "simstage/world.h"

// A zeroed spring pulls nothing.
typedef struct sst_drag_spring {
    int entity;
    sst_vec3 anchor; // In the body's frame.
    sst_vec3 target; // In the world.
    double until;    // The world's time at which the spring lets go.
} sst_drag_spring;

// Loads the body with the spring's force for the next step.
void sst_drag_spring_apply(const sst_drag_spring *spring, const sst_world *world);
