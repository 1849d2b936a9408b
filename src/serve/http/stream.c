// Server-sent events. Each stream has a queue, and sleeps while that is empty. A client that reads
// slowly gets the newest state and frame when it is ready for more, so its queue stays short.
#include <strings.h>

#include "base/clock.h"
#include "base/number.h"
#include "serve/http/server.h"
#include "serve/live/findings.h"
#include "serve/live/stages.h"
#include "sim/programs/lifecycle.h"
#include "sim/vehicles/vehicle.h"
#include "sim/world/mean.h"

enum { MOST_STREAMS = 64, MOST_PORTS = 256, LONGEST_QUEUE = 1 << 20, BLOCK = 32 << 10 };

// Both are in seconds. Only a write shows that a client has gone, so an idle stream has a
// heartbeat.
#define HEARTBEAT 2.0
#define COMPARISON_PERIOD 0.01

// The events of which only the newest matters, as bits.
enum { STATE = 1, FINDINGS = 2, PROGRAMS = 4, FRAME = 8 };

// A port goes by its name, since an edit of the scene makes all ports anew.
typedef struct {
    const char *name;
    bool is_force; // At the last frame.
    sst_port_mean mean;
} streamed_port;

struct sst_stream {
    sst_server *server;
    struct MHD_Connection *socket;
    sst_text queue;
    size_t sent;    // Bytes of the queue.
    size_t dropped; // Log lines and signals that found the queue full.
    bool asleep, ended;
    unsigned due;                              // The events to send once the queue is empty.
    double period, next_frame, next_heartbeat; // By the wall clock.
    double time;                               // Of the world, in the last frame.
    SST_VECTOR(streamed_port) ports;
    const char *subscription; // NULL for all signals.
    sst_arena arena;
};

// ---- Writing events ----

static void wake(sst_stream *stream)
{
    stream->next_heartbeat = sst_wall_clock() + HEARTBEAT;
    if (stream->asleep) {
        stream->asleep = false;
        stream->server->http.resume_connection(stream->socket);
    }
}

static void send_event(sst_stream *stream, const char *event, const json_t *data)
{
    sst_text_format(&stream->queue, "event: %s\ndata: ", event);
    sst_text_add_json(&stream->queue, data);
    sst_text_add(&stream->queue, "\n\n");
    wake(stream);
}

// Takes the data.
static void send_new_event(sst_stream *stream, const char *event, json_t *data)
{
    send_event(stream, event, data);
    json_decref(data);
}

// A frame is written as text, since it is sent too often to be built as JSON values first.
static void add_key(sst_text *text, const char *key, bool first)
{
    json_t *name = json_string(key);
    sst_text_add(text, first ? "" : ",");
    sst_text_add_json(text, name);
    sst_text_add(text, ":");
    json_decref(name);
}

static void add_number(sst_text *text, double value)
{
    if (isfinite(value)) {
        sst_text_add_double(text, value);
    } else {
        sst_text_add(text, "null");
    }
}

// [x, y, z, qx, qy, qz, qw], rounded to seven decimals.
static void add_pose(sst_text *text, sst_pose pose)
{
    const double numbers[] = {pose.position.x,    pose.position.y,    pose.position.z,
                              pose.orientation.x, pose.orientation.y, pose.orientation.z,
                              pose.orientation.w};
    for (size_t i = 0; i < SST_COUNT(numbers); i++) {
        sst_text_add(text, i ? "," : "[");
        add_number(text, round(numbers[i] * 1e7) / 1e7);
    }
    sst_text_add(text, "]");
}

static void add_poses(sst_text *text, sst_runtime *runtime)
{
    bool first = true;
    for (size_t i = 1; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        if (!entity->removed && (entity->body != SST_NONE || sst_as_wheel(entity))) {
            add_key(text, entity->path, first);
            add_pose(text, sst_entity_pose(runtime, entity));
            first = false;
        }
    }
}

static void add_ports(sst_stream *stream, sst_runtime *runtime)
{
    for (size_t i = 0; i < stream->ports.count; i++) {
        streamed_port *it = &stream->ports.items[i];
        const sst_port *port = sst_port_at(runtime, it->name);
        add_key(&stream->queue, it->name, i == 0);
        add_number(&stream->queue, port ? sst_port_mean_take(&it->mean, port) : NAN);

        bool was_force = it->is_force;
        it->is_force = port && sst_port_is_force(port);
        if (it->is_force && !was_force) {
            it->mean = sst_port_mean_begin(port);
        }
    }
}

void sst_streams_add_step(void *user, double span)
{
    const sst_server *server = user;
    sst_runtime *runtime = sst_live_runtime(server->live);
    for (size_t i = 0; i < server->streams.count; i++) {
        const sst_stream *stream = server->streams.items[i];
        for (size_t k = 0; k < stream->ports.count; k++) {
            streamed_port *it = &stream->ports.items[k];
            const sst_port *port = it->is_force ? sst_port_at(runtime, it->name) : NULL;
            it->is_force = port != NULL;

            // The first step of a scene that has been reset ends what was summed before.
            if (port && span == runtime->time) {
                it->mean = (sst_port_mean){0};
            }
            if (port) {
                sst_port_mean_add(&it->mean, port, span);
            }
        }
    }
}

static void send_frame(sst_stream *stream)
{
    const sst_live *live = stream->server->live;
    sst_runtime *runtime = sst_live_runtime(live);
    stream->time = runtime->time;

    sst_text *text = &stream->queue;
    sst_text_add(text, "event: frame\ndata: {\"time\":");
    add_number(text, runtime->time);
    sst_text_format(text, ",\"revision\":%llu,\"poses\":{",
                    (unsigned long long)live->stages->revision);
    add_poses(text, runtime);
    sst_text_add(text, "},\"ports\":{");
    add_ports(stream, runtime);
    sst_text_add(text, "}}\n\n");
    wake(stream);
}

// ---- Deciding what to send ----

// Queues all that is due, for a stream whose queue is empty.
static void refill(sst_stream *stream, double now)
{
    sst_server *server = stream->server;
    double time = sst_live_runtime(server->live)->time;
    if (stream->dropped) {
        send_new_event(
            stream, "log",
            json_pack("{s:f, s:s, s:o}", "time", time, "path", "/", "text",
                      json_sprintf("(%zu lines and signals were dropped)", stream->dropped)));
        stream->dropped = 0;
    }

    if (stream->due & STATE) {
        send_new_event(stream, "state", sst_live_state(server->live));
    }
    if (stream->due & FINDINGS) {
        send_new_event(stream, "findings", sst_finding_sets_list(server->live->findings));
    }
    if (stream->due & PROGRAMS) {
        send_event(stream, "programs", server->programs);
    }
    if (stream->due & FRAME || (time != stream->time && now >= stream->next_frame)) {
        // Frames keep to their schedule, but make up for at most half a period of delay.
        stream->next_frame = fmax(stream->next_frame, now - stream->period / 2) + stream->period;
        send_frame(stream);
    }
    stream->due = 0;

    if (now >= stream->next_heartbeat) {
        sst_text_add(&stream->queue, ":\n\n");
        wake(stream);
    }
}

// Takes `present` in place of `*last`, and returns whether the two differ.
static bool replace_json(json_t **last, json_t *present)
{
    bool changed = !json_equal(*last, present);
    json_decref(*last);
    *last = present;
    return changed;
}

// Compares the scene with what the streams were last told, and returns the events that are due.
static unsigned find_changes(sst_server *server)
{
    const sst_live *live = server->live;
    unsigned changes = 0;

    sst_request programs = {.runtime = sst_live_runtime(live)};
    sst_command_run("ListPrograms", &programs);
    if (replace_json(&server->programs, programs.data)) {
        changes |= PROGRAMS;
    }

    json_t *state = sst_live_state(live);
    json_object_del(state, "time");
    if (replace_json(&server->state, state)) {
        changes |= STATE | FRAME;
    }

    if (server->findings_revision != live->findings->revision) {
        server->findings_revision = live->findings->revision;
        changes |= FINDINGS;
    }
    return changes;
}

void sst_streams_update(sst_server *server)
{
    double now = sst_wall_clock();
    unsigned changes = 0;
    if (server->streams.count && now >= server->next_comparison) {
        server->next_comparison = now + COMPARISON_PERIOD;
        changes = find_changes(server);
    }

    for (size_t i = 0; i < server->streams.count; i++) {
        sst_stream *stream = server->streams.items[i];
        stream->due |= changes;
        if (!stream->queue.count) {
            refill(stream, now);
        }
    }
}

int sst_severity_rank(const char *word)
{
    static const char *const words[] = {"debug", "info", "warning", "error", "critical"};
    for (size_t rank = 0; word && rank < SST_COUNT(words); rank++) {
        if (strcasecmp(word, words[rank]) == 0) {
            return (int)rank;
        }
    }
    return -1;
}

// The filter is NULL once its subscription has ended, and then no signal passes.
static bool passes_filter(const json_t *filter, const json_t *signal)
{
    if (!filter) {
        return false;
    }

    const json_t *names = json_object_get(filter, "names");
    bool named = json_array_size(names) == 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        named |= json_equal(json_array_get(names, i), json_object_get(signal, "name"));
    }
    return named && sst_severity_rank(sst_json_text_at(signal, "severity")) >=
                        sst_severity_rank(sst_json_text_at(filter, "min_severity"));
}

void sst_streams_broadcast(void *user, const char *event, json_t *data)
{
    const sst_server *server = user;
    for (size_t i = 0; i < server->streams.count; i++) {
        sst_stream *stream = server->streams.items[i];
        if (stream->subscription && sst_equal(event, "signal") &&
            !passes_filter(json_object_get(server->subscriptions, stream->subscription), data)) {
            continue;
        }
        if (stream->queue.count < LONGEST_QUEUE) {
            send_event(stream, event, data);
        } else {
            stream->dropped++;
        }
    }
}

// ---- The connection of a stream ----

// This wakes every stream, since libmicrohttpd cannot stop while a connection is suspended.
void sst_streams_end(sst_server *server)
{
    for (size_t i = 0; i < server->streams.count; i++) {
        server->streams.items[i]->ended = true;
        wake(server->streams.items[i]);
    }
}

static ssize_t read_queue(void *user, uint64_t position, char *to, size_t room)
{
    (void)position;
    sst_stream *stream = user;
    size_t size = SST_MIN(room, stream->queue.count - stream->sent);
    if (stream->ended) {
        return MHD_CONTENT_READER_END_OF_STREAM;
    }
    if (!size) {
        stream->asleep = true;
        stream->server->http.suspend_connection(stream->socket);
        return 0;
    }

    memcpy(to, stream->queue.items + stream->sent, size);
    stream->sent += size;
    if (stream->sent == stream->queue.count) {
        stream->sent = 0;
        stream->queue.count = 0;
    }
    return (ssize_t)size;
}

static void free_stream(void *user)
{
    sst_stream *stream = user;
    sst_server *server = stream->server;
    for (size_t i = 0; i < server->streams.count; i++) {
        if (server->streams.items[i] == stream) {
            server->streams.items[i] = server->streams.items[--server->streams.count];
        }
    }

    free(stream->queue.items);
    free(stream->ports.items);
    sst_arena_free(&stream->arena);
    free(stream);
}

// `list` has names between commas, and may be NULL.
static void read_ports(sst_stream *stream, const char *list)
{
    while (list && *list) {
        size_t length = strcspn(list, ",");
        SST_PUSH(&stream->ports,
                 (streamed_port){.name = sst_printable(&stream->arena, list, length)});
        list += length;
        if (*list == ',') {
            list++;
        }
    }
}

// Returns false after failing the exchange.
static bool read_query(sst_exchange *exchange, sst_stream *stream)
{
    const char *rate = sst_exchange_query(exchange, "rate");
    char *end = NULL;
    double hertz = rate ? sst_strtod(rate, &end) : 60;
    bool is_valid_rate = (!end || !*end) && hertz > 0 && hertz <= 240;
    stream->period = 1 / hertz;

    const char *subscription = sst_exchange_query(exchange, "subscription");
    if (subscription) {
        stream->subscription = sst_arena_format(&stream->arena, "%s", subscription);
    }
    read_ports(stream, sst_exchange_query(exchange, "ports"));

    if (!is_valid_rate) {
        sst_exchange_fail(exchange, SST_REQUEST_BAD_PARAMETERS,
                          "'rate' is above 0, and at most 240");
    } else if (stream->ports.count > MOST_PORTS) {
        sst_exchange_fail(exchange, SST_REQUEST_BAD_PARAMETERS, "a stream has at most %d ports",
                          MOST_PORTS);
    } else if (subscription && !json_object_get(stream->server->subscriptions, subscription)) {
        sst_exchange_fail(exchange, SST_REQUEST_NO_ENTITY, "there is no subscription %s",
                          subscription);
    } else if (stream->server->streams.count == MOST_STREAMS) {
        sst_exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "%d streams are open already",
                          MOST_STREAMS);
    }
    return exchange->status == MHD_HTTP_OK;
}

void sst_answer_stream(sst_exchange *exchange)
{
    sst_connection *connection = exchange->connection;
    sst_server *server = connection->server;
    sst_stream *stream = sst_allocate(1, sizeof *stream);
    *stream = (sst_stream){
        .server = server, .socket = connection->socket, .due = STATE | FINDINGS | PROGRAMS | FRAME};
    if (!read_query(exchange, stream)) {
        free_stream(stream);
        return;
    }

    SST_PUSH(&server->streams, stream);
    server->next_comparison = 0;
    sst_streams_update(server);

    exchange->type = "text/event-stream";
    connection->response = server->http.create_response_from_callback(
        MHD_SIZE_UNKNOWN, BLOCK, read_queue, stream, free_stream);
}
