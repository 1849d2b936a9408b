#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

typedef struct {
    const option *items;
    size_t count;
} option_list;

int usage_error(const invocation *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("error: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fprintf(stderr, "\n  hint: See `simstage %s --help`.\n", call->command->name);
    va_end(arguments);
    return EXIT_USAGE;
}

static void print_help(const subcommand *command, const option_list groups[2])
{
    printf("%s\n\nUsage: simstage %s %s [options]\n", command->summary, command->name,
           command->operands);
    for (const option_list *group = groups; group < groups + 2; group++) {
        printf("%s", group->count ? "\n" : "");
        for (const option *it = group->items; it < group->items + group->count; it++) {
            int used = printf("  %s %s", it->name, it->argument ? it->argument : "");
            printf("%*s%s\n", used < 30 ? 30 - used : 2, "", it->help);
        }
    }
    printf("\nExample: %s\n", command->example);
}

static const option *find_option(const option_list groups[2], const char *name, size_t length)
{
    for (const option_list *group = groups; group < groups + 2; group++) {
        for (const option *it = group->items; it < group->items + group->count; it++) {
            if (strlen(it->name) == length && strncmp(it->name, name, length) == 0) {
                return it;
            }
        }
    }
    return NULL;
}

// No list can have more words than there are arguments, and there are fewer lists than that too.
static void add_word(invocation *call, word_list *list, const char *word)
{
    size_t most = (size_t)call->argument_count;
    if (!call->lists) {
        call->lists = (const char ***)calloc(most, sizeof *call->lists);
    }
    if (call->lists && !list->items) {
        list->items = (const char **)calloc(most, sizeof *list->items);
        call->lists[call->list_count++] = list->items;
    }
    if (!list->items) {
        abort();
    }
    list->items[list->count++] = word;
}

static int store(invocation *call, const option *it, const char *value)
{
    if (it->list) {
        add_word(call, it->list, value);
    } else if (it->text) {
        if (*it->text) {
            return usage_error(call, "%s is given twice", it->name);
        }
        *it->text = value;
    } else {
        char *end;
        *it->positive = strtod(value, &end);
        if (*end || !isfinite(*it->positive) || *it->positive <= 0) {
            return usage_error(call, "%s takes a number above zero, such as 2 or 0.5, not '%s'",
                               it->name, value);
        }
    }
    return EXIT_FINE;
}

// Reads `--name`, `--name value` or `--name=value` at *index, and leaves *index on its last word.
static int read_option(invocation *call, const option_list groups[2], int *index)
{
    const char *word = call->arguments[*index];
    size_t length = strcspn(word, "=");
    const option *it = find_option(groups, word, length);
    if (!it) {
        return usage_error(call, "`%s` has no option %.*s", call->command->name, (int)length, word);
    }
    if (it->flag) {
        *it->flag = true;
        return word[length] ? usage_error(call, "%s takes no value", it->name) : EXIT_FINE;
    }
    if (!word[length] && *index + 1 == call->argument_count) {
        return usage_error(call, "%s needs a value: %s %s", it->name, it->name, it->argument);
    }
    return store(call, it, word[length] ? word + length + 1 : call->arguments[++*index]);
}

static int check_operands(const invocation *call)
{
    const subcommand *command = call->command;
    if (call->operands.count < command->fewest_operands) {
        return usage_error(call, "`%s` needs %s", command->name, command->operands);
    }
    if (call->operands.count > command->most_operands) {
        return usage_error(call, "unexpected argument '%s'",
                           call->operands.items[command->most_operands]);
    }
    return EXIT_FINE;
}

// Outside `check`, a profile says how to read the files, and only one differs from the standard.
static int read_profiles(invocation *call)
{
    for (size_t i = 0; i < call->profiles.count; i++) {
        const char *name = call->profiles.items[i];
        if (strcmp(name, "lunco") == 0) {
            call->open.loose_separators = true;
        } else if (!call->command->has_profiles) {
            return usage_error(call, "the only profile of `%s` is lunco, not '%s'",
                               call->command->name, name);
        }
    }
    return EXIT_FINE;
}

bool parse_arguments(invocation *call, const option *options, size_t count)
{
    word_list selections = {0};
    word_list load_rules = {0};
    word_list schemas = {0};
    double threads = 0;
    const option common[] = {
        {"--select", "/Prim:set=variant", "choose a variant; may be repeated", .list = &selections},
        {"--load", "[-]/Prim", "load the payloads under a prim, or with - leave them out",
         .list = &load_rules},
        {"--library", "DIR", "the root of lunco:// (default: the nearest assets/ folder)",
         .text = &call->open.library},
        {"--profile", "NAME",
         call->command->has_profiles ? "add the rules of an engine or a standard; may be repeated"
                                     : "lunco: read files as LunCoSim does",
         .list = &call->profiles},
        {"--schema", "DIR", "load the schemas generated there; may be repeated", .list = &schemas},
        {"--threads", "N", "how many to use (default: one for each core)", .positive = &threads},
        {"--json", NULL, "print one JSON object", .flag = &call->json}};
    const option_list groups[2] = {{options, count}, {common, sizeof common / sizeof *common}};
    if (call->describes) {
        const option_list *shown = &groups[!call->command->name];
        print_manual_entry(call->command, shown->items, shown->count);
        return false;
    }

    bool only_operands = false;
    for (int i = 0; i < call->argument_count && !call->exit_status; i++) {
        const char *word = call->arguments[i];
        if (only_operands || word[0] != '-') {
            add_word(call, &call->operands, word);
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(call->command, groups);
            return false;
        } else {
            call->exit_status = read_option(call, groups, &i);
        }
    }

    if (!call->exit_status) {
        call->exit_status = threads == floor(threads)
                                ? check_operands(call)
                                : usage_error(call, "--threads takes a whole number");
    }

    call->exit_status = call->exit_status ? call->exit_status : read_profiles(call);
    call->open.schemas = schemas.items;
    call->open.schema_count = schemas.count;
    call->open.selections = selections.items;
    call->open.selection_count = selections.count;
    call->open.load_rules = load_rules.items;
    call->open.load_rule_count = load_rules.count;
    call->open.threads = (unsigned)fmin(threads, 1024);
    if (call->json && !call->exit_status) {
        call->result = json_pack("{s:b, s:[]}", "ok", false, "findings");
    }
    return !call->exit_status;
}

int invoke(const subcommand *command, int count, char **arguments)
{
    invocation call = {.command = command,
                       .argument_count = count,
                       .arguments = arguments,
                       .open = sst_open_defaults()};
    call.open.sink = (sst_sink){show_finding, &call};
    int status = command->run(&call);
    json_decref(call.result);
    while (call.list_count) {
        free((void *)call.lists[--call.list_count]);
    }
    free((void *)call.lists);
    return status;
}
