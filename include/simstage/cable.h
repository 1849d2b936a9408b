// Generating cables and their sockets as a Primvaria pack. docs/cables.md explains the options.
#ifndef SIMSTAGE_CABLE_H
#define SIMSTAGE_CABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "simstage/findings.h"

#ifdef __cplusplus
extern "C" {
#endif

// Start from sst_cable_defaults(), since fields may be added.
typedef struct {
    sst_sink sink;
    const char *const *catalogs; // TOML files that add to the built-in presets and connectors.
    size_t catalog_count;
    const char *preset;
    int count, seed;
    double length;            // In metres; of a coiled cord, that of its coil. 0: drawn.
    const char *ends[2];      // NULL: drawn.
    const char *const *fixed; // Aspects that do not vary, such as "color".
    size_t fixed_count;
    bool physics;
    bool preview;     // Draw preview.png too.
    bool force;       // Replace a pack that is there.
    unsigned threads; // 0: one for each core.
} sst_cable_options;

sst_cable_options sst_cable_defaults(void);

// The pack appears as `folder`, whole or not at all.
sst_status sst_cable_generate(const sst_cable_options *options, const char *folder);

// *json gets the presets, connectors and ends as an object, which the caller frees; or NULL.
sst_status sst_cable_list(const sst_cable_options *options, char **json);

#ifdef __cplusplus
}
#endif
#endif
