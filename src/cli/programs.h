// What `run` and `test` show of programs.
#pragma once

#include "cli/cli.h"
#include "simstage/world.h"

// clang-format off
#define PROGRAM_OPTIONS(world) \
    {"--tick-hz", "HZ", "how often programs and wires run (default: 60)", .positive = &(world).tick_rate}, \
    {"--patience", "S", "how long Python, an FMU or a model may take for one period", .positive = &(world).patience}
// clang-format on

// One --command: "[T] NAME [JSON]". The name is empty where there is none.
typedef struct {
    double time;
    char name[64];
    const char *parameters; // NULL where there are none.
} timed_command;

timed_command read_command(const char *text);

// A refusal counts as an error.
void send_command(invocation *call, sst_world *world, timed_command command);

// A world's `print`, for an invocation.
void show_line(void *user, double time, const char *path, const char *line);

// Under --json, lists every event from now on.
void start_programs(invocation *call, sst_world *world);

// Stops the programs, and prints how they ended, or adds that to the JSON.
void stop_programs(invocation *call, sst_world *world);

// Runs a command, and shows its error as a finding. The caller releases the reply.
json_t *run_command_aloud(invocation *call, sst_world *world, const char *name,
                          const char *parameters);
