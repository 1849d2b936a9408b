// What the subcommands that show physics share.
#pragma once

#include "base/json.h"
#include "cli/cli.h"
#include "simstage/physics.h"

const char *label_text(sst_label label);
const char *joint_unit(const sst_joint *joint); // Of its position.

// Without the sign of a value that four decimals show as zero.
double tidy(double value);

// What is not finite is null.
json_t *quat_json(sst_quat q);

// `inspect --physics`: prints the description, or adds it to the JSON.
sst_status show_physics(invocation *call, sst_stage *stage, const char *under);

// `convert --physics`, and MJCF.
sst_status export_physics(sst_stage *stage, const char *output);
