#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cli/cli.h"
#include "simstage/cable.h"

static void print_words(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        printf("%s%s", i ? " | " : "", json_string_value(json_array_get(list, i)));
    }
}

static void print_catalog(json_t *all)
{
    const char *name;
    json_t *entry;
    printf("%-15s %-8s %-12s %s\n", "Preset", "Profile", "Section, mm", "End A, to end B");
    json_object_foreach(json_object_get(all, "presets"), name, entry)
    {
        printf("%-15s %-8s %4.3g x %-5.3g ", name, sst_json_text_at(entry, "profile"),
               1000 * json_real_value(json_object_get(entry, "width")),
               1000 * json_real_value(json_object_get(entry, "height")));
        print_words(json_object_get(entry, "end_a"));
        printf(", to ");
        print_words(json_object_get(entry, "end_b"));
        printf("\n");
    }

    printf("\n%-15s %-18s %-11s %s\n", "Connector", "Standard", "Keying", "Ends");
    json_object_foreach(json_object_get(all, "connectors"), name, entry)
    {
        printf("%-15s %-18s %-11s %s_plug", sst_json_text_at(entry, "label"),
               sst_json_text_at(entry, "standard"), sst_json_text_at(entry, "keying"), name);
        if (json_is_true(json_object_get(entry, "inline"))) {
            printf(", %s_inline", name);
        }
        printf("\n");
    }
    printf("\nAn end may also be cut or stripped.\n");
}

static int list(invocation *call, const sst_cable_options *cables)
{
    char *text;
    sst_status status = sst_cable_list(cables, &text);
    json_t *all = take_json(text);
    if (all && call->result) {
        json_object_update(call->result, all);
    } else if (all) {
        print_catalog(all);
    }
    json_decref(all);
    return finish(call, status);
}

// Leaves *number alone where there is no text.
static bool read_whole(const char *text, int *number)
{
    if (!text) {
        return true;
    }

    char *end;
    errno = 0;
    long value = strtol(text, &end, 10);
    *number = (int)value;
    return !errno && end != text && !*end && value >= 0 && value <= INT_MAX;
}

static bool read_length(const char *text, double *length)
{
    if (strcmp(text, "preset") == 0) {
        *length = 0;
        return true;
    }
    *length = finite_number(text);
    return *length > 0;
}

static void announce(invocation *call, const sst_cable_options *cables, const char *folder)
{
    if (call->result) {
        json_object_set_new(call->result, "pack", json_string(folder));
        json_object_set_new(call->result, "cables", json_integer(cables->count));
    } else {
        printf("%s: %d %s cable%s in filaire_%s.usdc\n", folder, cables->count, cables->preset,
               cables->count == 1 ? "" : "s", cables->preset);
    }
}

static int generate(invocation *call)
{
    sst_cable_options cables = sst_cable_defaults();
    const char *folder = NULL;
    const char *count = NULL;
    const char *seed = NULL;
    const char *length = NULL;
    word_list catalogs = {0};
    word_list fixed = {0};
    bool lists = false;
    bool no_physics = false;
    const option options[] = {
        {"--preset", "P", "the kind of cable", .text = &cables.preset},
        {"-o", "DIR", "the folder of the pack", .text = &folder},
        {"--count", "N", "how many cables (default: 6)", .text = &count},
        {"--seed", "K", "of every draw (default: 1)", .text = &seed},
        {"--length", "M|preset", "in metres, or drawn from the preset's (default: 1)",
         .text = &length},
        {"--end-a", "E", "the first end, instead of a drawn one", .text = &cables.ends[0]},
        {"--end-b", "E", "the second end", .text = &cables.ends[1]},
        {"--fix", "ASPECT",
         "do not vary length, layout, ends, color, stiffness, density or clearance; may be "
         "repeated",
         .list = &fixed},
        {"--no-physics", NULL, "write meshes alone", .flag = &no_physics},
        {"--preview", NULL, "draw a contact sheet, preview.png", .flag = &cables.preview},
        {"--catalog", "FILE", "add presets and connectors from a TOML file; may be repeated",
         .list = &catalogs},
        {"--list", NULL, "show the presets, connectors and ends", .flag = &lists},
        {"--force", NULL, "replace a pack that is there", .flag = &cables.force}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }
    if (strcmp(call->operands.items[0], "cable") != 0) {
        return usage_error(call, "there is no generator '%s': choose cable",
                           call->operands.items[0]);
    }

    cables.sink = call->open.sink;
    cables.threads = call->open.threads;
    cables.physics = !no_physics;
    cables.catalogs = catalogs.items;
    cables.catalog_count = catalogs.count;
    cables.fixed = fixed.items;
    cables.fixed_count = fixed.count;
    if (lists) {
        return list(call, &cables);
    }
    if (!cables.preset || !folder || !*folder) {
        return usage_error(call, "give --preset and -o; --list shows the presets");
    }
    if (!read_whole(count, &cables.count) || !read_whole(seed, &cables.seed)) {
        return usage_error(call, "--count and --seed take whole numbers from 0 to %d", INT_MAX);
    }
    if (length && !read_length(length, &cables.length)) {
        return usage_error(call, "--length takes metres above zero, or the word preset, not '%s'",
                           length);
    }

    sst_status status = sst_cable_generate(&cables, folder);
    if (status == SST_OK) {
        announce(call, &cables, folder);
    }
    return finish(call, status);
}

const subcommand generate_command = {
    .name = "generate",
    .operands = "cable",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Write a pack of cables and their sockets.",
    .example = "simstage generate cable --preset usb_c --count 20 -o packs/usb_c",
    .run = generate};
