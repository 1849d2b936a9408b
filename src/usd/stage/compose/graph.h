// The composition graph of one prim. Each node is a place, a path in a layer stack, that an arc
// leads to. Children are kept strongest first, so a walk in preorder is in order of strength.
#pragma once

#include "usd/stage/compose/stack.h"

typedef struct {
    const sst_spec *spec;
    const sst_stacked_layer *in;
} sst_placed_spec;

typedef struct sst_node sst_node;
struct sst_node {
    sst_node *parent, *first_child, *next;
    // The parent, for an authored arc. For an arc that another one implies, that other one.
    sst_node *origin;

    const sst_layer_stack *stack;
    const sst_path *path;
    const sst_placed_spec *specs; // At that place, strongest first.
    uint32_t spec_count;

    const sst_mapping *to_parent, *to_root;
    sst_retiming retiming; // To the parent's time.
    const sst_route *route;
    uint32_t serial;        // In the order of creation, from 0 at the root.
    uint32_t position;      // Among the arcs of its kind that were authored together.
    uint16_t parent_depth;  // The prim depth of the parent's path where the arc was authored.
    uint16_t silenced_from; // The path depth from which its specs do not count; 0 if they all do.
    uint8_t kind;           // sst_arc_kind
    bool from_ancestor;     // The arc was authored on an ancestor of the prim.
    bool culled;            // Nothing at or under it can matter, to this prim or its descendants.
};

typedef struct {
    sst_node *root;
    uint32_t count;
    bool unloaded;
} sst_graph;

static inline bool sst_node_speaks(const sst_node *node)
{
    return !node->silenced_from;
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

// How many prims lie between the one that has the arc and the one being composed.
static inline int sst_node_descent(const sst_node *node)
{
    return node->parent ? node->parent->path->prim_depth - node->parent_depth : 0;
}

// From the time of one of the node's layers to the stage's.
static inline sst_retiming sst_node_retiming(const sst_node *node, const sst_stacked_layer *in)
{
    sst_retiming retiming = in ? in->retiming : SST_NO_RETIMING;
    for (; node; node = node->parent) {
        retiming = sst_retiming_then(retiming, node->retiming);
    }
    return retiming;
}

// The node's path as it was where the arc was authored.
const sst_path *sst_node_arc_target(const sst_node *node);

// Specializes are weaker than all else, so each is a silent stand-in where it was authored, and a
// copy under the root that has the opinions.
bool sst_node_is_lifted(const sst_node *node);

// The copy that speaks for a stand-in; the node itself if there is none.
sst_node *sst_node_lifted(sst_node *node);

// The reverse: the stand-in of a copy, or else the node itself.
static inline sst_node *sst_node_stand_in(sst_node *node)
{
    return sst_node_is_lifted(node) ? node->origin : node;
}

// The outermost class of the chain of class arcs, all authored at one depth, that ends in `node`.
sst_node *sst_node_first_class(sst_node *node);

// Below zero where `a` is the stronger.
int sst_node_compare(const sst_node *a, const sst_node *b);

// Links a node among its parent's children; returns how many were compared.
size_t sst_node_link(sst_node *node);

void sst_node_find_specs(sst_node *node, sst_arena *arena);

// A graph with one node.
sst_graph sst_graph_start(sst_arena *arena, const sst_layer_stack *stack, const sst_path *path,
                          const sst_route *route);

// A copy without its culled nodes. With a `child`, every node moves down to the prim of that name.
sst_graph sst_graph_copy(sst_context *context, sst_arena *arena, const sst_graph *graph,
                         sst_name child);

// Also renumbers the nodes by strength, which is then the order of the work for the prim's
// children.
void sst_graph_cull(sst_graph *graph);

// Whether a node is one that instances may share: it has specs, and hangs on an arc of this prim.
bool sst_node_is_shareable(const sst_node *node);

bool sst_graph_is_instance(const sst_graph *graph);

// Silences all that is not shareable, which an instance's children must not hear.
void sst_graph_keep_shareable(sst_graph *graph);
