// Prints what the library resolves, for tests that compare it with OpenUSD.
//   FILE /Prim.attribute TIME...   the value at each time, as usda spells it, or None
//   FILE /Prim.collection:name     the members
#include <stdio.h>

#include "support/support.h"
#include "usd/layer/usda/usda.h"
#include "usd/stage/collections/collection.h"

static void print_members(const sst_stage *stage, const sst_collection *collection)
{
    for (const sst_prim *prim = stage->root->first_child; prim;
         prim = sst_prim_walk(prim, stage->root, true)) {
        if (sst_collection_contains(collection, prim)) {
            puts(sst_prim_path(prim));
        }
    }
}

static void print_value(const sst_prim *prim, const char *name, double time)
{
    sst_arena arena = {0};
    sst_output memory = {0};
    sst_printer printer = {.output = &memory, .threads = 1, .one_line = true};
    sst_value value = sst_prim_value(prim, name, time, &arena);
    sst_print_value(&printer, value);
    puts(value.type ? sst_text_string(&memory.buffer) : "None");
    sst_output_discard(&memory);
    sst_arena_free(&arena);
}

int main(int count, char **arguments)
{
    sst_stage *stage;
    if (count < 3 || sst_stage_open(arguments[1], NULL, &stage)) {
        return 1;
    }
    sst_stage_expand_instances(stage);
    const sst_path *path = sst_path_parse(stage->context, arguments[2], NULL);
    sst_collection *collection = sst_collection_open_path(stage, path);
    if (collection) {
        print_members(stage, collection);
    }
    for (int i = 3; i < count; i++) {
        print_value(sst_stage_prim(stage, path->parent), path->name, strtod(arguments[i], NULL));
    }
    sst_collection_close(collection);
    sst_stage_close(stage);
    return 0;
}
