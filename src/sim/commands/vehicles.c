// The commands that hand a vehicle to its autopilot, and give it waypoints.
#include "sim/commands/commands.h"
#include "sim/programs/lifecycle.h"
#include "sim/vehicles/vehicle.h"

enum { MOST_WAYPOINTS = 100000 };

static const char autopilot[] = {
#include "autopilot.rhai.inc"
};

static const char autopilot_name[] = "autopilot";

// NULL after failing the request.
static sst_vehicle *vehicle_of(sst_request *request, const char *parameter)
{
    const sst_entity *entity = sst_request_entity(request, parameter);
    if (!sst_as_vehicle(entity)) {
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s is no vehicle", entity->path);
    }
    return sst_as_vehicle(entity);
}

// Returns how many trees the vehicle has.
static size_t pause_trees(const sst_runtime *runtime, const sst_entity *vessel, bool paused)
{
    size_t count = 0;
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->owner == vessel && program->backend == &sst_tree_backend &&
            program->phase <= SST_PROGRAM_RUNNING) {
            program->paused = paused;
            count++;
        }
    }
    return count;
}

static void stop_autopilot(sst_entity *vessel)
{
    if (vessel->autopilot) {
        sst_program_retire(vessel->autopilot);
    }
}

static bool check_numbers(sst_request *request, const json_t *object)
{
    static const char *const keys[] = {"speed", "radius", "dwell"};
    for (size_t i = 0; i < SST_COUNT(keys); i++) {
        const json_t *value = json_object_get(object, keys[i]);
        if (value && !json_is_null(value) && !json_is_number(value)) {
            return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                    "'%s' of a patrol must be a number", keys[i]);
        }
    }
    return true;
}

static bool check_waypoint(sst_request *request, const json_t *waypoint)
{
    static const char *const keys[] = {"pos", "dwell", NULL};
    const json_t *position = waypoint;
    if (json_is_object(waypoint)) {
        if (!sst_request_keys(request, "a waypoint", waypoint, keys) ||
            !check_numbers(request, waypoint)) {
            return false;
        }
        position = json_object_get(waypoint, "pos");
    }

    sst_vec3 point;
    if (json_unpack((json_t *)position, "[FFF!]", &point.x, &point.y, &point.z) != 0) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "a waypoint is [x, y, z], or has that as its 'pos'");
    }
    return true;
}

// The autopilot's script takes a default for each key that it does not find.
static bool check_patrol(sst_request *request, const json_t *patrol)
{
    static const char *const keys[] = {"kind", "waypoints", "speed", "radius", "dwell", NULL};
    if (!sst_request_keys(request, "a patrol", patrol, keys) || !check_numbers(request, patrol)) {
        return false;
    }

    const json_t *kind = json_object_get(patrol, "kind");
    if (kind && !(json_is_string(kind) && sst_equal(json_string_value(kind), "patrol"))) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "the autopilot knows only the kind 'patrol'");
    }

    const json_t *waypoints = json_object_get(patrol, "waypoints");
    if (waypoints && !json_is_array(waypoints)) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "'waypoints' of a patrol must be a list");
    }

    for (size_t i = 0; i < json_array_size(waypoints); i++) {
        if (!check_waypoint(request, json_array_get(waypoints, i))) {
            return false;
        }
    }
    return true;
}

// A route is a patrol, or one as JSON text; or else it is absent or empty.
static bool check_route(sst_request *request, const json_t *route)
{
    const char *text = json_string_value(route);
    if (!route || json_is_null(route) || (text && !*text)) {
        return true;
    }
    json_t *parsed = text ? json_loads(text, 0, NULL) : NULL;
    bool fine = check_patrol(request, text ? parsed : route);
    json_decref(parsed);
    return fine;
}

static bool engage(sst_request *request)
{
    const sst_vehicle *vehicle = vehicle_of(request, "vessel");
    if (!vehicle) {
        return false;
    }

    sst_entity *vessel = vehicle->entity;
    const json_t *route = json_object_get(request->parameters, "spec_json");
    if (!check_route(request, route)) {
        return false;
    }

    bool routed = json_is_object(route) || json_string_length(route);
    if (!routed && pause_trees(request->runtime, vessel, false) > 0) {
        stop_autopilot(vessel); // The vehicle's own trees drive it.
    } else {
        if (!sst_request_program(request, vessel, NULL, autopilot, "spec_json",
                                 &vessel->autopilot)) {
            return false;
        }
        pause_trees(request->runtime, vessel, true);
    }

    vessel->controller = sst_runtime_name(request->runtime, autopilot_name);
    vessel->held = false;
    return true;
}

static bool disengage(sst_request *request)
{
    const sst_vehicle *vehicle = vehicle_of(request, "vessel");
    if (!vehicle) {
        return false;
    }

    sst_entity *vessel = vehicle->entity;
    stop_autopilot(vessel);
    pause_trees(request->runtime, vessel, true);
    if (vessel->controller == sst_runtime_name(request->runtime, autopilot_name)) {
        vessel->controller = NULL;
    }

    sst_port_write(request->runtime, vehicle->throttle, 0, NAN);
    sst_port_write(request->runtime, vehicle->steer, 0, NAN);
    sst_port_write(request->runtime, vehicle->brake, 1, NAN);
    return true;
}

static bool add_waypoint(sst_request *request)
{
    sst_vehicle *vehicle = vehicle_of(request, "target");
    if (!vehicle) {
        return false;
    }
    if (vehicle->waypoints.count == MOST_WAYPOINTS) {
        return sst_request_fail(request, SST_REQUEST_FAILED, "a vehicle may have %d waypoints",
                                MOST_WAYPOINTS);
    }
    SST_PUSH(&vehicle->waypoints, sst_request_vector(request, "position", (sst_vec3){0}));
    return true;
}

static bool waypoint_status(sst_request *request)
{
    const sst_vehicle *vehicle = vehicle_of(request, "vessel");
    if (!vehicle) {
        return false;
    }

    json_t *next = json_null();
    if (vehicle->reached < vehicle->waypoints.count) {
        next = sst_json_vector(vehicle->waypoints.items[vehicle->reached]);
    }
    request->data =
        json_pack("{s:I, s:I, s:o}", "marker_count", (json_int_t)vehicle->waypoints.count,
                  "reached_count", (json_int_t)vehicle->announced, "next", next);
    return true;
}

// clang-format off
#define VESSEL {"vessel", SST_TAKES_ENTITY, true, "A vehicle."}
#define ROUTE {"spec_json", SST_TAKES_ANY, false, "A patrol, as an object or as JSON text: `{waypoints: [{pos}], speed, radius, dwell}`."}

const sst_command sst_vehicle_commands[] = {
    {"EngageAutopilot", "Drives a vehicle round a patrol; with none, by its own tree, or else to its waypoints.",
     SST_PARAMETERS(VESSEL, ROUTE), false, engage},
    {"SetAutopilotBehavior", "The same as `EngageAutopilot`.", SST_PARAMETERS(VESSEL, ROUTE), false, engage},
    {"DisengageAutopilot", "Stops the autopilot, pauses the vehicle's trees, and brakes.",
     SST_PARAMETERS(VESSEL), false, disengage},
    {"ClearPatrol", "The same as `DisengageAutopilot`.", SST_PARAMETERS(VESSEL), false, disengage},
    {"AddRuntimeWaypoint", "Adds a waypoint. Coming within 2.5 m of the next sends `waypoint.reached`.",
     SST_PARAMETERS({"target", SST_TAKES_ENTITY, true, "A vehicle."}, {"position", SST_TAKES_VECTOR, true, "In the world."}),
     false, add_waypoint},
    {"RuntimeWaypointStatus", "Counts those: `{marker_count, reached_count, next}`.", SST_PARAMETERS(VESSEL), true, waypoint_status},
    {0}};
// clang-format on
