#include "cli/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "sim/world/world.h"

enum { MOST_LISTED = 20 };

static json_t *list_in(const invocation *call, const char *key)
{
    if (!json_object_get(call->result, key)) {
        json_object_set_new(call->result, key, json_array());
    }
    return json_object_get(call->result, key);
}

order read_order(const char *text)
{
    order it = {0};
    char *rest = (char *)text;
    if (strchr("0123456789.-", *text)) {
        it.time = strtod(text, &rest);
    }
    rest += strspn(rest, " ");
    size_t length = strcspn(rest, " {");
    (void)snprintf(it.name, sizeof it.name, "%.*s", (int)length, rest);
    rest += length + strspn(rest + length, " ");
    it.parameters = *rest ? rest : NULL;
    return it;
}

static json_t *ask(sst_world *world, const char *name, const char *parameters)
{
    char *text = NULL;
    sst_world_command(world, name, parameters, &text);
    json_t *reply = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return reply;
}

void send_order(invocation *call, sst_world *world, order it)
{
    json_t *reply = ask(world, it.name, it.parameters);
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

    if (call->result) {
        json_array_append(list_in(call, "replies"), reply);
    } else if (!error) {
        printf("%8.3f s  %s: ", sst_world_time(world), it.name);
        json_dumpf(json_object_get(reply, "data"), stdout,
                   JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        putchar('\n');
    }
    json_decref(reply);
}

void show_line(void *call, double time, const char *path, const char *line)
{
    invocation *self = call;
    if (!self->result) {
        (void)fputs(isatty(STDERR_FILENO) ? "\r\033[K" : "", stderr);
        printf("%8.3f s  %s: %s\n", time, path, line);
        (void)fflush(stdout);
    } else {
        long_list_add(&self->long_lists[PRINTED_LINES],
                      json_pack("{s:f, s:s, s:s}", "time", time, "path", path, "text", line));
    }
}

static void list_event(void *user, const sst_signal *signal)
{
    invocation *call = user;
    long_list_add(&call->long_lists[EMITTED_EVENTS], sst_signal_json(call->world->runtime, signal));
}

void start_programs(invocation *call, sst_world *world)
{
    if (call->result) {
        call->long_lists[PRINTED_LINES].key = "printed";
        call->long_lists[EMITTED_EVENTS].key = "emitted";
        call->world = world;
        sst_events_observe(world->runtime->events, (sst_observer){list_event, call});
    }
}

// Whether to print one more item of a list, after its heading or in place of a note on the rest.
static bool is_listed(const char *heading, size_t index)
{
    if (index == 0) {
        printf("\n%s\n", heading);
    } else if (index == MOST_LISTED) {
        puts("  ... --json lists them all");
    }
    return index < MOST_LISTED;
}

static void print_status(const json_t *status, json_t *ports)
{
    size_t index;
    const char *key;
    json_t *it;
    json_array_foreach(json_object_get(status, "programs"), index, it)
    {
        if (is_listed("Programs", index)) {
            printf("  %-8s %s (%s)\n", sst_json_text_at(it, "state"), sst_json_text_at(it, "path"),
                   sst_json_text_at(it, "language"));
        }
    }

    index = 0;
    json_object_foreach(ports, key, it)
    {
        if (strstr(key, ".outputs:") && is_listed("Outputs", index++)) {
            printf("  %s = %g\n", key, json_number_value(it));
        }
    }

    json_array_foreach(json_object_get(status, "emitted"), index, it)
    {
        if (is_listed("Emitted", index)) {
            const json_t *value = json_object_get(it, "value");
            json_t *name = json_object_get(it, "name");
            printf("  %8.3f s  %s ", json_number_value(json_object_get(it, "time")),
                   sst_json_text_at(it, "path"));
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
