// Blackboards and their entries.
#include "lang/tree/tree.h"
#include "sim/scene/command.h"

enum { MOST_BYTES = 256 << 20, BYTES_PER_OPERATION = 64 };

sst_tree_entry *sst_tree_entry_create(sst_tree *tree)
{
    sst_tree_entry *entry = SST_NEW(&tree->arena, sst_tree_entry, 1);
    SST_PUSH(&tree->entries, entry);
    return entry;
}

void sst_tree_entry_set(sst_tree *tree, const sst_tree_node *node, sst_tree_entry *entry,
                        sst_tree_value value)
{
    size_t bytes = sst_json_bytes(value.json);
    tree->bytes = tree->bytes - entry->bytes + bytes;
    json_decref(entry->value.json);
    entry->value = value;
    entry->bytes = bytes;
    entry->exists = true;
    entry->updates++;

    if (tree->bytes > MOST_BYTES) {
        sst_tree_fail(tree, node->where, "the blackboards hold more than %d MiB", MOST_BYTES >> 20);
    }
    sst_tree_spend(tree, node, bytes / BYTES_PER_OPERATION);
}

void sst_tree_entry_follow(sst_tree_entry *entry, double value)
{
    double old;
    entry->updates += !sst_json_as_number(entry->value.json, &old) || old != value;
    entry->exists = true;
    json_decref(entry->value.json);
    entry->value = (sst_tree_value){.json = json_real(value)};
}

// A subtree's literal is a number if it spells one.
static sst_tree_value read_literal(const char *text)
{
    double number;
    if (*text != ' ' && *text != '+' && sst_text_as_number(text, &number)) {
        return (sst_tree_value){json_real(number), !strpbrk(text, ".eE")};
    }
    return (sst_tree_value){.json = json_string(text)};
}

sst_blackboard *sst_blackboard_create(sst_tree *tree, sst_blackboard *outer,
                                      const sst_tree_node *subtree)
{
    sst_blackboard *board = SST_NEW(&tree->arena, sst_blackboard, 1);
    *board = (sst_blackboard){
        .outer = outer, .subtree = subtree, .entries = json_object(), .mentions = json_object()};
    SST_PUSH(&tree->blackboards, board);
    if (!subtree) {
        return board;
    }

    board->shares = sst_node_flag(tree, subtree, "_autoremap", false);
    for (size_t i = 0; i < subtree->attribute_count; i++) {
        const sst_attribute *port = &subtree->attributes[i];
        if (*port->name != '_' && !port->key) {
            sst_tree_entry *entry = sst_blackboard_entry(tree, board, port->name);
            entry->written = true;
            sst_tree_entry_set(tree, subtree, entry, read_literal(port->text));
        }
    }
    return board;
}

// What the caller of a subtree calls a key; NULL where the entry is the subtree's own.
static const char *outer_key(const sst_blackboard *board, const char *key)
{
    if (!board->outer) {
        return NULL;
    }
    if (*key == '@') {
        return key;
    }
    if (*key == '_') {
        return NULL;
    }

    const sst_attribute *port = sst_node_attribute(board->subtree, key);
    if (port) {
        return port->key;
    }
    return board->shares ? key : NULL;
}

sst_tree_entry *sst_blackboard_entry(sst_tree *tree, const sst_blackboard *board, const char *key)
{
    for (const char *outer; (outer = outer_key(board, key)); board = board->outer) {
        key = outer;
    }
    key += *key == '@';

    const json_t *index = json_object_get(board->entries, key);
    if (index) {
        return tree->entries.items[json_integer_value(index)];
    }
    json_object_set_new_nocheck(board->entries, key, json_integer((json_int_t)tree->entries.count));
    tree->bytes += 2 * sizeof(sst_tree_entry) + strlen(key);
    return sst_tree_entry_create(tree);
}

sst_tree_entry *sst_blackboard_mention(sst_tree *tree, const sst_blackboard *board, const char *key)
{
    sst_tree_entry *entry = sst_blackboard_entry(tree, board, key);
    for (; key; board = board->outer) {
        json_object_set_new_nocheck(board->mentions, key, json_true());
        key = outer_key(board, key);
    }
    return entry;
}
