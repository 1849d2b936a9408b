// Opening a composed USD stage, and writing it or its layers out again.
#ifndef SIMSTAGE_STAGE_H
#define SIMSTAGE_STAGE_H

#include <stdbool.h>
#include <stddef.h>

#include "simstage/findings.h"

#ifdef __cplusplus
extern "C" {
#endif

// Use a stage from one thread at a time. Different stages share nothing.
typedef struct sst_stage sst_stage;

typedef enum { SST_BASE_AS_WRITTEN, SST_BASE_FIXED, SST_BASE_FLOATING } sst_base;

// How a model in URDF or MJCF becomes a stage. Zeroed is the default.
typedef struct {
    sst_base base;               // A URDF does not say, so as written its root is fixed.
    bool hold;                   // Give each joint a drive that holds it against gravity.
    bool trust;                  // A .xacro file may go through the user's xacro program.
    const char *const *packages; // Each is "NAME=DIR": the folder that package://NAME means.
    size_t package_count;
    char up; // 'x', 'y' or 'z': the axis that is up in a mesh file, whatever that file says.
} sst_import_options;

// Start from sst_open_defaults(), since fields may be added. Strings are copied.
typedef struct {
    sst_sink sink;                 // Hears of this call, and of later ones on the stage.
    const char *library;           // The root of lunco://. NULL: the nearest enclosing assets/.
    const char *const *selections; // Each is "/Prim:set=variant", and beats what is authored.
    size_t selection_count;
    const char *const *load_rules; // "/Prim" loads the payloads at and under it, "-/Prim" does not.
    size_t load_rule_count;        // The nearest rule decides; with none, a payload is loaded.
    unsigned threads;              // 0: one for each core.
    bool keep_going;               // Give what did compose, even after a composition error.
    bool loose_separators;         // Read `{ float x = 1 }`, as LunCoSim does, with a warning.
    const char *const *schemas;    // Folders that each hold a plugInfo.json and its schemas.
    size_t schema_count;

    // Asked, from any thread, before a program imports, includes or reads data from a file.
    // NULL allows every file. `guard` must outlive the stage.
    bool (*allows)(const void *guard, const char *file);
    const void *guard;

    // A missing sublayer, reference or payload is only a warning where the rest of the stage shows
    // that the file is visual. docs/running.md has the signs.
    bool skip_missing_visuals;

    sst_import_options import;
} sst_open_options;

sst_open_options sst_open_defaults(void);

// Reads and composes `file`; NULL `options` means the defaults. The caller owns *stage, which is
// NULL unless the result is SST_OK, or is SST_ERROR_INPUT from composition under `keep_going`.
// A file of URDF, MJCF or a mesh is converted in memory, and findings give that file's own lines.
sst_status sst_stage_open(const char *file, const sst_open_options *options, sst_stage **stage);
void sst_stage_close(sst_stage *stage); // Accepts NULL.

// In both, the extension of `output` chooses the encoding: .usda, .usdc, .usd (binary), or .usdz,
// which also packs every file that the result depends on. It appears whole or not at all.

// Writes the stage as one layer with no composition arcs, except that instances stay instances.
sst_status sst_stage_flatten(sst_stage *stage, const char *output);

// Re-encodes the one layer `input`, composing nothing; or converts a file of URDF, MJCF or a mesh.
sst_status sst_convert(const char *input, const char *output, const sst_open_options *options);

#ifdef __cplusplus
}
#endif
#endif
