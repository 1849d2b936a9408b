// The last step of each command that edits a served scene.
#pragma once

#include "sim/programs/command.h"

// Applies a list of operations, which it takes, with the request's `gesture`. Does nothing and
// returns false if the request has failed already.
bool sst_commit_ops(sst_request *request, json_t *ops);

// The same for operations that add the prim at `path`. The step of undo is labelled "<verb>
// <path>", and the reply names the prim.
bool sst_commit_new_prim(sst_request *request, json_t *ops, const char *verb, const char *path);
