// The libFuzzer target for behaviour trees: a text gives a reason, or a tree that can be ticked.
#include "lang/tree/tree.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const sst_source *include_nothing(sst_tree *tree, const char *path, sst_location where)
{
    (void)tree, (void)path, (void)where;
    return NULL;
}

static sst_outcome act(sst_tree *tree, sst_tree_node *node)
{
    return (sst_outcome)(SST_RUNNING + (strlen(node->id) + (size_t)(10 * tree->time)) % 3);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = sst_allocate(size + 1, 1);
    sst_copy(text, bytes, size);
    sst_source source = {.name = "input.btxml", .text = text, .size = size};
    sst_tree tree = {.act = act};
    if (sst_tree_read(&tree, &source, NULL, include_nothing)) {
        for (int tick = 0; tick < 8; tick++) {
            sst_tree_tick(&tree, 0.1 * tick);
        }
        sst_node_reset(&tree, &tree.root);
    }
    if (tree.failed && (!tree.message || tree.where.offset > size)) {
        abort();
    }
    sst_tree_free(&tree);
    free(text);
    return 0;
}
