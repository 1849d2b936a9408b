#include "cli/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"

static json_t *list_in(const invocation *call, const char *key)
{
    if (!json_object_get(call->result, key)) {
        json_object_set_new(call->result, key, json_array());
    }
    return json_object_get(call->result, key);
}

timed_command read_command(const char *text)
{
    timed_command command = {0};
    char *rest = (char *)text;
    if (strchr("0123456789.-", *text)) {
        command.time = strtod(text, &rest);
    }

    rest += strspn(rest, " ");
    size_t length = strcspn(rest, " {");
    (void)snprintf(command.name, sizeof command.name, "%.*s", (int)length, rest);

    rest += length + strspn(rest + length, " ");
    command.parameters = *rest ? rest : NULL;
    return command;
}

static json_t *ask(sst_world *world, const char *name, const char *parameters)
{
    char *text = NULL;
    sst_world_command(world, name, parameters, &text);
    return take_json(text);
}

json_t *run_command_aloud(invocation *call, sst_world *world, const char *name,
                          const char *parameters)
{
    json_t *reply = ask(world, name, parameters);
    const char *error = json_string_value(json_object_get(reply, "error"));
    if (error) {
        show_finding(call,
                     &(sst_finding){
                         .severity = SST_ERROR,
                         .rule = "program/command",
                         .message = error,
                         .hint = "docs/scene-commands.md lists the commands and their parameters.",
                         .path = "/",
                         .file = "",
                         .excerpt = "",
                         .count = 1});
    }
    return reply;
}

void send_command(invocation *call, sst_world *world, timed_command command)
{
    json_t *reply = run_command_aloud(call, world, command.name, command.parameters);
    if (call->result) {
        json_array_append(list_in(call, "replies"), reply);
    } else if (!json_object_get(reply, "error")) {
        printf("%8.3f s  %s: ", sst_world_time(world), command.name);
        json_dumpf(json_object_get(reply, "data"), stdout,
                   JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        putchar('\n');
    }
    json_decref(reply);
}

void show_line(void *user, double time, const char *path, const char *line)
{
    invocation *call = user;
    if (!call->result) {
        (void)fputs(isatty(STDERR_FILENO) ? "\r\033[K" : "", stderr);
        printf("%8.3f s  %s: %s\n", time, path, line);
        (void)fflush(stdout);
    } else {
        long_list_add(&call->long_lists[PRINTED_LINES],
                      json_pack("{s:f, s:s, s:s}", "time", time, "path", path, "text", line));
    }
}

static void list_emission(void *user, const sst_emission *emission)
{
    invocation *call = user;
    json_t *value = json_loads(emission->value, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    long_list_add(&call->long_lists[EMITTED_EVENTS],
                  json_pack("{s:f, s:o, s:o, s:o?, s:o}", "time", emission->time, "name",
                            sst_json_text(emission->name), "path", sst_json_text(emission->path),
                            "value", value, "severity", sst_json_text(emission->severity)));
}

void start_programs(invocation *call, sst_world *world)
{
    if (call->result) {
        call->long_lists[PRINTED_LINES].key = "printed";
        call->long_lists[EMITTED_EVENTS].key = "emitted";
        sst_world_listen(world, list_emission, call);
    }
}

// Whether to print one more item of a list. The first gets the heading.
static bool is_listed(const char *heading, size_t index)
{
    if (index == 0) {
        printf("\n%s\n", heading);
    }
    return has_room(index);
}

static void print_status(const json_t *status, json_t *ports)
{
    size_t index;
    const char *key;
    json_t *item;
    json_array_foreach(json_object_get(status, "programs"), index, item)
    {
        if (is_listed("Programs", index)) {
            printf("  %-8s %s (%s)\n", sst_json_text_at(item, "state"),
                   sst_json_text_at(item, "path"), sst_json_text_at(item, "language"));
        }
    }

    index = 0;
    json_object_foreach(ports, key, item)
    {
        if (strstr(key, ".outputs:") && is_listed("Outputs", index++)) {
            printf("  %s = %g\n", key, json_number_value(item));
        }
    }

    json_array_foreach(json_object_get(status, "emitted"), index, item)
    {
        if (is_listed("Emitted", index)) {
            const json_t *value = json_object_get(item, "value");
            json_t *name = json_object_get(item, "name");
            printf("  %8.3f s  %s ", json_number_value(json_object_get(item, "time")),
                   sst_json_text_at(item, "path"));
            json_dumpf(name, stdout, JSON_ENCODE_ANY);
            if (!json_is_null(value)) {
                putchar(' ');
                json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
            }
            putchar('\n');
        }
    }
}

// Ports are read first, since stop hooks set actuators to rest.
void stop_programs(invocation *call, sst_world *world)
{
    json_t *before = ask(world, "Status", NULL);
    sst_world_stop(world);
    json_t *after = ask(world, "Status", NULL);
    json_t *ports = json_object_get(json_object_get(before, "data"), "ports");
    json_t *status = json_object_get(after, "data");
    if (call->result) {
        json_object_update_missing(json_object_get(call->result, "ports"), ports);
        json_object_del(status, "emitted");
        json_object_del(status, "emitted_count");
        json_object_update_missing(call->result, status);
    } else {
        print_status(status, ports);
    }
    json_decref(before);
    json_decref(after);
}
