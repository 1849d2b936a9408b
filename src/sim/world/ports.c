// Ports and commands, as a caller of the library reaches them.
#include "sim/devices/joint.h"
#include "sim/programs/command.h"
#include "sim/programs/lifecycle.h"
#include "sim/world/rules.h"
#include "sim/world/world.h"

enum { MOST_PLOTTED = 8 };

static const char *const pose_ports[] = {"position_x", "position_y", "position_z", "quat_w",
                                         "quat_x",     "quat_y",     "quat_z"};

sst_port *sst_world_port(sst_world *world, const char *name, bool to_write)
{
    sst_text problem = {0};
    sst_port *port = sst_port_locate(world->runtime, name, to_write, &problem);
    if (!port) {
        sst_world_refuse(world, &sst_rule_port, "%s", sst_text_string(&problem));
    }
    free(problem.items);
    return port;
}

static void add_port(sst_runtime *runtime, sst_entity *entity, const char *name, sst_ports *ports)
{
    sst_port *port = sst_port_find(runtime, entity, name, false);
    if (port) {
        SST_PUSH(ports, port);
    }
}

static void add_declared_outputs(const sst_program *program, size_t most, sst_ports *ports)
{
    for (sst_port *port = program->entity->first_port; port; port = port->next) {
        if (port->declared && !port->input && port->program == program && ports->count < most) {
            SST_PUSH(ports, port);
        }
    }
}

void sst_ports_default(const sst_world *world, bool few, sst_ports *ports)
{
    sst_runtime *runtime = world->runtime;
    const sst_scene *scene = sst_description(runtime);
    size_t most = few ? MOST_PLOTTED : SIZE_MAX;
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        add_declared_outputs(runtime->programs->all.items[i], most, ports);
    }

    for (size_t i = 0; i < scene->joint_count && ports->count < most; i++) {
        sst_entity *joint = runtime->entities->of_joint.items[i];
        if (scene->joints[i].type != SST_FIXED_JOINT) {
            add_port(runtime, joint,
                     sst_device_of(joint, &sst_hinge_device) ? "angle" : "displacement", ports);
        }
    }

    // A plot has only the height of each body that moves.
    for (size_t i = 0; i < scene->body_count && ports->count < most; i++) {
        if (scene->bodies[i].motion == SST_STATIC || scene->bodies[i].carries != SST_NONE) {
            continue;
        }
        for (int k = 0; k < (int)SST_COUNT(pose_ports); k++) {
            if (!few || k == scene->up) {
                add_port(runtime, runtime->entities->of_body.items[i], pose_ports[k], ports);
            }
        }
    }
}

sst_status sst_world_get(sst_world *world, const char *port, double *value)
{
    const sst_port *found = sst_world_port(world, port, false);
    if (!found) {
        return SST_ERROR_ARGUMENT;
    }
    *value = sst_port_look(found);
    sst_runtime_flush(world->runtime);
    return SST_OK;
}

sst_status sst_world_set(sst_world *world, const char *port, double value)
{
    sst_port *found = sst_world_port(world, port, true);
    if (!found) {
        return SST_ERROR_ARGUMENT;
    }
    const char *problem = sst_port_write(world->runtime, found, value, INFINITY);
    if (problem) {
        return sst_world_refuse(world, &sst_rule_port, "%s %s", port, problem);
    }
    return SST_OK;
}

static bool run_command(const char *name, const char *parameters, sst_request *request)
{
    if (parameters) {
        json_error_t syntax;
        request->parameters = json_loads(parameters, 0, &syntax);
        if (!request->parameters) {
            return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                    "the parameters are not JSON: %s", syntax.text);
        }
    }
    return sst_command_run(name, request);
}

// Takes the request's data.
static json_t *reply_json(const sst_request *request, bool done)
{
    if (!done) {
        return json_pack("{s:s, s:i}", "error", request->error, "error_code", request->status);
    }
    if (!request->data) {
        return json_pack("{s:{s:b}}", "data", "accepted", true);
    }
    return json_pack("{s:o}", "data", request->data);
}

sst_status sst_world_command(sst_world *world, const char *name, const char *parameters,
                             char **reply)
{
    sst_request request = {.runtime = world->runtime};
    bool done = run_command(name, parameters, &request);
    json_t *whole = reply_json(&request, done);
    if (reply) {
        *reply = json_dumps(whole, 0);
    }

    json_decref(whole);
    json_decref(request.parameters);
    sst_runtime_flush(world->runtime);
    return done ? SST_OK : SST_ERROR_ARGUMENT;
}
