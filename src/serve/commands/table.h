// The commands of a served scene, and the table of all commands.
#pragma once

#include "sim/commands/commands.h"

extern const sst_command sst_workbench_commands[], sst_edit_commands[], sst_source_commands[],
    sst_session_commands[];

// The host that has every command. Those that need a served scene say so in any other.
sst_host sst_standard_host(void);

// edits.c: see sst_host.
bool sst_author_spawn(sst_request *request);
bool sst_author_deletion(sst_request *request, const sst_prim *prim);
