#include "usd/stage/assets/closure.h"

#include "base/task.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/resolve/clips.h"

// A layer that is yet to be searched, with the expression variables of the layers that led to it.
typedef struct {
    const sst_asset *asset;
    sst_value variables;
} pending_layer;

typedef struct {
    const sst_closure_visitor *visitor;
    sst_assets *given;
    sst_assets *quiet; // A second cache, which reports nothing and owns the assets below.
    sst_arena arena;
    SST_VECTOR(pending_layer) pending;
    sst_map queued, resolved;
    pending_layer current;
} closure_walker;

bool sst_series_of(sst_context *context, const sst_asset_use *use, const char *path,
                   sst_series *series)
{
    static const char tile_mark[] = "<UDIM>";
    const char *mark = strstr(path, tile_mark);
    sst_text name = {0};
    for (int tile = SST_FIRST_TILE; mark && tile <= SST_LAST_TILE; tile++) {
        name.count = 0;
        sst_text_format(&name, "%.*s%d%s", (int)(mark - path), path, tile,
                        mark + strlen(tile_mark));
        SST_PUSH(series, sst_name_of(context, sst_text_string(&name)));
    }
    free(name.items);

    sst_templated_clips clips = {0};
    sst_clips_from_template(context, use->clip_set, &clips);
    for (size_t i = 0; i < clips.count; i++) {
        SST_PUSH(series, clips.items[i].asset);
    }
    free(clips.items);
    return mark || use->clip_set.type;
}

// Visits the file of an asset, and queues the asset if it is a layer.
static void reach(closure_walker *walker, const sst_asset *asset, sst_value variables)
{
    if (!sst_map_add(&walker->queued, SST_KEY(asset), 0)) {
        return;
    }
    const sst_asset *on_disk = asset;
    while (on_disk->package) {
        on_disk = on_disk->package;
    }
    walker->visitor->file(walker->visitor->user, on_disk->path);

    // The root is read as a layer whatever its name.
    if (sst_is_layer_name(asset->path) || asset == walker->quiet->root) {
        SST_PUSH(&walker->pending, (pending_layer){asset, variables});
    }
}

static void follow(closure_walker *walker, const sst_asset_use *use, sst_name path)
{
    sst_word *known = sst_map_at(&walker->resolved, SST_KEY(walker->current.asset), SST_KEY(path));
    if (!known->constant) {
        sst_resolved found = sst_assets_resolve_from(walker->quiet, walker->current.asset, path);
        known->constant = sst_arena_copy(&walker->arena, &found, sizeof found);
    }
    const sst_asset *asset = ((const sst_resolved *)known->constant)->asset;
    if (asset) {
        reach(walker, asset, walker->current.variables);
        walker->visitor->use(walker->visitor->user, use, asset);
    }
}

static sst_name visit_use(void *user, const sst_asset_use *use)
{
    closure_walker *walker = user;
    sst_context *context = walker->quiet->context;
    sst_name path = sst_expand_variables(context, use->path, walker->current.variables,
                                         (sst_location){0}, &sst_root_path);

    // An assetInfo says where the asset comes from, and causes no file to be read.
    if (use->is_deletion || sst_equal(use->key, "assetInfo") || !path || !*path) {
        return use->path;
    }

    sst_series series = {0};
    if (!sst_series_of(context, use, path, &series)) {
        follow(walker, use, path);
    }
    for (size_t i = 0; i < series.count; i++) {
        follow(walker, use, series.items[i]);
    }
    free((void *)series.items);
    return use->path;
}

static void search(closure_walker *walker, pending_layer pending)
{
    if (sst_has_extension(pending.asset->path, ".usdz")) {
        const sst_package *package = sst_assets_package(walker->quiet, pending.asset);
        if (package) {
            reach(walker, sst_assets_member(walker->quiet, pending.asset, package->members[0].name),
                  pending.variables);
        }
        return;
    }

    // A layer that the stage has parsed is not parsed again.
    const sst_layer *layer = sst_assets_parsed(walker->given, pending.asset);
    if (!layer) {
        layer = sst_assets_layer(walker->quiet, pending.asset);
    }

    // What an imported layer was made from is among the files of the given cache.
    if (layer && !sst_layer_is_imported(layer)) {
        pending.variables =
            sst_dictionary_over(&walker->arena, pending.variables,
                                sst_spec_get(layer->root, sst_key_expressionVariables));
        walker->current = pending;
        walker->visitor->layer(walker->visitor->user, layer, pending.asset);
        sst_layer_visit_assets((sst_layer *)layer, visit_use, walker);
    }
}

void sst_closure_walk(sst_assets *assets, const sst_closure_visitor *visitor)
{
    sst_context *context = sst_context_create((sst_sink){0}, assets->context->threads);
    context->loose_separators = true;
    closure_walker walker = {.visitor = visitor,
                             .given = assets,
                             .quiet =
                                 sst_assets_create(context, assets->root->path, assets->library)};
    walker.quiet->scene = assets->scene;
    walker.quiet->reader = (sst_file_reader){.miss = visitor->file, .user = visitor->user};

    reach(&walker, walker.quiet->root, (sst_value){0});
    for (size_t i = 0; i < walker.pending.count; i++) {
        search(&walker, walker.pending.items[i]);
    }

    // Composition may have come to other files, through variables that differ between its arcs.
    sst_lock(&assets->lock);
    for (size_t i = 0; i < assets->all.count; i++) {
        if (!assets->all.items[i]->package) {
            visitor->file(visitor->user, assets->all.items[i]->path);
        }
    }
    pthread_mutex_unlock(&assets->lock);

    free(walker.pending.items);
    sst_map_free(&walker.queued);
    sst_map_free(&walker.resolved);
    sst_arena_free(&walker.arena);
    sst_assets_destroy(walker.quiet);
    sst_context_destroy(context);
}
