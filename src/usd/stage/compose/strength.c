// The strength order of nodes. Every comparison is below zero where its first node is the stronger.
#include "usd/stage/compose/prim_index.h"

static int by_number(int64_t stronger_if_less, int64_t other)
{
    return (stronger_if_less > other) - (stronger_if_less < other);
}

static unsigned depth_of(const sst_node *node)
{
    unsigned depth = 0;
    for (; node->parent; node = node->parent) {
        depth++;
    }
    return depth;
}

// The ancestor at depth `to` of a node at depth `from`; the node itself if it is no deeper.
static const sst_node *climb(const sst_node *node, unsigned from, unsigned to)
{
    for (; from > to; from--) {
        node = node->parent;
    }
    return node;
}

// Follows the arcs as authored: a node under a propagated copy counts as under its placeholder.
static bool lies_under(const sst_node *node, const sst_node *top)
{
    while (node && node != top) {
        node = sst_node_is_propagated(node) ? node->origin : node->parent;
    }
    return node != NULL;
}

int sst_node_compare(const sst_node *a, const sst_node *b)
{
    // Where one node is an ancestor of the other, the ancestor is the stronger.
    unsigned a_depth = depth_of(a);
    unsigned b_depth = depth_of(b);
    a = climb(a, a_depth, b_depth);
    b = climb(b, b_depth, a_depth);
    if (a == b) {
        return by_number(a_depth, b_depth);
    }

    // Otherwise the two branches decide, where they part.
    while (a->parent != b->parent) {
        a = a->parent;
        b = b->parent;
    }

    if (a->kind != b->kind) {
        return by_number(a->kind, b->kind);
    }

    // Walk on from both siblings, so that the cost is their distance and not the length of the
    // list.
    for (const sst_node *after_a = a, *after_b = b;;
         after_a = after_a->next, after_b = after_b->next) {
        if (after_a == b || !after_b) {
            return -1;
        }
        if (after_b == a || !after_a) {
            return 1;
        }
    }
}

// The authored arc that a chain of implied ones comes from, and the length of that chain.
static const sst_node *authored_origin(const sst_node *node, int *distance)
{
    for (*distance = 0; node->origin != node->parent; node = node->origin) {
        ++*distance;
    }
    return node;
}

// The namespace depth of the prim for which a specialize was implied; 0 for an authored one.
static int depth_of_instance(const sst_node *node)
{
    if (node->origin == node->parent) {
        return 0;
    }
    const sst_node *instance = sst_node_placeholder(sst_node_first_class(node->origin)->parent);
    while (instance->kind == SST_ARC_RELOCATE) {
        instance = instance->parent;
    }
    return instance->namespace_depth;
}

// Of two nodes from the same arc, one implied at another site beats a mere propagated copy.
static int implied_first(const sst_node *a, const sst_node *b)
{
    if (a->origin == a->parent || b->origin == b->parent) {
        return 0;
    }
    return by_number(a->stack == a->origin->stack && a->path == a->origin->path,
                     b->stack == b->origin->stack && b->path == b->origin->path);
}

// Specializes from all over the prim index meet under its root, so their origins must decide.
static int compare_specializes(const sst_node *a, const sst_node *b)
{
    int a_distance;
    int b_distance;
    const sst_node *a_source = authored_origin(a, &a_distance);
    const sst_node *b_source = authored_origin(b, &b_distance);

    // The arc that is deeper in namespace wins, unless one was authored under the other.
    bool nested = lies_under(a_source, b_source) || lies_under(b_source, a_source);
    if (!nested && a->namespace_depth != b->namespace_depth) {
        return by_number(b->namespace_depth, a->namespace_depth);
    }
    if (a->origin == b->origin) {
        return implied_first(a, b);
    }
    if (a_source != b_source) {
        return sst_node_compare(a_source, b_source);
    }

    // Both come from one authored arc, by different chains of implication.
    int order = by_number(depth_of_instance(a), depth_of_instance(b));
    if (!order) {
        order = by_number(b_distance, a_distance);
    }
    const sst_layer_stack *root_stack = climb(a, depth_of(a), 0)->stack;
    if (!order && a->stack == root_stack && b->stack == root_stack) {
        order = implied_first(a, b);
    }
    return order ? order : sst_node_compare(a->origin, b->origin);
}

// By kind; then arcs on the prim before those on its ancestors; then by origin; then as authored.
static int compare_siblings(const sst_node *a, const sst_node *b)
{
    if (a->kind != b->kind) {
        return by_number(a->kind, b->kind);
    }

    int order = 0;
    if (a->kind == SST_ARC_SPECIALIZE) {
        order = compare_specializes(a, b);
    } else if (a->namespace_depth != b->namespace_depth) {
        order = by_number(b->namespace_depth, a->namespace_depth);
    } else if (a->origin != b->origin) {
        order = sst_node_compare(a->origin, b->origin);
    }
    return order ? order : by_number(a->sibling_number, b->sibling_number);
}

size_t sst_node_link(sst_node *node)
{
    SST_ASSERT(node->parent && !node->next);

    // Put the node at the end of the list first, so that comparisons can walk through it.
    size_t compared = 0;
    sst_node **place = &node->parent->first_child;
    sst_node **last = place;
    const sst_node *weakest = NULL;
    for (; *last; last = &(*last)->next) {
        weakest = *last;
        compared++;
    }
    *last = node;

    // The order of specializes is not transitive, so the ends are tried first, as OpenUSD does.
    if (weakest && compare_siblings(node, *place) >= 0 && compare_siblings(node, weakest) >= 0) {
        return compared;
    }

    // Move the node before the first sibling that is weaker.
    while (*place != node && compare_siblings(node, *place) >= 0) {
        place = &(*place)->next;
    }
    if (*place != node) {
        *last = NULL;
        node->next = *place;
        *place = node;
    }
    return compared;
}
