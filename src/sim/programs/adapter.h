// What the adapter of a language may ask of the runtime. sim/ports/program.h has the program
// itself, and the order in which an adapter is called.
#pragma once

#include "sim/ports/program.h"

// The languages, and what info:id can name. Each list ends with NULL.
extern const sst_backend *const sst_backends[]; // backends.c
extern const sst_backend *const sst_drivers[];  // built_in/drivers.c

// Reports against the program's prim, and returns false. Where `where` is nowhere, the finding
// points at the prim; a place in inline source becomes the place in the layer.
bool sst_program_report(const sst_program *program, const sst_rule *rule, sst_location where,
                        const char *format, ...) SST_PRINTF(4, 5);

// Makes a change to another file, such as an import, reload the program too.
void sst_program_watch(sst_program *program, const char *file);

// A pointer, at first NULL, that all programs in one scene share for a back end: for a cache of
// compiled sources, or a loaded library. `release_shared` gets it after the last has been released.
void **sst_program_shared(const sst_program *program, const sst_backend *backend);

// The root of lunco://; NULL where there is none.
const char *sst_program_library(const sst_program *program);

// The file that an asset attribute of a prim, such as a member's info:sourceAsset, names. It is
// watched, and is in the program's arena. NULL after reporting why there is none.
const char *sst_program_asset(sst_program *program, const sst_prim *prim, const char *attribute);

// Sends an event, which programs hear in the next tick. Takes `value`, which may be NULL.
void sst_program_emit(sst_program *program, const char *name, json_t *value);
