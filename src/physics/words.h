// The names of things, in the order of their enums.
#pragma once

#include "physics/joint.h"

// Names that USD defines.
extern const char *const sst_joint_types[];
extern const char *const sst_freedom_words[SST_FREEDOMS];
extern const char *const sst_map_inputs[SST_MAPS];

// The attributes of a USD joint for its first and second body.
typedef struct {
    const char *body, *position, *rotation;
} sst_joint_end_names;

extern const sst_joint_end_names sst_joint_ends[2];

// Tokens that USD defines. These lists end with NULL.
extern const char *const sst_axis_words[], *const sst_approximation_words[],
                                               *const sst_combine_words[];

// Words for messages and reports.
extern const char *const sst_joint_words[], *const sst_motion_words[], *const sst_form_words[];

// Whether USD has attributes for a freedom on a joint of this type.
bool sst_joint_describes(const sst_joint *joint, int freedom);

// The instance of the drive and state schemas for a freedom: "angular", "linear", "rotX"...
const char *sst_freedom_instance(const sst_joint *joint, int freedom);
