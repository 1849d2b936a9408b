// Restructuring an asset into the layers that Isaac Sim expects.
#ifndef SIMSTAGE_LAYOUT_H
#define SIMSTAGE_LAYOUT_H

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { SST_ISAAC_PROP, SST_ISAAC_ROBOT } sst_layout;

// Writes the entry layer `output`, and the others into payloads/ beside it; or all into a .usdz.
// The result is in metres and kilograms with Z up, and keeps every prim's path and variant sets.
// What cannot be converted is reported, and then nothing is written unless `keep_going` is set.
sst_status sst_convert_layout(const char *input, const char *output, sst_layout layout,
                              const sst_open_options *options);

#ifdef __cplusplus
}
#endif
#endif
