// The groups of the command table. programs/command.h says what a command is.
#pragma once

#include "programs/command.h"

extern const sst_command sst_port_commands[], sst_scenario_commands[], sst_entity_commands[],
    sst_vehicle_commands[], sst_query_commands[], sst_lint_commands[];

#define SST_PARAMETERS(...) ((const sst_parameter[]){__VA_ARGS__, {0}})

// Text as JSON, mended if it is not UTF-8; null for NULL.
json_t *sst_json_text(const char *text);

// Compiles a program from a file, or else from text, and puts it in a slot of the target.
// `parameters` names the request's parameter that the program gets. False fails the request.
bool sst_request_program(sst_request *request, sst_entity *target, const char *file,
                         const char *text, const char *parameters, sst_program **slot);

// spawn.c
bool sst_spawn(sst_request *request);
