#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

static void print_excerpt(FILE *to, const sst_finding *finding, const char *colour,
                          const char *plain)
{
    int gutter = fprintf(to, "%6u |", finding->line);
    int width = 0;
    for (uint32_t i = 0; i < finding->caret; i++) {
        width += (finding->excerpt[i] & 0xc0) != 0x80; // Not the later bytes of a character.
    }
    (void)fprintf(to, " %s\n%*s %*s%s^%s\n", finding->excerpt, gutter, "|", width, "", colour,
                  plain);
}

// FILE:LINE:COLUMN: SEVERITY: PATH: MESSAGE [RULE], and then the line itself and the hint.
static void print_finding(FILE *to, const sst_finding *finding)
{
    static const char *const colours[] = {"\033[1;36m", "\033[1;33m", "\033[1;31m"};
    bool coloured = isatty(fileno(to)) && !getenv("NO_COLOR");
    const char *colour = coloured ? colours[finding->severity] : "";
    const char *plain = coloured ? "\033[0m" : "";
    if (finding->line) {
        (void)fprintf(to, "%s:%u:%u: ", finding->file, finding->line, finding->column);
    } else if (*finding->file) {
        (void)fprintf(to, "%s: ", finding->file);
    }

    bool on_prim = strcmp(finding->path, "/") != 0;
    (void)fprintf(to, "%s%s%s: %s", colour, sst_severity_name(finding->severity), plain,
                  on_prim ? finding->path : "");
    if (finding->count > 1) {
        (void)fprintf(to, " and %u more", finding->count - 1);
    }

    (void)fprintf(to, "%s%s [%s]\n", on_prim ? ": " : "", finding->message, finding->rule);
    if (*finding->excerpt) {
        print_excerpt(to, finding, colour, plain);
    }
    (void)fprintf(to, "  hint: %s\n", finding->hint);
}

void show_finding(void *user, const sst_finding *finding)
{
    invocation *call = user;
    call->errors += finding->severity == SST_ERROR;
    if (!call->result) {
        print_finding(call->findings_to ? call->findings_to : stderr, finding);
        return;
    }
    json_array_append_new(json_object_get(call->result, "findings"),
                          json_pack("{s:s, s:s, s:s, s:s, s:I, s:I, s:s, s:s, s:I}", "rule",
                                    finding->rule, "severity", sst_severity_name(finding->severity),
                                    "path", finding->path, "file", finding->file, "line",
                                    (json_int_t)finding->line, "column",
                                    (json_int_t)finding->column, "message", finding->message,
                                    "hint", finding->hint, "count", (json_int_t)finding->count));
}

json_t *take_json(char *text)
{
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return json;
}

bool has_room(size_t index)
{
    enum { MOST_LISTED = 20 };
    if (index == MOST_LISTED) {
        puts("  ... --json lists them all");
    }
    return index < MOST_LISTED;
}

int finish(invocation *call, sst_status status)
{
    bool fine = (status == SST_OK || status == SST_CANCELLED) && !call->errors;
    bool whole = true;
    if (call->result) {
        json_object_set_new(call->result, "ok", json_boolean(fine));
        whole = print_with_lists(call->result, call->long_lists, LONG_LISTS);
    }
    if (fflush(stdout) != 0 || ferror(stdout) || !whole) {
        perror("error: cannot write the result");
        return EXIT_USAGE;
    }
    if (status == SST_ERROR_IO || status == SST_ERROR_ARGUMENT) {
        return EXIT_USAGE;
    }
    if (!fine) {
        return EXIT_FAULTS;
    }
    return status == SST_CANCELLED ? EXIT_INTERRUPTED : EXIT_FINE;
}
