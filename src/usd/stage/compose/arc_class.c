// Inherits and specializes, the class-based arcs. Both stay live across other arcs: a class that a
// referenced asset names is also implied in each layer stack on the way back to the root.
#include "usd/stage/compose/indexer.h"

enum { IMPLIED_CLASS_WORK = 32 };

static bool has_classes(sst_node *node)
{
    for (const sst_node *child = sst_node_propagated(node)->first_child; child;
         child = child->next) {
        if (sst_arc_is_class(child->kind)) {
            return true;
        }
    }
    return false;
}

// The child of the arc's parent that already stands for the arc; NULL where there is none. Under a
// relocate, sites do not tell arcs apart, so map functions are compared instead.
static sst_node *find_matching_child(const sst_indexer *indexer, const sst_new_arc *arc,
                                     int depth_below)
{
    bool under_relocate = sst_arc_kind_of(indexer, arc->parent) == SST_ARC_RELOCATE;
    for (sst_node *child = arc->parent->first_child; child; child = child->next) {
        indexer->composer->work++;
        if (!under_relocate && child->stack == arc->stack && child->path == arc->path) {
            return child;
        }
        if (under_relocate && child->kind == arc->kind && child->to_parent == arc->map &&
            sst_node_depth_below_introduction(child->origin) == depth_below) {
            return child;
        }
    }
    return NULL;
}

// A class implied under a relocate, at the relocate's own site, is there only to be implied
// further.
static bool only_passes_through(const sst_node *node)
{
    return node->parent != node->origin && node->parent->kind == SST_ARC_RELOCATE &&
           node->parent->stack == node->stack && node->parent->path == node->path;
}

// Gives a specializes placeholder its copy under the root, and returns that copy.
static sst_node *propagate(sst_indexer *indexer, sst_node *placeholder)
{
    sst_new_arc arc = {.kind = SST_ARC_SPECIALIZE,
                       .parent = indexer->index.root,
                       .origin = placeholder,
                       .stack = placeholder->stack,
                       .path = placeholder->path,
                       .map = placeholder->to_root,
                       .retiming = sst_node_retiming(placeholder, NULL),
                       .where = placeholder->route->where,
                       .sibling_number = placeholder->sibling_number,
                       .ancestral_opinions = placeholder->path->depth > 1,
                       .skip_duplicates = true};
    sst_node *existing =
        find_matching_child(indexer, &arc, sst_node_depth_below_introduction(placeholder));
    return existing ? existing : sst_add_arc(indexer, arc);
}

void sst_propagate_specializes(sst_indexer *indexer, sst_node *top)
{
    for (sst_node *node = top; node;) {
        bool skipped = only_passes_through(node);
        if (!skipped && node->kind == SST_ARC_SPECIALIZE && node->parent->parent) {
            propagate(indexer, node);
        }
        node = sst_node_walk(node, top, !skipped);
    }
}

// Where the class is in the parent's layer stack, inside whatever variant the parent is in.
static const sst_path *class_path(const sst_stage *stage, const sst_new_arc *arc)
{
    const sst_path *variant = arc->parent->path;
    const sst_path *path = sst_map_target_to_source(
        stage, arc->map, sst_path_without_variants(stage->context, variant));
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

// Adds a specialize that is not directly under the final root: a placeholder, and then its copy.
static sst_node *add_nested_specialize(sst_indexer *indexer, sst_new_arc arc)
{
    arc.inert = true;
    sst_node *placeholder = sst_add_arc(indexer, arc);
    if (!placeholder || indexer->outer || only_passes_through(placeholder)) {
        return placeholder;
    }

    // Implied classes are queued with the copy. Where another arc has propagated the same class
    // already there is no new copy, but this arc may still be implied elsewhere.
    sst_node *propagated = propagate(indexer, placeholder);
    if (!propagated || propagated->origin != placeholder) {
        sst_queue_implied_classes(indexer, placeholder);
    }
    return propagated;
}

// Returns the node that stands for the class, new or not; NULL where the arc was skipped.
static sst_node *add_class(sst_indexer *indexer, sst_new_arc arc)
{
    arc.stack = arc.parent->stack;
    arc.path = class_path(indexer->stage, &arc);
    arc.retiming = SST_NO_RETIMING;
    if (!arc.path) {
        return NULL;
    }

    sst_node *existing =
        find_matching_child(indexer, &arc, sst_node_depth_below_introduction(arc.origin));
    if (existing) {
        return existing;
    }
    if (arc.kind == SST_ARC_SPECIALIZE && (arc.parent->parent || indexer->outer)) {
        return add_nested_specialize(indexer, arc);
    }

    // An implied class that lands where it came from adds nothing, but may be implied further.
    arc.inert = arc.path == arc.parent->path ||
                (arc.origin != arc.parent && arc.origin->stack == arc.stack &&
                 arc.origin->path == arc.path);
    arc.skip_duplicates = !arc.inert;
    arc.ancestral_opinions = !arc.inert && arc.path->depth > 1;
    return sst_add_arc(indexer, arc);
}

void sst_follow_classes(sst_indexer *indexer, sst_node *node, sst_arc_kind kind)
{
    sst_name key = kind == SST_ARC_INHERIT ? sst_key_inheritPaths : sst_key_specializes;
    size_t spec_count = sst_node_contributes(node) ? node->spec_count : 0;
    sst_listing classes = sst_compose_list(node->specs, spec_count, key, SST_TYPE_PATH, NULL, NULL);

    for (uint32_t i = 0; i < classes.count; i++) {
        const sst_listed *listed = &classes.items[i];
        const sst_path *target = *(const sst_path *const *)listed->item;
        const sst_layer *layer = ((const sst_stacked_layer *)listed->owner)->layer;
        add_class(indexer,
                  (sst_new_arc){.kind = kind,
                                .parent = node,
                                .origin = node,
                                .map = sst_map_function_add_root_identity(
                                    indexer->stage, sst_arc_map_function(indexer, target, node)),
                                .where = sst_layer_at(layer, listed->offset),
                                .sibling_number = i});
    }
    free(classes.items);
}

// The node from which a new class must be implied: the prim at the top of its chain of classes.
static sst_node *start_of_implication(sst_node *node)
{
    while (sst_arc_is_class(node->kind)) {
        const sst_node *first = sst_node_first_class(node);
        node = sst_node_placeholder(first->parent);
        if (sst_arc_is_class(node->kind) &&
            sst_path_within(first->path, sst_node_path_at_introduction(node))) {
            break;
        }
    }
    return node;
}

void sst_queue_implied_classes(sst_indexer *indexer, sst_node *node)
{
    if (sst_arc_is_class(node->kind) || has_classes(node)) {
        sst_add_task(indexer, (sst_index_task){.kind = SST_TASK_IMPLY_CLASSES,
                                               .node = start_of_implication(node)});
    }
    if (!indexer->outer && node->first_child) {
        sst_add_task(indexer,
                     (sst_index_task){.kind = SST_TASK_PROPAGATE_SPECIALIZES, .node = node});
    }
}

// Implies the classes of `from` under `to`. `transfer` maps the namespace of `from` to that of
// `to`.
static void imply(sst_indexer *indexer, sst_node *to, sst_node *from,
                  const sst_map_function *transfer, bool outermost)
{
    const sst_stage *stage = indexer->stage;

    // A relocate holds no opinions, so the classes pass on to its parent.
    if (to->kind == SST_ARC_RELOCATE) {
        imply(indexer, to->parent, from,
              sst_map_function_then(stage, transfer,
                                    sst_map_function_add_root_identity(stage, to->to_parent)),
              outermost);
        sst_add_task(indexer, (sst_index_task){.kind = SST_TASK_IMPLY_CLASSES, .node = to});
        return;
    }

    // List the classes first, since adding arcs may reorder the children.
    SST_VECTOR(sst_node *) classes = {0};
    for (sst_node *child = sst_node_propagated(from)->first_child; child; child = child->next) {
        // A class's own classes are implied along with it, not to the prim that inherits it.
        bool own =
            outermost && sst_arc_is_class(from->kind) &&
            sst_node_depth_below_introduction(from) == sst_node_depth_below_introduction(child);
        if (sst_arc_is_class(child->kind) && !own) {
            SST_PUSH(&classes, child);
        }
    }

    for (size_t i = 0; i < classes.count; i++) {
        sst_node *class = classes.items[i];
        if (!sst_composer_spend(indexer->composer,
                                IMPLIED_CLASS_WORK + transfer->count * transfer->count,
                                class->route->where)) {
            break;
        }

        // implied map = transfer o class map o inverse(transfer)
        const sst_map_function *back = sst_map_function_then(
            stage, sst_map_function_inverse(stage, transfer), class->to_parent);
        const sst_map_function *map =
            sst_map_function_add_root_identity(stage, sst_map_function_then(stage, back, transfer));

        // Reuse the node if this class has been implied here before.
        sst_node *parent = sst_node_propagated(to);
        sst_node *implied = parent->first_child;
        while (implied && (implied->origin != class || implied->to_parent != map ||
                           sst_node_is_propagated(implied))) {
            implied = implied->next;
        }
        if (!implied) {
            implied = add_class(indexer, (sst_new_arc){.kind = class->kind,
                                                       .parent = parent,
                                                       .origin = class,
                                                       .map = map,
                                                       .where = class->route->where,
                                                       .sibling_number = class->sibling_number});
        }

        // The classes of the class follow it.
        if (implied && has_classes(class)) {
            const sst_map_function *carried =
                sst_map_function_then(stage, class->to_parent, transfer);
            imply(indexer, implied, class,
                  sst_map_function_then(stage, carried, sst_map_function_inverse(stage, map)),
                  false);
        }
    }
    free((void *)classes.items);
}

void sst_imply_classes(sst_indexer *indexer, sst_node *node)
{
    if (node->parent && has_classes(node)) {
        imply(indexer, node->parent, node,
              sst_map_function_add_root_identity(indexer->stage, node->to_parent), true);
    }
}
