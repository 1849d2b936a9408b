// The standard nodes that have no children.
#include "lang/tree/tree.h"

// The name of an entry, as a new reference. The port either spells the name, or names in braces an
// entry that holds it. NULL after the tree has failed.
static json_t *key_in(sst_tree *tree, const sst_tree_node *node, const char *port)
{
    json_t *key = sst_node_value(tree, node, port).json;
    if (json_is_string(key)) {
        return key;
    }

    json_decref(key);
    const char *holder = sst_node_attribute(node, port)->key;
    sst_tree_fail(tree, node->where,
                  "%s=\"{%s}\" means the entry whose name '%s' holds, and it holds no text; for "
                  "'%s' itself, leave out the braces",
                  port, holder, holder, holder);
    return NULL;
}

static sst_outcome tick_set(sst_tree *tree, const sst_tree_node *node)
{
    json_t *key = key_in(tree, node, "output_key");
    if (!key) {
        return SST_FAILURE;
    }
    sst_tree_entry *entry = sst_blackboard_entry(tree, node->blackboard, json_string_value(key));
    json_decref(key);

    sst_tree_value value = sst_node_value(tree, node, "value");
    if (!value.json) {
        return sst_tree_fail(tree, node->where, "the entry that SetBlackboard copies has no value");
    }
    sst_tree_entry_set(tree, node, entry, value);
    return SST_SUCCESS;
}

// A subtree can remove only its own entries.
static sst_outcome tick_unset(sst_tree *tree, const sst_tree_node *node)
{
    json_t *key = key_in(tree, node, "key");
    if (!key) {
        return SST_SUCCESS; // The tree has failed, so this outcome is not used.
    }

    const json_t *own = json_object_get(node->blackboard->entries, json_string_value(key));
    if (own) {
        sst_tree_entry *entry = tree->entries.items[json_integer_value(own)];
        sst_tree_entry_set(tree, node, entry, (sst_tree_value){0});
        entry->exists = false;
        entry->updates = 0;
    }
    json_decref(key);
    return SST_SUCCESS;
}

static sst_outcome tick_sleep(sst_tree *tree, sst_tree_node *node)
{
    if (node->status == SST_IDLE) {
        node->since = tree->time;
        node->duration = sst_node_seconds(tree, node, "msec");
    }
    return sst_tree_has_passed(tree, node, node->duration) ? SST_SUCCESS : SST_RUNNING;
}

sst_outcome sst_leaf_tick(sst_tree *tree, sst_tree_node *node)
{
    switch (node->kind) {
    case SST_NODE_ALWAYS_SUCCESS:
        return SST_SUCCESS;
    case SST_NODE_ALWAYS_FAILURE:
        return SST_FAILURE;
    case SST_NODE_SCRIPT:
        sst_node_run(tree, node, "code");
        return SST_SUCCESS;
    case SST_NODE_SCRIPT_CONDITION:
        return sst_node_holds(tree, node, "code", true) ? SST_SUCCESS : SST_FAILURE;
    case SST_NODE_SET:
        return tick_set(tree, node);
    case SST_NODE_UNSET:
        return tick_unset(tree, node);
    case SST_NODE_SLEEP:
        return tick_sleep(tree, node);
    case SST_NODE_WAS_UPDATED:
        return sst_node_sees_update(tree, node) ? SST_SUCCESS : SST_FAILURE;
    default:
        SST_ASSERT(node->kind == SST_NODE_ACTION);
        if (node->status != SST_RUNNING) {
            node->since = tree->time;
        }
        return tree->act(tree, node);
    }
}
