// The bus of events. What is sent in one tick is heard by programs, in order, in the next.
#pragma once

#include "sim/scene/entities.h"

// An event, as programs send and hear it.
struct sst_signal {
    sst_name name;
    int source; // An entity; 0 for the scene.
    json_t *value;
    const char *severity;
    double time;
};

typedef SST_VECTOR(sst_signal) sst_signals;

typedef struct {
    void (*observe)(void *user, const sst_signal *signal);
    void *user;
} sst_observer;

typedef SST_VECTOR(sst_observer) sst_observers;

// A vehicle has entered a waypoint. Both are entities.
typedef struct {
    int vehicle, waypoint;
} sst_arrival;

typedef struct sst_event_bus {
    sst_signals heard;   // In this tick.
    sst_signals pending; // For the next tick.
    sst_signals log;     // The first events that programs and event prims have sent.
    uint64_t emitted;    // How many they have sent in all.
    size_t listeners;    // How many programs want events.
    sst_observers observers;
    SST_VECTOR(sst_arrival) arrivals; // Each is announced only once.
} sst_event_bus;

void sst_events_free(sst_event_bus *events);

// What was sent in the last tick becomes what is heard in this one.
void sst_events_begin_tick(sst_event_bus *events);

// An observer hears each event of sst_runtime_emit at once. Its `user` names it for removal.
void sst_events_observe(sst_event_bus *events, sst_observer observer);
void sst_events_stop_observing(sst_event_bus *events, const void *user);

// Sends an event. It takes `value`, which may be NULL.
void sst_runtime_emit(sst_runtime *runtime, const sst_entity *source, const char *name,
                      json_t *value, const char *severity);

// The same for what happens too often to log, such as a command. Only programs hear it.
void sst_runtime_notify(sst_runtime *runtime, const sst_entity *source, const char *name,
                        json_t *value);

// {time, name, path, value, severity}
json_t *sst_signal_json(const sst_runtime *runtime, const sst_signal *signal);

void sst_signals_clear(sst_signals *signals);

void sst_signals_snapshot(sst_runtime *runtime, sst_snapshot *snapshot, sst_signals *signals);
void sst_events_snapshot(sst_runtime *runtime, sst_snapshot *snapshot); // Observers stay.
