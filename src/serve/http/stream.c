// Server-sent events. Each stream has a queue, and sleeps while that is empty. A client that reads
// slowly gets the newest state and frame when it is ready for more, so its queue stays short.
#include <strings.h>

#include "base/clock.h"
#include "base/number.h"
#include "serve/http/server.h"
#include "sim/programs/lifecycle.h"
#include "sim/vehicles/vehicle.h"

enum { MOST_STREAMS = 64, MOST_PORTS = 256, LONGEST_QUEUE = 1 << 20, BLOCK = 32 << 10 };

// Seconds. Only a write shows that a client has gone, so there is one now and then.
#define HEARTBEAT 2.0
#define NEWS_PERIOD 0.01

enum { STATE = 1, FINDINGS = 2, PROGRAMS = 4, FRAME = 8 };

struct sst_stream {
    sst_server *server;
    struct MHD_Connection *socket;
    sst_text queue;
    size_t sent, dropped;
    bool asleep, ended;
    unsigned owed;
    double period, next_frame, next_beat; // By the wall clock.
    double time;                          // Of the world, in the last frame.
    SST_VECTOR(const char *) ports;
    const char *subscription; // NULL for all signals.
    sst_arena arena;
};

static void wake(sst_stream *stream)
{
    stream->next_beat = sst_wall_clock() + HEARTBEAT;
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

static void send_new_event(sst_stream *stream, const char *event, json_t *data)
{
    send_event(stream, event, data);
    json_decref(data);
}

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

static void add_poses(sst_text *text, sst_runtime *runtime)
{
    bool first = true;
    for (size_t i = 1; i < runtime->entities->all.count; i++) {
        sst_entity *it = runtime->entities->all.items[i];
        if (it->removed || (it->body == SST_NONE && !sst_as_wheel(it))) {
            continue;
        }

        sst_pose pose = sst_entity_pose(runtime, it);
        const double numbers[] = {pose.position.x,    pose.position.y,    pose.position.z,
                                  pose.orientation.x, pose.orientation.y, pose.orientation.z,
                                  pose.orientation.w};
        add_key(text, it->path, first);
        first = false;
        for (size_t k = 0; k < SST_COUNT(numbers); k++) {
            sst_text_add(text, k ? "," : "[");
            add_number(text, round(numbers[k] * 1e7) / 1e7);
        }
        sst_text_add(text, "]");
    }
}

static void send_frame(sst_stream *stream)
{
    const sst_live *live = stream->server->live;
    sst_runtime *runtime = sst_live_runtime(live);
    sst_text *text = &stream->queue;
    sst_text problem = {0};
    sst_text_add(text, "event: frame\ndata: {\"time\":");
    add_number(text, stream->time = runtime->time);
    sst_text_format(text, ",\"revision\":%llu,\"poses\":{", (unsigned long long)live->revision);
    add_poses(text, runtime);
    sst_text_add(text, "},\"ports\":{");
    for (size_t i = 0; i < stream->ports.count; i++) {
        const sst_port *port = sst_port_locate(runtime, stream->ports.items[i], false, &problem);
        add_key(text, stream->ports.items[i], i == 0);
        add_number(text, port ? sst_port_look(port) : NAN);
    }
    sst_text_add(text, "}}\n\n");
    free(problem.items);
    wake(stream);
}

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

    if (stream->owed & STATE) {
        send_new_event(stream, "state", sst_live_state(server->live));
    }
    if (stream->owed & FINDINGS) {
        send_new_event(stream, "findings", sst_live_findings(server->live));
    }
    if (stream->owed & PROGRAMS) {
        send_event(stream, "programs", server->programs);
    }
    if (stream->owed & FRAME || (time != stream->time && now >= stream->next_frame)) {
        stream->next_frame = fmax(stream->next_frame, now - stream->period / 2) + stream->period;
        send_frame(stream);
    }

    stream->owed = 0;
    if (now >= stream->next_beat) {
        sst_text_add(&stream->queue, ":\n\n");
        wake(stream);
    }
}

// Takes `now`, and says whether it is news.
static bool note(json_t **last, json_t *now)
{
    bool changed = !json_equal(*last, now);
    json_decref(*last);
    *last = now;
    return changed;
}

static unsigned gather_news(sst_server *server)
{
    sst_live *live = server->live;
    sst_request programs = {.runtime = sst_live_runtime(live)};
    sst_command_run("ListPrograms", &programs);
    json_t *state = sst_live_state(live);
    json_object_del(state, "time");
    unsigned news = (note(&server->state, state) ? STATE | FRAME : 0) |
                    (note(&server->programs, programs.data) ? PROGRAMS : 0) |
                    (server->findings_revision != live->shown_revision ? FINDINGS : 0);
    server->findings_revision = live->shown_revision;
    return news;
}

void sst_streams_update(sst_server *server)
{
    double now = sst_wall_clock();
    unsigned news = 0;
    if (server->streams.count && now >= server->next_news) {
        server->next_news = now + NEWS_PERIOD;
        news = gather_news(server);
    }
    for (size_t i = 0; i < server->streams.count; i++) {
        sst_stream *it = server->streams.items[i];
        it->owed |= news;
        if (!it->queue.count) {
            refill(it, now);
        }
    }
}

int sst_severity_rank(const char *word)
{
    static const char *const words[] = {"debug", "info", "warning", "error", "critical"};
    int rank = (int)SST_COUNT(words) - 1;
    while (rank >= 0 && (!word || strcasecmp(word, words[rank]) != 0)) {
        rank--;
    }
    return rank;
}

static bool passes(const json_t *filter, const json_t *signal)
{
    const json_t *names = json_object_get(filter, "names");
    bool named = json_array_size(names) == 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        named |= json_equal(json_array_get(names, i), json_object_get(signal, "name"));
    }
    return filter && named &&
           sst_severity_rank(json_string_value(json_object_get(signal, "severity"))) >=
               sst_severity_rank(json_string_value(json_object_get(filter, "min_severity")));
}

void sst_streams_hear(void *server, const char *event, json_t *data)
{
    const sst_server *self = server;
    for (size_t i = 0; i < self->streams.count; i++) {
        sst_stream *it = self->streams.items[i];
        if (it->subscription && sst_equal(event, "signal") &&
            !passes(json_object_get(self->subscriptions, it->subscription), data)) {
            continue;
        }
        if (it->queue.count < LONGEST_QUEUE) {
            send_event(it, event, data);
        } else {
            it->dropped++;
        }
    }
}

// libmicrohttpd cannot stop while a connection sleeps.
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
        stream->sent = stream->queue.count = 0;
    }
    return (ssize_t)size;
}

static void release(void *user)
{
    sst_stream *stream = user;
    sst_server *server = stream->server;
    for (size_t i = 0; i < server->streams.count; i++) {
        if (server->streams.items[i] == stream) {
            server->streams.items[i] = server->streams.items[--server->streams.count];
        }
    }
    free(stream->queue.items);
    free((void *)stream->ports.items);
    sst_arena_free(&stream->arena);
    free(stream);
}

static bool read_query(sst_exchange *exchange, sst_stream *stream)
{
    const char *rate = sst_exchange_query(exchange, "rate");
    const char *subscription = sst_exchange_query(exchange, "subscription");
    char *end = NULL;
    double hertz = rate ? sst_strtod(rate, &end) : 60;
    stream->period = 1 / hertz;
    stream->subscription =
        subscription ? sst_arena_format(&stream->arena, "%s", subscription) : NULL;
    for (const char *at = sst_exchange_query(exchange, "ports"); at && *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        SST_PUSH(&stream->ports, sst_printable(&stream->arena, at, length));
        at += length;
    }

    if ((end && *end) || !(hertz > 0 && hertz <= 240)) {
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
    *stream = (sst_stream){.server = server,
                           .socket = connection->socket,
                           .owed = STATE | FINDINGS | PROGRAMS | FRAME};
    if (!read_query(exchange, stream)) {
        release(stream);
        return;
    }

    SST_PUSH(&server->streams, stream);
    server->next_news = 0;
    sst_streams_update(server);
    exchange->type = "text/event-stream";
    connection->response = server->http.create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK,
                                                                      read_queue, stream, release);
}
