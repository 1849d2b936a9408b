// Blackboards, and the attributes through which nodes reach them.
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "programs/tree.h"

void sst_tree_free(sst_tree *tree)
{
    for (size_t i = 0; i < tree->blackboards.count; i++) {
        json_decref(tree->blackboards.items[i]->entries);
    }
    free((void *)tree->blackboards.items);
    sst_arena_free(&tree->arena);
    *tree = (sst_tree){0};
}

sst_outcome sst_tree_fail(sst_tree *tree, sst_location where, const char *format, ...)
{
    if (!tree->failed) {
        sst_text text = {0};
        va_list arguments;
        va_start(arguments, format);
        sst_text_vformat(&text, format, arguments);
        va_end(arguments);
        tree->failed = true;
        tree->message = sst_arena_text(&tree->arena, text.items, text.count);
        tree->where = where;
        free(text.items);
    }
    return SST_FAILURE;
}

sst_blackboard *sst_blackboard_create(sst_tree *tree, sst_blackboard *outer,
                                      const sst_node *subtree)
{
    sst_blackboard *board = SST_NEW(&tree->arena, sst_blackboard, 1);
    *board = (sst_blackboard){outer, subtree, json_object()};
    SST_PUSH(&tree->blackboards, board);
    char key[SST_KEY_SIZE];
    for (size_t i = 0; subtree && i < subtree->attribute_count; i++) {
        const sst_attribute *it = &subtree->attributes[i];
        if (*it->name != '_' && !sst_attribute_key(it, key)) {
            json_object_set_new(board->entries, it->name, json_string(it->text));
        }
    }
    return board;
}

const sst_attribute *sst_node_attribute(const sst_node *node, const char *name)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (sst_equal(node->attributes[i].name, name)) {
            return &node->attributes[i];
        }
    }
    return NULL;
}

bool sst_attribute_key(const sst_attribute *attribute, char key[SST_KEY_SIZE])
{
    const char *text = attribute->text + strspn(attribute->text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') {
        length--;
    }
    if (length < 3 || text[0] != '{' || text[length - 1] != '}' || strchr(text, '"')) {
        return false;
    }
    bool same = length == 3 && text[1] == '=';
    (void)snprintf(key, SST_KEY_SIZE, "%.*s", (int)(same ? strlen(attribute->name) : length - 2),
                   same ? attribute->name : text + 1);
    return true;
}

// The entries that hold a key, which is rewritten to its name there. "@key" is the root's.
static json_t *home(const sst_blackboard *board, char key[SST_KEY_SIZE])
{
    for (; board->outer; board = board->outer) {
        if (*key == '@') {
            continue;
        }
        const sst_attribute *port = sst_node_attribute(board->subtree, key);
        const sst_attribute *shares = sst_node_attribute(board->subtree, "_autoremap");
        bool shared = shares && (sst_equal(shares->text, "true") || sst_equal(shares->text, "1"));
        if (port ? !sst_attribute_key(port, key) : !shared || *key == '_') {
            break;
        }
    }
    if (*key == '@') {
        memmove(key, key + 1, strlen(key));
    }
    return board->entries;
}

json_t *sst_blackboard_get(const sst_blackboard *board, const char *key)
{
    char name[SST_KEY_SIZE];
    (void)snprintf(name, sizeof name, "%s", key);
    json_t *entries = home(board, name);
    return json_object_get(entries, name);
}

void sst_blackboard_set(sst_blackboard *board, const char *key, json_t *value)
{
    char name[SST_KEY_SIZE];
    (void)snprintf(name, sizeof name, "%s", key);
    json_t *entries = home(board, name);
    if (value) {
        json_object_set_new_nocheck(entries, name, value);
    } else {
        json_object_del(entries, name);
    }
}

json_t *sst_node_value(const sst_node *node, const char *name)
{
    const sst_attribute *it = sst_node_attribute(node, name);
    char key[SST_KEY_SIZE];
    return !it                          ? NULL
           : sst_attribute_key(it, key) ? json_incref(sst_blackboard_get(node->blackboard, key))
                                        : json_string(it->text);
}

bool sst_json_as_number(const json_t *value, double *number)
{
    const char *text = json_string_value(value);
    if (!text) {
        *number = json_is_true(value) ? 1 : json_number_value(value);
        return json_is_number(value) || json_is_boolean(value);
    }
    text += strspn(text, " ");
    if (sst_equal(text, "true") || sst_equal(text, "false")) {
        *number = *text == 't';
        return true;
    }
    const char *end = sst_parse_double(text, number);
    return end && !end[strspn(end, " ")] && isfinite(*number);
}

double sst_node_number(sst_tree *tree, const sst_node *node, const char *name, double otherwise)
{
    const sst_attribute *it = sst_node_attribute(node, name);
    json_t *value = sst_node_value(node, name);
    double number = otherwise;
    if (it && !sst_json_as_number(value, &number)) {
        sst_tree_fail(tree, node->where, "%s=\"%s\" of %s %s", name, it->text, node->id,
                      value ? "is not a number" : "names an entry that has no value");
        number = otherwise;
    }
    json_decref(value);
    return number;
}
