// The operations that an edit is made of. They are JSON, in LunCoSim's form; docs/serving.md.
#pragma once

#include "serve/live/live.h"

// Applies a list of them, which it borrows, to the layer of a served scene as one change set.
// A NULL `label` is made from the first. False fails the request, and changes nothing.
bool sst_ops_apply(sst_request *request, const json_t *ops, const char *label, const char *gesture);

// Each adds one operation to a list. The second takes `value`, which is JSON and not usda.
void sst_ops_add(json_t *ops, const char *name, json_t *fields);
void sst_ops_set(json_t *ops, const char *path, const char *name, const char *type, json_t *value);

// The prim at a path; NULL fails the request. It is of the stage with every edit so far.
const sst_prim *sst_request_prim(sst_request *request, const char *path);

// The file that an asset path in the scene's layer names. NULL fails the request: the path leads
// out of the scene's folders.
const char *sst_request_file(sst_request *request, const char *address);
