// Making ports, reading and writing them, and carrying them over an edit of the scene.
#include "sim/ports/ports.h"

#define USUAL_HOLD 2.0 // Seconds for which a write beats a wire.

// ---- Making ports ----

// Addresses are even, so the lowest bit is free to tell inputs from outputs.
static uint64_t side_key(const sst_entity *entity, bool input)
{
    return SST_KEY(entity) + input;
}

sst_port *sst_port_peek(const sst_runtime *runtime, const sst_entity *entity, const char *name,
                        bool input)
{
    sst_name key = sst_intern_find(runtime->names, name);
    if (!key) {
        return NULL;
    }
    return sst_map_get(&runtime->ports->by_name, side_key(entity, input), SST_KEY(key)).pointer;
}

static void append(sst_entity *entity, sst_port *port)
{
    port->next = NULL;
    if (entity->last_port) {
        entity->last_port->next = port;
    } else {
        entity->first_port = port;
    }
    entity->last_port = port;
}

sst_port *sst_port_make(sst_runtime *runtime, sst_entity *entity, const char *name, bool input)
{
    sst_name key = sst_runtime_name(runtime, name);
    sst_word *slot = sst_map_at(&runtime->ports->by_name, side_key(entity, input), SST_KEY(key));
    if (slot->pointer) {
        return slot->pointer;
    }

    sst_port *port = slot->pointer = SST_NEW(&runtime->arena, sst_port, 1);
    *port = (sst_port){
        .entity = entity, .name = key, .unit = "", .input = input, .authored = NAN, .applied = NAN};
    append(entity, port);

    port->row = sst_device_port_find(entity, name, input, &port->device);
    if (port->row) {
        port->unit = port->row->unit;
    }
    if (!input && sst_port_has_trait(port, SST_PORT_SAMPLED)) {
        sst_device_start_sampling(port->device);
    }
    if (entity->program) {
        sst_program_bind(entity->program, port);
    }
    return port;
}

sst_port *sst_port_find(sst_runtime *runtime, sst_entity *entity, const char *name, bool input)
{
    sst_port *port = sst_port_peek(runtime, entity, name, input);
    if (port) {
        return port;
    }

    bool offered = sst_device_port_find(entity, name, input, NULL) ||
                   (entity->program && sst_program_variable(entity->program, entity, name, input));
    return offered ? sst_port_make(runtime, entity, name, input) : NULL;
}

void sst_ports_complete(sst_runtime *runtime, sst_entity *entity)
{
    for (const sst_device *device = entity->first_device; device; device = device->next) {
        for (const sst_device_port *row = device->type->ports; row->name; row++) {
            sst_port_find(runtime, entity, row->name, false);
            sst_port_find(runtime, entity, row->name, true);
        }
    }

    const sst_program *program = entity->program;
    for (size_t i = 0; program && i < program->variable_count; i++) {
        const sst_variable *variable = &program->variables[i];
        sst_port_find(runtime, entity, variable->name, sst_variable_is_input(variable));
    }
}

bool sst_is_scalar(const sst_prim *prim, const char *property)
{
    const sst_spec *spec = sst_prim_property(prim, property);
    if (!spec || spec->kind != SST_SPEC_ATTRIBUTE || !spec->type_name) {
        return false;
    }
    sst_value kind = sst_value_kind(spec->type_name);
    return kind.shape == SST_SINGLE && kind.type >= SST_TYPE_BOOL && kind.type <= SST_TYPE_DOUBLE;
}

// ---- Values ----

bool sst_port_is_internal(const sst_port *port)
{
    const sst_program *program = port->program;
    return program && port->variable < program->variable_count &&
           program->variables[port->variable].is_connected;
}

double sst_port_read(const sst_port *port)
{
    if (port->row && !port->input && !port->program) {
        return port->row->read(port->device, port->row->component);
    }
    return port->value;
}

void sst_port_store(sst_runtime *runtime, sst_port *port, double value)
{
    port->value = value;
    port->given = true;
    if (port->row && port->input) {
        sst_devices_note_input(runtime, port);
    }
}

// A script's outputs are only values that it holds, so others may write them too.
static bool is_computed(const sst_port *output)
{
    return output->program ? !output->program->backend->open : output->row != NULL;
}

const char *sst_port_refusal(const sst_port *port, double value)
{
    const sst_program *program = port->program;
    if (!port->input && is_computed(port)) {
        return "can only be read";
    }
    if (sst_port_is_internal(port)) {
        return "is connected inside its network, so only its source can be set";
    }
    if (program && program->phase == SST_PROGRAM_RUNNING && !port->row &&
        program->variables[port->variable].role == SST_ROLE_PARAMETER) {
        return "is a parameter, which can be set only before the start";
    }
    if (!isfinite(value)) {
        return "takes only finite numbers";
    }
    if (sst_port_has_trait(port, SST_PORT_POSITIVE) && value <= 0) {
        return "must be above zero";
    }
    return NULL;
}

const char *sst_port_write(sst_runtime *runtime, sst_port *port, double value, double hold)
{
    const char *refusal = sst_port_refusal(port, value);
    if (refusal) {
        return refusal;
    }

    if (isnan(hold)) {
        hold = port->wired ? USUAL_HOLD : runtime->tick;
    }
    sst_port_store(runtime, port, value);
    port->held_until = runtime->time + hold;
    port->written_at = runtime->time;
    port->write_number = ++runtime->ports->writes;
    port->released = false;
    if (sst_port_has_trait(port, SST_PORT_COMMAND)) {
        port->applied = NAN;
    }

    sst_program *program = port->program;
    if (program && !port->input && program->state) {
        program->backend->set(program, port->variable, value);
    }
    return NULL;
}

void sst_port_release(sst_runtime *runtime, sst_port *port)
{
    port->held_until = runtime->time;
    port->released = port->write_number > 0;
    if (port->released && port->input && sst_port_has_trait(port, SST_PORT_COMMAND)) {
        port->applied = NAN;
        sst_devices_note_input(runtime, port);
    }
}

// ---- When the scene is edited ----

static void unbind(sst_runtime *runtime, sst_entity *entity, sst_saved_ports *saved)
{
    sst_port *port = entity->first_port;
    entity->first_port = entity->last_port = NULL;
    while (port) {
        sst_port *next = port->next;
        SST_PUSH(saved, *port);
        if (port->program) {
            port->authored = port->applied = NAN;
            port->declared = port->wired = port->read = port->driven = false;
            port->held_until = 0;
            append(entity, port);
        } else {
            uint64_t side = side_key(entity, port->input);
            sst_map_at(&runtime->ports->by_name, side, SST_KEY(port->name))->pointer = NULL;
        }
        port = next;
    }
}

void sst_ports_unbind(sst_runtime *runtime, sst_saved_ports *saved)
{
    for (size_t i = 0; i < runtime->entities->all.count; i++) {
        unbind(runtime, runtime->entities->all.items[i], saved);
    }
}

void sst_ports_rebind(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        for (sst_port *port = entity->first_port; port; port = port->next) {
            port->device = NULL;
            port->row = sst_device_port_find(entity, port->name, port->input, &port->device);
        }
    }
}

static void restore(sst_runtime *runtime, const sst_port *old)
{
    sst_port *port = sst_port_find(runtime, old->entity, old->name, old->input);
    bool restarts =
        port && port->program && !port->input && port->program->phase == SST_PROGRAM_READY;
    if (!port || restarts) {
        return;
    }

    bool same_default =
        port->authored == old->authored || (isnan(port->authored) && isnan(old->authored));
    if (same_default && port->wired == old->wired && (port->declared || !old->declared)) {
        sst_port_store(runtime, port, old->value);
        port->held_until = old->held_until;
        port->written_at = old->written_at;
        port->write_number = old->write_number;
        port->released = old->released;
        port->applied = sst_port_has_trait(port, SST_PORT_EDGE) ? old->applied : NAN;
    } else if (old->wired && !port->wired && isnan(port->authored) && port->program) {
        port->value = 0; // Its wire is gone, and it has no default.
    }
}

void sst_ports_restore(sst_runtime *runtime, const sst_saved_ports *saved)
{
    for (size_t i = 0; i < saved->count; i++) {
        const sst_port *old = &saved->items[i];
        if (old->given && !old->entity->removed) {
            restore(runtime, old);
        }
    }
}
