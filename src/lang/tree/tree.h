// Behaviour trees, whose nodes mean what they do in BehaviorTree.CPP 4. A tree is read from XML, or
// built from a Rhai script's task. A host runs its actions.
#pragma once

#include <jansson.h>

#include "base/findings.h"
#include "base/snapshot.h"

enum { SST_TREE_MAX_DEPTH = 128, SST_TREE_MAX_NODES = 100000 };

// Reading or writing this many bytes of an entry counts as one operation.
enum { SST_TREE_BYTES_PER_OPERATION = 64 };

typedef enum { SST_IDLE, SST_RUNNING, SST_SUCCESS, SST_FAILURE, SST_SKIPPED } sst_outcome;

// Control nodes come first, then decorators, and then leaves.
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

// An attribute of a node's XML element, which gives a port its value.
typedef struct {
    const char *name, *text;
    const char *key;            // The entry that "{key}" or "{=}" names; NULL for a literal.
    const sst_formula *formula; // NULL unless the text is a script.
    bool in_model;              // The file's TreeNodesModel declares this port.
} sst_attribute;

// BehaviorTree.CPP has integers and reals, which differ only in how they are written as text. Here
// both are stored as reals, and `integer` tells them apart.
typedef struct {
    json_t *json; // NULL where there is no value.
    bool integer;
} sst_tree_value;

// An entry of a blackboard. The tree owns it, and it holds a reference to its value.
typedef struct {
    sst_tree_value value;
    size_t bytes;     // The memory that the value takes.
    uint64_t updates; // How many times it has been written.
    bool exists;      // It has a value, or a port names it; `=` needs that.
    bool takes_text;  // A Switch names it, so text that is assigned to it stays text.
    bool written;     // Something in the tree can give it a value.
} sst_tree_entry;

// The tree owns its blackboards. Each subtree has a blackboard of its own, and the attributes of
// the SubTree node say which keys lead to the caller's entries.
typedef struct sst_blackboard {
    struct sst_blackboard *outer; // The caller's; NULL for the root's.
    const sst_tree_node *subtree;
    bool autoremap;   // Every key that is not private leads to the caller's entry.
    json_t *entries;  // Key -> index in the tree's entries.
    json_t *mentions; // The keys that its nodes, and those of its subtrees, name.
} sst_blackboard;

// The tree's arena owns its nodes. The fields from `status` on change as the tree runs.
struct sst_tree_node {
    sst_node_kind kind;
    const char *id;
    sst_location where;
    const sst_attribute *attributes;
    size_t attribute_count;
    sst_tree_node *children;
    size_t child_count;
    sst_blackboard *blackboard;
    const void *action; // For the host's use.
    bool modelled;      // The file's TreeNodesModel lists its ports.

    // Idle once the node's parent has reset it. A tick that skips the node leaves its status
    // unchanged.
    sst_outcome status;

    size_t cursor;       // The current child or item, or the number of rounds so far.
    size_t skipped;      // How many children of a sequence or a fallback were skipped.
    sst_outcome tallied; // The outcome that its parallel parent has counted for it.
    sst_outcome kept;    // The outcome that a RunOnce remembers.

    // A Timeout or a Delay has started its timer, a TryCatch is catching, or another kind of node
    // has started a child that has not ended.
    bool engaged;

    bool expired;           // A Timeout has halted its child.
    double since, duration; // When it started and how long it waits, in seconds.
    uint64_t updates_seen;  // Of the entry that it watches.
    sst_tree_entry *queue;  // A loop's copy of its queue.
};

typedef struct sst_tree sst_tree;
struct sst_tree {
    sst_tree_node root;
    sst_arena arena;
    SST_VECTOR(sst_blackboard *) blackboards; // The first is the root's.
    SST_VECTOR(sst_tree_entry *) entries;
    size_t spare_entries; // Empty ones that follow those, since a state with fewer was loaded.
    SST_VECTOR(sst_tree_node *) timeouts; // Those that are running, oldest first.
    size_t node_count;
    size_t bytes;       // The memory that the entries take.
    bool computes_keys; // A node writes an entry whose name is not known until it runs.
    double time;

    // The host sets these. `act` ticks an action, and may call sst_tree_fail(). `halt` ends a
    // running action. `spend` counts work in operations, and returns false once it has reported a
    // limit. `halt` and `spend` may be NULL.
    void *user;
    sst_outcome (*act)(sst_tree *tree, sst_tree_node *node);
    void (*halt)(sst_tree *tree, sst_tree_node *node);
    bool (*spend)(sst_tree *tree, const sst_tree_node *node, size_t operations);

    // Why the tree has failed. The message is NULL if the host has already reported the failure.
    bool failed;
    const char *message;
    sst_location where;
};

// ---- tree.c ----

void sst_tree_free(sst_tree *tree); // Accepts a zeroed tree.

// Records a failure unless the tree already has one, and returns SST_FAILURE.
sst_outcome sst_tree_fail(sst_tree *tree, sst_location where, const char *format, ...)
    SST_PRINTF(3, 4);

// Counts work against the host's limit. False if the tree has failed.
bool sst_tree_spend(sst_tree *tree, const sst_tree_node *node, size_t operations);

// Whether that many seconds have passed since the node started.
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

// ---- snapshot.c ----

void sst_tree_snapshot(sst_tree *tree, sst_snapshot *snapshot);

// ---- controls.c, decorators.c, leaves.c ----

sst_outcome sst_control_tick(sst_tree *tree, sst_tree_node *node);
void sst_control_halt(sst_tree *tree, sst_tree_node *node);

sst_outcome sst_decorator_tick(sst_tree *tree, sst_tree_node *node);
void sst_decorator_halt(sst_tree *tree, sst_tree_node *node);
void sst_timeouts_fire(sst_tree *tree);

sst_outcome sst_leaf_tick(sst_tree *tree, sst_tree_node *node);

// ---- blackboard.c ----

sst_blackboard *sst_blackboard_create(sst_tree *tree, sst_blackboard *outer,
                                      const sst_tree_node *subtree);

// The entry that a key leads to. If there is none, one is made with no value. "@key" leads to the
// root's entry.
sst_tree_entry *sst_blackboard_entry(sst_tree *tree, const sst_blackboard *board, const char *key);

// As sst_blackboard_entry(), and records that a node under the blackboard names the key.
sst_tree_entry *sst_blackboard_mention(sst_tree *tree, const sst_blackboard *board,
                                       const char *key);

// "; did you mean 'x'?" for a mentioned key that is close to `key`, or nothing.
sst_phrase sst_blackboard_suggest(const sst_blackboard *board, const char *key);

// An entry that belongs to no blackboard.
sst_tree_entry *sst_tree_entry_create(sst_tree *tree);

// Takes the value. The tree fails at the node if its entries grow too large.
void sst_tree_entry_set(sst_tree *tree, const sst_tree_node *node, sst_tree_entry *entry,
                        sst_tree_value value);

// Gives an entry the value of a prim's port. Only a change counts as an update.
void sst_tree_entry_follow(sst_tree_entry *entry, double value);

// ---- ports.c ----

const sst_attribute *sst_node_attribute(const sst_tree_node *node, const char *name); // Or NULL.

// The port's literal, or the value of its entry, as a new reference. There is no value if the port
// is absent or the entry is empty.
sst_tree_value sst_node_value(sst_tree *tree, const sst_tree_node *node, const char *name);

// The value of a port, or `otherwise` if the node does not give the port. The tree fails if the
// value is of another kind. A port of time is in milliseconds, and is returned in seconds.
double sst_node_count(sst_tree *tree, const sst_tree_node *node, const char *name,
                      double otherwise);
double sst_node_seconds(sst_tree *tree, const sst_tree_node *node, const char *name);
bool sst_node_flag(sst_tree *tree, const sst_tree_node *node, const char *name, bool otherwise);
sst_outcome sst_node_outcome(sst_tree *tree, const sst_tree_node *node, const char *name,
                             sst_outcome otherwise);

// The entry that a port names, with or without braces.
sst_tree_entry *sst_node_entry(sst_tree *tree, const sst_tree_node *node, const char *name);

// Whether the entry of the port `entry` has been written since the node last asked.
bool sst_node_sees_update(sst_tree *tree, sst_tree_node *node);

// Reads a value that is a number, a flag, or text that spells either. False for any other value.
bool sst_json_as_number(const json_t *value, double *number);
bool sst_text_as_number(const char *text, double *number);
bool sst_text_as_flag(const char *text, bool *flag); // true, True or TRUE, and the same for false.
sst_outcome sst_outcome_named(const char *text);     // Idle for NULL, and for any other word.

// Appends a text, or a number as BehaviorTree.CPP writes it. False for any other value.
bool sst_tree_value_print(sst_tree_value value, sst_text *text);

// BehaviorTree.CPP's equality of numbers.
bool sst_tree_numbers_equal(double a, double b);

// ---- formula.c, evaluate.c: the scripting language of format 4 ----

// Returns NULL after calling sst_tree_fail().
const sst_formula *sst_formula_parse(sst_tree *tree, const char *text, sst_location where);

// Records the entries that a script names, and those that it writes.
void sst_formula_mention(sst_tree *tree, const sst_tree_node *node, const sst_formula *formula);

// These run the script in one of a node's attributes, if it has that attribute.
void sst_node_run(sst_tree *tree, const sst_tree_node *node, const char *name);
bool sst_node_holds(sst_tree *tree, const sst_tree_node *node, const char *name, bool otherwise);

// ---- read.c ----

// Serves <include path="...">. Returns the source of more XML. Returns NULL if it has dealt with
// the file in another way, or has called sst_tree_fail().
typedef const sst_source *sst_tree_includer(sst_tree *tree, const char *path, sst_location where);

// Builds the tree called `main`, or the file's main tree if that is NULL. The source must outlive
// the tree.
bool sst_tree_read(sst_tree *tree, const sst_source *source, const char *main,
                   sst_tree_includer *include);
