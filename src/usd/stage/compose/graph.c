#include "usd/stage/compose/graph.h"

const char *const sst_arc_words[] = {"local",     "inherit", "variant",   "relocate",
                                     "reference", "payload", "specialize"};

const sst_path *sst_node_arc_target(const sst_node *node)
{
    const sst_path *path = node->path;
    for (int descent = sst_node_descent(node); descent > 0 && path->prim_depth; descent--) {
        path = sst_path_prim(path)->parent;
    }
    return path;
}

bool sst_node_is_lifted(const sst_node *node)
{
    return node->kind == SST_ARC_SPECIALIZE && !node->parent->parent &&
           node->stack == node->origin->stack && node->path == node->origin->path &&
           node->origin != node->parent;
}

sst_node *sst_node_lifted(sst_node *node)
{
    if (node->kind != SST_ARC_SPECIALIZE) {
        return node;
    }
    const sst_node *root = node;
    while (root->parent) {
        root = root->parent;
    }
    for (sst_node *child = root->first_child; child; child = child->next) {
        if (child->origin == node && sst_node_is_lifted(child)) {
            return child;
        }
    }
    return node;
}

sst_node *sst_node_first_class(sst_node *node)
{
    node = sst_node_stand_in(node);
    int descent = sst_node_descent(node);
    for (sst_node *above = sst_node_stand_in(node->parent);
         sst_arc_is_class(above->kind) && sst_node_descent(above) == descent;
         above = sst_node_stand_in(above->parent)) {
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
    for (const sst_stacked_layer *in = stack->layers; in < stack->layers + stack->count; in++) {
        const sst_spec *spec = sst_layer_find(in->layer, node->path);
        if (spec) {
            specs[node->spec_count++] = (sst_placed_spec){spec, in};
        }
    }

    // Give back the room for the layers that have nothing here.
    if (mark.chunks == arena->chunks) {
        arena->next = (char *)(specs + node->spec_count);
    }
    node->specs = specs;
}

sst_graph sst_graph_start(sst_arena *arena, const sst_layer_stack *stack, const sst_path *path,
                          const sst_route *route)
{
    sst_node *root = sst_arena_take(arena, sizeof *root);
    *root = (sst_node){.stack = stack,
                       .path = path,
                       .to_parent = &sst_identity,
                       .to_root = &sst_identity,
                       .retiming = SST_NO_RETIMING,
                       .route = route};
    sst_node_find_specs(root, arena);
    return (sst_graph){.root = root, .count = 1};
}

static void descend(sst_context *context, sst_arena *arena, sst_node *node, sst_name child)
{
    sst_placed_spec *specs = sst_arena_take(arena, node->spec_count * sizeof *specs);
    uint32_t count = 0;
    for (const sst_placed_spec *it = node->specs; it < node->specs + node->spec_count; it++) {
        const sst_spec *spec = sst_spec_find(it->spec, SST_CHILDREN, child);
        if (spec) {
            specs[count++] = (sst_placed_spec){spec, it->in};
        }
    }
    node->specs = specs;
    node->spec_count = count;
    node->path = sst_path_append(context, node->path, SST_PATH_PRIM, child);
    node->from_ancestor = node->parent != NULL;
}

static const sst_node *first_kept(const sst_node *node)
{
    while (node && node->culled) {
        node = node->next;
    }
    return node;
}

sst_graph sst_graph_copy(sst_context *context, sst_arena *arena, const sst_graph *graph,
                         sst_name child)
{
    const sst_node **kept = (const sst_node **)sst_arena_zeroed(arena, graph->count, sizeof *kept);
    uint32_t *places = sst_arena_take(arena, graph->count * sizeof *places);
    for (const sst_node *node = graph->root; node;
         node = sst_node_walk(node, graph->root, !node->culled)) {
        kept[node->serial] = node->culled ? NULL : node;
    }

    uint32_t count = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        places[i] = count;
        kept[count] = kept[i];
        count += kept[i] != NULL;
    }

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
    return (sst_graph){.root = nodes, .count = count};
}

static bool matters(const sst_graph *graph, const sst_node *node)
{
    if (!sst_node_descent(node) || (node->spec_count && sst_node_speaks(node))) {
        return true;
    }
    // As in OpenUSD, so does a class in the stage's own stack that is not a root prim.
    const sst_node *authored = node;
    while (authored->origin != authored->parent) {
        authored = authored->origin;
    }
    return node->kind == SST_ARC_INHERIT && node->stack == graph->root->stack &&
           sst_node_arc_target(authored)->depth > 1;
}

// What stays only because strength is decided by origins has nothing more to say.
static void keep_origin(sst_node *node)
{
    for (; node && node->culled; node = node->parent) {
        node->culled = false;
        node->silenced_from = node->silenced_from ? node->silenced_from : node->path->depth;
        keep_origin(node->origin != node->parent ? node->origin : NULL);
    }
}

void sst_graph_cull(sst_graph *graph)
{
    uint32_t serial = 0;
    SST_EACH_NODE(node, graph->root)
    {
        node->serial = serial++;
        node->culled = true;
        for (sst_node *kept = matters(graph, node) ? node : NULL; kept && kept->culled;
             kept = kept->parent) {
            kept->culled = false;
        }
    }

    SST_EACH_NODE(node, graph->root)
    {
        keep_origin(node->culled ? NULL : node->origin);
    }
}

bool sst_node_is_shareable(const sst_node *node)
{
    const sst_node *direct = node;
    while (direct->parent && direct->from_ancestor) {
        direct = direct->parent;
    }
    return direct->parent && node->spec_count && !node->culled;
}

bool sst_graph_is_instance(const sst_graph *graph)
{
    sst_value instanceable = {0};
    bool has_shareable = false;
    SST_EACH_NODE(node, graph->root)
    {
        for (size_t i = 0; i < node->spec_count && sst_node_speaks(node) && !instanceable.type;
             i++) {
            instanceable = sst_spec_get(node->specs[i].spec, sst_key_instanceable);
        }
        has_shareable = has_shareable || sst_node_is_shareable(node);
    }
    return has_shareable && sst_value_real(instanceable, 0) != 0;
}

void sst_graph_keep_shareable(sst_graph *graph)
{
    for (sst_node *node = graph->root; node;) {
        bool shareable = sst_node_is_shareable(node);
        if (!shareable && sst_node_speaks(node)) {
            node->silenced_from = node->path->depth;
        }
        node = sst_node_walk(node, graph->root, !shareable);
    }
}
