// The command table, and the command that describes it.
#include "sim/commands/table.h"

sst_open_options sst_options_of_scene(const sst_runtime *runtime, const char *file)
{
    sst_open_options options = sst_open_defaults();
    if (runtime->scene_file) {
        options = runtime->mounts.items[0]->stage->options;
    }
    options.sink = (sst_sink){0};
    options.keep_going = false;
    options.loose_separators |= runtime->options.lunco;
    if (!runtime->scene_file || !sst_equal(file, runtime->scene_file)) {
        options.selection_count = options.load_rule_count = 0;
    }
    return options;
}

static bool discover(sst_request *request)
{
    json_t *commands = json_array();
    for (const sst_command *const *group = sst_command_groups; *group; group++) {
        for (const sst_command *command = *group; command->name; command++) {
            json_t *parameters = json_array();
            for (const sst_parameter *it = command->parameters; it && it->name; it++) {
                json_array_append_new(parameters,
                                      json_pack("{s:s, s:s, s:b, s:s}", "name", it->name, "type",
                                                sst_parameter_words[it->type], "required",
                                                it->required, "help", it->help));
            }
            json_array_append_new(commands, json_pack("{s:s, s:s, s:b, s:o}", "name", command->name,
                                                      "summary", command->summary, "query",
                                                      command->query, "parameters", parameters));
        }
    }
    request->data = json_pack("{s:o}", "commands", commands);
    return true;
}

static const sst_command own_commands[] = {
    {"DiscoverSchema", "Describes every command: `{commands}`.", NULL, true, discover}, {0}};

const sst_command *const sst_command_groups[] = {
    sst_port_commands,   sst_scenario_commands, sst_entity_commands,    sst_vehicle_commands,
    sst_query_commands,  sst_lint_commands,     sst_workbench_commands, sst_edit_commands,
    sst_source_commands, sst_session_commands,  own_commands,           NULL};
