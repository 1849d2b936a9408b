// Twins, and the assets that a folder offers to spawn; docs/serving.md.
#ifndef SIMSTAGE_TWIN_H
#define SIMSTAGE_TWIN_H

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

// Makes `folder`, which need not exist, a twin. A NULL `name` is the folder's. `scene` is relative
// to the folder, and NULL means "scene.usda"; a small scene is written unless that file exists.
sst_status sst_twin_init(const char *folder, const char *name, const char *scene, sst_sink sink);

// The spawnable assets under a folder, as a JSON list of {id, title, category, description,
// address}. On SST_OK the caller frees *json; otherwise it is NULL.
sst_status sst_catalog(const char *folder, const sst_open_options *options, char **json);

#ifdef __cplusplus
}
#endif
#endif
