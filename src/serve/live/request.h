// What the commands of a served scene ask of a request. Each function that returns NULL or false
// has failed the request.
#pragma once

#include "serve/live/live.h"

// The served scene. The second also needs the scene's layer to be editable.
sst_live *sst_request_live(sst_request *request);
sst_live *sst_request_editable(sst_request *request);

// The prim at a path, in the stage that has every edit so far. The first fails no request.
const sst_prim *sst_live_prim(const sst_live *live, const char *path);
const sst_prim *sst_request_prim(sst_request *request, const char *path);

// The file that an asset path in the scene's layer names, which must be in the sandbox.
const char *sst_request_file(sst_request *request, const char *address);

// Fails if the file or its folder is read-only.
bool sst_request_can_write(sst_request *request, const char *file);

// Fails with "cannot <what>: <reason>", for an errno value.
bool sst_request_fail_io(sst_request *request, const char *what, int error);
