// The commands that ask about the scene.
#include "sim/commands/commands.h"
#include "sim/programs/lifecycle.h"
#include "sim/vehicles/vehicle.h"
#include "usd/stage/schemas/schema.h"

#define FAR 1e6

enum { MOST_NUMBERS = 1 << 16 };

// LunCoSim's scripts know every vehicle as a rover.
static const char *type_of(const sst_entity *entity)
{
    if (sst_as_vehicle(entity)) {
        return "rover";
    }
    return entity->prim ? entity->prim->type_name : "";
}

static json_t *entity_json(const sst_runtime *runtime, sst_entity *entity)
{
    const char *catalog_id = entity->entry ? entity->entry : "";
    const char *name = entity->title ? entity->title : entity->path;
    return json_pack("{s:i, s:s, s:o, s:o, s:s, s:o}", "id", entity->id, "catalog_id", catalog_id,
                     "name", sst_json_text(name), "path", sst_json_text(entity->path), "type",
                     type_of(entity), "pos",
                     sst_json_vector(sst_entity_pose(runtime, entity).position));
}

static bool list_entities(sst_request *request)
{
    const sst_runtime *runtime = request->runtime;
    request->data = json_array();
    for (size_t i = 1; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        if (!entity->removed) {
            json_array_append_new(request->data, entity_json(runtime, entity));
        }
    }
    return true;
}

json_t *sst_json_value(sst_value value)
{
    size_t count = sst_value_real_count(value);
    if (value.shape == SST_ARRAY && value.count <= MOST_NUMBERS) {
        json_t *items = json_array();
        for (size_t i = 0; i < value.count; i++) {
            json_array_append_new(items, sst_json_value(sst_value_item(value, i)));
        }
        return items;
    }

    if (value.shape != SST_SINGLE || !count) {
        return sst_json_text(sst_value_text(value));
    }
    double numbers[16];
    sst_value_to_reals(value, numbers);
    if (count == 1) {
        return value.type == SST_TYPE_BOOL ? json_boolean(*numbers != 0)
                                           : sst_json_number(*numbers);
    }

    json_t *items = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(items, sst_json_number(numbers[i]));
    }
    return items;
}

static bool query_prim(sst_request *request)
{
    sst_entity *entity = sst_request_entity(request, "path");
    if (!entity->prim) {
        return sst_request_fail(request, SST_REQUEST_NO_ENTITY, "%s is no prim", entity->path);
    }

    sst_arena arena = {0};
    const json_t *wanted = json_object_get(request->parameters, "attrs");
    sst_names all = sst_prim_properties(entity->prim, &arena);
    json_t *values = json_object();
    bool chosen = json_is_array(wanted);
    size_t count = chosen ? json_array_size(wanted) : all.count;
    double time = sst_entity_time(request->runtime, entity);
    for (size_t i = 0; i < count; i++) {
        const char *name = chosen ? json_string_value(json_array_get(wanted, i)) : all.items[i];
        if (name) {
            sst_value value = sst_prim_value(entity->prim, name, time, &arena);
            json_object_set_new(values, name, sst_json_value(value));
        }
    }

    request->data = json_pack("{s:s, s:s, s:o, s:o}", "path", entity->path, "type_name",
                              entity->prim->type_name, "attrs", values, "world_position",
                              sst_json_vector(sst_entity_pose(request->runtime, entity).position));
    sst_arena_free(&arena);
    return true;
}

static json_t *cast(const sst_runtime *runtime, sst_ray ray)
{
    sst_hit hit = sst_engine_cast(sst_engine_of(runtime), ray);
    if (hit.collider == SST_NONE) {
        return json_pack("{s:b}", "hit", false);
    }
    return json_pack("{s:b, s:i, s:o, s:o, s:o}", "hit", true, "entity",
                     runtime->entities->of_collider.items[hit.collider]->id, "distance",
                     sst_json_number(hit.distance), "point", sst_json_vector(hit.point), "normal",
                     sst_json_vector(hit.normal));
}

static bool raycast(sst_request *request)
{
    const sst_entity *skipped = sst_request_entity(request, "exclude");
    sst_vec3 direction = sst_request_vector(request, "dir", (sst_vec3){0});
    if (!(sst_length(direction) > 0 && isfinite(sst_length(direction)))) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "a ray needs a direction");
    }

    request->data = cast(request->runtime,
                         (sst_ray){.origin = sst_request_vector(request, "origin", (sst_vec3){0}),
                                   .direction = sst_unit(direction),
                                   .reach = sst_request_number(request, "max", FAR),
                                   .skip = skipped ? sst_entity_carrier(skipped) : SST_NONE,
                                   .skip_mechanism = true});
    return true;
}

static bool ground_height(sst_request *request)
{
    int up = sst_description(request->runtime)->up;
    sst_vec3 origin = {sst_request_number(request, "x", 0),
                       sst_request_number(request, "y", FAR / 10),
                       sst_request_number(request, "z", FAR / 10)};
    const char *horizontal = up == 1 ? "z" : "y";
    if (!json_object_get(request->parameters, horizontal)) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "GroundHeight needs x and %s",
                                horizontal);
    }

    request->data = cast(request->runtime,
                         (sst_ray){origin, sst_scale(sst_axis(up), -1), FAR, SST_NONE, false});
    json_t *height = json_array_get(json_object_get(request->data, "point"), (size_t)up);
    json_object_set(request->data, "height", height ? height : json_null());
    return true;
}

// Serves both Nearest and EntitiesInRadius. Only the second has a radius.
static bool find_near(sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    const sst_entity *excluded = sst_request_entity(request, "exclude");
    sst_vec3 point = sst_request_vector(request, "point", (sst_vec3){0});
    double radius = sst_request_number(request, "radius", NAN);

    json_t *within = json_array();
    json_t *nearest = json_pack("{s:n}", "id");
    double least = INFINITY;
    for (size_t i = 0; i < runtime->entities->of_body.count; i++) {
        sst_entity *entity = runtime->entities->of_body.items[i];
        double distance = sst_distance(sst_entity_pose(runtime, entity).position, point);
        if (entity->removed || entity == excluded ||
            sst_description(runtime)->bodies[i].carries != SST_NONE) {
            continue;
        }
        if (distance <= radius) {
            json_array_append_new(within, json_integer(entity->id));
        }
        if (distance < least) {
            least = distance;
            json_object_update_new(nearest,
                                   json_pack("{s:i, s:f}", "id", entity->id, "distance", distance));
        }
    }

    request->data = isnan(radius) ? json_incref(nearest) : json_pack("{s:O}", "ids", within);
    json_decref(within);
    json_decref(nearest);
    return true;
}

// Also adds to `ports` the programs' ports that are declared or that a wire reads.
static json_t *programs_json(sst_runtime *runtime, json_t *ports)
{
    static const char *const phases[] = {"ready", "running", "stopped", "faulted"};
    json_t *programs = json_array();
    sst_text name = {0};
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const sst_program *program = runtime->programs->all.items[i];
        if (program->retired) {
            continue;
        }

        for (const sst_port *port = program->entity->first_port; port; port = port->next) {
            if (port->program == program && (port->declared || port->read)) {
                name.count = 0;
                sst_port_print(port, &name);
                json_object_set_new(ports, sst_text_string(&name),
                                    sst_json_number(sst_port_look(port)));
            }
        }
        json_array_append_new(
            programs, json_pack("{s:o, s:s?, s:s, s:f}", "path", sst_json_text(program->path),
                                "language", program->backend ? program->backend->name : NULL,
                                "state", phases[program->phase], "period", program->period));
    }
    free(name.items);
    return programs;
}

static bool status(sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    json_t *ports = json_object();
    json_t *programs = programs_json(runtime, ports);

    json_t *control = json_object();
    json_t *emitted = json_array();
    for (size_t i = 1; i < runtime->entities->all.count; i++) {
        const sst_entity *entity = runtime->entities->all.items[i];
        if (entity->controller && !entity->removed) {
            json_object_set_new(control, entity->path,
                                json_pack("{s:o, s:b}", "by", sst_json_text(entity->controller),
                                          "held", entity->held));
        }
    }

    for (size_t i = 0; i < runtime->events->log.count; i++) {
        json_array_append_new(emitted, sst_signal_json(runtime, &runtime->events->log.items[i]));
    }

    request->data =
        json_pack("{s:I, s:s?, s:o, s:o, s:o, s:o, s:I}", "ticks", (json_int_t)runtime->ticks,
                  "fault", runtime->fault, "programs", programs, "ports", ports, "control", control,
                  "emitted", emitted, "emitted_count", (json_int_t)runtime->events->emitted);
    return true;
}

// clang-format off
#define POINT {"point", SST_TAKES_VECTOR, true, "In the world."}
#define EXCLUDE {"exclude", SST_TAKES_ENTITY, false, "A body to leave out."}

const sst_command sst_query_commands[] = {
    {"Status", "The state of the programs: `{ticks, fault, programs, ports, control, emitted, emitted_count}`. `emitted` has the first 10,000 events.", NULL, true, status},
    {"ListEntities", "Every entity: `[{id, catalog_id, name, path, type, pos}]`.", NULL, true, list_entities},
    {"QueryUsdPrim", "A prim's composed values, as authored: `{path, type_name, attrs, world_position}`.",
     SST_PARAMETERS({"path", SST_TAKES_ENTITY, true, "The prim."},
                    {"attrs", SST_TAKES_LIST, false, "Names; by default all that are authored."}),
     true, query_prim},
    {"Raycast", "The first collider along a ray: `{hit, entity, distance, point, normal}`.",
     SST_PARAMETERS({"origin", SST_TAKES_VECTOR, true, "In the world."}, {"dir", SST_TAKES_VECTOR, true, "Of any length."},
                    {"max", SST_TAKES_NUMBER, false, "How far to look."},
                    {"exclude", SST_TAKES_ENTITY, false, "A body to pass through, with all that is jointed to it."}),
     true, raycast},
    {"GroundHeight", "The same straight down, with `height`.",
     SST_PARAMETERS({"x", SST_TAKES_NUMBER, true, "In the world."},
                    {"y", SST_TAKES_NUMBER, false, "Needed where z is up; otherwise the height to start from."},
                    {"z", SST_TAKES_NUMBER, false, "Needed where y is up; otherwise the height to start from."}),
     true, ground_height},
    {"Nearest", "The body nearest to a point: `{id, distance}`.", SST_PARAMETERS(POINT, EXCLUDE), true, find_near},
    {"EntitiesInRadius", "The bodies near a point: `{ids}`.",
     SST_PARAMETERS(POINT, {"radius", SST_TAKES_NUMBER, true, "In metres."}, EXCLUDE), true, find_near},
    {0}};
// clang-format on
