#include "usd/stage/compose/prim_index.h"

const char *const sst_arc_words[] = {"local",     "inherit", "variant",   "relocate",
                                     "reference", "payload", "specialize"};

const sst_path *sst_node_path_at_introduction(const sst_node *node)
{
    const sst_path *path = node->path;
    for (int depth_below = sst_node_depth_below_introduction(node);
         depth_below > 0 && path->prim_depth; depth_below--) {
        path = sst_path_prim(path)->parent;
    }
    return path;
}

bool sst_node_is_propagated(const sst_node *node)
{
    return node->kind == SST_ARC_SPECIALIZE && !node->parent->parent &&
           node->stack == node->origin->stack && node->path == node->origin->path &&
           node->origin != node->parent;
}

sst_node *sst_node_propagated(sst_node *node)
{
    if (node->kind != SST_ARC_SPECIALIZE) {
        return node;
    }

    const sst_node *root = node;
    while (root->parent) {
        root = root->parent;
    }
    for (sst_node *child = root->first_child; child; child = child->next) {
        if (child->origin == node && sst_node_is_propagated(child)) {
            return child;
        }
    }
    return node;
}

sst_node *sst_node_first_class(sst_node *node)
{
    node = sst_node_placeholder(node);
    int depth_below = sst_node_depth_below_introduction(node);
    for (sst_node *above = sst_node_placeholder(node->parent);
         sst_arc_is_class(above->kind) && sst_node_depth_below_introduction(above) == depth_below;
         above = sst_node_placeholder(above->parent)) {
        node = above;
    }
    return node;
}

void sst_node_find_specs(sst_node *node, sst_arena *arena)
{
    const sst_layer_stack *stack = node->stack;
    sst_arena mark = *arena;
    sst_placed_spec *specs = sst_arena_take(arena, stack->count * sizeof *specs);
    node->spec_count = 0;
    for (const sst_stacked_layer *stacked = stack->layers; stacked < stack->layers + stack->count;
         stacked++) {
        const sst_spec *spec = sst_layer_find(stacked->layer, node->path);
        if (spec) {
            specs[node->spec_count++] = (sst_placed_spec){spec, stacked};
        }
    }

    // Give back the room for the layers that have nothing here.
    if (mark.chunks == arena->chunks) {
        arena->next = (char *)(specs + node->spec_count);
    }
    node->specs = specs;
}

sst_prim_index sst_prim_index_start(sst_arena *arena, const sst_layer_stack *stack,
                                    const sst_path *path, const sst_route *route)
{
    sst_node *root = sst_arena_take(arena, sizeof *root);
    *root = (sst_node){.stack = stack,
                       .path = path,
                       .to_parent = &sst_identity_map,
                       .to_root = &sst_identity_map,
                       .retiming = SST_NO_RETIMING,
                       .route = route};
    sst_node_find_specs(root, arena);
    return (sst_prim_index){.root = root, .count = 1};
}

// Moves a node down to the site of a child prim.
static void descend(sst_context *context, sst_arena *arena, sst_node *node, sst_name child)
{
    sst_placed_spec *specs = sst_arena_take(arena, node->spec_count * sizeof *specs);
    uint32_t count = 0;
    for (const sst_placed_spec *placed = node->specs; placed < node->specs + node->spec_count;
         placed++) {
        const sst_spec *spec = sst_spec_find(placed->spec, SST_CHILDREN, child);
        if (spec) {
            specs[count++] = (sst_placed_spec){spec, placed->stacked};
        }
    }

    node->specs = specs;
    node->spec_count = count;
    node->path = sst_path_append(context, node->path, SST_PATH_PRIM, child);
    node->due_to_ancestor = node->parent != NULL;
}

static const sst_node *first_kept(const sst_node *node)
{
    while (node && node->culled) {
        node = node->next;
    }
    return node;
}

sst_prim_index sst_prim_index_copy(sst_context *context, sst_arena *arena,
                                   const sst_prim_index *index, sst_name child)
{
    // Number the nodes that are kept, in their old order. `places` maps old serials to new ones.
    const sst_node **kept = (const sst_node **)sst_arena_zeroed(arena, index->count, sizeof *kept);
    uint32_t *places = sst_arena_take(arena, index->count * sizeof *places);
    for (const sst_node *node = index->root; node;
         node = sst_node_walk(node, index->root, !node->culled)) {
        kept[node->serial] = node->culled ? NULL : node;
    }

    uint32_t count = 0;
    for (uint32_t i = 0; i < index->count; i++) {
        places[i] = count;
        kept[count] = kept[i];
        count += kept[i] != NULL;
    }

    // Copy those nodes, and point their links at the copies.
    sst_node *nodes = sst_arena_take(arena, count * sizeof *nodes);
    for (uint32_t i = 0; i < count; i++) {
        const sst_node *old = kept[i];
        const sst_node *first_child = first_kept(old->first_child);
        const sst_node *next = first_kept(old->next);
        nodes[i] = *old;
        nodes[i].serial = i;
        nodes[i].parent = old->parent ? &nodes[places[old->parent->serial]] : NULL;
        nodes[i].origin = old->parent ? &nodes[places[old->origin->serial]] : NULL;
        nodes[i].first_child = first_child ? &nodes[places[first_child->serial]] : NULL;
        nodes[i].next = next ? &nodes[places[next->serial]] : NULL;
        if (child) {
            descend(context, arena, &nodes[i], child);
        } else {
            nodes[i].specs =
                sst_arena_copy(arena, old->specs, old->spec_count * sizeof *old->specs);
        }
    }
    return (sst_prim_index){.root = nodes, .count = count};
}

// Whether the node must be kept for its own sake: its arc is new, or it has opinions.
static bool matters(const sst_prim_index *index, const sst_node *node)
{
    if (!sst_node_depth_below_introduction(node) ||
        (node->spec_count && sst_node_contributes(node))) {
        return true;
    }

    // OpenUSD also keeps an inherit in the root layer stack whose class is not a root prim.
    const sst_node *authored = node;
    while (authored->origin != authored->parent) {
        authored = authored->origin;
    }
    return node->kind == SST_ARC_INHERIT && node->stack == index->root->stack &&
           sst_node_path_at_introduction(authored)->depth > 1;
}

// Strength is decided by origins, so the origin of a kept node is kept too, but made inert.
static void keep_origin(sst_node *node)
{
    for (; node && node->culled; node = node->parent) {
        node->culled = false;
        if (sst_node_contributes(node)) {
            node->inert_from = node->path->depth;
        }
        if (node->origin != node->parent) {
            keep_origin(node->origin);
        }
    }
}

void sst_prim_index_cull(sst_prim_index *index)
{
    // Keep each node that matters, with its ancestors.
    uint32_t serial = 0;
    SST_EACH_NODE(node, index->root)
    {
        node->serial = serial++;
        node->culled = true;
        if (matters(index, node)) {
            for (sst_node *kept = node; kept && kept->culled; kept = kept->parent) {
                kept->culled = false;
            }
        }
    }

    SST_EACH_NODE(node, index->root)
    {
        if (!node->culled) {
            keep_origin(node->origin);
        }
    }
}

bool sst_node_is_shareable(const sst_node *node)
{
    const sst_node *direct = node;
    while (direct->parent && direct->due_to_ancestor) {
        direct = direct->parent;
    }
    return direct->parent && node->spec_count && !node->culled;
}

bool sst_prim_index_is_instance(const sst_prim_index *index)
{
    sst_value instanceable = {0};
    bool has_shareable = false;
    SST_EACH_NODE(node, index->root)
    {
        for (size_t i = 0; i < node->spec_count && sst_node_contributes(node) && !instanceable.type;
             i++) {
            instanceable = sst_spec_get(node->specs[i].spec, sst_key_instanceable);
        }
        has_shareable = has_shareable || sst_node_is_shareable(node);
    }
    return has_shareable && sst_value_real(instanceable, 0) != 0;
}

void sst_prim_index_keep_shareable(sst_prim_index *index)
{
    for (sst_node *node = index->root; node;) {
        bool shareable = sst_node_is_shareable(node);
        if (!shareable && sst_node_contributes(node)) {
            node->inert_from = node->path->depth;
        }
        node = sst_node_walk(node, index->root, !shareable);
    }
}
