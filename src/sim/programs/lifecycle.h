// The life of a program, as the rest of the runtime sees it. program.h is the adapters' side.
#pragma once

#include <sys/stat.h>

#include "sim/scene/runtime.h"

extern const sst_backend sst_tree_backend;

// A file that some program was made from.
typedef struct sst_watched {
    sst_name path;
    struct stat seen;
    bool changed;     // Since the last reload.
    const char *text; // In the runtime's arena; NULL until it is read.
    size_t size;
} sst_watched;

// ---- source.c ----

sst_program *sst_program_create(sst_runtime *runtime, sst_entity *entity);
void sst_program_destroy(sst_program *program); // Accepts NULL.

// Each chooses the back end and the source, and returns false after reporting why it cannot.
bool sst_program_from_prim(sst_program *program);
bool sst_program_from_file(sst_program *program, const char *file);
bool sst_program_from_text(sst_program *program, const char *text, const char *extension);

// NULL where no back end has the file's extension.
const sst_backend *sst_backend_for(const char *file);

// The text of a file, read once for each change to it. NULL with errno set.
const char *sst_runtime_read(sst_runtime *runtime, const char *file, size_t *size);

// The file that a script or a command names, which may use lunco://; relative to `from`, a file
// that may be NULL. NULL where it leads out of the library, the twin or a served scene's folders.
const char *sst_runtime_resolve(sst_runtime *runtime, const char *from, const char *path);

void **sst_runtime_shared(sst_runtime *runtime, const sst_backend *backend);

// ---- interface.c ----

// Works out the interface of an open program; and after compiling, checks the prim's against it.
void sst_interface_declare(sst_program *program);
bool sst_interface_check(sst_program *program);

void sst_interface_index(sst_program *program); // Makes its variables findable by name.

// NULL where the program has no such variable for that entity.
const sst_variable *sst_program_variable(const sst_program *program, const sst_entity *entity,
                                         const char *name, bool input);

// Lets the program stand behind the port, if it has such a variable.
void sst_program_bind(sst_program *program, sst_port *port);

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

// Stops it and empties its slot. It is released when no hook is under way.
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

// ---- reload.c ----

// Marks the files that have changed. Returns whether any has since the last look.
bool sst_programs_look(sst_runtime *runtime);

// A program from the same source, compiled or faulted; NULL unless that source is marked.
sst_program *sst_program_remake(const sst_program *old);

// Replaces each program whose files are marked and that still compiles. Returns how many.
size_t sst_programs_reload(sst_runtime *runtime);

// ---- rebind.c ----

// Whether it keeps its state when the scene moves to `stage`.
bool sst_program_goes_on(const sst_program *program, const sst_stage *stage);
