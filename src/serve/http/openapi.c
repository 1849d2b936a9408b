// The OpenAPI description of the routes, which is made from the table of commands.
#include "serve/commands/table.h"
#include "serve/http/server.h"

static json_t *parameter_schema(const sst_parameter *parameter)
{
    static const char *const schemas[] = {
        [SST_TAKES_TEXT] = "{\"type\": \"string\"}",
        [SST_TAKES_NUMBER] = "{\"type\": \"number\"}",
        [SST_TAKES_FLAG] = "{\"type\": \"boolean\"}",
        [SST_TAKES_ENTITY] = "{\"type\": [\"integer\", \"string\"]}",
        [SST_TAKES_VECTOR] = "{\"type\": \"array\", \"items\": {\"type\": \"number\"}, "
                             "\"minItems\": 3, \"maxItems\": 3}",
        [SST_TAKES_TURN] = "{\"type\": \"array\", \"items\": {\"type\": \"number\"}, "
                           "\"minItems\": 4, \"maxItems\": 4}",
        [SST_TAKES_LIST] = "{\"type\": \"array\"}",
        [SST_TAKES_ANY] = "{}"};

    json_t *schema = json_loads(schemas[parameter->type], 0, NULL);
    json_object_set_new(schema, "description", json_string(parameter->help));
    return schema;
}

// The schema of an object that has no other properties. It takes both arguments.
static json_t *closed_object(json_t *properties, json_t *required)
{
    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *parameters_schema(const sst_parameter *parameters)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const sst_parameter *parameter = parameters; parameter && parameter->name; parameter++) {
        json_object_set_new(properties, parameter->name, parameter_schema(parameter));
        if (parameter->required) {
            json_array_append_new(required, json_string(parameter->name));
        }
    }
    return closed_object(properties, required);
}

// The schema of an ExecuteCommand envelope for one command.
static json_t *command_schema(const sst_command *command)
{
    json_t *parameters = parameters_schema(command->parameters);
    json_t *required = json_pack("[s, s]", "type", "command");
    if (json_array_size(json_object_get(parameters, "required")) > 0) {
        json_array_append_new(required, json_string("params"));
    }

    json_t *properties = json_pack("{s:{s:s}, s:{s:s}, s:o}", "type", "const", "ExecuteCommand",
                                   "command", "const", command->name, "params", parameters);
    json_t *schema = closed_object(properties, required);
    json_object_set_new(schema, "description", json_string(command->summary));
    return schema;
}

// The bodies that POST /api/commands takes. Each command's schema is added to `components`.
static json_t *request_schemas(json_t *components)
{
    json_t *choices = json_array();
    for (const sst_command *const *group = sst_standard_host().commands; *group; group++) {
        for (const sst_command *command = *group; command->name; command++) {
            json_object_set_new(components, command->name, command_schema(command));
            json_array_append_new(
                choices, json_pack("{s:s+}", "$ref", "#/components/schemas/", command->name));
        }
    }

    // Each type of envelope after ExecuteCommand has at most one key beside "type".
    for (const sst_envelope_type *other = sst_envelope_types + 1; other->type; other++) {
        json_t *properties = json_pack("{s:{s:s}}", "type", "const", other->type);
        if (other->keys[1]) {
            json_object_set_new(properties, other->keys[1], json_object());
        }
        json_array_append_new(choices, closed_object(properties, json_pack("[s]", "type")));
    }
    return choices;
}

static json_t *operation(const char *summary, const char *content_type)
{
    json_t *error = closed_object(
        json_pack("{s:{s:s}, s:{s:s}}", "error", "type", "string", "error_code", "type", "integer"),
        json_pack("[s, s]", "error", "error_code"));
    json_t *success = json_pack("{s:s, s:{s:{}}}", "description", "Done.", "content", content_type);
    json_t *refusal = json_pack("{s:s, s:{s:{s:o}}}", "description", "Refused.", "content",
                                "application/json", "schema", error);
    return json_pack("{s:s, s:{s:o, s:o}}", "summary", summary, "responses", "200", success,
                     "default", refusal);
}

static json_t *paths(json_t *components)
{
    static const struct {
        const char *path, *summary, *content_type;
    } gets[] = {{"/api/health", "Whether the server answers.", "application/json"},
                {"/api/ready", "Whether every program runs.", "application/json"},
                {"/api/diagnostics", "The findings.", "application/json"},
                {"/api/commands/schema", "The command table.", "application/json"},
                {"/api/openapi.json", "This description.", "application/json"},
                {"/api/stream",
                 "Poses, ports, findings and events. Takes `ports`, `rate` and `subscription`.",
                 "text/event-stream"}};

    json_t *post = operation("Runs one command.", "application/json");
    json_object_set_new(post, "requestBody",
                        json_pack("{s:b, s:{s:{s:{s:o}}}}", "required", true, "content",
                                  "application/json", "schema", "oneOf",
                                  request_schemas(components)));

    json_t *all = json_pack("{s:{s:o}}", "/api/commands", "post", post);
    for (size_t i = 0; i < SST_COUNT(gets); i++) {
        json_t *get = operation(gets[i].summary, gets[i].content_type);
        json_object_set_new(all, gets[i].path, json_pack("{s:o}", "get", get));
    }
    return all;
}

json_t *sst_openapi_description(const char *version)
{
    json_t *schemas = json_object();
    json_t *routes = paths(schemas);
    json_t *info = json_pack("{s:s, s:s}", "title", "simstage", "version", version);
    json_t *security = json_pack("[{}, {s:[]}]", "token"); // The token is optional.
    json_t *components = json_pack("{s:o, s:{s:{s:s, s:s}}}", "schemas", schemas, "securitySchemes",
                                   "token", "type", "http", "scheme", "bearer");
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "openapi", "3.1.0", "info", info, "paths", routes,
                     "security", security, "components", components);
}
