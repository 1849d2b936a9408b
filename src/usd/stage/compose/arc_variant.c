// Variant sets, and which variant of each is selected.
#include "usd/stage/compose/indexer.h"
#include "usd/stage/compose/variables.h"

// A search of a prim index for the selection of one variant set.
typedef struct {
    sst_indexer *indexer;
    sst_name set;
    sst_name selection;
    sst_location where;
} selection_search;

// Looks for the selection in one node, in whose namespace the prim that has the set is at `path`.
typedef bool selection_finder(selection_search *search, const sst_node *node, const sst_path *path);

static bool contributes_at(const sst_node *node, const sst_path *path)
{
    return !node->inert_from || node->inert_from > path->depth;
}

// A copy of the node with its specs at another path of its layer stack, in the scratch arena.
static sst_node moved_to(const sst_indexer *indexer, const sst_node *node, const sst_path *path)
{
    sst_node moved = *node;
    if (path != node->path) {
        moved.path = path;
        sst_node_find_specs(&moved, &indexer->composer->scratch);
    }
    return moved;
}

static void queue_sets_at(sst_indexer *indexer, sst_node *node, const sst_path *path,
                          sst_index_task_kind kind)
{
    sst_arena mark = indexer->composer->scratch;
    sst_node site = moved_to(indexer, node, path);
    sst_listing sets = sst_compose_list(site.specs, site.spec_count, sst_key_variantSetNames,
                                        SST_TYPE_STRING, NULL, NULL);
    sst_arena_rewind(&indexer->composer->scratch, mark);

    for (uint32_t i = 0; i < sets.count; i++) {
        sst_add_task(indexer,
                     (sst_index_task){kind, node, *(const sst_name *)sets.items[i].item, path, i});
    }
    free(sets.items);
}

void sst_queue_variants(sst_indexer *indexer, sst_node *node, bool ancestral)
{
    if (!ancestral) {
        if (sst_node_contributes(node)) {
            queue_sets_at(indexer, node, node->path, SST_TASK_VARIANT);
        }
        return;
    }

    for (const sst_path *path = node->path->parent; path && path->depth; path = path->parent) {
        if (contributes_at(node, path)) {
            queue_sets_at(indexer, node, path, SST_TASK_ANCESTRAL_VARIANT);
            if (path->kind == SST_PATH_VARIANT) {
                break; // The sets further up led here.
            }
        }
    }
}

// A set of the same name that was already decided for the same prim decides this set too.
static bool find_prior_selection(selection_search *search, const sst_node *node,
                                 const sst_path *path)
{
    if (node->kind != SST_ARC_VARIANT) {
        return false;
    }
    const sst_path *variant = sst_node_path_at_introduction(node);
    if (variant->kind != SST_PATH_VARIANT || variant->name != search->set ||
        sst_path_prim(variant) != path) {
        return false;
    }

    search->selection = variant->selection;
    search->where = node->route->where;
    return true;
}

static bool find_authored_selection(selection_search *search, const sst_node *node,
                                    const sst_path *path)
{
    sst_context *context = search->indexer->stage->context;
    if (!contributes_at(node, path)) {
        return false;
    }

    // The specs of a variant node lie under the variant's path, as in /Prim{set=variant}Child.
    if (node->kind == SST_ARC_VARIANT) {
        const sst_path *variant = sst_node_path_at_introduction(node);
        const sst_path *owner = sst_path_without_variants(context, variant);
        if (sst_path_within(path, owner)) {
            path = sst_path_rebase(context, path, owner, variant);
        }
    }
    if (!path) {
        return false;
    }

    sst_arena mark = search->indexer->composer->scratch;
    sst_node site = moved_to(search->indexer, node, path);
    for (size_t i = 0; i < site.spec_count && !search->selection; i++) {
        const sst_field *field = sst_spec_field(site.specs[i].spec, sst_key_variantSelection);
        sst_name text =
            field ? sst_value_text(sst_dictionary_get(field->value, search->set)) : NULL;
        if (text) {
            search->where = sst_layer_at(site.specs[i].stacked->layer, field->offset);
            search->selection = sst_expand_variables(context, text, node->stack->variables,
                                                     search->where, search->indexer->prim);
        }
    }
    sst_arena_rewind(&search->indexer->composer->scratch, mark);
    return search->selection != NULL;
}

// Strongest first, through all the nodes in which the prim has a path.
static bool search_under(selection_search *search, selection_finder *find, const sst_node *node,
                         const sst_path *path)
{
    search->indexer->composer->work += 2;
    if (find(search, node, path)) {
        return true;
    }
    for (const sst_node *child = node->first_child; child; child = child->next) {
        const sst_path *inner =
            sst_map_target_to_source(search->indexer->stage, child->to_parent, path);
        if (inner && search_under(search, find, child, inner)) {
            return true;
        }
    }
    return false;
}

// Maps *path as near to the root as it can go, and returns the node that it has reached.
static const sst_node *outermost(const sst_stage *stage, const sst_node *node,
                                 const sst_path **path)
{
    const sst_path *at_root = sst_map_source_to_target(stage, node->to_root, *path);
    for (; node->parent; node = node->parent) {
        const sst_path *outer =
            at_root ? at_root : sst_map_source_to_target(stage, node->to_parent, *path);
        if (!outer) {
            break;
        }
        *path = outer;
    }

    // Put back the variant selections that mapping has stripped.
    const sst_path *target = sst_node_path_at_introduction(node);
    const sst_path *plain = sst_path_without_variants(stage->context, target);
    if (sst_path_within(*path, plain)) {
        const sst_path *inside = sst_path_rebase(stage->context, *path, plain, target);
        if (inside) {
            *path = inside;
        }
    }
    return node;
}

// Whether the node lies under a contributing class arc that this very prim introduced.
static bool is_under_new_class(const sst_node *node)
{
    while (node && !(sst_arc_is_class(node->kind) && !sst_node_depth_below_introduction(node) &&
                     sst_node_contributes(node))) {
        node = node->parent;
    }
    return node != NULL;
}

void sst_follow_variant(sst_indexer *indexer, const sst_index_task *task)
{
    sst_context *context = indexer->stage->context;
    sst_node *node = task->node;
    if (!contributes_at(node, task->set_path)) {
        return;
    }

    selection_search search = {.indexer = indexer, .set = task->set};
    const sst_path *path = sst_path_without_variants(context, task->set_path);
    const sst_node *top = outermost(indexer->stage, node, &path);
    bool found = search_under(&search, find_prior_selection, top, path) ||
                 search_under(&search, find_authored_selection, top, path);
    if (!found || !*search.selection) {
        SST_PUSH(&indexer->unselected, *task);
        return;
    }

    bool ancestral = task->kind == SST_TASK_ANCESTRAL_VARIANT;
    const sst_path *variant = sst_path_select(context, task->set_path, task->set, search.selection);
    sst_new_arc arc = {.kind = SST_ARC_VARIANT,
                       .parent = node,
                       .origin = node,
                       .stack = node->stack,
                       .path = sst_path_rebase(context, node->path, task->set_path, variant),
                       .map = &sst_identity_map,
                       .retiming = SST_NO_RETIMING,
                       .where = search.where,
                       .sibling_number = task->position,
                       .authored_on = task->set_path,
                       .ancestral_opinions = ancestral,
                       .skip_duplicates = ancestral && is_under_new_class(node)};

    // The variant may select sets that had no selection, so those are tried again.
    if (sst_add_arc(indexer, arc)) {
        while (indexer->unselected.count) {
            sst_add_task(indexer, indexer->unselected.items[--indexer->unselected.count]);
        }
    }
}
