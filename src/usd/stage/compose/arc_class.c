// Inherits and specializes. Both stay live across other arcs: a class that a referenced asset names
// is also sought, by implication, in each layer stack on the way back to the stage's.
#include "usd/stage/compose/indexer.h"

static bool has_classes(sst_node *node)
{
    for (const sst_node *child = sst_node_lifted(node)->first_child; child; child = child->next) {
        if (sst_arc_is_class(child->kind)) {
            return true;
        }
    }
    return false;
}

// The child of `parent` that already is the given arc. Under a relocate, paths do not tell.
static sst_node *find_twin(const sst_indexer *indexer, const sst_new_arc *arc, int descent)
{
    const sst_node *parent = arc->parent;
    sst_arc_kind above =
        parent->parent || !indexer->outer ? parent->kind : indexer->outer_arc->kind;
    for (sst_node *child = parent->first_child; child; child = child->next) {
        indexer->composer->work++;
        if (above == SST_ARC_RELOCATE
                ? child->kind == arc->kind && child->to_parent == arc->mapping &&
                      sst_node_descent(child->origin) == descent
                : child->stack == arc->stack && child->path == arc->path) {
            return child;
        }
    }
    return NULL;
}

// A class implied under a relocate, at the very same place, is only there to be implied further.
static bool only_passes_through(const sst_node *node)
{
    return node->parent != node->origin && node->parent->kind == SST_ARC_RELOCATE &&
           node->parent->stack == node->stack && node->parent->path == node->path;
}

static sst_node *lift(sst_indexer *indexer, sst_node *stand_in)
{
    sst_new_arc arc = {.kind = SST_ARC_SPECIALIZE,
                       .parent = indexer->graph.root,
                       .origin = stand_in,
                       .stack = stand_in->stack,
                       .path = stand_in->path,
                       .mapping = stand_in->to_root,
                       .retiming = sst_node_retiming(stand_in, NULL),
                       .where = stand_in->route->where,
                       .position = stand_in->position,
                       .with_ancestors = stand_in->path->depth > 1,
                       .only_if_new = true};
    sst_node *twin = find_twin(indexer, &arc, sst_node_descent(stand_in));
    return twin ? twin : sst_add_arc(indexer, arc);
}

void sst_lift_specializes(sst_indexer *indexer, sst_node *top)
{
    for (sst_node *node = top; node;) {
        bool skipped = only_passes_through(node);
        if (!skipped && node->kind == SST_ARC_SPECIALIZE && node->parent->parent) {
            lift(indexer, node);
        }
        node = sst_node_walk(node, top, !skipped);
    }
}

// Where the class is in the parent's layer stack, inside whatever variant the parent is in.
static const sst_path *class_path(const sst_stage *stage, const sst_new_arc *arc)
{
    const sst_path *variant = arc->parent->path;
    const sst_path *path =
        sst_unmap_path(stage, arc->mapping, sst_path_without_variants(stage->context, variant));
    if (!path || !variant->in_variant) {
        return path;
    }
    while (variant->kind != SST_PATH_VARIANT) {
        variant = variant->parent;
    }
    const sst_path *owner = sst_path_without_variants(stage->context, variant);
    return sst_path_within(path, owner) ? sst_path_rebase(stage->context, path, owner, variant)
                                        : path;
}

static sst_node *add_class(sst_indexer *indexer, sst_new_arc arc)
{
    arc.stack = arc.parent->stack;
    arc.path = class_path(indexer->stage, &arc);
    arc.retiming = SST_NO_RETIMING;
    sst_node *twin = arc.path ? find_twin(indexer, &arc, sst_node_descent(arc.origin)) : NULL;
    if (twin || !arc.path) {
        return twin;
    }
    if (arc.kind == SST_ARC_SPECIALIZE && (arc.parent->parent || indexer->outer)) {
        arc.silent = true;
        sst_node *stand_in = sst_add_arc(indexer, arc);
        if (!stand_in || indexer->outer || only_passes_through(stand_in)) {
            return stand_in;
        }

        sst_node *lifted = lift(indexer, stand_in);

        // A stand-in's implications come with its copy. Where another arc has lifted the same
        // class already there is no new copy, but this one may still be implied elsewhere.
        if (!lifted || lifted->origin != stand_in) {
            sst_queue_implications(indexer, stand_in);
        }
        return lifted;
    }

    // An implied class that lands where it came from adds nothing, but may be implied further.
    arc.silent = arc.path == arc.parent->path ||
                 (arc.origin != arc.parent && arc.origin->stack == arc.stack &&
                  arc.origin->path == arc.path);
    arc.only_if_new = !arc.silent;
    arc.with_ancestors = !arc.silent && arc.path->depth > 1;
    return sst_add_arc(indexer, arc);
}

void sst_follow_classes(sst_indexer *indexer, sst_node *node, sst_arc_kind kind)
{
    sst_listing classes =
        sst_compose_list(node->specs, sst_node_speaks(node) ? node->spec_count : 0,
                         kind == SST_ARC_INHERIT ? sst_key_inheritPaths : sst_key_specializes,
                         SST_TYPE_PATH, NULL, NULL);
    for (uint32_t i = 0; i < classes.count; i++) {
        const sst_listed *listed = &classes.items[i];
        const sst_path *target = *(const sst_path *const *)listed->item;
        const sst_layer *layer = ((const sst_stacked_layer *)listed->owner)->layer;
        add_class(indexer,
                  (sst_new_arc){.kind = kind,
                                .parent = node,
                                .origin = node,
                                .mapping = sst_mapping_widen(
                                    indexer->stage, sst_arc_mapping(indexer, target, node)),
                                .where = sst_layer_at(layer, listed->offset),
                                .position = i});
    }
    free(classes.items);
}

// The node from which a new class must be implied: the prim at the top of its chain of classes.
static sst_node *instance_of(sst_node *node)
{
    while (sst_arc_is_class(node->kind)) {
        const sst_node *first = sst_node_first_class(node);
        node = sst_node_stand_in(first->parent);
        if (sst_arc_is_class(node->kind) &&
            sst_path_within(first->path, sst_node_arc_target(node))) {
            break;
        }
    }
    return node;
}

void sst_queue_implications(sst_indexer *indexer, sst_node *node)
{
    if (sst_arc_is_class(node->kind) || has_classes(node)) {
        sst_add_task(indexer,
                     (sst_task){.kind = SST_TASK_IMPLY_CLASSES, .node = instance_of(node)});
    }
    if (!indexer->outer && node->first_child) {
        sst_add_task(indexer, (sst_task){.kind = SST_TASK_LIFT_SPECIALIZES, .node = node});
    }
}

// Gives `to` the classes that `from` has, as `transfer` carries them from one place to the other.
static void imply(sst_indexer *indexer, sst_node *to, sst_node *from, const sst_mapping *transfer,
                  bool outermost)
{
    const sst_stage *stage = indexer->stage;
    if (to->kind == SST_ARC_RELOCATE) {
        imply(indexer, to->parent, from,
              sst_mapping_then(stage, transfer, sst_mapping_widen(stage, to->to_parent)),
              outermost);
        sst_add_task(indexer, (sst_task){.kind = SST_TASK_IMPLY_CLASSES, .node = to});
        return;
    }

    // Adding arcs may reorder the list being read.
    SST_VECTOR(sst_node *) classes = {0};
    for (sst_node *child = sst_node_lifted(from)->first_child; child; child = child->next) {
        // A class's own classes are implied along with it, not to the prim that inherits it.
        bool own = outermost && sst_arc_is_class(from->kind) &&
                   sst_node_descent(from) == sst_node_descent(child);
        if (sst_arc_is_class(child->kind) && !own) {
            SST_PUSH(&classes, child);
        }
    }

    for (size_t i = 0; i < classes.count; i++) {
        sst_node *class = classes.items[i];
        if (!sst_composer_spend(indexer->composer, 32 + transfer->count * transfer->count,
                                class->route->where)) {
            break;
        }

        const sst_mapping *back =
            sst_mapping_then(stage, sst_mapping_inverse(stage, transfer), class->to_parent);
        const sst_mapping *mapping =
            sst_mapping_widen(stage, sst_mapping_then(stage, back, transfer));
        sst_node *parent = sst_node_lifted(to);
        sst_node *implied = parent->first_child;
        while (implied && (implied->origin != class || implied->to_parent != mapping ||
                           sst_node_is_lifted(implied))) {
            implied = implied->next;
        }

        implied = implied ? implied
                          : add_class(indexer, (sst_new_arc){.kind = class->kind,
                                                             .parent = parent,
                                                             .origin = class,
                                                             .mapping = mapping,
                                                             .where = class->route->where,
                                                             .position = class->position});
        if (implied && has_classes(class)) {
            const sst_mapping *carried = sst_mapping_then(stage, class->to_parent, transfer);
            imply(indexer, implied, class,
                  sst_mapping_then(stage, carried, sst_mapping_inverse(stage, mapping)), false);
        }
    }
    free((void *)classes.items);
}

void sst_imply_classes(sst_indexer *indexer, sst_node *node)
{
    if (node->parent && has_classes(node)) {
        imply(indexer, node->parent, node, sst_mapping_widen(indexer->stage, node->to_parent),
              true);
    }
}
