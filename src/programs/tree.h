// Behaviour trees, with the meaning that BehaviorTree.CPP 4 gives their nodes. They are read from
// XML, or built from a Rhai script's task. A host runs their actions.
#pragma once

#include <jansson.h>

#include "base/findings.h"

enum { SST_TREE_MAX_DEPTH = 128, SST_TREE_MAX_NODES = 100000 };

typedef enum { SST_IDLE, SST_RUNNING, SST_SUCCESS, SST_FAILURE, SST_SKIPPED } sst_outcome;

typedef enum {
    SST_NODE_SEQUENCE,
    SST_NODE_MEMORY_SEQUENCE,
    SST_NODE_ASYNC_SEQUENCE,
    SST_NODE_REACTIVE_SEQUENCE,
    SST_NODE_FALLBACK,
    SST_NODE_ASYNC_FALLBACK,
    SST_NODE_REACTIVE_FALLBACK,
    SST_NODE_PARALLEL,
    SST_NODE_PARALLEL_ALL,
    SST_NODE_IF,
    SST_NODE_WHILE,
    SST_NODE_SWITCH,
    SST_NODE_INVERTER,
    SST_NODE_FORCE_SUCCESS,
    SST_NODE_FORCE_FAILURE,
    SST_NODE_REPEAT,
    SST_NODE_RETRY,
    SST_NODE_UNTIL_FAILURE,
    SST_NODE_TIMEOUT,
    SST_NODE_DELAY,
    SST_NODE_RUN_ONCE,
    SST_NODE_PRECONDITION,
    SST_NODE_LOOP,
    SST_NODE_SUBTREE,
    SST_NODE_ALWAYS_SUCCESS,
    SST_NODE_ALWAYS_FAILURE,
    SST_NODE_SCRIPT,
    SST_NODE_SCRIPT_CONDITION,
    SST_NODE_SET,
    SST_NODE_UNSET,
    SST_NODE_SLEEP,
    SST_NODE_ACTION
} sst_node_kind;

typedef struct sst_formula sst_formula;
typedef struct sst_node sst_node;

typedef struct {
    const char *name, *text;
    const sst_formula *formula; // Where the text is a script.
} sst_attribute;

// A subtree has a blackboard of its own, and its attributes say which entries are its caller's.
typedef struct sst_blackboard {
    struct sst_blackboard *outer;
    const sst_node *subtree;
    json_t *entries;
} sst_blackboard;

struct sst_node {
    sst_node_kind kind;
    const char *id;
    sst_location where;
    const sst_attribute *attributes;
    size_t attribute_count;
    sst_node *children;
    size_t child_count;
    sst_blackboard *blackboard;
    const void *action; // The host's.

    sst_outcome outcome; // Of its last tick; idle once its parent has reset it.
    sst_outcome kept;    // Of a RunOnce.
    size_t at;           // The child that it is at, or the rounds that it has made.
    double since;
};

typedef struct sst_tree sst_tree;
struct sst_tree {
    sst_node root;
    sst_arena arena;
    SST_VECTOR(sst_blackboard *) blackboards; // The first is the root's.
    size_t node_count;

    // The host's. `act` may call sst_tree_fail; `halt`, which may be NULL, ends a running action.
    void *user;
    sst_outcome (*act)(sst_tree *tree, sst_node *node);
    void (*halt)(sst_tree *tree, sst_node *node);
    double time;

    bool failed; // Then the next two say why; the message is NULL if the host has reported it.
    const char *message;
    sst_location where;
};

void sst_tree_free(sst_tree *tree); // Zeroed is empty.

// Keeps the first failure, and returns SST_FAILURE.
sst_outcome sst_tree_fail(sst_tree *tree, sst_location where, const char *format, ...)
    SST_PRINTF(3, 4);

// ---- tree_tick.c ----

sst_outcome sst_tree_tick(sst_tree *tree, sst_node *node);
void sst_tree_halt(sst_tree *tree, sst_node *node);

// ---- tree_blackboard.c ----

sst_blackboard *sst_blackboard_create(sst_tree *tree, sst_blackboard *outer,
                                      const sst_node *subtree);
json_t *sst_blackboard_get(const sst_blackboard *board, const char *key); // Borrowed, or NULL.

// Takes `value`; NULL removes the entry.
void sst_blackboard_set(sst_blackboard *board, const char *key, json_t *value);

const sst_attribute *sst_node_attribute(const sst_node *node, const char *name); // Or NULL.

// The entry that "{key}" or "{=}" names, in `key`; false where the attribute is a literal.
enum { SST_KEY_SIZE = 128 };
bool sst_attribute_key(const sst_attribute *attribute, char key[SST_KEY_SIZE]);

// The literal or the entry, as a new reference. NULL where the attribute or the entry is absent.
json_t *sst_node_value(const sst_node *node, const char *name);

// The same as a number; the tree fails if it is none.
double sst_node_number(sst_tree *tree, const sst_node *node, const char *name, double otherwise);

// Whether a value is a number, a flag, or text that spells one of those.
bool sst_json_as_number(const json_t *value, double *number);

// ---- tree_formula.c: the scripting language of format 4 ----

// NULL after sst_tree_fail.
const sst_formula *sst_formula_parse(sst_tree *tree, const char *text, sst_location where);
bool sst_formula_holds(sst_tree *tree, const sst_node *node, const sst_formula *formula);

// ---- tree_read.c ----

// Serves <include path="...">: gives the source of more XML, or NULL where it has dealt with the
// file otherwise or has called sst_tree_fail.
typedef const sst_source *sst_tree_includer(sst_tree *tree, const char *path, sst_location where);

// Builds the tree called `main`, or with NULL the file's main one. The source must outlive it.
bool sst_tree_read(sst_tree *tree, const sst_source *source, const char *main,
                   sst_tree_includer *include);
