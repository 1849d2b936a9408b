// Blackboards and their entries.
#include "base/json.h"
#include "lang/tree/tree.h"

enum { MOST_BYTES = 256 << 20 };

sst_tree_entry *sst_tree_entry_create(sst_tree *tree)
{
    if (tree->spare_entries) {
        tree->spare_entries--;
        return tree->entries.items[tree->entries.count++];
    }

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
    sst_tree_spend(tree, node, bytes / SST_TREE_BYTES_PER_OPERATION);
}

void sst_tree_entry_follow(sst_tree_entry *entry, double value)
{
    double old;
    if (!sst_json_as_number(entry->value.json, &old) || old != value) {
        entry->updates++;
    }
    entry->exists = true;
    json_decref(entry->value.json);
    entry->value = (sst_tree_value){.json = json_real(value)};
}

// A literal that is passed to a subtree is a number if it spells one.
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

    board->autoremap = sst_node_flag(tree, subtree, "_autoremap", false);

    // A port with a literal becomes an entry of the subtree's own.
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

// The caller's key for an entry of a subtree; NULL if the entry is the subtree's own. A key that
// starts with '@' is the root's, and one that starts with '_' is private.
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
    return board->autoremap ? key : NULL;
}

sst_tree_entry *sst_blackboard_entry(sst_tree *tree, const sst_blackboard *board, const char *key)
{
    // Follows the key outward to the blackboard that owns the entry.
    for (const char *outer = outer_key(board, key); outer; outer = outer_key(board, key)) {
        key = outer;
        board = board->outer;
    }
    if (*key == '@') {
        key++;
    }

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

sst_phrase sst_blackboard_suggest(const sst_blackboard *board, const char *key)
{
    sst_suggestion nearest = {.wanted = key};
    json_t *known = board->mentions;
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at)) {
        if (!sst_equal(json_object_iter_key(at), key)) {
            sst_suggest(&nearest, json_object_iter_key(at));
        }
    }
    return sst_suggestion_text(&nearest);
}
