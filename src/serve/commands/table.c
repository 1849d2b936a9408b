#include "serve/commands/table.h"

#include "tools/check/check.h"

static const sst_command *const groups[] = {
    sst_port_commands,   sst_scenario_commands, sst_entity_commands,    sst_vehicle_commands,
    sst_query_commands,  sst_lint_commands,     sst_workbench_commands, sst_edit_commands,
    sst_source_commands, sst_session_commands,  sst_schema_commands,    NULL};

sst_host sst_standard_host(void)
{
    return (sst_host){.commands = groups,
                      .author_spawn = sst_author_spawn,
                      .author_deletion = sst_author_deletion};
}
