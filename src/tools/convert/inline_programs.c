#include "tools/convert/inline_programs.h"

#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

sst_name sst_inline_code(const sst_prim *prim)
{
    if (!sst_prim_has_api(prim, "LunCoProgramAPI")) {
        return NULL;
    }
    sst_name code = sst_prim_text(prim, SST_SOURCE_CODE, SST_DEFAULT_TIME, "");
    return *code ? code : NULL;
}

const sst_layer *sst_authoring_layer(const sst_prim *prim, const char *attribute)
{
    sst_arena arena = {0};
    sst_value_source source = sst_resolve_source(&(sst_resolver){.arena = &arena},
                                                 sst_cursor_for(prim, attribute), false);
    sst_arena_free(&arena);
    return source.opinion ? source.opinion->layer : prim->stage->root_layer;
}

const char *sst_inline_origin(const sst_prim *prim, sst_arena *arena)
{
    sst_assets *assets = prim->stage->assets;
    const sst_asset *origin = sst_assets_origin(assets, sst_authoring_layer(prim, SST_SOURCE_CODE));
    return sst_asset_file(arena, origin ? origin : assets->root);
}

void sst_inline_imports(sst_inputs *inputs, const sst_prim *prim, const char *layer)
{
    sst_name code = sst_inline_code(prim);
    SST_ASSERT(code);
    sst_inputs_of_code(inputs, prim->stage->assets, layer, code);
}

static bool have_same_bytes(const char *first, const char *second)
{
    sst_file file;
    if (sst_file_read(first, &file) != 0) {
        return false;
    }
    bool same = sst_file_has(second, file.bytes, file.size);
    sst_file_close(&file);
    return same;
}

static void compare(const sst_prim *prim, const sst_inputs *before, const sst_inputs *after)
{
    // Both lists are in the order of the imports, so they agree up to the first file that differs.
    for (size_t i = 0; i < before->program_files.count && i < after->program_files.count; i++) {
        const char *old = before->program_files.items[i];
        const char *moved = after->program_files.items[i];
        if (sst_is_layer_name(old) || !sst_file_exists(old) || have_same_bytes(old, moved)) {
            continue;
        }
        if (sst_file_exists(moved)) {
            sst_prim_report(prim, SST_SOURCE_CODE, &sst_rule_moved_program,
                            "once flattened, this program would read %s in place of %s", moved,
                            old);
        } else {
            sst_prim_report(prim, SST_SOURCE_CODE, &sst_rule_moved_layer,
                            "once flattened, this program will not find %s", old);
        }
        return;
    }
}

static void check_program(const sst_prim *prim, const char *layer)
{
    sst_arena arena = {0};
    sst_inputs before = {0};
    sst_inputs after = {0};
    sst_inline_imports(&before, prim, sst_inline_origin(prim, &arena));
    sst_inline_imports(&after, prim, layer);
    compare(prim, &before, &after);

    sst_inputs_free(&before);
    sst_inputs_free(&after);
    sst_arena_free(&arena);
}

void sst_check_inline_programs(const sst_stage *stage, const char *layer)
{
    // Most stages have no inline program, and are spared the walk.
    if (!sst_intern_find(stage->context->names, SST_SOURCE_CODE)) {
        return;
    }

    sst_map seen = {0}; // By code and layer.
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        sst_name code = sst_inline_code(prim);
        bool reads_files = code && (strstr(code, "import") || strstr(code, "include"));
        if (reads_files && sst_map_add(&seen, SST_KEY(code),
                                       SST_KEY(sst_authoring_layer(prim, SST_SOURCE_CODE)))) {
            check_program(prim, layer);
        }
    }
    sst_map_free(&seen);
}
