// What the parts of a runtime share. A runtime is all that a scene does: its bodies, the ports of
// its prims, the wires between those, its programs and its events. A world owns one and keeps its
// clock, and `check` makes one that never ticks.
//
// Each part keeps its own state behind its own header. sim/runtime makes the parts, and calls them
// in order.
#pragma once

#include "base/snapshot.h"
#include "compat/departures.h"
#include "sim/scene/host.h"

typedef enum {
    SST_TO_RUN,
    SST_TO_CHECK,     // Programs are compiled and wired, but nothing runs and there is no engine.
    SST_TO_LIST_FILES // Programs are compiled only to learn which files they read.
} sst_runtime_purpose;

// What the runtimes of many worlds share, which may step on different threads.
typedef struct {
    sst_interner *names;
    pthread_mutex_t lock; // Held for all that may make an engine, since they share cooked meshes.
} sst_siblings;

void sst_siblings_init(sst_siblings *siblings);
void sst_siblings_free(sst_siblings *siblings);

typedef struct sst_runtime {
    // These never change.
    sst_runtime_purpose purpose;
    sst_world_options options;
    sst_departures departures;
    sst_host host;
    sst_siblings *siblings; // NULL for a world alone.

    // The clock, which the world keeps.
    double time;
    double tick;    // In seconds.
    uint64_t ticks; // Begun so far.

    // How the run has gone.
    sst_findings *findings; // About the scene's own stage. A spawned stage has its own.
    sst_map reported;       // See sst_runtime_first_time.
    const char *fault;      // The kind of the first fault; NULL until there is one.
    bool halted;            // That fault ends the run.
    bool interrupted;       // A request to stop has cut a program short, so its outputs are stale.

    sst_arena arena;
    sst_interner *names;
    bool owns_names;

    struct sst_dynamics *dynamics;      // scene/dynamics.h
    struct sst_dof_table *dofs;         // scene/dofs.h
    struct sst_entity_tree *entities;   // scene/entities.h
    struct sst_event_bus *events;       // scene/events.h
    struct sst_scene_files *files;      // scene/files.h
    struct sst_port_table *ports;       // ports/ports.h
    struct sst_wiring *wires;           // ports/wires.h
    struct sst_device_set *devices;     // ports/device.h
    struct sst_target_set *targets;     // devices/targets.h
    struct sst_vehicle_set *vehicles;   // vehicles/vehicle.h
    struct sst_program_set *programs;   // programs/lifecycle.h
    struct sst_command_state *commands; // programs/command.h
} sst_runtime;

// Whether nothing will run.
static inline bool sst_is_checking(const sst_runtime *runtime)
{
    return runtime->purpose != SST_TO_RUN;
}

// A copy of the text that lasts as long as the runtime, and compares by address.
static inline sst_name sst_runtime_name(sst_runtime *runtime, const char *text)
{
    return sst_intern_text(runtime->names, text, strlen(text));
}

// Saves a text, which may be NULL; or loads it, as a name of this runtime.
void sst_snapshot_name(sst_runtime *runtime, sst_snapshot *snapshot, const char **name);

// Takes and gives back the siblings' lock, if there are any. A thread may take it again.
void sst_runtime_lock(const sst_runtime *runtime);
void sst_runtime_unlock(const sst_runtime *runtime);

// True the first time that it is asked about a pair of keys, so that a thing is reported once.
static inline bool sst_runtime_first_time(sst_runtime *runtime, uint64_t what, uint64_t where)
{
    return sst_map_add(&runtime->reported, what, where);
}

// Notes a fault of the run. The first one is kept, unless a later one is the first that halts.
void sst_runtime_fault(sst_runtime *runtime, const char *kind, bool halts);

// Hands each line of a program's text to the world's `print`.
void sst_runtime_print(sst_runtime *runtime, const char *path, const char *text);
