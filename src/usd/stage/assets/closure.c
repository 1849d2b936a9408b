#include "usd/stage/assets/closure.h"

#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/resolve/clips.h"

// A layer that is yet to be searched, with the expression variables of those that led to it.
typedef struct {
    const sst_asset *asset;
    sst_value variables;
} pending_layer;

typedef struct {
    const sst_closure_visitor *visitor;
    sst_assets *given;
    sst_assets *quiet; // A second cache, whose findings nobody hears. All assets below are its.
    sst_arena arena;
    SST_VECTOR(pending_layer) pending;
    sst_map queued, resolved;
    pending_layer current;
} walker;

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

static void reach(walker *self, const sst_asset *asset, sst_value variables)
{
    if (!sst_map_add(&self->queued, SST_KEY(asset), 0)) {
        return;
    }
    const sst_asset *on_disk = asset;
    while (on_disk->package) {
        on_disk = on_disk->package;
    }
    self->visitor->file(self->visitor->user, on_disk->path);

    // The root is read as a layer whatever its name.
    if (sst_is_layer_name(asset->path) || asset == self->quiet->root) {
        SST_PUSH(&self->pending, (pending_layer){asset, variables});
    }
}

static void follow(walker *self, const sst_asset_use *use, sst_name path)
{
    sst_word *known = sst_map_at(&self->resolved, SST_KEY(self->current.asset), SST_KEY(path));
    if (!known->constant) {
        sst_resolved found = sst_assets_resolve_from(self->quiet, self->current.asset, path);
        known->constant = sst_arena_copy(&self->arena, &found, sizeof found);
    }
    const sst_asset *asset = ((const sst_resolved *)known->constant)->asset;
    if (asset) {
        reach(self, asset, self->current.variables);
        self->visitor->use(self->visitor->user, use, asset);
    }
}

static sst_name visit_use(void *user, const sst_asset_use *use)
{
    walker *self = user;
    sst_context *context = self->quiet->context;
    sst_name path = sst_expand_variables(context, use->path, self->current.variables,
                                         (sst_location){0}, &sst_root_path);

    // An assetInfo says where the asset comes from. Nothing reads that file on its account.
    if (use->is_deletion || sst_equal(use->key, "assetInfo") || !path || !*path) {
        return use->path;
    }

    sst_series series = {0};
    if (!sst_series_of(context, use, path, &series)) {
        follow(self, use, path);
    }

    for (size_t i = 0; i < series.count; i++) {
        follow(self, use, series.items[i]);
    }
    free((void *)series.items);
    return use->path;
}

static void search(walker *self, pending_layer it)
{
    if (sst_has_extension(it.asset->path, ".usdz")) {
        const sst_package *package = sst_assets_package(self->quiet, it.asset);
        if (package) {
            reach(self, sst_assets_member(self->quiet, it.asset, package->members[0].name),
                  it.variables);
        }
        return;
    }

    const sst_layer *layer = sst_assets_parsed(self->given, it.asset);
    if (!layer) {
        layer = sst_assets_layer(self->quiet, it.asset);
    }
    if (layer) {
        it.variables = sst_dictionary_over(&self->arena, it.variables,
                                           sst_spec_get(layer->root, sst_key_expressionVariables));
        self->current = it;
        self->visitor->layer(self->visitor->user, layer, it.asset);
        sst_layer_visit_assets((sst_layer *)layer, visit_use, self);
    }
}

void sst_closure_walk(sst_assets *assets, const sst_closure_visitor *visitor)
{
    sst_context *context = sst_context_create((sst_sink){0}, assets->context->threads);
    context->loose_separators = true;
    walker self = {.visitor = visitor,
                   .given = assets,
                   .quiet = sst_assets_create(context, assets->root->path, assets->library)};
    self.quiet->scene = assets->scene;
    self.quiet->reader = (sst_file_reader){.miss = visitor->file, .user = visitor->user};

    reach(&self, self.quiet->root, (sst_value){0});
    for (size_t i = 0; i < self.pending.count; i++) {
        search(&self, self.pending.items[i]);
    }

    // Composition may have come to other files, through variables that differ between its arcs.
    pthread_mutex_lock(&assets->lock);
    for (size_t i = 0; i < assets->all.count; i++) {
        if (!assets->all.items[i]->package) {
            visitor->file(visitor->user, assets->all.items[i]->path);
        }
    }

    pthread_mutex_unlock(&assets->lock);

    free(self.pending.items);
    sst_map_free(&self.queued);
    sst_map_free(&self.resolved);
    sst_arena_free(&self.arena);
    sst_assets_destroy(self.quiet);
    sst_context_destroy(context);
}
