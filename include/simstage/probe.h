// Physical trials: does an asset survive being simulated?
#ifndef SIMSTAGE_PROBE_H
#define SIMSTAGE_PROBE_H

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

// Start from sst_probe_defaults(), since fields may be added.
typedef struct {
    double seconds;
    double drop; // From how high, in metres. 0 lets the asset settle where it stands.
} sst_probe_options;

sst_probe_options sst_probe_defaults(void);

// The worst that one check measured. It passes if the value is within the limit.
typedef struct {
    const char *name, *unit;
    const char
        *path; // Where that was; empty if nothing was measured. It lasts as long as the stage.
    double value, limit;
} sst_check;

enum { SST_PROBE_CHECKS = 5 }; // Overlap, explosion, jitter, penetration and drift.

// Each prim that fails a check is also a finding, and makes the result SST_ERROR_INPUT. Where the
// trial could not be made, the checks are zeroed; with no dynamic body, it is SST_ERROR_ARGUMENT.
sst_status sst_probe(sst_stage *stage, const sst_probe_options *options,
                     sst_check checks[SST_PROBE_CHECKS]);

#ifdef __cplusplus
}
#endif
#endif
