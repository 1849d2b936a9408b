// The seam between a running scene and a language: one program, and the adapter of its back end.
//
// The seam finds the program, reads its source, checks the declared ports against the compiled
// interface, moves values along wires and keeps the clock. It calls an adapter in this order:
//
//     compile, then set for each input and parameter that has a value
//     (settle, get, set)*                  coupled initialisation, until the wires are at rest
//     start
//     (set, tick, advance+, get)*          once for each communication period
//     stop, release
//
// `check` calls compile and release alone. A hot reload compiles a second program beside the first,
// and stops the first only if that succeeds. A function that returns false has reported why, and
// faults this program alone: after that it gets stop, if it had started, and release.
#pragma once

#include <jansson.h>

#include "usd/stage/resolve/resolve.h"

typedef struct sst_runtime sst_runtime;
typedef struct sst_program sst_program;
typedef struct sst_entity sst_entity;
typedef struct sst_port sst_port;
typedef SST_VECTOR(const sst_prim *) sst_members;

// An event.
typedef struct {
    sst_name name;
    int source; // An entity; 0 for the scene.
    json_t *value;
    const char *severity;
    double time;
} sst_signal;

typedef SST_VECTOR(sst_signal) sst_signals;

typedef enum {
    SST_ROLE_INPUT,
    SST_ROLE_PARAMETER, // An input that is set only before the start.
    SST_ROLE_OUTPUT
} sst_role_of_variable;

// One number of a compiled interface. It becomes a port when something declares or names it.
typedef struct {
    const char *name;
    sst_role_of_variable role;
    const char *unit;       // May be NULL.
    const sst_prim *member; // The member of a network whose port it is; NULL: the program's prim.
    bool is_connected; // An input that its network works out, and so has the role of an output.
} sst_variable;

static inline bool sst_variable_is_input(const sst_variable *variable)
{
    return variable->role != SST_ROLE_OUTPUT || variable->is_connected;
}

typedef struct {
    const char *name;              // "Rhai"
    const char *const *extensions; // Ends with NULL. NULL for none.
    bool native;                   // It runs code that nothing confines, and so needs --trust.
    bool binary;                   // Its source is no text: the adapter gets `file` alone.

    // Its interface is whatever ports the prim declares: the seam fills in `variables`.
    bool open;

    // It integrates, so that `advance` may be called at any time, and `period` applies.
    bool continuous;

    bool drafted; // It compiles through drafts.h.

    // Optional, for a participant that has no LunCoProgramAPI and no source: whether `prim` is one,
    // and its members. These get no program of their own, and their connections and those of the
    // participant's `outputs:` are not wires: they are the adapter's to read. Reports nothing.
    bool (*gather)(const sst_prim *prim, sst_members *members);

    // Sets `state`, and unless it is open `variables`. It runs nothing that the user wrote.
    bool (*compile)(sst_program *program);
    void (*release)(sst_program *program); // Also after compile has failed.

    // By index in `variables`. `get` also gives the value that an input has when nothing sets it.
    void (*set)(sst_program *program, size_t variable, double value);
    double (*get)(const sst_program *program, size_t variable);

    // The rest are optional.

    // Works out the outputs at the start from the present inputs. It must be repeatable.
    bool (*settle)(sst_program *program, double time);
    bool (*start)(sst_program *program, double time);
    bool (*tick)(sst_program *program, double time);    // A period begins; the inputs are new.
    bool (*advance)(sst_program *program, double time); // Brings the outputs up to `time`.
    void (*stop)(sst_program *program);

    void (*release_shared)(void *shared); // See sst_program_shared.
} sst_backend;

// Ends with NULL; see backends.c.
extern const sst_backend *const sst_backends[];

// The same for what info:id can name; see drivers.c.
extern const sst_backend *const sst_drivers[];

typedef enum {
    SST_PROGRAM_READY,
    SST_PROGRAM_RUNNING,
    SST_PROGRAM_STOPPED,
    SST_PROGRAM_FAULTED
} sst_program_phase;

struct sst_program {
    // For the adapter to read.
    sst_runtime *runtime;
    sst_findings *findings;
    const sst_backend *backend;
    const sst_prim *prim; // NULL for a file that is checked alone, and for a scenario.
    const char *path;     // Of that prim in the running scene; NULL for a file alone.
    sst_source source;    // With a NUL after it and no byte order mark. No text for a network.
    const char *file;     // The absolute path of the source; NULL unless it is a file on disk.
    const char *sub_identifier; // NULL where none is authored.
    sst_members members;
    double period; // In seconds: a whole number of ticks.

    // For the adapter to write. The arena lasts as long as the program.
    void *state;
    const sst_variable *variables;
    size_t variable_count;
    sst_arena arena;

    // The seam's own.
    sst_program_phase phase;
    sst_entity *entity, *owner; // That has the ports; that `me` is. NULL for a file alone.
    bool inlined, compiled, realtime_safe, overran, possessed, retired;
    bool paused; // A vehicle's tree, while its autopilot is not engaged.
    const char *driver;
    const sst_stage *origin; // That it was compiled under; NULL while that is the present one.
    const sst_layer *layer;  // That names the source.
    json_t *parameters;      // Of a scenario.
    json_t *result;          // Of code that is run once.
    sst_signals inbox;       // The events of this period, where that is longer than a tick.
    uint64_t period_ticks, due;
    double reached; // The time of its outputs.
    double spent;   // Seconds of the wall clock in this period.
    sst_map by_name;
    SST_VECTOR(sst_port *) inputs, outputs;
    SST_VECTOR(struct sst_watched *) files;
};

// Reports against the program's prim, and returns false. Where `where` is nowhere, the finding
// points at the prim; a place in inline source becomes the place in the layer.
bool sst_program_report(const sst_program *program, const sst_rule *rule, sst_location where,
                        const char *format, ...) SST_PRINTF(4, 5);

// Makes a change to another file, such as an import, reload the program too.
void sst_program_watch(sst_program *program, const char *file);

// A pointer, at first NULL, that all programs of this back end in one scene share: for a cache of
// compiled sources, or a loaded library. `release_shared` gets it after the last has been released.
void **sst_program_shared(const sst_program *program);

// The root of lunco://; NULL where there is none.
const char *sst_program_library(const sst_program *program);

// The file that an asset attribute of a prim, such as a member's info:sourceAsset, names. It is
// watched, and is in the program's arena. NULL after reporting why there is none.
const char *sst_program_asset(sst_program *program, const sst_prim *prim, const char *attribute);

// Sends an event, which programs hear in the next tick. Takes `value`, which may be NULL.
void sst_program_emit(sst_program *program, const char *name, json_t *value);
