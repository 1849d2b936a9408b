// The commands that read and write ports.
#include "sim/commands/commands.h"
#include "sim/programs/lifecycle.h"

// NULL after failing the request.
static sst_port *port_of(sst_request *request, sst_entity *entity, const char *name, bool to_write)
{
    sst_port *port = sst_port_named(request->runtime, entity, name, to_write);
    if (!port) {
        sst_text offer = {0};
        sst_ports_offer(request->runtime, entity, name, &offer);
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s has no port '%s'%s", entity->path,
                         name, sst_text_string(&offer));
        free(offer.items);
    }
    return port;
}

static sst_port *named_port(sst_request *request, bool to_write)
{
    return port_of(request, sst_request_entity(request, "api_id"),
                   sst_request_text(request, "name", ""), to_write);
}

static bool can_write(sst_request *request, const sst_port *port, double value)
{
    const char *problem = sst_port_refusal(port, value);
    if (problem) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s.%s %s", port->entity->path,
                                port->name, problem);
    }
    return true;
}

// All the writes are checked before any is made.
static bool set_ports(sst_request *request)
{
    sst_entity *target = sst_request_entity(request, "target");
    const json_t *writes = json_object_get(request->parameters, "writes");
    for (size_t i = 0; i < json_array_size(writes); i++) {
        const json_t *pair = json_array_get(writes, i);
        const char *name = json_string_value(json_array_get(pair, 0));
        const json_t *value = json_array_get(pair, 1);
        if (!name || !json_is_number(value) || json_array_size(pair) != 2) {
            return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                    "each of SetPorts' writes is [name, finite number]");
        }

        const sst_port *port = port_of(request, target, name, true);
        if (!port || !can_write(request, port, json_number_value(value))) {
            return false;
        }
    }

    for (size_t i = 0; i < json_array_size(writes); i++) {
        const json_t *pair = json_array_get(writes, i);
        sst_port *port = port_of(request, target, json_string_value(json_array_get(pair, 0)), true);
        sst_port_write(request->runtime, port, json_number_value(json_array_get(pair, 1)), NAN);
    }
    return true;
}

static bool set_port(sst_request *request)
{
    sst_port *port = named_port(request, true);
    double value = sst_request_number(request, "value", 0);
    double hold = sst_request_number(request, "hold_secs", NAN);
    if (hold < 0) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "hold_secs is negative");
    }
    if (!port || !can_write(request, port, value)) {
        return false;
    }
    return sst_port_write(request->runtime, port, value, hold) == NULL;
}

static bool release_port(sst_request *request)
{
    sst_port *port = named_port(request, true);
    if (port) {
        sst_port_release(request->runtime, port);
    }
    return port != NULL;
}

// A script sees what the wires see, so that its asking cannot change a run.
static json_t *value_of(const sst_request *request, const sst_port *port)
{
    return sst_json_number(request->caller ? sst_port_read(port) : sst_port_look(port));
}

static bool get_port(sst_request *request)
{
    const sst_port *port = named_port(request, false);
    if (port) {
        request->data = json_pack("{s:o, s:o}", "name", sst_json_text(port->name), "value",
                                  value_of(request, port));
    }
    return port != NULL;
}

static bool list_ports(sst_request *request)
{
    sst_entity *entity = sst_request_entity(request, "api_id");
    json_t *ports = json_array();
    sst_ports_complete(request->runtime, entity);
    for (const sst_port *port = entity->first_port; port; port = port->next) {
        json_array_append_new(
            ports,
            json_pack("{s:o, s:s, s:o, s:o, s:b, s:b}", "name", sst_json_text(port->name),
                      "direction", port->input ? "in" : "out", "unit", sst_json_text(port->unit),
                      "value", value_of(request, port), "wired", port->wired, "held",
                      port->wired && sst_port_is_held(request->runtime, port)));
    }
    request->data = json_pack("{s:o}", "ports", ports);
    return true;
}

// clang-format off
#define OWNER {"api_id", SST_TAKES_ENTITY, true, "That has the ports."}
#define PORT {"name", SST_TAKES_TEXT, true, "The port, with or without `inputs:` or `outputs:`."}

const sst_command sst_port_commands[] = {
    {"SetPorts", "Writes several ports of one entity: all of them, or none.",
     SST_PARAMETERS({"target", SST_TAKES_ENTITY, true, "That has the ports."},
                    {"writes", SST_TAKES_LIST, true, "Of `[name, value]`."},
                    {"seq", SST_TAKES_NUMBER, false, "LunCoSim's ordering for networks; not needed."},
                    {"tick", SST_TAKES_NUMBER, false, "The same."}),
     false, set_ports},
    {"SetPort", "Writes one port.",
     SST_PARAMETERS(OWNER, PORT, {"value", SST_TAKES_NUMBER, true, "In SI units."},
                    {"hold_secs", SST_TAKES_NUMBER, false, "How long it beats a wire, or a force lasts."}),
     false, set_port},
    {"ReleasePort", "Gives a port back to its wires, and a joint back to its authored drive.", SST_PARAMETERS(OWNER, PORT), false, release_port},
    {"GetPort", "Reads one port: `{name, value}`.", SST_PARAMETERS(OWNER, PORT), true, get_port},
    {"ListPorts", "Describes an entity's ports: `{ports: [{name, direction, unit, value, wired, held}]}`.",
     SST_PARAMETERS(OWNER), true, list_ports},
    {"ReadPorts", "The same as `ListPorts`.", SST_PARAMETERS(OWNER), true, list_ports},
    {0}};
// clang-format on
