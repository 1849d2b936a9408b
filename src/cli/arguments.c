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

static void print_options(option_list options)
{
    enum { HELP_COLUMN = 30 };
    if (options.count) {
        putchar('\n');
    }
    for (const option *entry = options.items; entry < options.items + options.count; entry++) {
        int used = printf("  %s %s", entry->name, entry->argument ? entry->argument : "");
        printf("%*s%s\n", used < HELP_COLUMN ? HELP_COLUMN - used : 2, "", entry->help);
    }
}

static void print_help(const subcommand *command, const option_list groups[2])
{
    printf("%s\n\nUsage: simstage %s %s [options]\n", command->summary, command->name,
           command->operands);
    print_options(groups[0]);
    print_options(groups[1]);
    printf("\nExample: %s\n", command->example);
}

static const option *find_option(const option_list groups[2], const char *name, size_t length)
{
    for (const option_list *group = groups; group < groups + 2; group++) {
        for (const option *entry = group->items; entry < group->items + group->count; entry++) {
            if (strlen(entry->name) == length && strncmp(entry->name, name, length) == 0) {
                return entry;
            }
        }
    }
    return NULL;
}

// No list can have more words than there are arguments.
static void add_word(invocation *call, word_list *list, const char *word)
{
    if (!list->items) {
        list->items = SST_NEW(&call->arena, const char *, (size_t)call->argument_count);
    }
    list->items[list->count++] = word;
}

double finite_number(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return end > text && !*end && isfinite(number) ? number : NAN;
}

static int store(invocation *call, const option *entry, const char *value)
{
    if (entry->list) {
        add_word(call, entry->list, value);
    } else if (entry->text) {
        if (*entry->text) {
            return usage_error(call, "%s is given twice", entry->name);
        }
        *entry->text = value;
    } else {
        *entry->positive = finite_number(value);
        if (!(*entry->positive > 0)) {
            return usage_error(call, "%s takes a number above zero, such as 2 or 0.5, not '%s'",
                               entry->name, value);
        }
    }
    return EXIT_FINE;
}

// Reads `--name`, `--name value` or `--name=value` at *index, and leaves *index on its last word.
static int read_option(invocation *call, const option_list groups[2], int *index)
{
    const char *word = call->arguments[*index];
    size_t length = strcspn(word, "=");
    const option *entry = find_option(groups, word, length);
    if (!entry) {
        return usage_error(call, "`%s` has no option %.*s", call->command->name, (int)length, word);
    }

    const char *value = word[length] ? word + length + 1 : NULL;
    if (entry->flag && value) {
        return usage_error(call, "%s takes no value", entry->name);
    }
    if (entry->flag) {
        *entry->flag = true;
        return EXIT_FINE;
    }
    if (!value && *index + 1 == call->argument_count) {
        return usage_error(call, "%s needs a value: %s %s", entry->name, entry->name,
                           entry->argument);
    }
    return store(call, entry, value ? value : call->arguments[++*index]);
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
            call->lunco = call->open.loose_separators = true;
        } else if (!call->command->has_profiles) {
            return usage_error(call, "the only profile of `%s` is lunco, not '%s'",
                               call->command->name, name);
        }
    }
    return EXIT_FINE;
}

// The options that say how a file of URDF or MJCF becomes a stage.
static int read_import_options(invocation *call, const char *base, const char *drives,
                               word_list packages)
{
    sst_import_options *import = &call->open.import;
    if (base && strcmp(base, "fixed") == 0) {
        import->base = SST_BASE_FIXED;
    } else if (base && strcmp(base, "floating") == 0) {
        import->base = SST_BASE_FLOATING;
    } else if (base) {
        return usage_error(call, "--base is fixed or floating, not '%s'", base);
    }

    import->hold = drives != NULL;
    if (drives && strcmp(drives, "hold") != 0) {
        return usage_error(call, "the only value of --drives is hold, not '%s'", drives);
    }

    import->packages = packages.items;
    import->package_count = packages.count;
    for (size_t i = 0; i < packages.count; i++) {
        const char *equals = strchr(packages.items[i], '=');
        if (!equals || equals == packages.items[i] || !equals[1]) {
            return usage_error(call, "--package takes NAME=DIR, not '%s'", packages.items[i]);
        }
    }
    return EXIT_FINE;
}

bool parse_arguments(invocation *call, const option *options, size_t count)
{
    word_list selections = {0};
    word_list load_rules = {0};
    word_list schemas = {0};
    word_list packages = {0};
    const char *base = NULL;
    const char *drives = NULL;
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
        {"--base", "fixed|floating", "fix the root of a URDF or MJCF model, or let it move",
         .text = &base},
        {"--drives", "hold", "give such a model drives that hold it against gravity",
         .text = &drives},
        {"--package", "NAME=DIR", "the folder that package://NAME means; may be repeated",
         .list = &packages},
        {"--trust", NULL, "let the files run native code: Python, FMUs and xacro",
         .flag = &call->open.import.trust},
        {"--threads", "N", "how many to use (default: one for each core)", .positive = &threads},
        {"--json", NULL, "print one JSON object", .flag = &call->json}};
    const option_list groups[2] = {{options, count}, {common, SST_COUNT(common)}};
    if (call->describes) {
        // The entry with no name is that of the options which every command has.
        const option_list *shown = call->command->name ? &groups[0] : &groups[1];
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

    if (!call->exit_status && threads != floor(threads)) {
        call->exit_status = usage_error(call, "--threads takes a whole number");
    }
    if (!call->exit_status) {
        call->exit_status = check_operands(call);
    }
    if (!call->exit_status) {
        call->exit_status = read_profiles(call);
    }
    if (!call->exit_status) {
        call->exit_status = read_import_options(call, base, drives, packages);
    }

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
    sst_arena_free(&call.arena);
    return status;
}
