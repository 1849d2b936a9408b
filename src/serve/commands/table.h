// The commands of a served scene, and the table of all commands.
#pragma once

#include "sim/commands/commands.h"

extern const sst_command sst_workbench_commands[], sst_edit_commands[], sst_source_commands[],
    sst_session_commands[];

// The host that has every command. A command that needs a served scene refuses to run in any other.
sst_host sst_standard_host(void);

// These are in entities.c. sst_host says what they do.
bool sst_author_spawn(sst_request *request);
bool sst_author_deletion(sst_request *request, const sst_prim *prim);
