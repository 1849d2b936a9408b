// Saving what has changed in a tree, and loading it into one that was built from the same source.
#include "lang/tree/tree.h"

// A run makes entries for computed keys and for the queues of loops.
static void snapshot_entries(sst_tree *tree, sst_snapshot *snapshot)
{
    size_t count = sst_snapshot_number(snapshot, tree->entries.count);
    while (tree->entries.count > count) {
        sst_tree_entry *entry = tree->entries.items[--tree->entries.count];
        json_decref(entry->value.json);
        *entry = (sst_tree_entry){0};
        tree->spare_entries++;
    }
    while (tree->entries.count < count) {
        sst_tree_entry_create(tree);
    }

    for (size_t i = 0; i < count; i++) {
        sst_tree_entry *entry = tree->entries.items[i];
        json_t *value = entry->value.json;
        SST_SNAPSHOT(snapshot, entry);
        entry->value.json = value;
        sst_snapshot_json(snapshot, &entry->value.json);
    }
}

// The keys change in place, so the state and the tree each have a copy.
static void snapshot_keys(sst_blackboard *board, sst_snapshot *snapshot)
{
    if (sst_is_loading(snapshot)) {
        sst_snapshot_json(snapshot, &board->entries);
        return;
    }
    json_t *keys = json_copy(board->entries);
    sst_snapshot_json(snapshot, &keys);
    json_decref(keys);
}

// `places` gives each entry and each running timeout its index in the tree's list, plus one.
static void snapshot_node(sst_tree *tree, sst_tree_node *node, sst_snapshot *snapshot,
                          const sst_map *places)
{
    size_t queue = 0;
    if (node->queue) {
        queue = sst_map_get(places, SST_KEY(node->queue), 0).number;
    }
    sst_snapshot_bytes(snapshot, (char *)node + offsetof(sst_tree_node, status),
                       sizeof *node - offsetof(sst_tree_node, status));
    queue = sst_snapshot_number(snapshot, queue);
    node->queue = queue ? tree->entries.items[queue - 1] : NULL;

    size_t timeout = sst_snapshot_number(snapshot, sst_map_get(places, SST_KEY(node), 0).number);
    if (timeout) {
        tree->timeouts.items[timeout - 1] = node;
    }
    for (size_t i = 0; i < node->child_count; i++) {
        snapshot_node(tree, &node->children[i], snapshot, places);
    }
}

void sst_tree_snapshot(sst_tree *tree, sst_snapshot *snapshot)
{
    // A tree that has failed may be only partly built, and is never ticked again.
    SST_SNAPSHOT(snapshot, &tree->failed);
    if (sst_is_loading(snapshot)) {
        tree->message = NULL;
    }
    if (tree->failed) {
        return;
    }

    SST_SNAPSHOT(snapshot, &tree->time);
    SST_SNAPSHOT(snapshot, &tree->bytes);
    snapshot_entries(tree, snapshot);
    for (size_t i = 0; i < tree->blackboards.count; i++) {
        snapshot_keys(tree->blackboards.items[i], snapshot);
    }

    SST_SNAPSHOT_LENGTH(snapshot, &tree->timeouts);
    sst_map places = {0};
    for (size_t i = 0; i < tree->entries.count && !sst_is_loading(snapshot); i++) {
        sst_map_at(&places, SST_KEY(tree->entries.items[i]), 0)->number = i + 1;
    }
    for (size_t i = 0; i < tree->timeouts.count && !sst_is_loading(snapshot); i++) {
        sst_map_at(&places, SST_KEY(tree->timeouts.items[i]), 0)->number = i + 1;
    }
    snapshot_node(tree, &tree->root, snapshot, &places);
    sst_map_free(&places);
}
