// The command that describes all commands.
#include "sim/commands/commands.h"

static bool discover(sst_request *request)
{
    json_t *commands = json_array();
    for (const sst_command *const *group = request->runtime->host.commands; *group; group++) {
        for (const sst_command *command = *group; command->name; command++) {
            json_t *parameters = json_array();
            for (const sst_parameter *parameter = command->parameters; parameter && parameter->name;
                 parameter++) {
                json_array_append_new(
                    parameters, json_pack("{s:s, s:s, s:b, s:s}", "name", parameter->name, "type",
                                          sst_parameter_words[parameter->type], "required",
                                          parameter->required, "help", parameter->help));
            }
            json_array_append_new(commands, json_pack("{s:s, s:s, s:b, s:o}", "name", command->name,
                                                      "summary", command->summary, "query",
                                                      command->query, "parameters", parameters));
        }
    }
    request->data = json_pack("{s:o}", "commands", commands);
    return true;
}

const sst_command sst_schema_commands[] = {
    {"DiscoverSchema", "Describes every command: `{commands}`.", NULL, true, discover}, {0}};
