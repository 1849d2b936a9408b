// The life of a program, as the rest of the runtime sees it. adapter.h is the languages' side.
#pragma once

#include "sim/ports/ports.h"
#include "sim/programs/adapter.h"

extern const sst_backend sst_tree_backend;

typedef struct sst_program_set {
    SST_VECTOR(sst_program *) all; // In the order of a tick.
    bool has_unstarted, has_retired;
    bool is_lost;   // A state could not be loaded, so only a new runtime can go on.
    sst_map shared; // By back end; see sst_program_shared.

    // Of a served scene: the seconds that its models, FMUs and Python programs have used in a tick.
    uint64_t allowance_tick;
    double allowance_used;

    // See modelica/drafts.h.
    struct sst_drafts *drafts; // NULL unless a change is being prepared.
    bool rehearsing;
} sst_program_set;

// Releases every program. They must have stopped.
void sst_programs_free(sst_program_set *programs);

// ---- source.c ----

sst_program *sst_program_create(sst_runtime *runtime, sst_entity *entity);
void sst_program_destroy(sst_program *program); // Accepts NULL.

// Each chooses the back end and the source, and returns false after reporting why it cannot.
bool sst_program_from_prim(sst_program *program);
bool sst_program_from_file(sst_program *program, const char *file);
bool sst_program_from_text(sst_program *program, const char *text, const char *extension);
bool sst_program_from_file_or_text(sst_program *program, const char *file, const char *text);

// NULL where no back end has the file's extension.
const sst_backend *sst_backend_for(const char *file);

// ---- interface.c ----

// The first gives an open program the ports that its prim declares. The second checks the declared
// ports against the compiled interface.
void sst_interface_declare(sst_program *program);
bool sst_interface_check(sst_program *program);

// ---- lifecycle.c ----

// Finds and compiles the programs of the entities from `first` on.
void sst_programs_discover(sst_runtime *runtime, size_t first);

// The back end for which a prim with no LunCoProgramAPI is a participant; NULL for none.
const sst_backend *sst_gatherer_of(const sst_prim *prim);

// The program of a prim, compiled or faulted. `network` is the back end that gathers it, if any.
sst_program *sst_program_prepare(sst_runtime *runtime, sst_entity *entity,
                                 const sst_backend *network);

// Compiles a program that has its source. False leaves it faulted.
bool sst_program_compile(sst_program *program);

// Puts a compiled program in an entity's slot, after stopping the one that is there.
void sst_program_install(sst_program *program, sst_program **slot);

// The first stops a program and empties its slot. The second releases the programs that are
// retired, and no hook may be under way then.
void sst_program_retire(sst_program *program);
void sst_programs_sweep(sst_runtime *runtime);

// In the order of a tick.
void sst_programs_publish(sst_runtime *runtime);
void sst_programs_start(sst_runtime *runtime);
void sst_programs_run(sst_runtime *runtime);
void sst_programs_stop(sst_runtime *runtime);

// Hands the back end the value of each input that has been given one.
void sst_program_give_inputs(sst_program *program);

// Brings a running model up to the present. False if it is not running.
bool sst_program_catch_up(sst_program *program);

// What people see of a port: a model is first brought up to the present.
double sst_port_look(const sst_port *port);

// ---- reload.c: for the files that sst_runtime_look has marked ----

// A program from the same source, compiled or faulted; NULL unless that source is marked.
sst_program *sst_program_remake(const sst_program *old);

// Replaces each program whose files are marked and that still compiles. Returns how many.
size_t sst_programs_reload(sst_runtime *runtime);

// ---- snapshot.c ----

// The first program whose state is out of reach, since it runs in another process; or NULL.
const sst_program *sst_unsavable_program(const sst_runtime *runtime);

// The first saves or loads which programs there are, which may make ports. It is false where one no
// longer compiles as it did. The second takes that result, once the ports have been loaded.
bool sst_programs_snapshot_list(sst_runtime *runtime, sst_snapshot *snapshot);
void sst_programs_snapshot(sst_runtime *runtime, sst_snapshot *snapshot, bool list_fits);

// ---- continuity.c: when the scene moves to another composition of its stage ----

// Whether the program keeps its state under `stage`.
bool sst_program_goes_on(const sst_program *program, const sst_stage *stage);

// Stops the programs that do not keep their state. No hook may be under way.
void sst_programs_let_go(sst_runtime *runtime, const sst_stage *stage);

// Points the remaining programs at their prims in the new stage. A program needs the stage that is
// its `origin` to stay open.
void sst_programs_move(sst_runtime *runtime, const sst_stage *from, const sst_stage *to);
