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

// Its asset is NULL for a layer that was made in memory.
typedef sst_placed_asset member;

typedef struct {
    sst_assets *assets;
    sst_context *context;
    const sst_layer *root;
    const sst_asset *home_package; // With the next, the folder that becomes the package's top.
    const char *home;
    SST_VECTOR(member) members;
    sst_map included, folders, taken_names;
    size_t external_count;
    sst_arena arena;

    // Of the layer being packed.
    const sst_layer *layer;
    const char *folder;
    bool rewriting, needs_rewrite;
} packer;

static const char *folder_for(packer *p, const sst_asset *package, const char *folder)
{
    size_t length = strlen(p->home);
    if (package == p->home_package) {
        if (package || sst_equal(folder, p->home)) {
            return package ? folder : ".";
        }
        if (sst_file_is_within(folder, p->home)) {
            return folder + length + (folder[length] == '/');
        }
    }

    sst_word *known =
        sst_map_at(&p->folders, SST_KEY(sst_name_of(p->context, folder)), SST_KEY(package));
    while (!known->constant || (!p->home_package && sst_folder_exists(sst_file_join(
                                                        &p->arena, p->home, known->constant)))) {
        known->constant = sst_arena_format(&p->arena, "external/%zu", ++p->external_count);
    }
    return known->constant;
}

static bool take_name(packer *p, const char *name)
{
    return sst_map_add(&p->taken_names, SST_KEY(sst_name_of(p->context, name)), 0);
}

// Returns its name in the package.
static const char *include(packer *p, const sst_asset *asset)
{
    sst_word *known = sst_map_at(&p->included, SST_KEY(asset), 0);
    if (!known->constant) {
        const char *folder = folder_for(p, asset->package, sst_file_folder(&p->arena, asset->path));
        const char *name = sst_file_join(&p->arena, folder, sst_file_name(asset->path));
        while (!take_name(p, name)) {
            name = sst_arena_format(&p->arena, "external/%s", name);
        }
        SST_PUSH(&p->members, (member){asset, name});
        known->constant = name;
    }
    return known->constant;
}

static const char *include_path(packer *p, const char *path)
{
    const sst_asset *asset =
        sst_assets_resolve(p->assets, p->layer, sst_name_of(p->context, path)).asset;
    return asset ? include(p, asset) : NULL;
}

// A pattern stands for all the files that fit it. Returns the name of the file, or of the pattern,
// in the package.
static const char *include_use(packer *p, const sst_asset_use *use, const char *pattern)
{
    sst_series series = {0};
    if (!sst_series_of(p->context, use, pattern, &series)) {
        return include_path(p, pattern);
    }
    const char *last = NULL;
    for (size_t i = 0; i < series.count; i++) {
        const char *name = include_path(p, series.items[i]);
        last = name ? name : last;
    }
    free((void *)series.items);
    return last ? sst_file_join(&p->arena, sst_file_folder(&p->arena, last), sst_file_name(pattern))
                : NULL;
}

static void report_missing(packer *p, const sst_asset_use *use, const char *path)
{
    // A bare module name is the renderer's to find.
    if (use->is_deletion || (sst_has_extension(path, ".mdl") && !strchr(path, '/'))) {
        return;
    }
    bool remote =
        strstr(path, "://") && !sst_starts_with(path, "lunco://") && !sst_is_layer_name(path);
    sst_report(&p->context->findings, remote ? &sst_rule_not_packed : &sst_rule_missing_asset,
               sst_layer_at(p->layer, use->offset),
               sst_path_text(p->context, sst_spec_path(p->context, use->spec)),
               "@%s@ cannot be packed: it %s", path,
               sst_assets_resolve(p->assets, p->layer, path).problem);
}

static sst_name visit(void *user, const sst_asset_use *use)
{
    packer *p = user;
    sst_value variables =
        sst_dictionary_over(&p->arena, sst_spec_get(p->root->root, sst_key_expressionVariables),
                            sst_spec_get(p->layer->root, sst_key_expressionVariables));
    sst_name path = sst_expand_variables(p->context, use->path, variables,
                                         sst_layer_at(p->layer, use->offset), &sst_root_path);
    if (!path || !*path) {
        return use->path;
    }

    const char *name = include_use(p, use, path);
    if (!name) {
        report_missing(p, use, path);
        return use->path;
    }
    if (*path != '/' && sst_equal(sst_file_join(&p->arena, p->folder, path), name)) {
        return use->path;
    }

    p->needs_rewrite = true;
    const char *from = sst_file_join(&p->arena, "/", p->folder);
    return p->rewriting
               ? sst_name_of(p->context, sst_file_relative(&p->arena, from,
                                                           sst_file_join(&p->arena, "/", name)))
               : use->path;
}

static bool add_written(sst_package_writer *writer, const char *name, const sst_layer *layer,
                        sst_encoding encoding)
{
    sst_output memory = {0};
    bool fine = sst_layer_write(layer, encoding, &memory);
    sst_package_add(writer, name, memory.buffer.items, memory.buffer.count);
    sst_output_discard(&memory);
    return fine;
}

// False where the member could not be read or written.
static bool add_member(packer *p, sst_package_writer *writer, member it)
{
    size_t size = 0;
    const char *bytes = it.asset ? sst_assets_bytes(p->assets, it.asset, &size) : NULL;
    sst_encoding encoding;
    p->layer = !it.asset                              ? p->root
               : sst_encoding_for(it.name, &encoding) ? sst_assets_layer(p->assets, it.asset)
                                                      : NULL;
    p->folder = sst_file_folder(&p->arena, it.name);
    p->rewriting = !it.asset;
    p->needs_rewrite = false;
    if (p->layer) {
        sst_layer_visit_assets((sst_layer *)p->layer, visit, p);
    }
    if (!it.asset || !bytes) {
        return !it.asset && add_written(writer, it.name, p->root, SST_USDC);
    }
    if (!p->needs_rewrite) {
        // OpenUSD refuses a byte order mark.
        size_t skipped = p->layer && p->layer->encoding == SST_USDA && *bytes != '#' ? 3 : 0;
        sst_package_add(writer, it.name, bytes + skipped, size - skipped);
        return true;
    }

    // The layer that was read may be in use, so a second one is changed.
    sst_layer *copy = sst_layer_parse(p->context, it.asset->name, bytes, size, false);
    p->rewriting = true;
    sst_layer_visit_assets(copy, visit, p);
    bool fine = add_written(writer, it.name, copy, copy->encoding);
    sst_layer_destroy(copy);
    return fine;
}

static void place(packer *p, member it)
{
    sst_word *known = it.asset ? sst_map_at(&p->included, SST_KEY(it.asset), 0) : &(sst_word){0};
    if (!known->constant && take_name(p, it.name)) {
        known->constant = it.name;
        SST_PUSH(&p->members, it);
    }
}

static void list_first_members(packer *p, const char *output, const sst_package_plan *plan)
{
    const sst_asset *origin = sst_assets_origin(p->assets, p->root);
    p->home_package = origin ? origin->package : NULL;
    p->home = plan->top;
    if (!p->home) {
        p->home = sst_file_folder(&p->arena, (origin ? origin : p->assets->root)->path);
    }

    if (origin) {
        include(p, origin);
    } else {
        const char *stem = sst_file_name(output);
        const char *name =
            sst_arena_format(&p->arena, "%.*s.usdc", (int)(strlen(stem) - strlen(".usdz")), stem);
        const char *folder = plan->root_name ? sst_file_folder(&p->arena, plan->root_name) : ".";
        place(p, (member){NULL, sst_file_join(&p->arena, folder, name)});
    }

    for (size_t i = 0; i < plan->placed_count; i++) {
        place(p, plan->placed[i]);
    }

    // What a package holds stays in it, whether or not a layer names it.
    const sst_package *package =
        p->home_package ? sst_assets_package(p->assets, p->home_package) : NULL;
    for (size_t i = 0; package && i < package->count; i++) {
        include(p, sst_assets_member(p->assets, p->home_package, package->members[i].name));
    }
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

    packer p = {.assets = assets, .context = root->context, .root = root};
    sst_package_writer writer = {.output = &output};
    size_t errors = findings->errors;
    bool whole = true;
    list_first_members(&p, path, plan);
    for (size_t i = 0; i < p.members.count; i++) {
        whole &= add_member(&p, &writer, p.members.items[i]);
    }

    if (!sst_package_finish(&writer)) {
        sst_report(findings, &sst_rule_limit, (sst_location){0}, NULL,
                   "a package may hold 4 GiB in 65,535 files");
        whole = false;
    }

    free(p.members.items);
    sst_map_free(&p.included);
    sst_map_free(&p.folders);
    sst_map_free(&p.taken_names);
    sst_arena_free(&p.arena);
    sst_status status = findings->errors == errors ? SST_OK : SST_ERROR_INPUT;
    if (!whole || (status && !plan->keep_going)) {
        sst_output_discard(&output);
        return SST_ERROR_INPUT;
    }
    error = sst_output_commit(&output);
    return error ? sst_report_io(findings, "write", path, error) : status;
}
