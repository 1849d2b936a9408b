// The prim index: the composition graph of one prim, as in OpenUSD's PcpPrimIndex.
//
// Each node is a site, that is a path in a layer stack, to which an arc leads. Children are kept
// strongest first, so a walk in preorder is in order of strength. Nodes live in an arena of the
// composing thread, and are dropped once the prim and its descendants have their opinions.
#pragma once

#include "usd/stage/compose/stack.h"

// A prim spec, and the layer of the layer stack that has it.
typedef struct {
    const sst_spec *spec;
    const sst_stacked_layer *stacked;
} sst_placed_spec;

typedef struct sst_node sst_node;
struct sst_node {
    sst_node *parent, *first_child, *next;
    // For an authored arc, the parent. For an implied or propagated arc, the node that it comes
    // from.
    sst_node *origin;

    const sst_layer_stack *stack;
    const sst_path *path;
    const sst_placed_spec *specs; // At the node's site, strongest first.
    uint32_t spec_count;

    const sst_map_function *to_parent, *to_root;
    sst_retiming retiming; // To the parent's time.
    const sst_route *route;
    uint32_t serial;          // In the order of creation, from 0 at the root.
    uint32_t sibling_number;  // Among the arcs of its kind that were authored together.
    uint16_t namespace_depth; // The prim depth of the parent's path where the arc was authored.
    uint16_t inert_from;      // The path depth from which its specs are ignored; 0 for never.
    uint8_t kind;             // sst_arc_kind
    bool due_to_ancestor;     // The arc was authored on an ancestor of the prim.
    bool culled;              // The subtree can give no opinion to this prim or its descendants.
};

typedef struct {
    sst_node *root;
    uint32_t count; // Of nodes.
    bool unloaded;  // The load rules left out a payload.
} sst_prim_index;

// Whether the node's specs count as opinions. A node whose specs do not is inert.
static inline bool sst_node_contributes(const sst_node *node)
{
    return !node->inert_from;
}

static inline bool sst_arc_is_class(sst_arc_kind kind)
{
    return kind == SST_ARC_INHERIT || kind == SST_ARC_SPECIALIZE;
}

// The next node under `top` in order of strength; NULL at the end. `descend` false skips children.
static inline sst_node *sst_node_walk(const sst_node *node, const sst_node *top, bool descend)
{
    if (descend && node->first_child) {
        return node->first_child;
    }
    while (node != top && !node->next) {
        node = node->parent;
    }
    return node == top ? NULL : node->next;
}

#define SST_EACH_NODE(node, top)                                                                   \
    for (sst_node * (node) = (top); (node); (node) = sst_node_walk(node, top, true))

// How many levels the prim being composed lies below the prim that introduced the node's arc.
static inline int sst_node_depth_below_introduction(const sst_node *node)
{
    return node->parent ? node->parent->path->prim_depth - node->namespace_depth : 0;
}

// From the time of one of the node's layers, or of its layer stack if `stacked` is NULL, to the
// stage's.
static inline sst_retiming sst_node_retiming(const sst_node *node, const sst_stacked_layer *stacked)
{
    sst_retiming retiming = stacked ? stacked->retiming : SST_NO_RETIMING;
    for (; node; node = node->parent) {
        retiming = sst_retiming_then(retiming, node->retiming);
    }
    return retiming;
}

// The node's path as it was where the arc was authored.
const sst_path *sst_node_path_at_introduction(const sst_node *node);

// Specializes are weaker than every other arc. Each is therefore an inert placeholder where it was
// authored, and is propagated to the root as a copy that has the opinions. This tests for a copy.
bool sst_node_is_propagated(const sst_node *node);

// The propagated copy of a placeholder, or the node itself if it has none.
sst_node *sst_node_propagated(sst_node *node);

// The placeholder of a propagated copy, or the node itself if it is no copy.
static inline sst_node *sst_node_placeholder(sst_node *node)
{
    return sst_node_is_propagated(node) ? node->origin : node;
}

// The outermost class of the chain of class arcs, all authored at one depth, that ends in `node`.
sst_node *sst_node_first_class(sst_node *node);

// Compares the strength of two nodes of one prim index. Below zero where `a` is the stronger.
int sst_node_compare(const sst_node *a, const sst_node *b);

// Links a node among its parent's children, in order of strength. Returns the number of siblings.
size_t sst_node_link(sst_node *node);

void sst_node_find_specs(sst_node *node, sst_arena *arena);

// A prim index with only a root node.
sst_prim_index sst_prim_index_start(sst_arena *arena, const sst_layer_stack *stack,
                                    const sst_path *path, const sst_route *route);

// A copy without its culled nodes. With a `child`, every node moves down to the prim of that name.
sst_prim_index sst_prim_index_copy(sst_context *context, sst_arena *arena,
                                   const sst_prim_index *index, sst_name child);

// Marks the nodes that cannot contribute. Also renumbers the nodes by strength, which sets the
// order of the tasks for the prim's children.
void sst_prim_index_cull(sst_prim_index *index);

// Whether instances may share a node: it has specs, and lies under an arc of this very prim.
bool sst_node_is_shareable(const sst_node *node);

bool sst_prim_index_is_instance(const sst_prim_index *index);

// Makes inert every node that is not shareable, since an instance's children must ignore those.
void sst_prim_index_keep_shareable(sst_prim_index *index);
