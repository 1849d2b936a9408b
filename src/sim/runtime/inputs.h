// Every file that a scene depends on, and the one guard that keeps outputs off those files.
//
// They are its layers in every variant and payload, the textures and other assets that those name,
// its schemas, and its programs with all that they import or include. What a program names only
// while it runs cannot be known.
#pragma once

#include "sim/programs/adapter.h"
#include "usd/stage/assets/assets.h"

// Zeroed is empty. Gathering runs no program, and reports nothing but to `missing`.
typedef struct {
    // Absolute paths on disk, each once, in the order in which they were found. A package stands
    // for its members. A file that was looked for and is missing is listed too.
    SST_VECTOR(const char *) files;

    // The programs, what they import, and the layers that hold inline programs which import; also
    // MDL and MaterialX materials with their textures. These find each other by relative paths that
    // no layer states, so they must be moved together.
    SST_VECTOR(const char *) program_files;

    bool names_packed_program; // A layer names a program in a package that the layer is not in.

    // Hears of each import, include or table that a program names and that cannot be read.
    sst_sink missing;
    size_t missing_count;

    sst_interner *names;
    sst_map known;
    sst_map by_identity; // The files that exist, by device and inode.
} sst_inputs;

// Adds those of a layer, a package or a program. `options` may be NULL.
void sst_inputs_of_file(sst_inputs *inputs, const char *file, const sst_open_options *options);

// The same for the root of `assets`, whose layers are not parsed again. `running` is the scene's
// runtime, whose programs are not compiled again; it may be NULL.
void sst_inputs_of_assets(sst_inputs *inputs, sst_assets *assets, const sst_runtime *running);

// Adds what an inline program of that scene would read if it stood in the file `layer`.
void sst_inputs_of_code(sst_inputs *inputs, sst_assets *assets, const char *layer,
                        const char *code);

void sst_inputs_add(sst_inputs *inputs, const char *file);
void sst_inputs_free(sst_inputs *inputs);

// False after reporting that `output` is one of the inputs, under any name or link.
bool sst_inputs_allow(const sst_inputs *inputs, const char *output, sst_findings *findings);

// The same for the files that a run has come to use by itself: what it has spawned, and the
// programs that it has started or imported.
bool sst_runtime_may_write(const sst_runtime *runtime, const char *output);

// The same for a single output, with no gathering unless it exists.
bool sst_may_write(sst_assets *assets, const sst_runtime *running, const char *output);
