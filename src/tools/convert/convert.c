// The public calls that write: flattening a stage, and re-encoding a layer.
#include "tools/convert/convert.h"

#include "physics/import/formats.h"
#include "sim/runtime/inputs.h"
#include "tools/convert/inline_programs.h"
#include "tools/convert/package.h"
#include "usd/layer/asset_paths.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/export/export.h"
#include "usd/stage/rules.h"

static bool is_package(const char *path)
{
    return sst_has_extension(path, ".usdz");
}

bool sst_check_output_format(sst_findings *findings, const char *output)
{
    if (sst_is_layer_name(output)) {
        return true;
    }
    sst_report(findings, &sst_rule_output_format, (sst_location){0}, NULL,
               "the extension of '%s' does not say what to write", output);
    return false;
}

// Whether a package would overwrite an input is checked later, with the list of files that packing
// needs anyway.
static sst_status check_output(sst_assets *assets, const char *output)
{
    if (!sst_check_output_format(&assets->context->findings, output)) {
        return SST_ERROR_ARGUMENT;
    }
    return is_package(output) || sst_may_write(assets, NULL, output) ? SST_OK : SST_ERROR_ARGUMENT;
}

static sst_status write_flattened(sst_stage *stage, const char *output)
{
    sst_arena arena = {0};
    size_t errors = stage->context->findings.errors;

    // In a package, the flattened layer takes the place of the scene, and packing rewrites its
    // absolute asset paths.
    sst_layer *flat;
    if (is_package(output)) {
        flat = sst_flatten(stage, NULL);
        sst_check_inline_programs(stage, stage->assets->scene);
    } else {
        flat = sst_flatten(stage, sst_file_folder(&arena, output));
        sst_check_inline_programs(stage, sst_file_absolute(&arena, output));
    }

    sst_status status;
    if (stage->context->findings.errors != errors && !stage->keep_going) {
        status = SST_ERROR_INPUT;
    } else if (is_package(output)) {
        status = sst_package_with_programs(stage->assets, flat, output, stage->keep_going);
    } else {
        status = sst_save_attached(stage->assets, flat, sst_file_folder(&arena, output));
        status = status ? status : sst_layer_save(flat, output);
    }

    sst_layer_destroy(flat);
    sst_arena_free(&arena);
    return status;
}

sst_status sst_stage_flatten(sst_stage *stage, const char *output)
{
    sst_status status = check_output(stage->assets, output);
    if (!status) {
        status = write_flattened(stage, output);
    }
    sst_findings_flush(&stage->context->findings);
    return status;
}

// A layer that is written to another folder, with its asset paths as they are.
typedef struct {
    sst_assets *assets;
    const sst_layer *layer;
    const char *folder; // Of the output.
    sst_arena arena;
    bool warned;
} moved_layer;

static sst_name warn_if_unreachable(void *user, const sst_asset_use *use)
{
    moved_layer *moved = user;
    if (!moved->warned && *use->path != '/' && !strstr(use->path, "://") &&
        sst_assets_resolve(moved->assets, moved->layer, use->path).asset &&
        !sst_file_exists(sst_file_join(&moved->arena, moved->folder, use->path))) {
        moved->warned = true;
        sst_report(&moved->layer->context->findings, &sst_rule_moved_layer,
                   sst_layer_at(moved->layer, use->offset), NULL,
                   "@%s@ is kept as it is, and names no file from the output's folder", use->path);
    }
    return use->path;
}

static sst_status save_alone(sst_assets *assets, const sst_layer *layer, const char *output)
{
    moved_layer moved = {.assets = assets, .layer = layer};
    moved.folder = sst_file_folder(&moved.arena, sst_file_absolute(&moved.arena, output));
    const sst_asset *origin = sst_assets_origin(assets, layer);
    if (origin->package || !sst_equal(sst_file_folder(&moved.arena, origin->path), moved.folder)) {
        sst_layer_visit_assets((sst_layer *)layer, warn_if_unreachable, &moved);
    }
    sst_arena_free(&moved.arena);
    return sst_layer_save(layer, output);
}

static sst_status convert_layer(sst_assets *assets, const char *output, bool keep_going)
{
    const sst_layer *layer = NULL;
    sst_status status = sst_assets_open_root(assets, &layer);
    if (!status) {
        status = check_output(assets, output);
    }
    if (status) {
        return status;
    }
    if (is_package(output)) {
        return sst_package_with_programs(assets, layer, output, keep_going);
    }
    return save_alone(assets, layer, output);
}

static sst_status convert_model(sst_assets *assets, const char *output, bool keep_going)
{
    sst_findings *findings = &assets->context->findings;
    if (!sst_check_output_format(findings, output)) {
        return SST_ERROR_ARGUMENT;
    }

    sst_import import;
    sst_status status = sst_import_root(assets, &import);
    bool usable = !status && (keep_going || !findings->errors);
    if (usable && !sst_may_write(assets, NULL, output)) {
        status = SST_ERROR_ARGUMENT;
    } else if (usable) {
        status = sst_physics_save(import.physics, output);
    }

    sst_import_free(&import);
    return !status && findings->errors ? SST_ERROR_INPUT : status;
}

sst_status sst_convert(const char *input, const char *output, const sst_open_options *options)
{
    sst_open_options given = options ? *options : sst_open_defaults();
    sst_context *context = sst_context_create(given.sink, given.threads);
    context->loose_separators = given.loose_separators;
    sst_assets *assets = sst_assets_create(context, input, given.library);
    sst_assets_add_schemas(assets, &given);
    sst_assets_import_with(assets, &sst_model_importer, &given.import);

    sst_status status = sst_is_imported_file(input)
                            ? convert_model(assets, output, given.keep_going)
                            : convert_layer(assets, output, given.keep_going);
    if (status == SST_OK) {
        sst_report_unused_import(assets);
    }

    sst_assets_destroy(assets);
    sst_context_destroy(context);
    return status;
}
