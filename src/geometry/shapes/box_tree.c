#include "geometry/shapes/box_tree.h"

#include "base/assert.h"

enum { DEEPEST_SPLIT = 48 };

static int longest_axis(sst_vec3 size)
{
    if (size.x == sst_largest(size)) {
        return 0;
    }
    return size.y == sst_largest(size) ? 1 : 2;
}

// Puts first the boxes that lie before the middle of the longest side, and returns how many.
static size_t partition(const sst_bounds *boxes, uint32_t *items, size_t count)
{
    sst_bounds centres = SST_NO_BOUNDS;
    for (size_t i = 0; i < count; i++) {
        centres = sst_bounds_with(centres, sst_bounds_centre(boxes[items[i]]));
    }

    int axis = longest_axis(sst_bounds_half(centres));
    double middle = sst_component(sst_bounds_centre(centres), axis);
    size_t before = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t item = items[i];
        if (sst_component(sst_bounds_centre(boxes[item]), axis) < middle) {
            items[i] = items[before];
            items[before++] = item;
        }
    }
    return before;
}

static sst_bounds add_node(sst_box_tree *tree, const sst_bounds *boxes, uint32_t *items,
                           size_t count, int depth)
{
    SST_ASSERT(count > 0 && tree->count < tree->capacity);
    sst_box_node *node = &tree->items[tree->count++];
    *node = (sst_box_node){.bounds = boxes[items[0]], .item = items[0]};
    if (count > 1) {
        size_t before = depth < DEEPEST_SPLIT ? partition(boxes, items, count) : 0;
        if (before == 0 || before == count) {
            before = count / 2;
        }
        sst_bounds first = add_node(tree, boxes, items, before, depth + 1);
        node->bounds = sst_bounds_join(
            first, add_node(tree, boxes, items + before, count - before, depth + 1));
    }
    node->skip = (uint32_t)tree->count;
    return node->bounds;
}

void sst_box_tree_build(sst_box_tree *tree, const sst_bounds *boxes, size_t count)
{
    tree->count = 0;
    if (!count) {
        return;
    }

    uint32_t *items = sst_allocate(count, sizeof *items);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = i;
    }
    SST_RESERVE(tree, 2 * count);
    add_node(tree, boxes, items, count, 0);
    free(items);
}

void sst_box_tree_find(const sst_box_tree *tree, sst_bounds bounds, sst_indices *found)
{
    found->count = 0;
    for (uint32_t at = 0; at < tree->count;) {
        const sst_box_node *node = &tree->items[at];
        bool meets = sst_bounds_meet(&node->bounds, &bounds);
        if (meets && node->skip == at + 1) {
            SST_PUSH(found, node->item);
        }
        at = meets ? at + 1 : node->skip;
    }
}
