// A layer's paths can be rewritten to suit a package, but a program's imports cannot. So a package
// mirrors the smallest folder that holds the root layer and the files of its programs. Files from a
// library elsewhere go into an assets/ folder, where lunco:// looks first.
#include "tools/convert/package.h"

#include "sim/runtime/inputs.h"
#include "tools/convert/verify.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/export/export.h"
#include "usd/stage/rules.h"

// A file's place is the absolute path that it is taken to have when the folder is mirrored.
typedef struct {
    sst_assets *assets;
    sst_arena arena;
    const char *root;          // The root layer's file.
    const char *nearest;       // The assets/ folder around the root layer; may be NULL.
    const char *libraries[2];  // The one that was asked for, and the built-in; may be NULL.
    const char *library_place; // The place of both those libraries.
    SST_VECTOR(sst_placed_asset) files;
    sst_map owners; // The file that has each place.
    bool has_clash;
} package_planner;

// The asset of a path that may lead into a package; NULL where the file is missing.
static const sst_asset *asset_at(package_planner *planner, const char *path)
{
    const char *on_disk = sst_file_on_disk(&planner->arena, path);
    if (!sst_file_exists(path)) {
        return NULL;
    }
    const sst_asset *asset = sst_assets_file(planner->assets, on_disk);
    if (on_disk == path) {
        return asset;
    }
    return sst_assets_member(planner->assets, asset, path + strlen(on_disk) + 1);
}

static bool is_in_nearest(const package_planner *planner, const char *path)
{
    return planner->nearest && sst_file_is_within(path, planner->nearest);
}

// The library elsewhere that holds a file; NULL where none does.
static const char *library_of(const package_planner *planner, const char *file)
{
    for (size_t i = 0; i < SST_COUNT(planner->libraries) && !is_in_nearest(planner, file); i++) {
        const char *library = planner->libraries[i];
        if (library && sst_file_is_within(file, library) && !sst_equal(file, planner->root)) {
            return library;
        }
    }
    return NULL;
}

// A packed program finds the assets/ folder by looking upwards, so that folder must lie beside an
// ancestor of every program.
static void choose_library_place(package_planner *planner, const sst_inputs *inputs)
{
    planner->nearest = sst_nearest_library(&planner->arena, planner->root);
    planner->libraries[0] = planner->assets->library;
    planner->libraries[1] = sst_built_in_library(&planner->arena);

    bool uses_nearest = is_in_nearest(planner, planner->root);
    const char *top = sst_file_folder(&planner->arena, planner->root);
    for (size_t i = 0; i < inputs->program_files.count; i++) {
        const char *file = inputs->program_files.items[i];
        if (sst_file_exists(file) && !library_of(planner, file)) {
            uses_nearest |= is_in_nearest(planner, file);
            top = sst_file_common_folder(&planner->arena, top, file);
        }
    }
    planner->library_place =
        uses_nearest ? planner->nearest : sst_file_join(&planner->arena, top, "assets");
}

static const char *place_of(package_planner *planner, const char *file)
{
    const char *library = library_of(planner, file);
    if (!library) {
        return file;
    }
    return sst_arena_format(&planner->arena, "%s%s", planner->library_place,
                            file + strlen(library));
}

static void claim_place(package_planner *planner, const char *place, const char *file)
{
    sst_context *context = planner->assets->context;
    sst_word *owner = sst_map_at(&planner->owners, SST_KEY(sst_name_of(context, place)), 0);
    if (owner->constant && !sst_same_file(owner->constant, file)) {
        sst_report(&context->findings, &sst_rule_moved_program, (sst_location){0}, NULL,
                   "programs read both %s and %s, which would be one file in the package",
                   (const char *)owner->constant, file);
        planner->has_clash = true;
    }
    owner->constant = file;
}

// Returns the folder that becomes the top of the package.
static const char *place_program_files(package_planner *planner, const sst_inputs *inputs,
                                       bool flattened)
{
    const char *top = sst_file_folder(&planner->arena, planner->root);
    for (size_t i = 0; i < inputs->program_files.count; i++) {
        const char *file = inputs->program_files.items[i];
        const sst_asset *asset = asset_at(planner, file);

        // A layer goes in whole, and so does a package unless it has been taken apart.
        bool is_loose = flattened || (inputs->names_packed_program && !sst_is_layer_name(file));
        if (!asset || (asset->package && !is_loose) || (flattened && sst_is_layer_name(file))) {
            continue;
        }

        const char *place = place_of(planner, file);
        claim_place(planner, place, file);
        SST_PUSH(&planner->files, (sst_placed_asset){asset, place});

        // The name of the assets/ folder must itself be in the package.
        bool in_library = sst_file_is_within(place, planner->library_place);
        top = sst_file_common_folder(
            &planner->arena, top,
            sst_file_folder(&planner->arena, in_library ? planner->library_place : place));
    }
    return top;
}

static const char *name_in_package(package_planner *planner, const char *top, const char *place)
{
    char *name =
        sst_file_normalise(&planner->arena, sst_file_relative(&planner->arena, top, place));

    // A package that was taken apart becomes a folder, which must not pass for a package.
    for (char *at = strcasestr(name, ".usdz/"); at; at = strcasestr(at, ".usdz/")) {
        *at = '_';
    }
    return name;
}

sst_status sst_package_with_programs(sst_assets *assets, const sst_layer *root, const char *output,
                                     bool keep_going)
{
    sst_inputs inputs = {.missing = assets->context->findings.sink};
    sst_inputs_of_assets(&inputs, assets, NULL);
    bool allowed = sst_inputs_allow(&inputs, output, &assets->context->findings);
    if (!allowed || (inputs.missing_count && !keep_going)) {
        sst_inputs_free(&inputs);
        return allowed ? SST_ERROR_INPUT : SST_ERROR_ARGUMENT;
    }

    // A root layer that is in a package already keeps the folders of that package.
    package_planner planner = {.assets = assets};
    const sst_asset *origin = sst_assets_origin(assets, root);
    planner.root = sst_asset_file(&planner.arena, origin ? origin : assets->root);
    sst_package_plan plan = {.keep_going = keep_going};
    if (inputs.program_files.count && !(origin && origin->package)) {
        if (!origin) {
            planner.root = assets->scene;
        }
        choose_library_place(&planner, &inputs);
        plan.top = place_program_files(&planner, &inputs, !origin);
        plan.root_name = name_in_package(&planner, plan.top, planner.root);
        for (size_t i = 0; i < planner.files.count; i++) {
            planner.files.items[i].name =
                name_in_package(&planner, plan.top, planner.files.items[i].name);
        }
        plan.placed = planner.files.items;
        plan.placed_count = planner.files.count;
    }

    // A package that is known to be faulty needs no verifying.
    bool faulty = inputs.missing_count || planner.has_clash;
    sst_package_destination destination = {&assets->context->findings, output};
    if (inputs.program_files.count && !faulty) {
        plan.verify = sst_verify_package;
        plan.user = &destination;
    }

    sst_status status = SST_ERROR_INPUT;
    if (!planner.has_clash || keep_going) {
        status = sst_package_save(assets, root, output, &plan);
    }
    if (!status && faulty) {
        status = SST_ERROR_INPUT;
    }

    sst_map_free(&planner.owners);
    free(planner.files.items);
    sst_arena_free(&planner.arena);
    sst_inputs_free(&inputs);
    return status;
}
