// LunCoSim's envelope and routes, and the OpenAPI description of them.
#include "serve/commands/table.h"
#include "serve/http/server.h"
#include "serve/live/ops.h"
#include "sim/programs/lifecycle.h"

enum { MOST_SUBSCRIPTIONS = 256 };

static void send_result(sst_exchange *exchange, sst_request *request)
{
    if (request->status) {
        json_decref(request->data);
        sst_exchange_fail(exchange, request->status, "%s", request->error);
    } else {
        sst_exchange_json(
            exchange,
            json_pack("{s:o}", "data",
                      request->data ? request->data : json_pack("{s:b}", "accepted", true)));
    }
}

static void execute(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    const char *name = json_string_value(json_object_get(envelope, "command"));
    json_t *parameters = json_object_get(envelope, "params");
    request->parameters = json_is_null(parameters) ? NULL : parameters;
    if (name) {
        connection->wait = sst_live_command(connection->server->live, name, request);
    } else {
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                         "ExecuteCommand needs 'command' to be text");
    }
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
    size_t count = json_array_size(request->data);
    for (size_t i = 0; i < count; i++) {
        json_t *it = json_array_get(request->data, i);
        json_object_set(it, "api_id", json_object_get(it, "id"));
    }
    request->data = json_pack("{s:o, s:I}", "entities", request->data, "count", (json_int_t)count);
}

static void subscribe(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    sst_server *server = connection->server;
    json_t *filter = json_object_get(envelope, "filter");
    filter = filter && !json_is_null(filter) ? json_incref(filter) : json_object();
    const json_t *names = json_object_get(filter, "names");
    const json_t *least = json_object_get(filter, "min_severity");
    if (!sst_request_keys(request, "a filter", filter,
                          (const char *const[]){"names", "min_severity", NULL})) {
        json_decref(filter);
        return;
    }
    if ((names && !json_is_array(names)) ||
        (least && !json_is_null(least) && sst_severity_rank(json_string_value(least)) < 0)) {
        sst_request_fail(
            request, SST_REQUEST_BAD_PARAMETERS,
            "'names' is a list, and 'min_severity' is debug, info, warning, error or critical");
    } else if (json_object_size(server->subscriptions) == MOST_SUBSCRIPTIONS) {
        sst_request_fail(request, SST_REQUEST_CONFLICT, "there are %d subscriptions already",
                         MOST_SUBSCRIPTIONS);
    } else {
        json_t *id = json_sprintf("%lld", ++server->last_subscription);
        json_object_set(server->subscriptions, json_string_value(id), filter);
        request->data = json_pack("{s:I}", "subscription_id", server->last_subscription);
        json_decref(id);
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

static const struct {
    const char *type;
    void (*run)(sst_connection *connection, const json_t *envelope, sst_request *request);
    const char *keys[4];
} envelopes[] = {{"ExecuteCommand", execute, {"type", "command", "params"}},
                 {"DiscoverSchema", discover, {"type"}},
                 {"ListEntities", list_entities, {"type"}},
                 {"SubscribeTelemetry", subscribe, {"type", "filter"}},
                 {"UnsubscribeTelemetry", unsubscribe, {"type", "id"}}};

static void open_envelope(sst_connection *connection, const json_t *envelope, sst_request *request)
{
    const char *type = json_string_value(json_object_get(envelope, "type"));
    for (size_t i = 0; type && i < SST_COUNT(envelopes); i++) {
        if (sst_equal(type, envelopes[i].type)) {
            if (sst_request_keys(request, "the envelope, outside \"params\",", envelope,
                                 envelopes[i].keys)) {
                envelopes[i].run(connection, envelope, request);
            }
            return;
        }
    }

    sst_request_fail(
        request, SST_REQUEST_BAD_PARAMETERS,
        "a request is {\"type\": \"ExecuteCommand\", \"command\": NAME, \"params\": {...}}; the "
        "other "
        "types are ListEntities, DiscoverSchema, SubscribeTelemetry and UnsubscribeTelemetry");
}

static void finish_command(sst_exchange *exchange)
{
    sst_connection *connection = exchange->connection;
    connection->deferred = !sst_live_is_over(exchange->live, connection->wait);
    if (!connection->deferred) {
        sst_live_complete(exchange->live, connection->wait, &connection->request);
        send_result(exchange, &connection->request);
        connection->request.data = NULL;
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
    open_envelope(connection, envelope, &connection->request);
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
    const sst_runtime *runtime = exchange->runtime;
    int pending = exchange->live->compiling;
    bool faulted = false;
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const sst_program *it = runtime->programs->all.items[i];
        pending += !it->retired && it->phase == SST_PROGRAM_READY;
        faulted |= !it->retired && it->phase == SST_PROGRAM_FAULTED;
    }

    json_t *state = sst_live_state(exchange->live);
    faulted |= json_is_true(json_object_get(state, "failed"));
    json_decref(state);
    sst_exchange_json(exchange,
                      json_pack("{s:{s:b, s:b, s:b, s:i}}", "data", "ready", !pending && !faulted,
                                "world_hold", !exchange->live->playing, "faulted", faulted,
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

static json_t *parameter_schema(const sst_parameter *parameter)
{
    static const char *const schemas[] = {
        [SST_TAKES_TEXT] = "{\"type\": \"string\"}",
        [SST_TAKES_NUMBER] = "{\"type\": \"number\"}",
        [SST_TAKES_FLAG] = "{\"type\": \"boolean\"}",
        [SST_TAKES_ENTITY] = "{\"type\": [\"integer\", \"string\"]}",
        [SST_TAKES_VECTOR] = "{\"type\": \"array\", \"items\": {\"type\": \"number\"}, "
                             "\"minItems\": 3, \"maxItems\": 3}",
        [SST_TAKES_TURN] = "{\"type\": \"array\", \"items\": {\"type\": \"number\"}, \"minItems\": "
                           "4, \"maxItems\": 4}",
        [SST_TAKES_LIST] = "{\"type\": \"array\"}",
        [SST_TAKES_ANY] = "{}"};
    json_t *schema = json_loads(schemas[parameter->type], 0, NULL);
    json_object_set_new(schema, "description", json_string(parameter->help));
    return schema;
}

// Takes both.
static json_t *closed_object(json_t *properties, json_t *required)
{
    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *command_schema(const sst_command *command)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const sst_parameter *it = command->parameters; it && it->name; it++) {
        json_object_set_new(properties, it->name, parameter_schema(it));
        if (it->required) {
            json_array_append_new(required, json_string(it->name));
        }
    }

    json_t *outer =
        json_pack("[s, s, s*]", "type", "command", json_array_size(required) ? "params" : NULL);
    json_t *schema = closed_object(json_pack("{s:{s:s}, s:{s:s}, s:o}", "type", "const",
                                             "ExecuteCommand", "command", "const", command->name,
                                             "params", closed_object(properties, required)),
                                   outer);
    json_object_set_new(schema, "description", json_string(command->summary));
    return schema;
}

static json_t *request_schemas(json_t *components)
{
    json_t *choices = json_array();
    for (const sst_command *const *group = sst_standard_host().commands; *group; group++) {
        for (const sst_command *it = *group; it->name; it++) {
            json_object_set_new(components, it->name, command_schema(it));
            json_array_append_new(choices,
                                  json_pack("{s:s+}", "$ref", "#/components/schemas/", it->name));
        }
    }

    for (size_t i = 1; i < SST_COUNT(envelopes); i++) {
        json_t *properties = json_pack("{s:{s:s}}", "type", "const", envelopes[i].type);
        if (envelopes[i].keys[1]) {
            json_object_set_new(properties, envelopes[i].keys[1], json_object());
        }
        json_array_append_new(choices, closed_object(properties, json_pack("[s]", "type")));
    }
    return choices;
}

static json_t *operation(const char *summary, const char *type)
{
    json_t *error = closed_object(
        json_pack("{s:{s:s}, s:{s:s}}", "error", "type", "string", "error_code", "type", "integer"),
        json_pack("[s, s]", "error", "error_code"));
    return json_pack("{s:s, s:{s:{s:s, s:{s:{}}}, s:{s:s, s:{s:{s:o}}}}}", "summary", summary,
                     "responses", "200", "description", "Done.", "content", type, "default",
                     "description", "Refused.", "content", "application/json", "schema", error);
}

static void answer_openapi(sst_exchange *exchange)
{
    static const char *const readings[][3] = {
        {"/api/health", "Whether the server answers.", "application/json"},
        {"/api/ready", "Whether every program runs.", "application/json"},
        {"/api/diagnostics", "The findings.", "application/json"},
        {"/api/commands/schema", "The command table.", "application/json"},
        {"/api/openapi.json", "This description.", "application/json"},
        {"/api/stream",
         "Poses, ports, findings and events. Takes `ports`, `rate` and `subscription`.",
         "text/event-stream"}};
    json_t *components = json_object();
    json_t *post = operation("Runs one command.", "application/json");
    json_object_set_new(post, "requestBody",
                        json_pack("{s:b, s:{s:{s:{s:o}}}}", "required", true, "content",
                                  "application/json", "schema", "oneOf",
                                  request_schemas(components)));
    json_t *paths = json_pack("{s:{s:o}}", "/api/commands", "post", post);
    for (size_t i = 0; i < SST_COUNT(readings); i++) {
        json_object_set_new(paths, readings[i][0],
                            json_pack("{s:o}", "get", operation(readings[i][1], readings[i][2])));
    }

    sst_exchange_json(
        exchange,
        json_pack("{s:s, s:{s:s, s:s}, s:o, s:[{}, {s:[]}], s:{s:o, s:{s:{s:s, s:s}}}}", "openapi",
                  "3.1.0", "info", "title", "simstage", "version", SST_VERSION, "paths", paths,
                  "security", "token", "components", "schemas", components, "securitySchemes",
                  "token", "type", "http", "scheme", "bearer"));
}

const sst_http_route sst_api_routes[] = {
    {"/api/commands", answer_command},        {"/api/commands/schema", answer_schema},
    {"/api/diagnostics", answer_diagnostics}, {"/api/health", answer_health},
    {"/api/openapi.json", answer_openapi},    {"/api/ready", answer_ready},
    {"/api/stream", sst_answer_stream},       {NULL, NULL}};
