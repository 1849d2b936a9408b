// Relocates: a prim at a target takes its opinions from the source, where none may remain.
#include "usd/stage/compose/indexer.h"
#include "usd/stage/rules.h"

// Makes every node of a subtree inert, at every depth.
static void elide_subtree(sst_node *top)
{
    SST_EACH_NODE(node, top)
    {
        node->inert_from = 1;
    }
}

static sst_new_arc relocate_arc(sst_node *parent, sst_node *origin, const sst_path *source,
                                sst_location where)
{
    return (sst_new_arc){.kind = SST_ARC_RELOCATE,
                         .parent = parent,
                         .origin = origin,
                         .stack = parent->stack,
                         .path = source,
                         .map = &sst_identity_map,
                         .retiming = SST_NO_RETIMING,
                         .where = where,
                         .inert = true};
}

void sst_follow_relocate(sst_indexer *indexer, sst_node *node)
{
    indexer->composer->work += node->stack->relocation_count / 8;
    const sst_relocation *relocation = sst_relocation_to(node->stack, node->path);
    if (!relocation || !sst_node_contributes(node)) {
        return;
    }

    // The relocate replaces whatever the ancestors' arcs had at the target, except for variants.
    for (sst_node *child = node->first_child; child; child = child->next) {
        if (child->kind != SST_ARC_VARIANT) {
            elide_subtree(child);
        }
    }

    sst_new_arc arc = relocate_arc(node, node, relocation->source, relocation->where);
    arc.ancestral_opinions = true;
    sst_node *source = sst_add_arc(indexer, arc);
    if (!source) {
        return;
    }

    for (size_t i = 0; i < source->spec_count; i++) {
        sst_index_report(
            indexer, &sst_rule_bad_relocate,
            sst_layer_at(source->specs[i].stacked->layer, source->specs[i].spec->offset),
            "this opinion is ignored: <%s> has been relocated",
            sst_path_text(indexer->stage->context, relocation->source));
    }

    // What other relocates took from under the source belongs to their own targets.
    for (sst_node *below = sst_node_walk(source, source, true); below;) {
        bool relocate = below->kind == SST_ARC_RELOCATE;
        bool moved = !relocate && sst_node_contributes(below) &&
                     sst_relocation_from(below->stack, below->path);
        if (moved) {
            elide_subtree(below);
        }
        below = sst_node_walk(below, source, !relocate && !moved);
    }
}

// The source is marked in the next layer stack out, so that classes can be implied through it.
void sst_imply_relocate(sst_indexer *indexer, sst_node *node)
{
    sst_node *outer = node->parent->parent;
    const sst_path *source =
        sst_map_source_to_target(indexer->stage, node->parent->to_parent, node->path);
    if (node->due_to_ancestor || !outer || !source) {
        return;
    }

    for (const sst_node *child = outer->first_child; child; child = child->next) {
        if (child->kind == SST_ARC_RELOCATE && child->path == source) {
            return;
        }
    }
    sst_add_arc(indexer, relocate_arc(outer, node, source, node->route->where));
}

bool sst_refuse_relocated(sst_indexer *indexer)
{
    sst_context *context = indexer->stage->context;
    SST_EACH_NODE(node, indexer->index.root)
    {
        if (!sst_node_contributes(node) || !sst_relocation_from(node->stack, node->path)) {
            continue;
        }
        if (indexer->outer) {
            sst_index_report(indexer, &sst_rule_bad_relocate, indexer->outer_arc->where,
                             "the %s to <%s> is ignored: <%s> has been relocated",
                             sst_arc_words[indexer->outer_arc->kind],
                             sst_path_text(context, indexer->outer_arc->path),
                             sst_path_text(context, node->path));
        }

        elide_subtree(indexer->index.root);
        indexer->index.root->inert_from = indexer->index.root->path->depth;
        return true;
    }
    return false;
}
