// The bus of events. What is sent in one tick is heard, in order, in the next.
#include "sim/rules.h"
#include "sim/scene/command.h"
#include "sim/scene/runtime.h"
#include "usd/stage/schemas/schema.h"

enum { MOST_PENDING = 100000, MOST_LOGGED = 10000 };

static sst_signal signal_of(sst_runtime *runtime, const sst_entity *source, const char *name,
                            json_t *value, const char *severity)
{
    return (sst_signal){sst_runtime_name(runtime, name), source ? source->id : 0,
                        value ? value : json_null(), sst_runtime_name(runtime, severity),
                        runtime->time};
}

static void post(sst_runtime *runtime, sst_signal signal)
{
    if (runtime->pending.count < MOST_PENDING) {
        SST_PUSH(&runtime->pending, signal);
        return;
    }
    sst_report(runtime->findings, &sst_rule_event_flood, (sst_location){0}, NULL,
               "more than %d events were sent in one tick", MOST_PENDING);
    sst_runtime_fault(runtime, "event-flood", true);
    json_decref(signal.value);
}

json_t *sst_signal_json(const sst_runtime *runtime, const sst_signal *signal)
{
    return json_pack("{s:f, s:o, s:o, s:O, s:o}", "time", signal->time, "name",
                     sst_json_text(signal->name), "path",
                     sst_json_text(runtime->entities.items[signal->source]->path), "value",
                     signal->value, "severity", sst_json_text(signal->severity));
}

void sst_runtime_emit(sst_runtime *runtime, const sst_entity *source, const char *name,
                      json_t *value, const char *severity)
{
    sst_signal signal = signal_of(runtime, source, name, value, severity);
    if (runtime->observe) {
        runtime->observe(runtime->observer, &signal);
    }
    if (runtime->transcribe) {
        runtime->transcribe(runtime->transcriber, sst_signal_json(runtime, &signal));
    }
    runtime->emitted++;
    if (runtime->log.count < MOST_LOGGED) {
        json_incref(signal.value);
        SST_PUSH(&runtime->log, signal);
    }
    post(runtime, signal);
}

void sst_runtime_notify(sst_runtime *runtime, const sst_entity *source, const char *name,
                        json_t *value)
{
    if (runtime->listeners) {
        post(runtime, signal_of(runtime, source, name, value, "info"));
    } else {
        json_decref(value);
    }
}

void sst_program_emit(sst_program *program, const char *name, json_t *value)
{
    sst_runtime_emit(program->runtime, program->owner, name, value, "info");
}

// A collider speaks for the body that it is part of.
static const sst_entity *party(const sst_runtime *runtime, int collider)
{
    const sst_entity *entity = runtime->of_collider.items[collider];
    bool trigger = runtime->physics->scene.colliders[collider].trigger;
    return entity->carrier && !trigger ? entity->carrier : entity;
}

// The first time that a vehicle enters a trigger of a waypoint.
static void note_arrival(sst_runtime *runtime, const sst_entity *trigger, const sst_entity *visitor)
{
    while (trigger && !(trigger->prim && sst_prim_has_api(trigger->prim, "LunCoWaypointAPI"))) {
        trigger = trigger->parent;
    }
    while (visitor && !visitor->vehicle) {
        visitor = visitor->parent;
    }
    if (trigger && visitor && sst_map_add(&runtime->noted, SST_KEY(trigger), SST_KEY(visitor))) {
        sst_runtime_emit(runtime, visitor, "waypoint.reached", json_string(trigger->path), "info");
    }
}

void sst_runtime_collide(sst_runtime *runtime, const sst_event *event)
{
    if (event->kind == SST_BREAK) {
        sst_runtime_notify(runtime, runtime->of_joint.items[event->joint], "JOINT_BROKEN", NULL);
        return;
    }

    const sst_entity *first = party(runtime, event->colliders[0]);
    const sst_entity *second = party(runtime, event->colliders[1]);
    bool begins = event->kind == SST_ENTER || event->kind == SST_TOUCH;
    sst_runtime_notify(runtime, first, begins ? "COLLISION_START" : "COLLISION_END",
                       json_sprintf("%d:%d", first->id, second->id));
    if (event->kind == SST_ENTER) {
        note_arrival(runtime, first, second);
    }
    if (event->kind == SST_ENTER || event->kind == SST_LEAVE) {
        const char *zone = sst_file_name(first->path);
        zone = first->prim ? sst_prim_text(first->prim, "lunco:triggerZone", SST_DEFAULT_TIME, zone)
                           : zone;
        sst_text name = {0};
        sst_text_format(&name, "%s:%s", begins ? "enter" : "exit", zone);
        sst_runtime_notify(runtime, first, sst_text_string(&name), json_integer(second->id));
        free(name.items);
    }
}

void sst_signals_clear(sst_signals *signals)
{
    while (signals->count) {
        json_decref(signals->items[--signals->count].value);
    }
}
