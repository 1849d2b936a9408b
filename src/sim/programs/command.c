// Finding a command, checking its parameters, and reading them.
#include "sim/programs/command.h"

#include <stdio.h>

#include "sim/scene/entities.h"
#include "sim/scene/events.h"

enum { DEEPEST_COMMAND = 8 };

const char *const sst_parameter_words[] = {"text",   "number",     "flag", "entity",
                                           "vector", "quaternion", "list", "any"};

const sst_command *sst_command_find(const sst_runtime *runtime, const char *name)
{
    for (const sst_command *const *group = runtime->host.commands; group && *group; group++) {
        for (const sst_command *command = *group; command->name; command++) {
            if (sst_equal(command->name, name)) {
                return command;
            }
        }
    }
    return NULL;
}

const sst_parameter *sst_command_parameter(const sst_command *command, const char *name)
{
    for (const sst_parameter *parameter = command->parameters; parameter && parameter->name;
         parameter++) {
        if (sst_equal(parameter->name, name)) {
            return parameter;
        }
    }
    return NULL;
}

bool sst_request_fail(sst_request *request, sst_request_status status, const char *format, ...)
{
    sst_text text = {0};
    sst_arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    sst_text_vformat(&text, format, arguments);
    va_end(arguments);

    // The text is cut first, so that sst_printable also replaces a character that is cut in half.
    const char *safe =
        sst_printable(&arena, text.items, SST_MIN(text.count, sizeof request->error - 16));
    (void)snprintf(request->error, sizeof request->error, "%s", safe);
    request->status = status;
    sst_arena_free(&arena);
    free(text.items);
    return false;
}

static json_t *given(const sst_request *request, const char *name)
{
    json_t *value = json_object_get(request->parameters, name);
    return json_is_null(value) ? NULL : value;
}

static bool holds_numbers(const json_t *value, size_t count)
{
    bool all = json_array_size(value) == count;
    for (size_t i = 0; i < count; i++) {
        all &= json_is_number(json_array_get(value, i));
    }
    return all;
}

static bool fits(const json_t *value, sst_parameter_type type)
{
    switch (type) {
    case SST_TAKES_TEXT:
        return json_is_string(value);
    case SST_TAKES_NUMBER:
        return json_is_number(value);
    case SST_TAKES_FLAG:
        return json_is_boolean(value);
    case SST_TAKES_ENTITY:
        return json_is_integer(value) || json_is_string(value);
    case SST_TAKES_VECTOR:
        return holds_numbers(value, 3);
    case SST_TAKES_TURN:
        return holds_numbers(value, 4);
    case SST_TAKES_LIST:
        return json_is_array(value);
    default:
        return true;
    }
}

sst_phrase sst_command_advice(const sst_command *command, const char *unknown)
{
    sst_suggestion nearest = {.wanted = unknown};
    for (const sst_parameter *parameter = command->parameters; parameter && parameter->name;
         parameter++) {
        sst_suggest(&nearest, parameter->name);
    }
    return sst_suggestion_text(&nearest);
}

static bool refuse_unknown(const sst_command *command, sst_request *request, const char *name)
{
    return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s has no parameter '%s'%s",
                            command->name, name, sst_command_advice(command, name).text);
}

static bool refuse_entity(const sst_command *command, sst_request *request, const json_t *value)
{
    if (json_is_string(value)) {
        return sst_request_fail(request, SST_REQUEST_NO_ENTITY, "%s: nothing is called %s",
                                command->name, json_string_value(value));
    }
    return sst_request_fail(request, SST_REQUEST_NO_ENTITY, "%s: no entity has the id %lld",
                            command->name, json_integer_value(value));
}

static bool check_parameters(const sst_command *command, sst_request *request)
{
    static const char *const wants[] = {
        "text",      "a finite number", "true or false", "an id or a path",
        "[x, y, z]", "[x, y, z, w]",    "a list",        "a value"};
    if (request->parameters && !json_is_object(request->parameters)) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "the parameters of %s must be an object", command->name);
    }

    for (void *at = json_object_iter(request->parameters); at;
         at = json_object_iter_next(request->parameters, at)) {
        if (!sst_command_parameter(command, json_object_iter_key(at))) {
            return refuse_unknown(command, request, json_object_iter_key(at));
        }
    }

    for (const sst_parameter *parameter = command->parameters; parameter && parameter->name;
         parameter++) {
        const json_t *value = given(request, parameter->name);
        bool is_wrong = value ? !fits(value, parameter->type) : parameter->required;
        if (is_wrong) {
            return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s needs '%s' to be %s",
                                    command->name, parameter->name, wants[parameter->type]);
        }
        if (value && parameter->type == SST_TAKES_ENTITY &&
            !sst_request_entity(request, parameter->name)) {
            return refuse_entity(command, request, value);
        }
    }
    return true;
}

void sst_suggest_commands(const sst_runtime *runtime, sst_suggestion *nearest)
{
    for (const sst_command *const *group = runtime->host.commands; group && *group; group++) {
        for (const sst_command *command = *group; command->name; command++) {
            sst_suggest(nearest, command->name);
        }
    }
}

static bool refuse_command(const char *name, sst_request *request)
{
    sst_suggestion nearest = {.wanted = name};
    sst_suggest_commands(request->runtime, &nearest);
    return sst_request_fail(request, SST_REQUEST_UNKNOWN, "there is no command %s%s", name,
                            sst_suggestion_text(&nearest).text);
}

bool sst_command_run(const char *name, sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    const sst_command *command = sst_command_find(runtime, name);
    request->status = SST_REQUEST_OK;
    request->data = NULL;
    if (!command) {
        return refuse_command(name, request);
    }
    if (runtime->commands->depth == DEEPEST_COMMAND) {
        return sst_request_fail(request, SST_REQUEST_FAILED, "commands are nested over %d deep",
                                DEEPEST_COMMAND);
    }

    // A command may open a stage, whose findings go to the sink that all siblings share.
    sst_runtime_lock(runtime);
    runtime->commands->depth++;
    bool done = check_parameters(command, request) && command->run(request);
    runtime->commands->depth--;
    sst_runtime_unlock(runtime);

    if (done && !command->query && runtime->events->listeners) {
        char event[128];
        (void)snprintf(event, sizeof event, "cmd:%s", command->name);
        sst_runtime_notify(runtime, request->caller ? request->caller->owner : NULL, event,
                           json_incref(request->parameters));
    }
    return done;
}

sst_entity *sst_request_entity(const sst_request *request, const char *name)
{
    const json_t *value = given(request, name);
    if (json_is_string(value)) {
        return sst_entity_find(request->runtime, json_string_value(value));
    }
    return sst_entity_at(request->runtime, json_integer_value(value));
}

const char *sst_request_text(const sst_request *request, const char *name, const char *otherwise)
{
    const char *text = json_string_value(given(request, name));
    return text ? text : otherwise;
}

double sst_request_number(const sst_request *request, const char *name, double otherwise)
{
    const json_t *value = given(request, name);
    return value ? json_number_value(value) : otherwise;
}

static double item(const json_t *array, size_t index)
{
    return json_number_value(json_array_get(array, index));
}

sst_vec3 sst_request_vector(const sst_request *request, const char *name, sst_vec3 otherwise)
{
    const json_t *value = given(request, name);
    return value ? (sst_vec3){item(value, 0), item(value, 1), item(value, 2)} : otherwise;
}

sst_quat sst_request_turn(const sst_request *request, const char *name, sst_quat otherwise)
{
    const json_t *value = given(request, name);
    if (!value) {
        return otherwise;
    }
    return sst_quat_unit(
        (sst_quat){item(value, 3), item(value, 0), item(value, 1), item(value, 2)});
}

bool sst_request_keys(sst_request *request, const char *what, const json_t *object,
                      const char *const *keys)
{
    if (!json_is_object(object)) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s must be an object", what);
    }

    for (void *at = json_object_iter((json_t *)object); at;
         at = json_object_iter_next((json_t *)object, at)) {
        sst_suggestion nearest = {.wanted = json_object_iter_key(at)};
        const char *const *key = keys;
        for (; *key && !sst_equal(*key, nearest.wanted); key++) {
            sst_suggest(&nearest, *key);
        }
        if (!*key) {
            return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s has no field '%s'%s",
                                    what, nearest.wanted, sst_suggestion_text(&nearest).text);
        }
    }
    return true;
}
