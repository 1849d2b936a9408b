// Describing a composed stage.
#ifndef SIMSTAGE_INSPECT_H
#define SIMSTAGE_INSPECT_H

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

// A JSON object, laid out in docs/usd.md: every prim in brief, or with `prim` that one in
// full, with where each of its values came from. On SST_OK the caller frees *json; otherwise it is
// NULL.
sst_status sst_inspect(sst_stage *stage, const char *prim, char **json);

// The same for the bodies, colliders and joints that the stage describes, in SI, with the masses
// worked out. Unless `under` is NULL, only those at and under that prim are listed.
sst_status sst_inspect_physics(sst_stage *stage, const char *under, char **json);

#ifdef __cplusplus
}
#endif
#endif
