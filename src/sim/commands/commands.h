// The commands that any running scene has, in groups for a host's table, and what they share.
// sim/programs/command.h says what a command is.
#pragma once

#include "sim/programs/command.h"

extern const sst_command sst_port_commands[], sst_scenario_commands[], sst_entity_commands[],
    sst_vehicle_commands[], sst_query_commands[], sst_schema_commands[];

// Whether a person sent the request to a served scene. What a person spawns or deletes there is
// written into the scene's layer.
static inline bool sst_is_authoring(const sst_request *request)
{
    return request->runtime->host.serves && !request->caller;
}

// The file that a path names, relative to the caller's source. NULL where it leads nowhere.
static inline const char *sst_request_resolve(const sst_request *request, const char *path)
{
    const char *from = request->caller ? request->caller->file : NULL;
    return sst_runtime_resolve(request->runtime, from, path);
}

// ---- scenarios.c ----

// Compiles a program from a file, or else from text, and puts it in a slot of the target.
// `parameters` names the request's parameter that the program gets. False fails the request.
bool sst_request_program(sst_request *request, sst_entity *target, const char *file,
                         const char *text, const char *parameters, sst_program **slot);

// False fails the request, where inline source is Rhai that does not compile or has an unknown
// name.
bool sst_request_vet_script(sst_request *request, const char *text);

// ---- spawn.c ----

// The options that the scene was opened with, for a command that opens a file. Its selections and
// load rules name its own prims, so they are kept only if that file is the scene. No sink is set.
sst_open_options sst_options_of_scene(const sst_runtime *runtime, const char *file);

bool sst_spawn(sst_request *request);

// Fails a request that comes from outside to one of many worlds. The scene's own programs may
// change its bodies, as they would in a world alone.
bool sst_may_change_bodies(sst_request *request);
sst_stage *sst_open_entry(sst_request *request, const char *id); // NULL fails the request.
sst_pose sst_spawn_pose(const sst_request *request, const sst_prim *top, sst_units units);

// ---- queries.c ----

json_t *sst_json_value(sst_value value); // Null for what JSON has no plain form for.
