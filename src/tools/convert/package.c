// A layer's paths can be rewritten to suit a package, but a program's imports cannot. So a package
// mirrors the smallest folder that holds the root layer and the files of its programs. Those that
// come from a library elsewhere go into an assets/ folder, where lunco:// looks first.
#include "tools/convert/package.h"

#include <stdio.h>

#include "sim/runtime/inputs.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/export/export.h"
#include "usd/stage/rules.h"

typedef struct {
    sst_assets *assets;
    sst_arena arena;
    const char *root;         // The root layer's file.
    const char *nearest;      // The assets/ folder around it; may be NULL, like the next two.
    const char *libraries[2]; // Those that are elsewhere: one that was asked for, and the built-in.
    const char *library_place; // Where those are taken to lie.
    SST_VECTOR(sst_placed_asset) files;
    sst_map owners; // By place: the file that has it.
    bool has_clash;
} planner;

// NULL where it is missing.
static const sst_asset *asset_at(planner *self, const char *path)
{
    const char *on_disk = sst_file_on_disk(&self->arena, path);
    if (!sst_file_exists(path)) {
        return NULL;
    }
    const sst_asset *asset = sst_assets_file(self->assets, on_disk);
    if (on_disk == path) {
        return asset;
    }
    return sst_assets_member(self->assets, asset, path + strlen(on_disk) + 1);
}

static bool is_in_nearest(const planner *self, const char *path)
{
    return self->nearest && sst_file_is_within(path, self->nearest);
}

static const char *library_of(const planner *self, const char *file)
{
    for (size_t i = 0; i < SST_COUNT(self->libraries) && !is_in_nearest(self, file); i++) {
        const char *library = self->libraries[i];
        if (library && sst_file_is_within(file, library) && !sst_equal(file, self->root)) {
            return library;
        }
    }
    return NULL;
}

// A packed program finds the assets/ folder by looking upwards, so that must be above them all.
static void choose_library_place(planner *self, const sst_inputs *inputs)
{
    self->nearest = sst_nearest_library(&self->arena, self->root);
    self->libraries[0] = self->assets->library;
    self->libraries[1] = sst_built_in_library(&self->arena);

    bool uses_nearest = is_in_nearest(self, self->root);
    const char *top = sst_file_folder(&self->arena, self->root);
    for (size_t i = 0; i < inputs->program_files.count; i++) {
        const char *file = inputs->program_files.items[i];
        if (sst_file_exists(file) && !library_of(self, file)) {
            uses_nearest |= is_in_nearest(self, file);
            top = sst_file_common_folder(&self->arena, top, file);
        }
    }
    self->library_place = uses_nearest ? self->nearest : sst_file_join(&self->arena, top, "assets");
}

// The absolute path that a file is taken to have.
static const char *place_of(planner *self, const char *file)
{
    const char *library = library_of(self, file);
    if (!library) {
        return file;
    }
    return sst_arena_format(&self->arena, "%s%s", self->library_place, file + strlen(library));
}

static void claim_place(planner *self, const char *place, const char *file)
{
    sst_context *context = self->assets->context;
    sst_word *owner = sst_map_at(&self->owners, SST_KEY(sst_name_of(context, place)), 0);
    if (owner->constant && !sst_same_file(owner->constant, file)) {
        sst_report(&context->findings, &sst_rule_moved_program, (sst_location){0}, NULL,
                   "programs read both %s and %s, which would be one file in the package",
                   (const char *)owner->constant, file);
        self->has_clash = true;
    }
    owner->constant = file;
}

// Returns the folder that becomes the top of the package.
static const char *place_program_files(planner *self, const sst_inputs *inputs, bool flattened)
{
    const char *top = sst_file_folder(&self->arena, self->root);
    for (size_t i = 0; i < inputs->program_files.count; i++) {
        const char *file = inputs->program_files.items[i];
        const sst_asset *asset = asset_at(self, file);

        // A package goes in whole, unless it has been taken apart. So does a layer.
        bool is_loose = flattened || (inputs->names_packed_program && !sst_is_layer_name(file));
        if (!asset || (asset->package && !is_loose) || (flattened && sst_is_layer_name(file))) {
            continue;
        }

        const char *place = place_of(self, file);
        claim_place(self, place, file);
        SST_PUSH(&self->files, (sst_placed_asset){asset, place});

        // The name of the assets/ folder must itself be in the package.
        bool in_library = sst_file_is_within(place, self->library_place);
        top = sst_file_common_folder(
            &self->arena, top,
            sst_file_folder(&self->arena, in_library ? self->library_place : place));
    }
    return top;
}

static const char *name_in_package(planner *self, const char *top, const char *place)
{
    char *name = sst_file_normalise(&self->arena, sst_file_relative(&self->arena, top, place));

    // A package that was taken apart becomes a folder, which must not pass for a package.
    for (char *at = name; (at = strcasestr(at, ".usdz/"));) {
        *at = '_';
    }
    return name;
}

// Reads the package as a run would. False after reporting that a program misses a file in it.
// A program may also name a file by an absolute path, which no copy in the package can stand for.
static bool verify(sst_assets *assets, const char *output)
{
    sst_inputs inputs = {.missing = assets->context->findings.sink};
    sst_inputs_of_file(&inputs, output, NULL);
    sst_arena arena = {0};
    for (size_t i = 0; i < inputs.program_files.count; i++) {
        const char *file = inputs.program_files.items[i];
        if (sst_file_on_disk(&arena, file) == file && sst_file_exists(file)) {
            sst_report(&assets->context->findings, &sst_rule_program_outside_package,
                       (sst_location){0}, NULL,
                       "a program or a material in %s still reads %s, from outside it", output,
                       file);
        }
    }

    bool whole = !inputs.missing_count;
    sst_arena_free(&arena);
    sst_inputs_free(&inputs);
    return whole;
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

    planner self = {.assets = assets};
    const sst_asset *origin = sst_assets_origin(assets, root);
    self.root = sst_asset_file(&self.arena, origin ? origin : assets->root);
    sst_package_plan plan = {.keep_going = keep_going};
    if (inputs.program_files.count && !(origin && origin->package)) {
        self.root = origin ? self.root : assets->scene;
        choose_library_place(&self, &inputs);
        plan.top = place_program_files(&self, &inputs, !origin);
        plan.root_name = name_in_package(&self, plan.top, self.root);
        for (size_t i = 0; i < self.files.count; i++) {
            self.files.items[i].name = name_in_package(&self, plan.top, self.files.items[i].name);
        }
        plan.placed = self.files.items;
        plan.placed_count = self.files.count;
    }

    sst_status status = SST_ERROR_INPUT;
    if (!self.has_clash || keep_going) {
        status = sst_package_save(assets, root, output, &plan);
    }
    if (!status && (inputs.missing_count || self.has_clash)) {
        status = SST_ERROR_INPUT;
    }
    if (!status && inputs.program_files.count && !verify(assets, output)) {
        status = SST_ERROR_INPUT;
        if (!keep_going) {
            (void)remove(output);
        }
    }

    sst_map_free(&self.owners);
    free(self.files.items);
    sst_arena_free(&self.arena);
    sst_inputs_free(&inputs);
    return status;
}
