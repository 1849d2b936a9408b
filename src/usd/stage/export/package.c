// Packing a layer and all that it depends on into a usdz file.
//
// Files at or under the top folder keep their places, so most layers go in byte for byte.
// Each other folder becomes external/N, and the layers that refer to it are written anew.
#include "usd/layer/asset_paths.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/assets/closure.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/export/export.h"
#include "usd/stage/rules.h"

// A file of the package. Its asset is NULL for a layer that was made in memory.
typedef sst_placed_asset package_member;

typedef struct {
    sst_assets *assets;
    sst_context *context;
    const sst_layer *root;

    // The folder that becomes the top of the package, and the package that it is in, if any.
    const char *home;
    const sst_asset *home_package;

    SST_VECTOR(package_member) members;
    sst_map included, folders, taken_names;
    size_t external_count;
    sst_arena arena;

    // The layer being packed, and its folder in the package. A first pass over its asset paths sets
    // `needs_rewrite`, and a second pass, with `rewriting`, changes them.
    const sst_layer *layer;
    const char *folder;
    bool rewriting, needs_rewrite;
} package_builder;

// The folder in the package for the files of `folder`.
static const char *folder_for(package_builder *packer, const sst_asset *package, const char *folder)
{
    size_t length = strlen(packer->home);
    if (package == packer->home_package) {
        if (package) {
            return folder;
        }
        if (sst_equal(folder, packer->home)) {
            return ".";
        }
        if (sst_file_is_within(folder, packer->home)) {
            return folder + length + (folder[length] == '/');
        }
    }

    // Take the next external/N that is not also a real folder under the top.
    sst_word *known = sst_map_at(&packer->folders, SST_KEY(sst_name_of(packer->context, folder)),
                                 SST_KEY(package));
    while (!known->constant ||
           (!packer->home_package &&
            sst_folder_exists(sst_file_join(&packer->arena, packer->home, known->constant)))) {
        known->constant =
            sst_arena_format(&packer->arena, "external/%zu", ++packer->external_count);
    }
    return known->constant;
}

static bool take_name(package_builder *packer, const char *name)
{
    return sst_map_add(&packer->taken_names, SST_KEY(sst_name_of(packer->context, name)), 0);
}

// Adds an asset to the members, unless it is there already. Returns its name in the package.
static const char *include_asset(package_builder *packer, const sst_asset *asset)
{
    sst_word *known = sst_map_at(&packer->included, SST_KEY(asset), 0);
    if (!known->constant) {
        const char *folder =
            folder_for(packer, asset->package, sst_file_folder(&packer->arena, asset->path));
        const char *name = sst_file_join(&packer->arena, folder, sst_file_name(asset->path));
        while (!take_name(packer, name)) {
            name = sst_arena_format(&packer->arena, "external/%s", name);
        }
        SST_PUSH(&packer->members, (package_member){asset, name});
        known->constant = name;
    }
    return known->constant;
}

static const char *include_path(package_builder *packer, const char *path)
{
    const sst_asset *asset =
        sst_assets_resolve(packer->assets, packer->layer, sst_name_of(packer->context, path)).asset;
    return asset ? include_asset(packer, asset) : NULL;
}

// A pattern stands for all the files that fit it. Returns the name of the file, or of the pattern,
// in the package; NULL where no file is found.
static const char *include_use(package_builder *packer, const sst_asset_use *use,
                               const char *pattern)
{
    sst_series series = {0};
    if (!sst_series_of(packer->context, use, pattern, &series)) {
        return include_path(packer, pattern);
    }

    const char *last = NULL;
    for (size_t i = 0; i < series.count; i++) {
        const char *name = include_path(packer, series.items[i]);
        if (name) {
            last = name;
        }
    }
    free((void *)series.items);
    if (!last) {
        return NULL;
    }
    return sst_file_join(&packer->arena, sst_file_folder(&packer->arena, last),
                         sst_file_name(pattern));
}

static void report_missing(package_builder *packer, const sst_asset_use *use, const char *path)
{
    // A bare MDL module name is for the renderer to find on its search path.
    if (use->is_deletion || (sst_has_extension(path, ".mdl") && !strchr(path, '/'))) {
        return;
    }
    bool remote =
        strstr(path, "://") && !sst_starts_with(path, "lunco://") && !sst_is_layer_name(path);
    sst_report(&packer->context->findings, remote ? &sst_rule_not_packed : &sst_rule_missing_asset,
               sst_layer_at(packer->layer, use->offset),
               sst_path_text(packer->context, sst_spec_path(packer->context, use->spec)),
               "@%s@ cannot be packed: it %s", path,
               sst_assets_resolve(packer->assets, packer->layer, path).problem);
}

// Includes the files that an asset path names, and returns the path as the packed layer needs it.
static sst_name pack_asset_path(void *user, const sst_asset_use *use)
{
    package_builder *packer = user;
    sst_value variables = sst_dictionary_over(
        &packer->arena, sst_spec_get(packer->root->root, sst_key_expressionVariables),
        sst_spec_get(packer->layer->root, sst_key_expressionVariables));
    sst_name path = sst_expand_variables(packer->context, use->path, variables,
                                         sst_layer_at(packer->layer, use->offset), &sst_root_path);
    if (!path || !*path) {
        return use->path;
    }

    const char *name = include_use(packer, use, path);
    if (!name) {
        report_missing(packer, use, path);
        return use->path;
    }
    if (*path != '/' && sst_equal(sst_file_join(&packer->arena, packer->folder, path), name)) {
        return use->path;
    }

    packer->needs_rewrite = true;
    if (!packer->rewriting) {
        return use->path;
    }
    const char *from = sst_file_join(&packer->arena, "/", packer->folder);
    const char *to = sst_file_join(&packer->arena, "/", name);
    return sst_name_of(packer->context, sst_file_relative(&packer->arena, from, to));
}

static bool add_written(sst_package_writer *writer, const char *name, const sst_layer *layer,
                        sst_encoding encoding)
{
    sst_output memory = {0};
    bool written = sst_layer_write(layer, encoding, &memory);
    sst_package_add(writer, name, memory.buffer.items, memory.buffer.count);
    sst_output_discard(&memory);
    return written;
}

// False where the member could not be read or written.
static bool add_member(package_builder *packer, sst_package_writer *writer, package_member member)
{
    packer->folder = sst_file_folder(&packer->arena, member.name);
    packer->needs_rewrite = false;

    // A layer that was made in memory belongs to this package alone, and is changed in place.
    packer->rewriting = !member.asset;
    if (!member.asset) {
        packer->layer = packer->root;
        sst_layer_visit_assets((sst_layer *)packer->layer, pack_asset_path, packer);
        return add_written(writer, member.name, packer->root, SST_USDC);
    }

    size_t size = 0;
    const char *bytes = sst_assets_bytes(packer->assets, member.asset, &size);
    if (!bytes) {
        return false;
    }

    sst_encoding encoding;
    packer->layer = sst_encoding_for(member.name, &encoding)
                        ? sst_assets_layer(packer->assets, member.asset)
                        : NULL;
    if (packer->layer) {
        sst_layer_visit_assets((sst_layer *)packer->layer, pack_asset_path, packer);
    }
    if (!packer->needs_rewrite) {
        // OpenUSD refuses a byte order mark.
        size_t skipped =
            packer->layer && packer->layer->encoding == SST_USDA ? sst_byte_order_mark(bytes) : 0;
        sst_package_add(writer, member.name, bytes + skipped, size - skipped);
        return true;
    }

    // The layer that was read may be in use, so a second copy is parsed and changed.
    sst_layer *copy = sst_layer_parse(packer->context, member.asset->name, bytes, size, false);
    packer->rewriting = true;
    sst_layer_visit_assets(copy, pack_asset_path, packer);
    bool written = add_written(writer, member.name, copy, copy->encoding);
    sst_layer_destroy(copy);
    return written;
}

// Adds a member under the name that it has, unless its asset or that name is taken.
static void place_member(package_builder *packer, package_member member)
{
    sst_word *known =
        member.asset ? sst_map_at(&packer->included, SST_KEY(member.asset), 0) : &(sst_word){0};
    if (!known->constant && take_name(packer, member.name)) {
        known->constant = member.name;
        SST_PUSH(&packer->members, member);
    }
}

// Lists the root layer, which must come first, and then the files whose places are fixed.
static void list_first_members(package_builder *packer, const char *output,
                               const sst_package_plan *plan)
{
    const sst_asset *origin = sst_assets_origin(packer->assets, packer->root);
    packer->home_package = origin ? origin->package : NULL;
    packer->home = plan->top;
    if (!packer->home) {
        packer->home =
            sst_file_folder(&packer->arena, (origin ? origin : packer->assets->root)->path);
    }

    if (origin) {
        include_asset(packer, origin);
    } else {
        const char *stem = sst_file_name(output);
        const char *name = sst_arena_format(&packer->arena, "%.*s.usdc",
                                            (int)(strlen(stem) - strlen(".usdz")), stem);
        const char *folder =
            plan->root_name ? sst_file_folder(&packer->arena, plan->root_name) : ".";
        place_member(packer, (package_member){NULL, sst_file_join(&packer->arena, folder, name)});
    }

    for (size_t i = 0; i < plan->placed_count; i++) {
        place_member(packer, plan->placed[i]);
    }

    // What a package holds stays in it, whether or not a layer names it.
    const sst_package *package =
        packer->home_package ? sst_assets_package(packer->assets, packer->home_package) : NULL;
    for (size_t i = 0; package && i < package->count; i++) {
        include_asset(packer, sst_assets_member(packer->assets, packer->home_package,
                                                package->members[i].name));
    }
}

// False where the package is unusable, because a member could not be read or written.
static bool write_members(sst_assets *assets, const sst_layer *root, const char *path,
                          const sst_package_plan *plan, sst_output *output)
{
    package_builder packer = {.assets = assets, .context = root->context, .root = root};
    sst_package_writer writer = {.output = output};
    bool whole = true;

    // The list of members grows as each layer is searched.
    list_first_members(&packer, path, plan);
    for (size_t i = 0; i < packer.members.count; i++) {
        whole &= add_member(&packer, &writer, packer.members.items[i]);
    }
    if (!sst_package_finish(&writer)) {
        sst_report(&root->context->findings, &sst_rule_limit, (sst_location){0}, NULL,
                   "a package may hold 4 GiB in 65,535 files");
        whole = false;
    }

    free(packer.members.items);
    sst_map_free(&packer.included);
    sst_map_free(&packer.folders);
    sst_map_free(&packer.taken_names);
    sst_arena_free(&packer.arena);
    return whole;
}

sst_status sst_package_save(sst_assets *assets, const sst_layer *root, const char *path,
                            const sst_package_plan *plan)
{
    sst_findings *findings = &root->context->findings;
    sst_output output;
    int error = sst_output_open(&output, path);
    if (error) {
        return sst_report_io(findings, "write", path, error);
    }

    // A package that is to be verified is made in memory. Any other goes straight to the disk.
    size_t errors = findings->errors;
    sst_output memory = {0};
    bool whole = write_members(assets, root, path, plan, plan->verify ? &memory : &output);
    sst_status status = whole && findings->errors == errors ? SST_OK : SST_ERROR_INPUT;
    if (plan->verify) {
        if (!status) {
            status = plan->verify(plan->user, memory.buffer.items, memory.buffer.count);
        }
        sst_output_write(&output, memory.buffer.items, memory.buffer.count);
        sst_output_discard(&memory);
    }

    if (!whole || (status && !plan->keep_going)) {
        sst_output_discard(&output);
        return status;
    }
    error = sst_output_commit(&output);
    return error ? sst_report_io(findings, "write", path, error) : status;
}
