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
    SST_NODE_TRY_CATCH,
    SST_NODE_INVERTER, // The first decorator.
    SST_NODE_FORCE_SUCCESS,
    SST_NODE_FORCE_FAILURE,
    SST_NODE_REPEAT,
    SST_NODE_RETRY,
    SST_NODE_UNTIL_FAILURE,
    SST_NODE_TIMEOUT,
    SST_NODE_DELAY,
    SST_NODE_RUN_ONCE,
    SST_NODE_PRECONDITION,
    SST_NODE_LOOP_BOOL,
    SST_NODE_LOOP_INT,
    SST_NODE_LOOP_DOUBLE,
    SST_NODE_LOOP_STRING,
    SST_NODE_SKIP_UNLESS_UPDATED,
    SST_NODE_WAIT_FOR_UPDATE,
    SST_NODE_SUBTREE,
    SST_NODE_ALWAYS_SUCCESS, // The first leaf.
    SST_NODE_ALWAYS_FAILURE,
    SST_NODE_SCRIPT,
    SST_NODE_SCRIPT_CONDITION,
    SST_NODE_SET,
    SST_NODE_UNSET,
    SST_NODE_SLEEP,
    SST_NODE_WAS_UPDATED,
    SST_NODE_ACTION
} sst_node_kind;

typedef struct sst_formula sst_formula;
typedef struct sst_tree_node sst_tree_node;

typedef struct {
    const char *name, *text;
    const char *key;            // The entry that "{key}" or "{=}" names; NULL for a literal.
    const sst_formula *formula; // Where the text is a script.
    bool in_model;              // The file's TreeNodesModel declares this port.
} sst_attribute;

// BehaviorTree.CPP has integers and reals, which differ only in how they become text. Here both are
// reals, and an integer is marked.
typedef struct {
    json_t *json; // NULL where there is no value.
    bool integer;
} sst_tree_value;

typedef struct {
    sst_tree_value value;
    size_t bytes;
    uint64_t updates;
    bool exists;     // It has a value, or a port names it; `=` needs that.
    bool takes_text; // A Switch names it, so text that is assigned to it stays text.
    bool written;    // Something in the tree can give it a value.
} sst_tree_entry;

// A subtree has a blackboard of its own, and its attributes say which entries are its caller's.
typedef struct sst_blackboard {
    struct sst_blackboard *outer;
    const sst_tree_node *subtree;
    bool shares;      // Through _autoremap.
    json_t *entries;  // Key -> index in the tree's entries.
    json_t *mentions; // The keys that nodes under it name.
} sst_blackboard;

struct sst_tree_node {
    sst_node_kind kind;
    const char *id;
    sst_location where;
    const sst_attribute *attributes;
    size_t attribute_count;
    sst_tree_node *children;
    size_t child_count;
    sst_blackboard *blackboard;
    const void *action; // The host's.
    bool modelled;      // The file's TreeNodesModel lists its ports.

    // Idle once its parent has reset it. A tick in which it is skipped leaves this as it was.
    sst_outcome status;

    size_t at;              // The child that it is at, or the rounds that it has made.
    size_t skipped;         // Children of a sequence or a fallback.
    sst_outcome tallied;    // What its parallel parent has counted it as.
    sst_outcome kept;       // Of a RunOnce.
    bool engaged;           // Its timer runs, its guard has let its child start, or it is catching.
    bool expired;           // A Timeout has halted its child.
    double since, duration; // In seconds.
    uint64_t updates_seen;
    sst_tree_entry *queue; // A loop's copy.
};

typedef struct sst_tree sst_tree;
struct sst_tree {
    sst_tree_node root;
    sst_arena arena;
    SST_VECTOR(sst_blackboard *) blackboards; // The first is the root's.
    SST_VECTOR(sst_tree_entry *) entries;
    SST_VECTOR(sst_tree_node *) timeouts; // Those that count down, in the order of their starts.
    size_t node_count;
    size_t bytes;       // Of the entries.
    bool computes_keys; // A node writes an entry whose name is not known until it runs.
    double time;

    // The host's. `act` may call sst_tree_fail; `halt` ends a running action; and `spend` counts
    // work in operations, and is false once it has reported a limit. The last two may be NULL.
    void *user;
    sst_outcome (*act)(sst_tree *tree, sst_tree_node *node);
    void (*halt)(sst_tree *tree, sst_tree_node *node);
    bool (*spend)(sst_tree *tree, const sst_tree_node *node, size_t operations);

    bool failed; // Then the next two say why; the message is NULL if the host has reported it.
    const char *message;
    sst_location where;
};

// ---- tree.c ----

void sst_tree_free(sst_tree *tree); // Zeroed is empty.

// Keeps the first failure, and returns SST_FAILURE.
sst_outcome sst_tree_fail(sst_tree *tree, sst_location where, const char *format, ...)
    SST_PRINTF(3, 4);

bool sst_tree_spend(sst_tree *tree, const sst_tree_node *node,
                    size_t operations); // False if it has failed.

// Whether that long has passed since the node started.
bool sst_tree_has_passed(const sst_tree *tree, const sst_tree_node *node, double seconds);

// One tick of the root, as BehaviorTree.CPP's tickExactlyOnce().
sst_outcome sst_tree_tick(sst_tree *tree, double time);
sst_outcome sst_node_tick(sst_tree *tree, sst_tree_node *node);

// Makes a node idle, and first halts it if it is running.
void sst_node_reset(sst_tree *tree, sst_tree_node *node);
void sst_node_reset_children(sst_tree *tree, sst_tree_node *node);

static inline bool sst_is_completed(sst_outcome outcome)
{
    return outcome == SST_SUCCESS || outcome == SST_FAILURE;
}

// ---- tree_controls.c, tree_decorators.c, tree_leaves.c ----

sst_outcome sst_control_tick(sst_tree *tree, sst_tree_node *node);
void sst_control_halt(sst_tree *tree, sst_tree_node *node);

sst_outcome sst_decorator_tick(sst_tree *tree, sst_tree_node *node);
void sst_decorator_halt(sst_tree *tree, sst_tree_node *node);
void sst_timeouts_fire(sst_tree *tree);

sst_outcome sst_leaf_tick(sst_tree *tree, sst_tree_node *node);

// ---- tree_blackboard.c ----

sst_blackboard *sst_blackboard_create(sst_tree *tree, sst_blackboard *outer,
                                      const sst_tree_node *subtree);

// The entry that a key leads to, which is made, with no value, if need be. "@key" is the root's.
sst_tree_entry *sst_blackboard_entry(sst_tree *tree, const sst_blackboard *board, const char *key);

// The same, noting that a node under the blackboard names the key.
sst_tree_entry *sst_blackboard_mention(sst_tree *tree, const sst_blackboard *board,
                                       const char *key);

sst_tree_entry *sst_tree_entry_create(sst_tree *tree); // One that no blackboard has.

// Takes the value. The tree fails at the node if its entries grow too large.
void sst_tree_entry_set(sst_tree *tree, const sst_tree_node *node, sst_tree_entry *entry,
                        sst_tree_value value);

// Gives an entry the value of a prim's port. Only a change counts as an update.
void sst_tree_entry_follow(sst_tree_entry *entry, double value);

// ---- tree_ports.c ----

const sst_attribute *sst_node_attribute(const sst_tree_node *node, const char *name); // Or NULL.

// The literal or the entry's value, as a new reference; none where either is absent.
sst_tree_value sst_node_value(sst_tree *tree, const sst_tree_node *node, const char *name);

// The value of a port, or `otherwise` if the node does not give the port. The tree fails if the
// value is of another kind.
double sst_node_count(sst_tree *tree, const sst_tree_node *node, const char *name,
                      double otherwise);
double sst_node_seconds(sst_tree *tree, const sst_tree_node *node,
                        const char *name); // From milliseconds.
bool sst_node_flag(sst_tree *tree, const sst_tree_node *node, const char *name, bool otherwise);
sst_outcome sst_node_outcome(sst_tree *tree, const sst_tree_node *node, const char *name,
                             sst_outcome otherwise);

// The entry that a port names, with or without braces.
sst_tree_entry *sst_node_entry(sst_tree *tree, const sst_tree_node *node, const char *name);

// Whether the entry of the port `entry` has been written since the node last asked.
bool sst_node_sees_update(sst_tree *tree, sst_tree_node *node);

// Whether a value is a number, a flag, or text that spells one of those.
bool sst_json_as_number(const json_t *value, double *number);
bool sst_text_as_number(const char *text, double *number);
bool sst_text_as_flag(const char *text, bool *flag); // true, True or TRUE, and the same for false.
sst_outcome sst_outcome_named(const char *text);     // Idle for NULL, and for any other word.

// Appends a text, or a number as BehaviorTree.CPP writes it. False for any other value.
bool sst_tree_value_print(sst_tree_value value, sst_text *text);

// BehaviorTree.CPP's equality of numbers.
bool sst_tree_numbers_equal(double a, double b);

// ---- tree_formula.c, tree_evaluate.c: the scripting language of format 4 ----

// NULL after sst_tree_fail.
const sst_formula *sst_formula_parse(sst_tree *tree, const char *text, sst_location where);
void sst_formula_mention(sst_tree *tree, const sst_tree_node *node, const sst_formula *formula);

// These run the script in one of a node's attributes, if it has that attribute.
void sst_node_run(sst_tree *tree, const sst_tree_node *node, const char *name);
bool sst_node_holds(sst_tree *tree, const sst_tree_node *node, const char *name, bool otherwise);

// ---- tree_read.c ----

// Serves <include path="...">: gives the source of more XML, or NULL where it has dealt with the
// file otherwise or has called sst_tree_fail.
typedef const sst_source *sst_tree_includer(sst_tree *tree, const char *path, sst_location where);

// Builds the tree called `main`, or with NULL the file's main one. The source must outlive it.
bool sst_tree_read(sst_tree *tree, const sst_source *source, const char *main,
                   sst_tree_includer *include);
