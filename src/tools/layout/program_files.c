// The files that a prim's program uses, found as a run would find them.
#include "tools/convert/inline_programs.h"
#include "tools/layout/layout.h"
#include "tools/layout/program_text.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/schemas/schema.h"

const char *sst_layout_source_file(sst_restructuring *layout, const sst_prim *prim)
{
    static const char name[] = "info:sourceAsset";
    if (!sst_prim_has_api(prim, "LunCoProgramAPI") || !sst_prim_has_value(prim, name)) {
        return NULL;
    }
    sst_name path = sst_value_text(sst_prim_value(prim, name, SST_DEFAULT_TIME, &layout->arena));
    if (!path) {
        return NULL;
    }

    const sst_asset *asset =
        sst_assets_resolve(prim->stage->assets, sst_authoring_layer(prim, name), path).asset;
    return asset ? sst_asset_file(&layout->arena, asset) : NULL;
}

// The files that one program reads. `file` is its source; or, where `code` is not NULL, the layer
// that holds that inline source of `prim`. Finding them compiles the program, so they are cached.
static sst_names files_read(sst_restructuring *layout, const sst_prim *prim, const char *file,
                            sst_name code)
{
    sst_context *context = layout->stage->context;
    sst_word *known =
        sst_map_at(&layout->imports, SST_KEY(sst_name_of(context, file)), SST_KEY(code));
    if (known->constant) {
        return *(const sst_names *)known->constant;
    }

    sst_inputs inputs = {0};
    if (code) {
        sst_inline_imports(&inputs, prim, file);
    } else {
        sst_open_options options = *layout->options;
        options.library = sst_assets_library(layout->stage->assets, &layout->arena);
        sst_inputs_of_file(&inputs, file, &options);
    }

    sst_name *names = SST_NEW(&layout->arena, sst_name, inputs.program_files.count);
    for (size_t i = 0; i < inputs.program_files.count; i++) {
        names[i] = sst_name_of(context, inputs.program_files.items[i]);
    }
    sst_names files = {names, inputs.program_files.count};
    known->constant = sst_arena_copy(&layout->arena, &files, sizeof files);
    sst_inputs_free(&inputs);
    return files;
}

sst_names sst_layout_script_files(sst_restructuring *layout, const sst_prim *prim)
{
    SST_VECTOR(sst_name) files = {0};
    sst_text_language language;
    const char *file = sst_layout_source_file(layout, prim);
    if (file && sst_is_script_file(file, &language)) {
        SST_PUSH(&files, sst_name_of(layout->stage->context, file));
        sst_names imported = files_read(layout, prim, file, NULL);
        for (size_t i = 0; i < imported.count; i++) {
            SST_PUSH(&files, imported.items[i]);
        }
    }

    sst_name code = sst_inline_source(prim, &language);
    if (code && language != SST_IN_MODELICA) {
        sst_names imported =
            files_read(layout, prim, sst_inline_origin(prim, &layout->arena), code);
        for (size_t i = 0; i < imported.count; i++) {
            SST_PUSH(&files, imported.items[i]);
        }
    }

    sst_names result = {(const sst_name *)SST_KEEP(&layout->arena, &files), files.count};
    free((void *)files.items);
    return result;
}
