// References and payloads.
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/indexer.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/rules.h"

typedef struct {
    sst_indexer *indexer;
    const sst_node *node;
    sst_type type;
} listing_context;

// NULL where the arc is to be skipped.
static sst_name asset_of(const listing_context *in, const sst_layer *layer, const sst_arc *arc)
{
    sst_name asset =
        sst_expand_variables(in->indexer->stage->context, arc->asset, in->node->stack->variables,
                             sst_layer_at(layer, arc->offset), in->indexer->prim);
    return asset && (*asset || !*arc->asset) ? asset : NULL;
}

// Two spellings of one file are one item, so that a stronger layer can delete a weaker one's arc.
static bool identify(void *user, sst_list_edit edit, sst_listed *listed)
{
    (void)edit;
    const listing_context *in = user;
    const sst_layer *layer = ((const sst_stacked_layer *)listed->owner)->layer;
    sst_arc arc = *(const sst_arc *)listed->item;
    arc.asset = asset_of(in, layer, &arc);
    if (arc.asset && *arc.asset) {
        const sst_asset *found =
            sst_assets_resolve(in->indexer->stage->assets, layer, arc.asset).asset;
        arc.asset = found ? found->name : arc.asset;
    }
    listed->identity = sst_item_identity(in->type, &arc);
    return arc.asset != NULL;
}

// Where a node's prim is on the stage; for one that is only on the way to a target, the prim being
// composed.
static const sst_path *payload_owner(const sst_indexer *indexer, const sst_node *node)
{
    const sst_path *own = sst_path_without_variants(indexer->stage->context, node->path);
    const sst_path *mapped =
        indexer->outer ? NULL : sst_map_path(indexer->stage, node->to_root, own);
    return mapped ? mapped : indexer->prim;
}

// The nearest rule decides, but all that lies above a prim to be loaded is loaded too.
static bool is_loaded(const sst_composition *all, const sst_path *prim)
{
    const sst_load_rule *nearest = NULL;
    for (const sst_load_rule *rule = all->load_rules; rule < all->load_rules + all->load_rule_count;
         rule++) {
        if (rule->load && rule->prim != prim && sst_path_within(rule->prim, prim)) {
            return true;
        }
        if (sst_path_within(prim, rule->prim) &&
            (!nearest || rule->prim->depth >= nearest->prim->depth)) {
            nearest = rule;
        }
    }
    return !nearest || nearest->load;
}

static const sst_path *default_prim(const sst_layer *layer)
{
    sst_name name = sst_value_text(sst_spec_get(layer->root, sst_key_defaultPrim));
    const sst_path *path = name ? sst_path_parse(layer->context, name, &sst_root_path) : NULL;
    return path && path->kind == SST_PATH_PRIM && !path->in_variant ? path : NULL;
}

static void follow(const listing_context *in, sst_new_arc arc, const sst_listed *listed)
{
    sst_indexer *indexer = in->indexer;
    const sst_stacked_layer *source = listed->owner;
    const sst_arc *authored = listed->item;
    const char *word = sst_arc_words[arc.kind];
    sst_name asset = asset_of(in, source->layer, authored);
    const sst_layer *layer = *asset
                                 ? sst_assets_follow(indexer->stage->assets, source->layer, asset,
                                                     word, authored->offset, indexer->prim)
                                 : arc.stack->root;
    if (!layer) {
        return;
    }

    arc.where = sst_layer_at(source->layer, authored->offset);
    arc.path = authored->prim ? authored->prim : default_prim(layer);
    if (!arc.path) {
        sst_index_report(indexer, &sst_rule_missing_prim, arc.where,
                         "the %s names no prim, and %s has no valid defaultPrim", word,
                         layer->source.name);
        return;
    }

    arc.mapping = sst_arc_mapping(indexer, arc.path, arc.parent);
    if (*asset) {
        arc.stack = sst_stack_for_arc(indexer->stage, layer, arc.stack);
    } else {
        arc.mapping = sst_mapping_widen(indexer->stage, arc.mapping);
    }

    arc.retiming = sst_retiming_then(
        sst_arc_retiming(source->layer, authored, *asset ? layer : source->layer, indexer->prim),
        source->retiming);
    arc.with_ancestors = arc.path->depth > 1;
    sst_add_arc(indexer, arc);
}

void sst_follow_references(sst_indexer *indexer, sst_node *node, sst_arc_kind kind)
{
    if (!sst_node_speaks(node)) {
        return;
    }

    bool payload = kind == SST_ARC_PAYLOAD;
    listing_context in = {indexer, node, payload ? SST_TYPE_PAYLOAD : SST_TYPE_REFERENCE};
    sst_listing arcs =
        sst_compose_list(node->specs, node->spec_count,
                         payload ? sst_key_payload : sst_key_references, in.type, identify, &in);
    const sst_composition *all = indexer->composer->all;
    if (payload && arcs.count && all->load_rule_count &&
        !is_loaded(all, payload_owner(indexer, node))) {
        indexer->graph.unloaded = true;
        arcs.count = 0;
    }

    for (uint32_t i = 0; i < arcs.count; i++) {
        sst_new_arc arc = {
            .kind = kind, .parent = node, .origin = node, .stack = node->stack, .position = i};
        follow(&in, arc, &arcs.items[i]);
    }
    free(arcs.items);
}

static void suggest_prim(const sst_layer_stack *stack, const sst_path *path,
                         sst_suggestion *nearest)
{
    for (size_t i = 0; i < stack->count; i++) {
        const sst_spec *parent = sst_layer_find(stack->layers[i].layer, path->parent);
        for (const sst_spec *it = parent ? sst_spec_first(parent, SST_CHILDREN) : NULL; it;
             it = it->next) {
            sst_suggest(nearest, it->name);
        }
    }
}

void sst_verify_target(sst_indexer *indexer, sst_node *node)
{
    SST_EACH_NODE(below, node)
    {
        sst_node at_arc = *below;
        if (sst_node_descent(node)) {
            at_arc.path = sst_node_arc_target(below);
            sst_node_find_specs(&at_arc, &indexer->composer->scratch);
        }
        if (at_arc.spec_count) {
            return;
        }
    }

    const sst_path *target = node->route->target;
    sst_suggestion nearest = {.wanted = target->name};
    if (indexer->stage->context->findings.errors < 100) {
        suggest_prim(node->stack, target, &nearest);
    }

    sst_index_report(indexer, &sst_rule_missing_prim, node->route->where,
                     "the %s names <%s>, but %s has no such prim%s", sst_arc_words[node->kind],
                     sst_path_text(indexer->stage->context, target), node->stack->root->source.name,
                     sst_suggestion_text(&nearest).text);
}
