// From the engine's events to those that programs hear: touches, zones, waypoints and broken
// joints.
#include "sim/runtime/runtime.h"
#include "sim/vehicles/vehicle.h"
#include "usd/stage/schemas/schema.h"

// A collider speaks for the body that it is part of.
static const sst_entity *party(const sst_runtime *runtime, int collider)
{
    const sst_entity *entity = runtime->entities->of_collider.items[collider];
    bool trigger = sst_description(runtime)->colliders[collider].trigger;
    return entity->carrier && !trigger ? entity->carrier : entity;
}

static bool is_first_arrival(sst_event_bus *events, sst_arrival arrival)
{
    for (size_t i = 0; i < events->arrivals.count; i++) {
        const sst_arrival *earlier = &events->arrivals.items[i];
        if (earlier->vehicle == arrival.vehicle && earlier->waypoint == arrival.waypoint) {
            return false;
        }
    }
    SST_PUSH(&events->arrivals, arrival);
    return true;
}

// Sends waypoint.reached the first time that a vehicle enters a trigger of a waypoint.
static void note_arrival(sst_runtime *runtime, const sst_entity *trigger, const sst_entity *visitor)
{
    while (trigger && !(trigger->prim && sst_prim_has_api(trigger->prim, "LunCoWaypointAPI"))) {
        trigger = trigger->parent;
    }
    while (visitor && !sst_as_vehicle(visitor)) {
        visitor = visitor->parent;
    }
    if (trigger && visitor &&
        is_first_arrival(runtime->events, (sst_arrival){visitor->id, trigger->id})) {
        sst_runtime_emit(runtime, visitor, "waypoint.reached", json_string(trigger->path), "info");
    }
}

// Sends "enter:zone" or "exit:zone". A zone with no name of its own has that of its prim.
static void announce_zone(sst_runtime *runtime, const char *verb, const sst_entity *trigger,
                          const sst_entity *visitor)
{
    const char *zone = sst_file_name(trigger->path);
    if (trigger->prim) {
        zone = sst_prim_text(trigger->prim, "lunco:triggerZone", SST_DEFAULT_TIME, zone);
    }

    sst_text name = {0};
    sst_text_format(&name, "%s:%s", verb, zone);
    sst_runtime_notify(runtime, trigger, sst_text_string(&name), json_integer(visitor->id));
    free(name.items);
}

void sst_runtime_collide(sst_runtime *runtime, const sst_event *event)
{
    if (event->kind == SST_BREAK) {
        sst_runtime_notify(runtime, runtime->entities->of_joint.items[event->joint], "JOINT_BROKEN",
                           NULL);
        return;
    }

    const sst_entity *first = party(runtime, event->colliders[0]);
    const sst_entity *second = party(runtime, event->colliders[1]);
    bool begins = event->kind == SST_ENTER || event->kind == SST_TOUCH;
    sst_runtime_notify(runtime, first, begins ? "COLLISION_START" : "COLLISION_END",
                       json_sprintf("%d:%d", first->id, second->id));

    if (event->kind == SST_ENTER) {
        note_arrival(runtime, first, second);
        announce_zone(runtime, "enter", first, second);
    } else if (event->kind == SST_LEAVE) {
        announce_zone(runtime, "exit", first, second);
    }
}
