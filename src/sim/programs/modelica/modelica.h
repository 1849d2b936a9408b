// What the Modelica back end shares with networks, which generate the model that it runs.
#pragma once

#include "lang/modelica/modelica.h"
#include "sim/programs/adapter.h"

// A port of the program, and what it is in the model.
typedef struct {
    sst_variable variable;
    const char *name; // NULL for an output that stays at 0.
} sst_model_link;

typedef SST_VECTOR(sst_model_link) sst_model_links;

// The options with which a program compiles a file; `files` are searched too.
sst_model_options sst_modelica_options(sst_program *program, const char *file,
                                       const char *const *files, size_t count);

// A variable as a port: "tank.level[2]" is "tank:level_2".
const char *sst_modelica_port_name(sst_arena *arena, const char *name);

// Compiles the program's model, whose options must last as long as the program does. With no
// links, every public variable is a port.
bool sst_modelica_load(sst_program *program, sst_model_options options,
                       const sst_model_links *links);

// Makes it a program that does nothing, whose ports are those that its prim declares.
void sst_modelica_idle(sst_program *program);

void sst_modelica_release(sst_program *program);
void sst_modelica_program_set(sst_program *program, size_t variable, double value);
double sst_modelica_program_get(const sst_program *program, size_t variable);
bool sst_modelica_settle(sst_program *program, double time);
bool sst_modelica_start(sst_program *program, double time);
bool sst_modelica_tick(sst_program *program, double time);
bool sst_modelica_advance(sst_program *program, double time);
void sst_modelica_stop(sst_program *program);
bool sst_modelica_snapshot(sst_program *program, sst_snapshot *snapshot);

#define SST_MODELICA_METHODS                                                                       \
    .continuous = true, .drafted = true, .release = sst_modelica_release,                          \
    .set = sst_modelica_program_set, .get = sst_modelica_program_get,                              \
    .settle = sst_modelica_settle, .start = sst_modelica_start, .tick = sst_modelica_tick,         \
    .advance = sst_modelica_advance, .stop = sst_modelica_stop, .snapshot = sst_modelica_snapshot
