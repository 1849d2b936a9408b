#include "sim/ports/program.h"

#include "sim/ports/ports.h"

// Addresses are even, so the lowest bit is free to tell inputs from outputs.
static uint64_t side_key(const sst_program *program, const sst_prim *member, bool input)
{
    return (member ? SST_KEY(member) : SST_KEY(program)) + input;
}

void sst_interface_index(sst_program *program)
{
    sst_map_clear(&program->by_name);
    for (size_t i = 0; i < program->variable_count; i++) {
        const sst_variable *variable = &program->variables[i];
        uint64_t side = side_key(program, variable->member, sst_variable_is_input(variable));
        sst_name name = sst_runtime_name(program->runtime, variable->name);
        sst_map_at(&program->by_name, side, SST_KEY(name))->constant = variable;
    }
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
    const sst_variable *variable =
        sst_program_variable(program, port->entity, port->name, port->input);
    if (!variable || port->program == program) {
        return;
    }

    port->program = program;
    port->variable = (size_t)(variable - program->variables);
    if (variable->unit) {
        port->unit = sst_runtime_name(program->runtime, variable->unit);
    }

    // An input that nothing has set shows the program's default. An output has a value only once
    // the program runs.
    bool takes_value;
    if (variable->role == SST_ROLE_OUTPUT) {
        SST_PUSH(&program->outputs, port);
        takes_value = program->phase == SST_PROGRAM_RUNNING;
    } else {
        SST_PUSH(&program->inputs, port);
        takes_value = !port->given;
    }
    if (takes_value) {
        port->value = program->backend->get(program, port->variable);
    }
}
