// Listening, reading requests and sending replies.
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/shared_library.h"
#include "serve/commands/table.h"
#include "serve/http/rules.h"
#include "serve/http/server.h"

enum {
    LARGEST_BODY = 4 << 20,
    LARGEST_DRAINED = 64 << 20, // Of a body that is refused.
    MOST_CONNECTIONS = 256,
    IDLE_SECONDS = 30,
    PLAYING_WAIT = 4, // Milliseconds, like the next.
    PAUSED_WAIT = 10
};

sst_server_options sst_server_defaults(void)
{
    return (sst_server_options){
        .open = sst_open_defaults(), .world = sst_world_defaults(), .port = 4101};
}

static int append_bytes(const char *bytes, size_t size, void *text)
{
    sst_text_append(text, bytes, size);
    return 0;
}

void sst_text_add_json(sst_text *text, const json_t *json)
{
    json_dump_callback(json, append_bytes, text, JSON_COMPACT | JSON_ENCODE_ANY);
}

static const char *value_of(const sst_connection *connection, enum MHD_ValueKind kind,
                            const char *name)
{
    return connection->server->http.lookup_connection_value(connection->socket, kind, name);
}

const char *sst_exchange_query(const sst_exchange *exchange, const char *name)
{
    return value_of(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *sst_exchange_header(const sst_exchange *exchange, const char *name)
{
    return value_of(exchange->connection, MHD_HEADER_KIND, name);
}

bool sst_exchange_may_read(const sst_exchange *exchange, const char *file)
{
    return sst_live_may_read(exchange->live, file);
}

void sst_exchange_json(sst_exchange *exchange, json_t *json)
{
    exchange->type = exchange->encoding = NULL;
    exchange->body.count = 0;
    sst_text_add_json(&exchange->body, json);
    json_decref(json);
}

void sst_exchange_fail(sst_exchange *exchange, unsigned status, const char *format, ...)
{
    sst_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    sst_text_vformat(&text, format, arguments);
    va_end(arguments);
    exchange->status = status;
    sst_exchange_json(exchange, json_pack("{s:s, s:i}", "error",
                                          sst_printable(&exchange->arena, text.items, text.count),
                                          "error_code", (int)status));
    free(text.items);
}

// Browsers share cookies among the ports of a host.
static const char *cookie_name(sst_exchange *exchange)
{
    const sst_connection *connection = exchange->connection;
    return sst_arena_format(&exchange->arena, "simstage-%u", connection->server->port);
}

static enum MHD_Result reply(sst_exchange *exchange)
{
    static const char *const headers[][2] = {{"Cache-Control", "no-store"},
                                             {"X-Content-Type-Options", "nosniff"},
                                             {"X-Frame-Options", "DENY"},
                                             {"Cross-Origin-Resource-Policy", "same-origin"},
                                             {"Referrer-Policy", "same-origin"}};
    sst_connection *connection = exchange->connection;
    const sst_server *server = connection->server;
    struct MHD_Response *response = connection->response;
    response = response ? response
                        : server->http.create_response_from_buffer(
                              exchange->body.count, exchange->body.items, MHD_RESPMEM_MUST_COPY);
    for (size_t i = 0; i < SST_COUNT(headers); i++) {
        server->http.add_response_header(response, headers[i][0], headers[i][1]);
    }

    server->http.add_response_header(response, "Content-Type",
                                     exchange->type ? exchange->type : "application/json");
    if (exchange->encoding) {
        server->http.add_response_header(response, "Content-Encoding", exchange->encoding);
    }
    if (server->token && exchange->status == MHD_HTTP_OK && sst_exchange_query(exchange, "token")) {
        server->http.add_response_header(
            response, "Set-Cookie",
            sst_arena_format(&exchange->arena, "%s=%s; Path=/; HttpOnly; SameSite=Strict",
                             cookie_name(exchange), server->token));
    }

    enum MHD_Result result =
        server->http.queue_response(connection->socket, exchange->status, response);
    server->http.destroy_response(response);
    free(exchange->body.items);
    sst_arena_free(&exchange->arena);
    return result;
}

static const char *token_of(sst_exchange *exchange)
{
    const char *header = value_of(exchange->connection, MHD_HEADER_KIND, "Authorization");
    const char *asked = sst_exchange_query(exchange, "token");
    return header && strncasecmp(header, "Bearer ", 7) == 0 ? header + 7
           : asked ? asked
                   : value_of(exchange->connection, MHD_COOKIE_KIND, cookie_name(exchange));
}

// A form on another page cannot send this type.
static bool is_json(const char *type)
{
    static const char wanted[] = "application/json";
    return type && strncasecmp(type, wanted, strlen(wanted)) == 0 &&
           strchr("; ", type[strlen(wanted)]);
}

// As announced, or as far as it has come.
static size_t size_of(const sst_connection *connection)
{
    const char *length = value_of(connection, MHD_HEADER_KIND, "Content-Length");
    return SST_MAX(connection->received, length ? strtoull(length, NULL, 10) : 0);
}

static bool is_refused(sst_exchange *exchange, const char *method)
{
    sst_connection *connection = exchange->connection;
    bool command = sst_equal(exchange->path, "/api/commands");
    bool reads = sst_equal(method, "GET") || sst_equal(method, "HEAD");
    sst_caller caller = {.host = value_of(connection, MHD_HEADER_KIND, "Host"),
                         .origin = value_of(connection, MHD_HEADER_KIND, "Origin"),
                         .site = value_of(connection, MHD_HEADER_KIND, "Sec-Fetch-Site"),
                         .token = token_of(exchange),
                         .navigates = reads && sst_equal(exchange->path, "/")};
    unsigned status;
    const char *problem = sst_admit(&caller, connection->server->token, &status);
    if (problem) {
        sst_exchange_fail(exchange, status, "%s", problem);
    } else if (command ? !sst_equal(method, "POST") : !reads) {
        sst_exchange_fail(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
                          "/api/commands takes POST, and all other routes GET");
    } else if (command && !is_json(value_of(connection, MHD_HEADER_KIND, "Content-Type"))) {
        sst_exchange_fail(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                          "the Content-Type must be application/json");
    } else if (size_of(connection) > LARGEST_BODY) {
        sst_exchange_fail(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "the body is larger than %d MiB",
                          LARGEST_BODY >> 20);
    }
    return exchange->status != MHD_HTTP_OK;
}

static const sst_http_route *find_route(const sst_http_route *routes, const char *path)
{
    for (; routes->path; routes++) {
        size_t length = strcspn(routes->path, "*");
        if (strncmp(routes->path, path, length) == 0 && (routes->path[length] || !path[length])) {
            return routes;
        }
    }
    return NULL;
}

// Time is kept before each request, so that no crowd of them holds the world back.
static void answer(sst_exchange *exchange)
{
    sst_live *live = exchange->live;
    const sst_connection *connection = exchange->connection;
    if (!connection->deferred) {
        sst_live_advance(live);
    }

    exchange->stage = live->stage;
    exchange->runtime = sst_live_runtime(live);
    exchange->revision = live->revision;
    const sst_http_route *route = find_route(sst_api_routes, exchange->path);
    route = route ? route : find_route(sst_workbench_routes, exchange->path);
    if (route) {
        route->answer(exchange);
    } else {
        sst_exchange_fail(exchange, MHD_HTTP_NOT_FOUND,
                          "there is no route %s; /api/openapi.json lists them", exchange->path);
    }
}

// Called with the headers, with each part of the body, and at its end. A refusal waits for that end
// too, since a client that is still sending would not read it; but not for ever.
static enum MHD_Result handle(void *server, struct MHD_Connection *socket, const char *path,
                              const char *method, const char *version, const char *bytes,
                              size_t *size, void **state)
{
    (void)version;
    bool first = !*state;
    sst_connection *connection = *state = first ? sst_allocate(1, sizeof *connection) : *state;
    connection->server = server;
    connection->socket = socket;
    if (*size) {
        connection->received += *size;
        connection->refused |= connection->received > LARGEST_BODY;
        sst_text_append(&connection->body, bytes, connection->refused ? 0 : *size);
        *size = 0;
        return connection->received <= LARGEST_DRAINED ? MHD_YES : MHD_NO;
    }

    sst_exchange exchange = {.path = path,
                             .live = connection->server->live,
                             .connection = connection,
                             .status = MHD_HTTP_OK};
    connection->refused = is_refused(&exchange, method);
    bool at_once = connection->refused && (value_of(connection, MHD_HEADER_KIND, "Expect") ||
                                           size_of(connection) > LARGEST_DRAINED);
    if (first && !at_once) {
        free(exchange.body.items);
        sst_arena_free(&exchange.arena);
        return MHD_YES;
    }
    if (!connection->refused) {
        answer(&exchange);
    }
    if (connection->deferred) {
        sst_arena_free(&exchange.arena);
        SST_PUSH(&connection->server->waiting, connection);
        connection->server->http.suspend_connection(socket);
        return MHD_YES;
    }
    return reply(&exchange);
}

static void complete(void *server, struct MHD_Connection *socket, void **state,
                     enum MHD_RequestTerminationCode why)
{
    (void)server, (void)socket, (void)why;
    sst_connection *connection = *state;
    if (connection) {
        json_decref(connection->request.data);
        free(connection->body.items);
        free(connection);
        *state = NULL;
    }
}

#define LOAD(name) server->http.name = sst_library_require(&library, "MHD_" #name);

static bool load(sst_server *server, sst_findings *findings)
{
    sst_library library;
    const char *problem = library.problem;
    if (sst_library_load(&library, SST_MICROHTTPD_LIBRARY, "libmicrohttpd.so.12")) {
        SST_HTTP_CALLS(LOAD)
        problem = library.missing ? "it is too old" : NULL;
    }

    if (problem) {
        sst_report(findings, &sst_rule_no_microhttpd, (sst_location){0}, NULL,
                   "libmicrohttpd cannot be loaded: %s", problem);
    }
    return !problem;
}

// The socket, or -1 with errno set.
static int listen_at(sst_server *server, const char *host, unsigned port)
{
    char service[16];
    (void)snprintf(service, sizeof service, "%u", port);
    struct addrinfo *found;
    if (port > UINT16_MAX ||
        getaddrinfo(host, service,
                    &(struct addrinfo){.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                       .ai_socktype = SOCK_STREAM},
                    &found)) {
        errno = EINVAL;
        return -1;
    }

    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool fine =
        listener >= 0 && !setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
        !bind(listener, found->ai_addr, found->ai_addrlen) && !listen(listener, SOMAXCONN) &&
        !getsockname(listener, found->ai_addr, &found->ai_addrlen) &&
        !getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, service, sizeof service,
                     NI_NUMERICSERV);
    int error = errno;
    bool six = found->ai_family == AF_INET6;
    freeaddrinfo(found);
    server->port = (unsigned)strtoul(service, NULL, 10);
    (void)snprintf(server->address, sizeof server->address, "http://%s%s%s:%u/", six ? "[" : "",
                   host, six ? "]" : "", server->port);
    if (!fine && listener >= 0) {
        close(listener);
    }
    errno = error;
    return fine ? listener : -1;
}

static sst_status start(sst_server *server, const char *path, const sst_server_options *options,
                        sst_findings *findings)
{
    const char *host = options->host ? options->host : "127.0.0.1";
    const char *fault = sst_listening_fault(host, options->token);
    if (fault) {
        sst_report(findings, &sst_rule_server_address, (sst_location){0}, NULL,
                   "cannot listen at %s: %s", host, fault);
        return SST_ERROR_ARGUMENT;
    }

    sst_status status = load(server, findings)
                            ? sst_live_open(path, options, sst_standard_host(), &server->live)
                            : SST_ERROR_IO;
    if (status) {
        return status;
    }

    int listener = listen_at(server, host, options->port);
    if (listener >= 0) {
        server->daemon = server->http.start_daemon(
            MHD_USE_AUTO | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle, server,
            MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
            (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
            MHD_OPTION_NOTIFY_COMPLETED, complete, server, MHD_OPTION_END);
    }

    if (!server->daemon) {
        sst_report(findings, &sst_rule_server_port, (sst_location){0}, NULL,
                   "cannot listen on port %u of %s: %s", options->port, host, strerror(errno));
        return SST_ERROR_IO;
    }

    server->live->listen = sst_streams_hear;
    server->live->listener = server;
    sst_twin_announce(&server->live->twin, server->address);
    return SST_OK;
}

sst_status sst_server_open(const char *path, const sst_server_options *options, sst_server **server)
{
    sst_server_options chosen = options ? *options : sst_server_defaults();
    sst_server *self = sst_allocate(1, sizeof *self);
    self->token = chosen.token;
    self->subscriptions = json_object();
    sst_findings findings;
    sst_findings_init(&findings, chosen.open.sink);
    sst_status status = start(self, path, &chosen, &findings);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
    *server = status ? NULL : self;
    sst_server_close(status ? self : NULL);
    return status;
}

// libmicrohttpd hands each request that is resumed to `handle` again. Returns whether any is.
static bool resume_waiting(sst_server *server, bool all)
{
    size_t count = server->waiting.count;
    server->waiting.count = 0;
    for (size_t i = 0; i < count; i++) {
        sst_connection *it = server->waiting.items[i];
        if (all || sst_live_is_over(server->live, it->wait)) {
            server->http.resume_connection(it->socket);
        } else {
            server->waiting.items[server->waiting.count++] = it;
        }
    }
    return server->waiting.count < count;
}

void sst_server_close(sst_server *server)
{
    if (!server) {
        return;
    }
    if (server->daemon) {
        sst_streams_end(server);
        resume_waiting(server, true);
        server->http.stop_daemon(server->daemon);
    }

    sst_live_close(server->live);
    json_decref(server->state);
    json_decref(server->programs);
    json_decref(server->subscriptions);
    free((void *)server->waiting.items);
    free((void *)server->streams.items);
    free(server);
}

const char *sst_server_address(const sst_server *server)
{
    return server->address;
}

bool sst_server_keeps_edits(const sst_server *server)
{
    return server->live->twin.journal != NULL;
}

void sst_server_run(sst_server *server)
{
    bool on_time = sst_live_advance(server->live);
    sst_streams_update(server);
    bool resumed = resume_waiting(server, false);

    int32_t wait = server->live->playing ? PLAYING_WAIT : PAUSED_WAIT;
    server->http.run_wait(server->daemon, on_time && !resumed ? wait : 0);

    // Accepting a connection, reading a request and writing its reply take a round each. In a scene
    // that has fallen behind, a client must not wait a slow tick for each of them.
    enum { MORE_ROUNDS = 3 };
    for (int round = 0; !on_time && round < MORE_ROUNDS; round++) {
        server->http.run_wait(server->daemon, 0);
    }
}
