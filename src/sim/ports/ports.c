// Finding, reading and writing ports, whatever stands behind them.
#include "sim/devices/builtin.h"
#include "sim/programs/lifecycle.h"

#define USUAL_HOLD 2.0 // Seconds for which a write beats a wire.

enum { MOST_OFFERED = 48 };

sst_port *sst_port_peek(const sst_runtime *runtime, const sst_entity *entity, const char *name,
                        bool input)
{
    sst_name key = sst_intern_find(runtime->names, name);
    return key ? sst_map_get(&runtime->ports, SST_KEY(entity) + input, SST_KEY(key)).pointer : NULL;
}

sst_port *sst_port_make(sst_runtime *runtime, sst_entity *entity, const char *name, bool input)
{
    sst_name key = sst_runtime_name(runtime, name);
    sst_word *slot = sst_map_at(&runtime->ports, SST_KEY(entity) + input, SST_KEY(key));
    if (slot->pointer) {
        return slot->pointer;
    }

    sst_port *port = slot->pointer = SST_NEW(&runtime->arena, sst_port, 1);
    *port = (sst_port){.entity = entity,
                       .name = key,
                       .input = input,
                       .kind = sst_builtin_find(entity, name, input),
                       .authored = NAN,
                       .applied = NAN};
    port->unit = port->kind ? port->kind->unit : "";
    *(entity->last_port ? &entity->last_port->next : &entity->first_port) = port;
    entity->last_port = port;
    if (port->kind && !input) {
        sst_sensor_enlist(runtime, port);
    }
    if (entity->program) {
        sst_program_bind(entity->program, port);
    }
    return port;
}

sst_port *sst_port_find(sst_runtime *runtime, sst_entity *entity, const char *name, bool input)
{
    sst_port *port = sst_port_peek(runtime, entity, name, input);
    if (!port &&
        (sst_builtin_find(entity, name, input) ||
         (entity->program && sst_program_variable(entity->program, entity, name, input)))) {
        port = sst_port_make(runtime, entity, name, input);
    }
    return port;
}

// LunCoSim's scripts name a member's output on its network: "__member_", the member's path, "_" and
// the output. The path is from the network where it lies inside that, and is spelt as an
// identifier.
static sst_port *find_by_alias(sst_runtime *runtime, const sst_entity *network, const char *name)
{
    sst_port *port = NULL;
    sst_text alias = {0};
    for (size_t i = 0; network->program && i < network->program->members.count && !port; i++) {
        sst_entity *member = sst_entity_of(runtime, network->program->members.items[i]);
        const char *path = member ? member->path : "/";
        size_t inside = sst_starts_with(path, network->path) ? strlen(network->path) : 0;
        alias.count = 0;
        sst_text_add(&alias, "__member_");
        for (const char *at = path + inside + (path[inside] == '/'); *at; at++) {
            sst_text_append(&alias,
                            *at == '/'   ? "_x2f_"
                            : *at == '_' ? "__"
                                         : at,
                            *at == '/'   ? 5
                            : *at == '_' ? 2
                                         : 1);
        }
        sst_text_add(&alias, "_");
        port = member && sst_starts_with(name, sst_text_string(&alias))
                   ? sst_port_find(runtime, member, name + alias.count, false)
                   : NULL;
    }
    free(alias.items);
    return port;
}

sst_port *sst_port_named(sst_runtime *runtime, sst_entity *entity, const char *name, bool to_write)
{
    bool input;
    const char *bare = sst_property_port(name, &input);
    if (bare) {
        return sst_port_find(runtime, entity, bare, input);
    }
    if (runtime->options.lunco && sst_starts_with(name, "__member_")) {
        return find_by_alias(runtime, entity, name);
    }
    sst_port *port = sst_port_find(runtime, entity, name, to_write);
    return port ? port : sst_port_find(runtime, entity, name, !to_write);
}

void sst_ports_complete(sst_runtime *runtime, sst_entity *entity)
{
    for (const sst_port_kind *it = sst_port_kinds; it->name; it++) {
        sst_port_find(runtime, entity, it->name, false);
        sst_port_find(runtime, entity, it->name, true);
    }
    const sst_program *program = entity->program;
    for (size_t i = 0; program && i < program->variable_count; i++) {
        const sst_variable *it = &program->variables[i];
        sst_port_find(runtime, entity, it->name, sst_variable_is_input(it));
    }
}

void sst_ports_offer(sst_runtime *runtime, sst_entity *entity, const char *wanted, sst_text *text)
{
    sst_ports_complete(runtime, entity);
    bool input;
    const char *bare = sst_property_port(wanted, &input);
    sst_suggestion nearest = {.wanted = bare ? bare : wanted};
    const sst_port *other = bare ? sst_port_peek(runtime, entity, bare, !input) : NULL;
    if (other) {
        sst_text_format(text, "; it has %s:%s", input ? "outputs" : "inputs", bare);
        return;
    }

    for (const sst_port *it = entity->first_port; it; it = it->next) {
        if (!sst_equal(it->name, nearest.wanted)) {
            sst_suggest(&nearest, it->name);
        }
    }

    sst_text_add(text, sst_suggestion_text(&nearest).text);
    size_t listed = 0;
    for (const sst_port *it = entity->first_port; it && !nearest.best; it = it->next) {
        if (sst_equal(it->name, nearest.wanted) ||
            (it->input && sst_port_peek(runtime, entity, it->name, false))) {
            continue;
        }
        if (listed == MOST_OFFERED) {
            sst_text_add(text, " and more");
            break;
        }
        sst_text_format(text, "%s%s", listed++ ? ", " : "; it has ", it->name);
    }
}

sst_port *sst_port_locate(sst_runtime *runtime, const char *address, bool to_write,
                          sst_text *problem)
{
    // A prim's path has no dot, though a model's variable may; any other name may have several.
    const char *dot = *address == '/' ? strchr(address, '.') : strrchr(address, '.');
    char *path = sst_duplicate(address);
    path[dot ? (size_t)(dot - address) : strlen(address)] = '\0';
    const char *name = dot ? dot + 1 : "";
    sst_entity *entity = sst_entity_find(runtime, path);
    sst_port *port = entity ? sst_port_named(runtime, entity, name, to_write) : NULL;
    bool input;
    const char *bare = sst_property_port(name, &input);
    if (entity && !port && bare) {
        port = sst_port_named(runtime, entity, bare, to_write);
    }
    if (!entity) {
        sst_suggestion nearest = {.wanted = path};
        for (size_t i = 1; i < runtime->entities.count; i++) {
            if (!runtime->entities.items[i]->removed) {
                sst_suggest(&nearest, runtime->entities.items[i]->path);
            }
        }
        sst_text_format(problem, "nothing is called %s%s%s", path,
                        nearest.best ? "; the nearest is " : "", nearest.best ? nearest.best : "");
    } else if (!port) {
        sst_text_format(problem, "%s has no port '%s'", path, name);
        sst_ports_offer(runtime, entity, name, problem);
    }
    free(path);
    return port;
}

double sst_port_read(sst_runtime *runtime, const sst_port *port)
{
    return port->kind && !port->input && !port->program
               ? sst_sensor_read(runtime, port->entity, port->kind)
               : port->value;
}

static bool is_connected_in_network(const sst_port *port)
{
    const sst_program *program = port->program;
    return program && port->variable < program->variable_count &&
           program->variables[port->variable].is_connected;
}

double sst_port_look(sst_runtime *runtime, const sst_port *port)
{
    sst_program *program = port->program;
    if (program && (!port->input || is_connected_in_network(port)) &&
        program->backend->continuous && sst_program_catch_up(program)) {
        return program->backend->get(program, port->variable);
    }
    return sst_port_read(runtime, port);
}

void sst_port_store(sst_runtime *runtime, sst_port *port, double value)
{
    port->value = value;
    port->given = true;
    if (port->kind && port->input) {
        runtime->written = true;
        if (!port->driven) {
            port->driven = true;
            SST_PUSH(&runtime->driven, port);
        }
    }
}

const char *sst_port_refusal(const sst_port *port, double value)
{
    const sst_program *program = port->program;
    sst_quantity quantity = port->kind ? port->kind->quantity : SST_PORT_VALID;
    if (!port->input && (program ? !program->backend->open : port->kind != NULL)) {
        return "can only be read";
    }
    if (is_connected_in_network(port)) {
        return "is connected inside its network, so only its source can be set";
    }
    if (program && program->phase == SST_PROGRAM_RUNNING && !port->kind &&
        program->variables[port->variable].role == SST_ROLE_PARAMETER) {
        return "is a parameter, which can be set only before the start";
    }
    if (!isfinite(value)) {
        return "takes only finite numbers";
    }
    if ((quantity == SST_PORT_MASS || quantity == SST_PORT_INERTIA) && value <= 0) {
        return "must be above zero";
    }
    return NULL;
}

const char *sst_port_write(sst_runtime *runtime, sst_port *port, double value, double hold)
{
    const sst_program *program = port->program;
    const char *refusal = sst_port_refusal(port, value);
    if (refusal) {
        return refusal;
    }
    sst_port_store(runtime, port, value);
    port->held_until = runtime->time + (!isnan(hold)  ? hold
                                        : port->wired ? USUAL_HOLD
                                                      : runtime->tick);
    if (program && !port->input && program->state) {
        program->backend->set(port->program, port->variable, value);
    }
    return NULL;
}

void sst_port_release(sst_runtime *runtime, sst_port *port)
{
    port->held_until = runtime->time;
}

void sst_port_print(const sst_port *port, sst_text *text)
{
    const char *side = port->kind && !port->program && !(port->input && port->kind->readers) ? ""
                       : port->input ? "inputs:"
                                     : "outputs:";
    sst_text_format(text, "%s.%s%s", port->entity->path, side, port->name);
}
