#include "tools/convert/inline_programs.h"

#include "sim/runtime/inputs.h"
#include "usd/stage/resolve/resolve.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

static const char source_code[] = "info:sourceCode";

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
            sst_prim_report(prim, source_code, &sst_rule_moved_program,
                            "once flattened, this program would read %s in place of %s", moved,
                            old);
        } else {
            sst_prim_report(prim, source_code, &sst_rule_moved_layer,
                            "once flattened, this program will not find %s", old);
        }
        return;
    }
}

static void check_program(const sst_prim *prim, const char *code, const char *layer)
{
    const sst_source *origin = sst_prim_location(prim, source_code).source;
    sst_inputs before = {0};
    sst_inputs after = {0};
    sst_inputs_of_code(&before, prim->stage->assets, origin->name, code);
    sst_inputs_of_code(&after, prim->stage->assets, layer, code);
    compare(prim, &before, &after);
    sst_inputs_free(&before);
    sst_inputs_free(&after);
}

void sst_check_inline_programs(const sst_stage *stage, const char *layer)
{
    // Most stages have no inline program, and are spared the walk.
    if (!sst_intern_find(stage->context->names, source_code)) {
        return;
    }

    sst_map seen = {0}; // By code and layer.
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        const char *code = prim->parent && sst_prim_has_api(prim, "LunCoProgramAPI")
                               ? sst_prim_text(prim, source_code, SST_DEFAULT_TIME, "")
                               : "";
        bool reads_files = strstr(code, "import") || strstr(code, "include");
        if (reads_files && sst_map_add(&seen, SST_KEY(sst_prim_location(prim, source_code).source),
                                       sst_hash_bytes(code, strlen(code)))) {
            check_program(prim, code, layer);
        }
    }
    sst_map_free(&seen);
}
