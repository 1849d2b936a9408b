// The operations that an edit is made of. They are JSON in LunCoSim's form, and docs/serving.md
// lists them.
#pragma once

#include "sim/programs/command.h"

// Applies a list of operations, which it borrows, to the layer of a served scene as one change set.
// A NULL `label` is made from the first operation. False fails the request, and changes nothing.
bool sst_ops_apply(sst_request *request, const json_t *ops, const char *label, const char *gesture);

// Each adds one operation to a list, and takes its last argument. The second adds a SetAttribute,
// whose `type` may be NULL, and whose `value` is JSON and not usda.
void sst_ops_add(json_t *ops, const char *name, json_t *fields);
void sst_ops_set(json_t *ops, const char *path, const char *name, const char *type, json_t *value);
