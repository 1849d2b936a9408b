#include "sim/scene/events.h"

#include "base/json.h"
#include "sim/rules.h"

enum { MOST_PENDING = 100000, MOST_LOGGED = 10000 };

void sst_signals_clear(sst_signals *signals)
{
    while (signals->count) {
        json_decref(signals->items[--signals->count].value);
    }
}

void sst_events_free(sst_event_bus *events)
{
    sst_signals *lists[] = {&events->heard, &events->pending, &events->log};
    for (size_t i = 0; i < SST_COUNT(lists); i++) {
        sst_signals_clear(lists[i]);
        free(lists[i]->items);
    }
    free(events->observers.items);
    free(events->arrivals.items);
}

void sst_signals_snapshot(sst_runtime *runtime, sst_snapshot *snapshot, sst_signals *signals)
{
    if (sst_is_loading(snapshot)) {
        sst_signals_clear(signals);
    }
    SST_SNAPSHOT_VECTOR(snapshot, signals);
    for (size_t i = 0; i < signals->count; i++) {
        sst_signal *signal = &signals->items[i];
        if (sst_is_loading(snapshot)) {
            signal->value = NULL;
        }
        sst_snapshot_json(snapshot, &signal->value);
        sst_snapshot_name(runtime, snapshot, &signal->name);
        sst_snapshot_name(runtime, snapshot, &signal->severity);
    }
}

void sst_events_snapshot(sst_runtime *runtime, sst_snapshot *snapshot)
{
    sst_event_bus *events = runtime->events;
    sst_signals_snapshot(runtime, snapshot, &events->heard);
    sst_signals_snapshot(runtime, snapshot, &events->pending);
    sst_signals_snapshot(runtime, snapshot, &events->log);
    SST_SNAPSHOT(snapshot, &events->emitted);
    SST_SNAPSHOT(snapshot, &events->listeners);
    SST_SNAPSHOT_VECTOR(snapshot, &events->arrivals);
}

void sst_events_begin_tick(sst_event_bus *events)
{
    sst_signals_clear(&events->heard);
    sst_signals emptied = events->heard;
    events->heard = events->pending;
    events->pending = emptied;
}

void sst_events_observe(sst_event_bus *events, sst_observer observer)
{
    SST_PUSH(&events->observers, observer);
}

void sst_events_stop_observing(sst_event_bus *events, const void *user)
{
    size_t kept = 0;
    for (size_t i = 0; i < events->observers.count; i++) {
        if (events->observers.items[i].user != user) {
            events->observers.items[kept++] = events->observers.items[i];
        }
    }
    events->observers.count = kept;
}

static sst_signal signal_of(sst_runtime *runtime, const sst_entity *source, const char *name,
                            json_t *value, const char *severity)
{
    return (sst_signal){.name = sst_runtime_name(runtime, name),
                        .source = source ? source->id : 0,
                        .value = value ? value : json_null(),
                        .severity = sst_runtime_name(runtime, severity),
                        .time = runtime->time};
}

static void post(sst_runtime *runtime, sst_signal signal)
{
    if (runtime->events->pending.count < MOST_PENDING) {
        SST_PUSH(&runtime->events->pending, signal);
        return;
    }

    sst_report(runtime->findings, &sst_rule_event_flood, (sst_location){0}, NULL,
               "more than %d events were sent in one tick", MOST_PENDING);
    sst_runtime_fault(runtime, "event-flood", true);
    json_decref(signal.value);
}

void sst_runtime_emit(sst_runtime *runtime, const sst_entity *source, const char *name,
                      json_t *value, const char *severity)
{
    sst_event_bus *events = runtime->events;
    sst_signal signal = signal_of(runtime, source, name, value, severity);
    for (size_t i = 0; i < events->observers.count; i++) {
        events->observers.items[i].observe(events->observers.items[i].user, &signal);
    }

    events->emitted++;
    if (events->log.count < MOST_LOGGED) {
        json_incref(signal.value);
        SST_PUSH(&events->log, signal);
    }
    post(runtime, signal);
}

void sst_runtime_notify(sst_runtime *runtime, const sst_entity *source, const char *name,
                        json_t *value)
{
    if (runtime->events->listeners) {
        post(runtime, signal_of(runtime, source, name, value, "info"));
    } else {
        json_decref(value);
    }
}

json_t *sst_signal_json(const sst_runtime *runtime, const sst_signal *signal)
{
    const sst_entity *source = runtime->entities->all.items[signal->source];
    return json_pack("{s:f, s:o, s:o, s:O, s:o}", "time", signal->time, "name",
                     sst_json_text(signal->name), "path", sst_json_text(source->path), "value",
                     signal->value, "severity", sst_json_text(signal->severity));
}
