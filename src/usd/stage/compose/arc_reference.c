// References and payloads.
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/indexer.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/rules.h"

// The node whose list of references or payloads is being composed.
typedef struct {
    sst_indexer *indexer;
    const sst_node *node;
    sst_type type;
} reference_site;

// Suggesting a name reads every sibling, so it stops once there are this many errors.
enum { MAX_ERRORS_WITH_SUGGESTIONS = 100 };

// The arc's asset path, with its variables expanded; empty for an internal arc. NULL where the arc
// is to be skipped, because its expression failed or gave nothing.
static sst_name asset_of(const reference_site *site, const sst_layer *layer, const sst_arc *arc)
{
    sst_name asset = sst_expand_variables(site->indexer->stage->context, arc->asset,
                                          site->node->stack->variables,
                                          sst_layer_at(layer, arc->offset), site->indexer->prim);
    return asset && (*asset || !*arc->asset) ? asset : NULL;
}

// Two spellings of one file are one item, so that a stronger layer can delete a weaker one's arc.
static bool identify_reference(void *user, sst_list_edit edit, sst_listed *listed)
{
    (void)edit;
    const reference_site *site = user;
    const sst_layer *layer = ((const sst_stacked_layer *)listed->owner)->layer;
    sst_arc arc = *(const sst_arc *)listed->item;
    arc.asset = asset_of(site, layer, &arc);
    if (arc.asset && *arc.asset) {
        const sst_asset *found =
            sst_assets_resolve(site->indexer->stage->assets, layer, arc.asset).asset;
        if (found) {
            arc.asset = found->name;
        }
    }
    listed->identity = sst_item_identity(site->type, &arc);
    return arc.asset != NULL;
}

// The path on the stage of a node's prim, for the load rules. A node of an inner indexer has no
// such path yet, and takes that of the prim being composed.
static const sst_path *payload_owner(const sst_indexer *indexer, const sst_node *node)
{
    const sst_path *own = sst_path_without_variants(indexer->stage->context, node->path);
    const sst_path *mapped =
        indexer->outer ? NULL : sst_map_source_to_target(indexer->stage, node->to_root, own);
    return mapped ? mapped : indexer->prim;
}

// The nearest rule decides, except that every ancestor of a prim to be loaded is loaded too.
static bool is_loaded(const sst_composition *composition, const sst_path *prim)
{
    const sst_load_rule *nearest = NULL;
    for (const sst_load_rule *rule = composition->load_rules;
         rule < composition->load_rules + composition->load_rule_count; rule++) {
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

static void add_reference(const reference_site *site, sst_new_arc arc, const sst_listed *listed)
{
    sst_indexer *indexer = site->indexer;
    const sst_stacked_layer *source = listed->owner;
    const sst_arc *authored = listed->item;
    const char *arc_word = sst_arc_words[arc.kind];
    sst_name asset = asset_of(site, source->layer, authored);
    SST_ASSERT(asset); // identify_reference has dropped the arcs that have none.
    const sst_layer *layer = arc.stack->root;
    if (*asset) {
        layer = sst_assets_follow(indexer->stage->assets, source->layer, asset, arc_word,
                                  authored->offset, indexer->prim);
    }
    if (!layer) {
        return;
    }

    arc.where = sst_layer_at(source->layer, authored->offset);
    arc.path = authored->prim ? authored->prim : default_prim(layer);
    if (!arc.path) {
        sst_index_report(indexer, &sst_rule_missing_prim, arc.where,
                         "the %s names no prim, and %s has no valid defaultPrim", arc_word,
                         layer->source.name);
        return;
    }

    // An internal arc stays in its layer stack, where paths outside its target keep their meaning.
    arc.map = sst_arc_map_function(indexer, arc.path, arc.parent);
    if (*asset) {
        arc.stack = sst_stack_for_arc(indexer->stage, layer, arc.stack);
    } else {
        arc.map = sst_map_function_add_root_identity(indexer->stage, arc.map);
    }

    arc.retiming = sst_retiming_then(
        sst_arc_retiming(source->layer, authored, *asset ? layer : source->layer, indexer->prim),
        source->retiming);
    arc.ancestral_opinions = arc.path->depth > 1;
    sst_add_arc(indexer, arc);
}

void sst_follow_references(sst_indexer *indexer, sst_node *node, sst_arc_kind kind)
{
    if (!sst_node_contributes(node)) {
        return;
    }

    bool payload = kind == SST_ARC_PAYLOAD;
    sst_name key = payload ? sst_key_payload : sst_key_references;
    reference_site site = {indexer, node, payload ? SST_TYPE_PAYLOAD : SST_TYPE_REFERENCE};
    sst_listing arcs =
        sst_compose_list(node->specs, node->spec_count, key, site.type, identify_reference, &site);

    const sst_composition *composition = indexer->composer->composition;
    if (payload && arcs.count && composition->load_rule_count &&
        !is_loaded(composition, payload_owner(indexer, node))) {
        indexer->index.unloaded = true;
        arcs.count = 0;
    }

    for (uint32_t i = 0; i < arcs.count; i++) {
        sst_new_arc arc = {.kind = kind,
                           .parent = node,
                           .origin = node,
                           .stack = node->stack,
                           .sibling_number = i};
        add_reference(&site, arc, &arcs.items[i]);
    }
    free(arcs.items);
}

static void suggest_prim(const sst_layer_stack *stack, const sst_path *path,
                         sst_suggestion *nearest)
{
    for (size_t i = 0; i < stack->count; i++) {
        const sst_spec *parent = sst_layer_find(stack->layers[i].layer, path->parent);
        for (const sst_spec *sibling = parent ? sst_spec_first(parent, SST_CHILDREN) : NULL;
             sibling; sibling = sibling->next) {
            sst_suggest(nearest, sibling->name);
        }
    }
}

// Reports a reference or a payload whose target has no spec, in its own node or in any below it.
void sst_verify_target(sst_indexer *indexer, sst_node *node)
{
    SST_EACH_NODE(below, node)
    {
        sst_node at_arc = *below;
        if (sst_node_depth_below_introduction(node)) {
            at_arc.path = sst_node_path_at_introduction(below);
            sst_node_find_specs(&at_arc, &indexer->composer->scratch);
        }
        if (at_arc.spec_count) {
            return;
        }
    }

    const sst_path *target = node->route->target;
    sst_suggestion nearest = {.wanted = target->name};
    if (indexer->stage->context->findings.errors < MAX_ERRORS_WITH_SUGGESTIONS) {
        suggest_prim(node->stack, target, &nearest);
    }

    sst_index_report(indexer, &sst_rule_missing_prim, node->route->where,
                     "the %s names <%s>, but %s has no such prim%s", sst_arc_words[node->kind],
                     sst_path_text(indexer->stage->context, target), node->stack->root->source.name,
                     sst_suggestion_text(&nearest).text);
}
