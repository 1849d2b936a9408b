// A hierarchy of bounding boxes, for finding which of many things lie near one.
#pragma once

#include "base/math.h"
#include "base/memory.h"

typedef struct {
    sst_bounds bounds;
    uint32_t skip; // The first node after this one's subtree. In a leaf, that is the next node.
    uint32_t item; // The index of a leaf's box.
} sst_box_node;

// Nodes in depth-first order. Zeroed is empty; release with free(tree.items).
typedef SST_VECTOR(sst_box_node) sst_box_tree;
typedef SST_VECTOR(uint32_t) sst_indices;

// Replaces what the tree held. The boxes must be finite.
void sst_box_tree_build(sst_box_tree *tree, const sst_bounds *boxes, size_t count);

// Replaces `found` with the indices of the boxes that meet `bounds`.
void sst_box_tree_find(const sst_box_tree *tree, sst_bounds bounds, sst_indices *found);
