// The routes under /api that LunCoSim has too, and LunCoSim's envelope around a command.
#include "serve/http/server.h"
#include "serve/live/changes.h"
#include "serve/live/playback.h"
#include "sim/programs/lifecycle.h"
#include "sim/world/world.h"

enum { MOST_SUBSCRIPTIONS = 256 };

// Takes the request's data.
static void send_result(sst_exchange *exchange, sst_request *request)
{
    json_t *data = request->data;
    request->data = NULL;
    if (request->status) {
        json_decref(data);
        sst_exchange_fail(exchange, request->status, "%s", request->error);
        return;
    }

    if (!data) {
        data = json_pack("{s:b}", "accepted", true);
    }
    sst_exchange_json(exchange, json_pack("{s:o}", "data", data));
}

// ---- The types of envelope ----

static void execute(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    const char *name = json_string_value(json_object_get(envelope, "command"));
    if (!name) {
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                         "ExecuteCommand needs 'command' to be text");
        return;
    }

    json_t *parameters = json_object_get(envelope, "params");
    request->parameters = json_is_null(parameters) ? NULL : parameters;
    connection->reply = sst_live_command(connection->server->live, name, request);
}

static void discover(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    (void)envelope;
    sst_live_command(connection->server->live, "DiscoverSchema", request);
}

static void list_entities(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    (void)envelope;
    sst_live_command(connection->server->live, "ListEntities", request);

    json_t *entities = request->data;
    size_t count = json_array_size(entities);
    for (size_t i = 0; i < count; i++) {
        json_t *entity = json_array_get(entities, i);
        json_object_set(entity, "api_id", json_object_get(entity, "id"));
    }
    request->data = json_pack("{s:o, s:I}", "entities", entities, "count", (json_int_t)count);
}

static bool check_filter(sst_request *request, const json_t *filter)
{
    static const char *const keys[] = {"names", "min_severity", NULL};
    if (!sst_request_keys(request, "a filter", filter, keys)) {
        return false;
    }

    const json_t *names = json_object_get(filter, "names");
    const json_t *severity = json_object_get(filter, "min_severity");
    bool has_severity = severity && !json_is_null(severity);
    if ((names && !json_is_array(names)) ||
        (has_severity && sst_severity_rank(json_string_value(severity)) < 0)) {
        return sst_request_fail(
            request, SST_REQUEST_BAD_PARAMETERS,
            "'names' is a list, and 'min_severity' is debug, info, warning, error or critical");
    }
    return true;
}

static void add_subscription(sst_server *server, json_t *filter, sst_request *request)
{
    if (json_object_size(server->subscriptions) == MOST_SUBSCRIPTIONS) {
        sst_request_fail(request, SST_REQUEST_CONFLICT, "there are %d subscriptions already",
                         MOST_SUBSCRIPTIONS);
        return;
    }

    server->last_subscription++;
    json_t *id = json_sprintf("%lld", server->last_subscription);
    json_object_set(server->subscriptions, json_string_value(id), filter);
    json_decref(id);
    request->data = json_pack("{s:I}", "subscription_id", server->last_subscription);
}

static void subscribe(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    json_t *given = json_object_get(envelope, "filter");
    json_t *filter = given && !json_is_null(given) ? json_incref(given) : json_object();
    if (check_filter(request, filter)) {
        add_subscription(connection->server, filter, request);
    }
    json_decref(filter);
}

static void unsubscribe(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    sst_server *server = connection->server;
    json_t *id = json_sprintf("%lld", json_integer_value(json_object_get(envelope, "id")));
    if (json_object_del(server->subscriptions, json_string_value(id)) != 0) {
        sst_request_fail(request, SST_REQUEST_NO_ENTITY, "'id' is that of no subscription");
    }
    json_decref(id);
}

const sst_envelope_type sst_envelope_types[] = {
    {"ExecuteCommand", execute, {"type", "command", "params"}},
    {"DiscoverSchema", discover, {"type"}},
    {"ListEntities", list_entities, {"type"}},
    {"SubscribeTelemetry", subscribe, {"type", "filter"}},
    {"UnsubscribeTelemetry", unsubscribe, {"type", "id"}},
    {0}};

static void run_envelope(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    const sst_envelope_type *kind = sst_envelope_types;
    while (kind->type && !sst_equal(kind->type, sst_json_text_at(envelope, "type"))) {
        kind++;
    }
    if (!kind->type) {
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                         "a request is {\"type\": \"ExecuteCommand\", \"command\": NAME, "
                         "\"params\": {...}}; the other types are ListEntities, DiscoverSchema, "
                         "SubscribeTelemetry and UnsubscribeTelemetry");
        return;
    }

    if (sst_request_keys(request, "the envelope, outside \"params\",", envelope, kind->keys)) {
        kind->run(connection, envelope, request);
    }
}

// ---- The routes ----

// Sends the reply to a command that has run, or defers it until the command's steps have run.
static void finish_command(sst_exchange *exchange)
{
    sst_connection *connection = exchange->connection;
    connection->deferred = !sst_live_is_reply_ready(exchange->live, connection->reply);
    if (!connection->deferred) {
        sst_live_complete_reply(exchange->live, connection->reply, &connection->request);
        send_result(exchange, &connection->request);
    }
}

static void answer_command(sst_exchange *exchange)
{
    sst_connection *connection = exchange->connection;
    if (connection->deferred) {
        finish_command(exchange);
        return;
    }

    json_error_t syntax;
    json_t *envelope = json_loadb(sst_text_string(&connection->body), connection->body.count,
                                  JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &syntax);
    if (!envelope) {
        sst_exchange_fail(exchange, MHD_HTTP_BAD_REQUEST,
                          "the body is not JSON: line %d, column %d: %s", syntax.line,
                          syntax.column, syntax.text);
        return;
    }

    run_envelope(connection, envelope, &connection->request);
    finish_command(exchange);
    json_decref(envelope);
}

static void answer_health(sst_exchange *exchange)
{
    sst_exchange_json(exchange, json_pack("{s:s, s:s}", "status", "ok", "version", SST_VERSION));
}

static void answer_with(sst_exchange *exchange, const char *command)
{
    sst_request request = {0};
    sst_live_command(exchange->live, command, &request);
    send_result(exchange, &request);
}

static void answer_ready(sst_exchange *exchange)
{
    const sst_live *live = exchange->live;
    const sst_runtime *runtime = exchange->runtime;
    int pending = live->pending->compiling ? 1 : 0;
    bool faulted = live->world->failed;
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const sst_program *program = runtime->programs->all.items[i];
        if (!program->retired) {
            pending += program->phase == SST_PROGRAM_READY;
            faulted |= program->phase == SST_PROGRAM_FAULTED;
        }
    }

    sst_exchange_json(exchange,
                      json_pack("{s:{s:b, s:b, s:b, s:i}}", "data", "ready", !pending && !faulted,
                                "world_hold", !live->playback->playing, "faulted", faulted,
                                "pending_count", pending));
}

static void answer_diagnostics(sst_exchange *exchange)
{
    answer_with(exchange, "ListFindings");
}

static void answer_schema(sst_exchange *exchange)
{
    answer_with(exchange, "DiscoverSchema");
}

static void answer_openapi(sst_exchange *exchange)
{
    sst_exchange_json(exchange, sst_openapi_description(SST_VERSION));
}

const sst_http_route sst_api_routes[] = {
    {"/api/commands", answer_command},        {"/api/commands/schema", answer_schema},
    {"/api/diagnostics", answer_diagnostics}, {"/api/health", answer_health},
    {"/api/openapi.json", answer_openapi},    {"/api/ready", answer_ready},
    {"/api/stream", sst_answer_stream},       {NULL, NULL}};
