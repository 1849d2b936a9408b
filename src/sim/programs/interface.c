// A compiled interface against the ports that a prim declares.
#include "sim/devices/builtin.h"
#include "sim/programs/lifecycle.h"
#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

static uint64_t side_key(const sst_program *program, const sst_prim *member, bool input)
{
    return (member ? SST_KEY(member) : SST_KEY(program)) + input;
}

const sst_variable *sst_program_variable(const sst_program *program, const sst_entity *entity,
                                         const char *name, bool input)
{
    sst_name key = sst_intern_find(program->runtime->names, name);
    const sst_prim *member = entity == program->entity ? NULL : entity->prim;
    return sst_map_get(&program->by_name, side_key(program, member, input), SST_KEY(key)).constant;
}

void sst_program_bind(sst_program *program, sst_port *port)
{
    const sst_variable *it = sst_program_variable(program, port->entity, port->name, port->input);
    if (!it || port->program == program) {
        return;
    }

    port->program = program;
    port->variable = (size_t)(it - program->variables);
    port->unit = it->unit ? sst_runtime_name(program->runtime, it->unit) : port->unit;
    bool is_fed = it->role != SST_ROLE_OUTPUT;
    if (is_fed) {
        SST_PUSH(&program->inputs, port);
    } else {
        SST_PUSH(&program->outputs, port);
    }
    if (is_fed ? !port->given : program->phase == SST_PROGRAM_RUNNING) {
        port->value = program->backend->get(program, port->variable);
    }
}

void sst_interface_declare(sst_program *program)
{
    sst_names names = sst_prim_properties(program->prim, &program->arena);
    sst_variable *variables = SST_NEW(&program->arena, sst_variable, names.count);
    program->variables = variables;
    for (size_t i = 0; i < names.count; i++) {
        bool input;
        const char *name = sst_property_port(names.items[i], &input);
        if (name && sst_is_scalar(program->prim, names.items[i]) &&
            (input || !sst_builtin_find(program->entity, name, false))) {
            variables[program->variable_count++] =
                (sst_variable){.name = name, .role = input ? SST_ROLE_INPUT : SST_ROLE_OUTPUT};
        }
    }
}

static bool complain(sst_program *program, const char *property, const char *name, bool input)
{
    sst_suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < program->variable_count; i++) {
        const sst_variable *it = &program->variables[i];
        if (!it->member && (it->role != SST_ROLE_OUTPUT) == input) {
            sst_suggest(&nearest, it->name);
        }
    }

    bool opposite = sst_program_variable(program, program->entity, name, !input);
    sst_entity_report(program->runtime, program->entity, property, &sst_rule_program_port,
                      "the program has no %s '%s'%s", input ? "input or parameter" : "output", name,
                      !opposite ? sst_suggestion_text(&nearest).text
                      : input   ? "; it is an output"
                                : "; it is an input or a parameter");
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
    const sst_variable *it = sst_program_variable(program, entity, name, input);
    return it || sst_builtin_find(entity, name, input) || complain(program, property, name, input);
}

void sst_interface_index(sst_program *program)
{
    sst_map_clear(&program->by_name);
    for (size_t i = 0; i < program->variable_count; i++) {
        const sst_variable *it = &program->variables[i];
        sst_map_at(&program->by_name, side_key(program, it->member, sst_variable_is_input(it)),
                   SST_KEY(sst_runtime_name(program->runtime, it->name)))
            ->constant = it;
    }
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
    for (const sst_port *it = program->entity->first_port; it; it = it->next) {
        if (it->read && !it->declared && !it->kind &&
            !sst_program_variable(program, it->entity, it->name, it->input)) {
            matches = complain(program, NULL, it->name, it->input);
        }
    }
    return matches;
}
