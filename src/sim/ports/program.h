// One program of a running scene, and the adapter of its language's back end.
//
// The runtime finds the program, reads its source, checks the declared ports against the compiled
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

#include "sim/scene/events.h"
#include "sim/scene/files.h"

typedef SST_VECTOR(const sst_prim *) sst_members;
typedef SST_VECTOR(sst_port *) sst_ports;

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

    // Its interface is whatever ports the prim declares: the runtime fills in `variables`.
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

    // Saves or loads what changes in `state`. A native program cannot be saved, and has none.
    bool (*snapshot)(sst_program *program, sst_snapshot *snapshot);

    void (*release_shared)(void *shared); // See sst_program_shared.
} sst_backend;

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
    const char *path;     // The path of that prim in the running scene; NULL for a file alone.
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

    // The runtime's own.
    sst_program_phase phase;
    sst_entity *entity;      // That has the ports. NULL for a file alone.
    sst_entity *owner;       // That a script knows as `me`.
    bool inlined;            // Its source is text in a layer or a command.
    bool compiled;           // The adapter's `compile` was called, so its `release` must be.
    bool is_sound;           // That call succeeded.
    uint64_t source_hash;    // 0 until a snapshot needs it.
    bool realtime_safe;      // It promises to keep pace with the clock.
    bool overran;            // It has been reported for breaking that promise.
    bool possessed;          // It has taken control of some entity.
    bool retired;            // It has stopped, and is released when no hook is under way.
    bool paused;             // A vehicle's tree, while its autopilot is not engaged.
    const char *driver;      // Its info:id, where it is built in.
    const sst_stage *origin; // The stage that it was compiled under; NULL for the present one.
    const sst_layer *layer;  // The layer that names the source.
    json_t *parameters;      // Of a scenario.
    json_t *result;          // Of code that is run once.
    sst_signals inbox;       // The events of this period, where that is longer than a tick.
    uint64_t period_ticks;
    uint64_t due;   // The tick at which its next period begins.
    double reached; // The time of its outputs.
    double spent;   // Seconds of the wall clock in this period.
    sst_map by_name;
    sst_ports inputs, outputs;
    SST_VECTOR(struct sst_watched *) files;
};

// The variable of the program that is a port of `entity`; NULL where there is none.
const sst_variable *sst_program_variable(const sst_program *program, const sst_entity *entity,
                                         const char *name, bool input);

// Makes the variables findable by name, once they are known.
void sst_interface_index(sst_program *program);

// Lets the program stand behind the port, if it has such a variable.
void sst_program_bind(sst_program *program, sst_port *port);
