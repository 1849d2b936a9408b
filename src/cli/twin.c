#include "simstage/twin.h"

#include <stdlib.h>

#include "base/json.h"
#include "cli/cli.h"

static int init(invocation *call)
{
    const char *name = NULL;
    const char *scene = NULL;
    const option options[] = {
        {"--name", "NAME", "as in twin://NAME/ (default: the folder's)", .text = &name},
        {"--scene", "FILE", "in the folder; it is made unless it exists (default: scene.usda)",
         .text = &scene}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    const char *folder = call->operands.count ? call->operands.items[0] : ".";
    sst_status status = sst_twin_init(folder, name, scene, call->open.sink);
    if (!status && !call->json) {
        printf("Made a twin. See it with: simstage serve %s\n", folder);
    }
    return finish(call, status);
}

static int catalog(invocation *call)
{
    if (!parse_arguments(call, NULL, 0)) {
        return call->exit_status;
    }

    char *text;
    sst_status status = sst_catalog(call->operands.items[0], &call->open, &text);
    json_t *entries = text ? take_json(text) : json_array();
    for (size_t i = 0; !call->json && i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        printf("%-16s %-28s %s\n", sst_json_text_at(entry, "category"),
               sst_json_text_at(entry, "id"), sst_json_text_at(entry, "address"));
    }

    if (call->json) {
        json_object_set(call->result, "entries", entries);
    } else if (!status && !json_array_size(entries)) {
        puts("Nothing here can be spawned: no layer's defaultPrim has lunco:spawnable = true.");
    }
    json_decref(entries);
    return finish(call, status);
}

const subcommand init_command = {.name = "init",
                                 .operands = "[DIR]",
                                 .most_operands = 1,
                                 .summary = "Make a folder a twin, whose edits last.",
                                 .example = "simstage init my-rover",
                                 .run = init};

const subcommand catalog_command = {.name = "catalog",
                                    .operands = "DIR",
                                    .fewest_operands = 1,
                                    .most_operands = 1,
                                    .summary =
                                        "List the assets under a folder that can be spawned.",
                                    .example = "simstage catalog library",
                                    .run = catalog};
