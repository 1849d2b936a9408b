// What joints and contacts bore in the last step, and what that step did to the bodies.
//
// A step keeps only the impulses of its rows. All else is worked out from the states before and
// after it when it is first asked for, so no result depends on whether anything was asked earlier.
#pragma once

#include "engine/engine.h"

// The forces of a step act from the middle of the substep before it to the middle of its own last
// substep. That interval changes with the substeps, so a sum of mean forces times the step would
// miscount each impact. For a mean over time, the impulse is cut at the middle of the step instead.
typedef enum {
    SST_MEAN_FORCE,
    SST_IMPULSE_WITHIN, // Until that cut. It counts for this step.
    SST_IMPULSE_BEYOND, // After it. It counts for the next step.
    SST_FORCE_MEASURES
} sst_force_measure;

// What turns a mean force on a body, which may be SST_NONE, into a measure. It is zero for a body
// that has taken no step since it was placed.
double sst_engine_measure_factor(const sst_engine *engine, int body, sst_force_measure measure);

// ---- contacts.c. Each result lasts until the engine next changes. ----

// What touches a collider or a body.
typedef struct {
    bool touched;
    double load;    // The sum of the normal forces.
    sst_vec3 force; // The sum of the forces on it, with friction.
} sst_contact_sum;

typedef struct {
    const sst_contact_sum *colliders, *bodies;
} sst_contact_sums;

sst_contact_sums sst_engine_contact_sums(const sst_engine *engine, sst_force_measure measure);
sst_contact_report sst_engine_contact_report(const sst_engine *engine);

// ---- reactions.c ----

// By joint. They last until the engine next changes.
const sst_reaction *sst_engine_reactions(const sst_engine *engine, sst_force_measure measure);

// The force of a tendon, and of an actuator.
double sst_engine_tendon_force(const sst_engine *engine, int tendon, sst_force_measure measure);
double sst_engine_actuator_force(const sst_engine *engine, int actuator, sst_force_measure measure);

// ---- acceleration.c ----

// The acceleration, less gravity, of a frame that is fixed in a body, in that frame's axes.
sst_vec3 sst_engine_specific_force(const sst_engine *engine, sst_body_frame frame,
                                   sst_force_measure measure);
