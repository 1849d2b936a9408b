// Checking a program's compiled interface against the ports that its prim declares.
#include "sim/programs/lifecycle.h"
#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

void sst_interface_declare(sst_program *program)
{
    sst_names names = sst_prim_properties(program->prim, &program->arena);
    sst_variable *variables = SST_NEW(&program->arena, sst_variable, names.count);
    program->variables = variables;
    for (size_t i = 0; i < names.count; i++) {
        bool input;
        const char *name = sst_property_port(names.items[i], &input);
        if (name && sst_is_scalar(program->prim, names.items[i]) &&
            (input || !sst_device_port_find(program->entity, name, false, NULL))) {
            variables[program->variable_count++] =
                (sst_variable){.name = name, .role = input ? SST_ROLE_INPUT : SST_ROLE_OUTPUT};
        }
    }
}

static bool report_missing_port(sst_program *program, const char *property, const char *name,
                                bool input)
{
    sst_suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < program->variable_count; i++) {
        const sst_variable *variable = &program->variables[i];
        if (!variable->member && (variable->role != SST_ROLE_OUTPUT) == input) {
            sst_suggest(&nearest, variable->name);
        }
    }

    sst_phrase suggestion = sst_suggestion_text(&nearest);
    const char *advice = suggestion.text;
    if (sst_program_variable(program, program->entity, name, !input)) {
        advice = input ? "; it is an output" : "; it is an input or a parameter";
    }
    sst_entity_report(program->runtime, program->entity, property, &sst_rule_program_port,
                      "the program has no %s '%s'%s", input ? "input or parameter" : "output", name,
                      advice);
    return false;
}

static bool check_declared(sst_program *program, const char *property)
{
    sst_entity *entity = program->entity;
    bool input;
    const char *name = sst_property_port(property, &input);
    if (!name || sst_prim_declaration(program->prim, property)) {
        return true;
    }
    if (!sst_is_scalar(program->prim, property)) {
        sst_entity_report(program->runtime, entity, property, &sst_rule_program_port,
                          "%s is not a single number, so it cannot be a port", property);
        return false;
    }

    if (sst_program_variable(program, entity, name, input) ||
        sst_device_port_find(entity, name, input, NULL)) {
        return true;
    }
    return report_missing_port(program, property, name, input);
}

bool sst_interface_check(sst_program *program)
{
    sst_interface_index(program);
    if (!program->prim) {
        return true;
    }

    bool matches = true;
    sst_names names = sst_prim_properties(program->prim, &program->arena);
    for (size_t i = 0; i < names.count; i++) {
        matches &= check_declared(program, names.items[i]);
    }

    // A replacement must also keep the outputs that wires read without their being declared.
    for (const sst_port *port = program->entity->first_port; port; port = port->next) {
        if (port->read && !port->declared && !port->row &&
            !sst_program_variable(program, port->entity, port->name, port->input)) {
            matches = report_missing_port(program, NULL, port->name, port->input);
        }
    }
    return matches;
}
