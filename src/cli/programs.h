// What `run` and `test` show of programs.
#pragma once

#include "cli/cli.h"
#include "simstage/world.h"

// clang-format off
#define PROGRAM_OPTIONS(world) \
    {"--trust", NULL, "run Python and other native code", .flag = &(world).trust}, \
    {"--tick-hz", "HZ", "how often programs and wires run (default: 60)", .positive = &(world).tick_rate}, \
    {"--patience", "S", "how long Python, an FMU or a model may take for one period", .positive = &(world).patience}
// clang-format on

static inline bool wants_lunco(const invocation *call)
{
    return call->open.loose_separators;
}

// One --command: "[T] NAME [JSON]". The name is empty where there is none.
typedef struct {
    double time;
    char name[64];
    const char *parameters; // NULL where there are none.
} order;

order read_order(const char *text);
void send_order(invocation *call, sst_world *world, order it); // A refusal counts as an error.

// A world's `print`, for an invocation.
void show_line(void *call, double time, const char *path, const char *line);

// Under --json, lists every event from now on.
void start_programs(invocation *call, sst_world *world);

// Stops the programs, and prints how they ended, or adds that to the JSON.
void stop_programs(invocation *call, sst_world *world);
