// Reading a request, admitting and routing it, and sending its reply.
#include <strings.h>

#include "serve/http/server.h"
#include "serve/live/sandbox.h"
#include "serve/live/stages.h"

enum {
    LARGEST_BODY = 4 << 20,
    LARGEST_DRAINED = 64 << 20 // So much of a refused body is read and thrown away.
};

// ---- What routes use ----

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
    return sst_sandbox_may_read(exchange->live->sandbox, file);
}

void sst_exchange_json(sst_exchange *exchange, json_t *json)
{
    exchange->type = NULL;
    exchange->encoding = NULL;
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

// ---- Admitting a request ----

// The name has the port in it, since browsers share cookies among the ports of a host.
static const char *cookie_name(sst_exchange *exchange)
{
    const sst_connection *connection = exchange->connection;
    return sst_arena_format(&exchange->arena, "simstage-%u", connection->server->port);
}

static const char *token_of(sst_exchange *exchange)
{
    static const char bearer[] = "Bearer ";
    const char *header = sst_exchange_header(exchange, "Authorization");
    if (header && strncasecmp(header, bearer, strlen(bearer)) == 0) {
        return header + strlen(bearer);
    }

    const char *in_query = sst_exchange_query(exchange, "token");
    if (in_query) {
        return in_query;
    }
    return value_of(exchange->connection, MHD_COOKIE_KIND, cookie_name(exchange));
}

// Commands need this type, because a form on another page cannot send it.
static bool is_json(const char *content_type)
{
    static const char wanted[] = "application/json";
    if (!content_type || strncasecmp(content_type, wanted, strlen(wanted)) != 0) {
        return false;
    }
    char next = content_type[strlen(wanted)];
    return next == '\0' || next == ';' || next == ' ';
}

// The size that the client has announced, or what it has sent if that is more.
static size_t body_size(const sst_connection *connection)
{
    const char *length = value_of(connection, MHD_HEADER_KIND, "Content-Length");
    size_t announced = length ? strtoull(length, NULL, 10) : 0;
    return SST_MAX(connection->received, announced);
}

// Returns false after failing the exchange.
static bool admit(sst_exchange *exchange, const char *method)
{
    const sst_connection *connection = exchange->connection;
    bool is_command = sst_equal(exchange->path, "/api/commands");
    bool reads = sst_equal(method, "GET") || sst_equal(method, "HEAD");
    bool has_right_method = is_command ? sst_equal(method, "POST") : reads;
    sst_http_client client = {.host = sst_exchange_header(exchange, "Host"),
                              .origin = sst_exchange_header(exchange, "Origin"),
                              .site = sst_exchange_header(exchange, "Sec-Fetch-Site"),
                              .token = token_of(exchange),
                              .navigates = reads && sst_equal(exchange->path, "/")};

    unsigned status;
    const char *problem = sst_admit(&client, connection->server->token, &status);
    if (problem) {
        sst_exchange_fail(exchange, status, "%s", problem);
    } else if (!has_right_method) {
        sst_exchange_fail(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
                          "/api/commands takes POST, and all other routes GET");
    } else if (is_command && !is_json(sst_exchange_header(exchange, "Content-Type"))) {
        sst_exchange_fail(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                          "the Content-Type must be application/json");
    } else if (body_size(connection) > LARGEST_BODY) {
        sst_exchange_fail(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "the body is larger than %d MiB",
                          LARGEST_BODY >> 20);
    }
    return exchange->status == MHD_HTTP_OK;
}

// ---- Answering ----

static const sst_http_route *find_route(const sst_http_route *routes, const char *path)
{
    for (const sst_http_route *route = routes; route->path; route++) {
        size_t length = strcspn(route->path, "*");
        bool is_prefix = route->path[length] == '*';
        if (strncmp(route->path, path, length) == 0 && (is_prefix || !path[length])) {
            return route;
        }
    }
    return NULL;
}

static void answer(sst_exchange *exchange)
{
    // The world catches up before each new request, so that a crowd of them cannot hold it back.
    sst_live *live = exchange->live;
    if (!exchange->connection->deferred) {
        sst_live_advance(live);
    }
    exchange->runtime = sst_live_runtime(live);
    exchange->revision = live->stages->revision;

    const sst_http_route *route = find_route(sst_api_routes, exchange->path);
    if (!route) {
        route = find_route(sst_workbench_routes, exchange->path);
    }
    if (route) {
        route->answer(exchange);
    } else {
        sst_exchange_fail(exchange, MHD_HTTP_NOT_FOUND,
                          "there is no route %s; /api/openapi.json lists them", exchange->path);
    }
}

static void add_headers(sst_exchange *exchange, struct MHD_Response *response)
{
    static const char *const fixed[][2] = {{"Cache-Control", "no-store"},
                                           {"X-Content-Type-Options", "nosniff"},
                                           {"X-Frame-Options", "DENY"},
                                           {"Cross-Origin-Resource-Policy", "same-origin"},
                                           {"Referrer-Policy", "same-origin"}};
    const sst_server *server = exchange->connection->server;
    for (size_t i = 0; i < SST_COUNT(fixed); i++) {
        server->http.add_response_header(response, fixed[i][0], fixed[i][1]);
    }

    server->http.add_response_header(response, "Content-Type",
                                     exchange->type ? exchange->type : "application/json");
    if (exchange->encoding) {
        server->http.add_response_header(response, "Content-Encoding", exchange->encoding);
    }

    // A browser that has brought the token in its address gets a cookie for its later requests.
    if (server->token && exchange->status == MHD_HTTP_OK && sst_exchange_query(exchange, "token")) {
        server->http.add_response_header(
            response, "Set-Cookie",
            sst_arena_format(&exchange->arena, "%s=%s; Path=/; HttpOnly; SameSite=Strict",
                             cookie_name(exchange), server->token));
    }
}

static enum MHD_Result send_reply(sst_exchange *exchange)
{
    const sst_connection *connection = exchange->connection;
    const sst_server *server = connection->server;
    struct MHD_Response *response = connection->response;
    if (!response) {
        response = server->http.create_response_from_buffer(
            exchange->body.count, exchange->body.items, MHD_RESPMEM_MUST_COPY);
    }
    add_headers(exchange, response);

    enum MHD_Result result =
        server->http.queue_response(connection->socket, exchange->status, response);
    server->http.destroy_response(response);
    return result;
}

// This runs when the headers have come, when the body has ended, and when a deferred reply resumes.
static enum MHD_Result respond(sst_exchange *exchange, const char *method, bool at_headers)
{
    sst_connection *connection = exchange->connection;
    connection->refused = !admit(exchange, method);

    // Even a refusal waits for the end of the body, since a client that is still sending would not
    // read it. It is sent at once if the client awaits leave to send, or if the body is huge.
    bool refuses_at_once = connection->refused && (sst_exchange_header(exchange, "Expect") ||
                                                   body_size(connection) > LARGEST_DRAINED);
    if (at_headers && !refuses_at_once) {
        return MHD_YES;
    }

    if (!connection->refused) {
        answer(exchange);
    }
    if (connection->deferred) {
        SST_PUSH(&connection->server->waiting, connection);
        connection->server->http.suspend_connection(connection->socket);
        return MHD_YES;
    }
    return send_reply(exchange);
}

static enum MHD_Result receive(sst_connection *connection, const char *bytes, size_t size)
{
    connection->received += size;
    connection->refused |= connection->received > LARGEST_BODY;
    if (!connection->refused) {
        sst_text_append(&connection->body, bytes, size);
    }
    return connection->received <= LARGEST_DRAINED ? MHD_YES : MHD_NO;
}

enum MHD_Result sst_connection_handle(void *server, struct MHD_Connection *socket, const char *path,
                                      const char *method, const char *version, const char *bytes,
                                      size_t *size, void **state)
{
    (void)version;
    bool at_headers = !*state;
    if (at_headers) {
        *state = sst_allocate(1, sizeof(sst_connection));
    }
    sst_connection *connection = *state;
    connection->server = server;
    connection->socket = socket;

    if (*size) {
        enum MHD_Result result = receive(connection, bytes, *size);
        *size = 0;
        return result;
    }

    sst_exchange exchange = {.path = path,
                             .live = connection->server->live,
                             .connection = connection,
                             .status = MHD_HTTP_OK};
    enum MHD_Result result = respond(&exchange, method, at_headers);
    free(exchange.body.items);
    sst_arena_free(&exchange.arena);
    return result;
}

void sst_connection_complete(void *server, struct MHD_Connection *socket, void **state,
                             enum MHD_RequestTerminationCode reason)
{
    (void)server;
    (void)socket;
    (void)reason;
    sst_connection *connection = *state;
    if (connection) {
        json_decref(connection->request.data);
        free(connection->body.items);
        free(connection);
        *state = NULL;
    }
}
