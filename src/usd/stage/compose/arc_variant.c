// Variant sets, and which variant of each is selected.
#include "usd/stage/compose/indexer.h"
#include "usd/stage/compose/variables.h"

typedef struct {
    sst_indexer *indexer;
    sst_name set;
    sst_name selection;
    sst_location where;
} search;

// Looks in one node, where the prim that has the set is at `path`.
typedef bool finder(search *s, const sst_node *node, const sst_path *path);

static bool speaks_at(const sst_node *node, const sst_path *path)
{
    return !node->silenced_from || node->silenced_from > path->depth;
}

// The node's specs at another path of its layer stack.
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
                          sst_task_kind kind)
{
    sst_arena mark = indexer->composer->scratch;
    sst_node place = moved_to(indexer, node, path);
    sst_listing sets = sst_compose_list(place.specs, place.spec_count, sst_key_variantSetNames,
                                        SST_TYPE_STRING, NULL, NULL);
    sst_arena_rewind(&indexer->composer->scratch, mark);
    for (uint32_t i = 0; i < sets.count; i++) {
        sst_add_task(indexer,
                     (sst_task){kind, node, *(const sst_name *)sets.items[i].item, path, i});
    }
    free(sets.items);
}

void sst_queue_variants(sst_indexer *indexer, sst_node *node, bool ancestral)
{
    if (!ancestral) {
        if (sst_node_speaks(node)) {
            queue_sets_at(indexer, node, node->path, SST_TASK_VARIANT);
        }
        return;
    }

    for (const sst_path *path = node->path->parent; path && path->depth; path = path->parent) {
        if (speaks_at(node, path)) {
            queue_sets_at(indexer, node, path, SST_TASK_ANCESTRAL_VARIANT);
            if (path->kind == SST_PATH_VARIANT) {
                break; // The sets further up led here.
            }
        }
    }
}

// A set of that name that was already decided for the same prim decides this one too.
static bool find_decided(search *s, const sst_node *node, const sst_path *path)
{
    const sst_path *variant = node->kind == SST_ARC_VARIANT ? sst_node_arc_target(node) : NULL;
    if (!variant || variant->kind != SST_PATH_VARIANT || variant->name != s->set ||
        sst_path_prim(variant) != path) {
        return false;
    }
    s->selection = variant->selection;
    s->where = node->route->where;
    return true;
}

static bool find_authored(search *s, const sst_node *node, const sst_path *path)
{
    sst_context *context = s->indexer->stage->context;
    if (!speaks_at(node, path)) {
        return false;
    }
    if (node->kind == SST_ARC_VARIANT) {
        const sst_path *variant = sst_node_arc_target(node);
        const sst_path *owner = sst_path_without_variants(context, variant);
        path = sst_path_within(path, owner) ? sst_path_rebase(context, path, owner, variant) : path;
    }

    sst_arena mark = s->indexer->composer->scratch;
    sst_node place = path ? moved_to(s->indexer, node, path) : (sst_node){0};
    for (size_t i = 0; i < place.spec_count && !s->selection; i++) {
        const sst_field *field = sst_spec_field(place.specs[i].spec, sst_key_variantSelection);
        sst_name text = field ? sst_value_text(sst_dictionary_get(field->value, s->set)) : NULL;
        if (text) {
            s->where = sst_layer_at(place.specs[i].in->layer, field->offset);
            s->selection = sst_expand_variables(context, text, node->stack->variables, s->where,
                                                s->indexer->prim);
        }
    }
    sst_arena_rewind(&s->indexer->composer->scratch, mark);
    return s->selection != NULL;
}

// Strongest first, through all the nodes in which the prim has a path.
static bool search_under(search *s, finder *find, const sst_node *node, const sst_path *path)
{
    s->indexer->composer->work += 2;
    if (find(s, node, path)) {
        return true;
    }
    for (const sst_node *child = node->first_child; child; child = child->next) {
        const sst_path *inner = sst_unmap_path(s->indexer->stage, child->to_parent, path);
        if (inner && search_under(s, find, child, inner)) {
            return true;
        }
    }
    return false;
}

// Takes the node and the path as near to the root as the path can go.
static const sst_node *outermost(const sst_stage *stage, const sst_node *node,
                                 const sst_path **path)
{
    const sst_path *at_root = sst_map_path(stage, node->to_root, *path);
    for (; node->parent; node = node->parent) {
        const sst_path *outer = at_root ? at_root : sst_map_path(stage, node->to_parent, *path);
        if (!outer) {
            break;
        }
        *path = outer;
    }

    const sst_path *target = sst_node_arc_target(node);
    const sst_path *plain = sst_path_without_variants(stage->context, target);
    const sst_path *inside = sst_path_within(*path, plain)
                                 ? sst_path_rebase(stage->context, *path, plain, target)
                                 : NULL;
    *path = inside ? inside : *path;
    return node;
}

static bool is_under_new_class(const sst_node *node)
{
    while (node &&
           !(sst_arc_is_class(node->kind) && !sst_node_descent(node) && sst_node_speaks(node))) {
        node = node->parent;
    }
    return node != NULL;
}

void sst_follow_variant(sst_indexer *indexer, const sst_task *task)
{
    sst_context *context = indexer->stage->context;
    sst_node *node = task->node;
    if (!speaks_at(node, task->set_path)) {
        return;
    }

    search s = {.indexer = indexer, .set = task->set};
    const sst_path *path = sst_path_without_variants(context, task->set_path);
    const sst_node *top = outermost(indexer->stage, node, &path);
    if (!(search_under(&s, find_decided, top, path) ||
          search_under(&s, find_authored, top, path)) ||
        !*s.selection) {
        SST_PUSH(&indexer->unselected, *task);
        return;
    }

    bool ancestral = task->kind == SST_TASK_ANCESTRAL_VARIANT;
    const sst_path *variant = sst_path_select(context, task->set_path, task->set, s.selection);
    sst_new_arc arc = {.kind = SST_ARC_VARIANT,
                       .parent = node,
                       .origin = node,
                       .stack = node->stack,
                       .path = sst_path_rebase(context, node->path, task->set_path, variant),
                       .mapping = &sst_identity,
                       .retiming = SST_NO_RETIMING,
                       .where = s.where,
                       .position = task->position,
                       .authored_on = task->set_path,
                       .with_ancestors = ancestral,
                       .only_if_new = ancestral && is_under_new_class(node)};
    if (sst_add_arc(indexer, arc)) {
        while (indexer->unselected.count) {
            sst_add_task(indexer, indexer->unselected.items[--indexer->unselected.count]);
        }
    }
}
