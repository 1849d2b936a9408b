// Building a prim index: starting from the parent's, follow every arc that can be reached.
//
// The order of the work matters, since an arc may bring in a variant selection or a class that
// decides another arc. Tasks therefore wait in a priority queue, in which variants come last, and
// the strongest of them first.
#pragma once

#include "usd/layer/list_op.h"
#include "usd/stage/compose/prim_index.h"

typedef struct {
    const sst_path *prim;
    bool load;
} sst_load_rule;

// What all threads that compose one stage share.
typedef struct {
    sst_stage *stage;
    const sst_load_rule *load_rules;
    size_t load_rule_count;
    atomic_size_t work;    // The total so far. indexer.c defines the unit.
    atomic_bool exhausted; // A limit was reached and reported: stop.
} sst_composition;

// The state of one composing thread.
typedef struct {
    sst_composition *composition;
    sst_arena scratch; // For prim indexes.
    sst_arena lasting; // For what the stage keeps; the stage adopts it at the end.
    size_t work;       // Not yet added to the total.
} sst_composer;

// The prim index of the child `name` of the prim whose index is `parent`.
sst_prim_index sst_index_child(sst_composer *composer, const sst_prim_index *parent, sst_name name);

// Adds to the work done, and reports at `where` if that is now out of proportion to the input.
// False if composition must stop.
bool sst_composer_spend(sst_composer *composer, size_t work, sst_location where);

// Stops composition on all threads. Returns true to the first caller only, who must report why.
static inline bool sst_composition_stop(sst_composition *composition)
{
    return !atomic_exchange(&composition->exhausted, true);
}

// ---- For the files that follow each kind of arc ----

// In order of priority.
typedef enum {
    SST_TASK_RELOCATE,
    SST_TASK_IMPLY_RELOCATE,
    SST_TASK_REFERENCES,
    SST_TASK_PAYLOADS,
    SST_TASK_INHERITS,
    SST_TASK_SPECIALIZES,
    SST_TASK_PROPAGATE_SPECIALIZES,
    SST_TASK_IMPLY_CLASSES,
    SST_TASK_ANCESTRAL_VARIANT_SETS,
    SST_TASK_ANCESTRAL_VARIANT,
    SST_TASK_VARIANT_SETS,
    SST_TASK_VARIANT,
    SST_TASK_VERIFY_TARGET
} sst_index_task_kind;

typedef struct {
    sst_index_task_kind kind;
    sst_node *node;
    // For a variant task: the set, the path that declares it, and its position in that path's list.
    sst_name set;
    const sst_path *set_path;
    uint32_t position;
} sst_index_task;

// An arc to be added under `parent`.
typedef struct {
    sst_arc_kind kind;
    sst_node *parent, *origin;
    const sst_layer_stack *stack;
    const sst_path *path;
    const sst_map_function *map;
    sst_retiming retiming;
    sst_location where;
    uint32_t sibling_number;
    const sst_path *authored_on; // An ancestor of the parent's path; NULL for that path itself.
    bool inert;                  // The node has no opinions, and only anchors other arcs.
    bool ancestral_opinions;     // The arcs of the target's ancestors count too.
    bool skip_duplicates;        // Skip any node whose site the prim index has already.
} sst_new_arc;

// The work on one prim index. An arc with ancestral opinions has its target composed first by an
// inner indexer, whose prim index is then grafted onto that of the outer one.
typedef struct sst_indexer sst_indexer;
struct sst_indexer {
    sst_composer *composer;
    const sst_stage *stage;
    const sst_path *prim; // Of the stage, for messages.
    sst_prim_index index;
    SST_VECTOR(sst_index_task) tasks;      // A heap.
    SST_VECTOR(sst_index_task) unselected; // Variants that a later arc may yet select.
    const sst_indexer *outer;
    const sst_new_arc *outer_arc;
    unsigned nesting;
};

// The kind of the arc that leads to a node. The root of an inner indexer has the outer arc's kind.
static inline sst_arc_kind sst_arc_kind_of(const sst_indexer *indexer, const sst_node *node)
{
    return node->parent || !indexer->outer ? node->kind : indexer->outer_arc->kind;
}

// Returns the new node, or NULL where the arc was skipped, or was refused with a report.
sst_node *sst_add_arc(sst_indexer *indexer, sst_new_arc arc);
void sst_add_task(sst_indexer *indexer, sst_index_task task);

// The map function from `target` to the node's path, followed by the relocates under that path.
const sst_map_function *sst_arc_map_function(const sst_indexer *indexer, const sst_path *target,
                                             const sst_node *node);

// Composes a list-op field over the given specs. Each item's owner is its sst_stacked_layer.
sst_listing sst_compose_list(const sst_placed_spec *specs, size_t count, sst_name key,
                             sst_type type, sst_list_filter *filter, void *user);

void sst_index_report(const sst_indexer *indexer, const sst_rule *rule, sst_location where,
                      const char *format, ...) SST_PRINTF(4, 5);

// arc_reference.c
void sst_follow_references(sst_indexer *indexer, sst_node *node, sst_arc_kind kind);
void sst_verify_target(sst_indexer *indexer, sst_node *node);

// arc_class.c
void sst_follow_classes(sst_indexer *indexer, sst_node *node, sst_arc_kind kind);
void sst_queue_implied_classes(sst_indexer *indexer, sst_node *node);
void sst_imply_classes(sst_indexer *indexer, sst_node *node);
void sst_propagate_specializes(sst_indexer *indexer, sst_node *top);

// arc_variant.c
void sst_queue_variants(sst_indexer *indexer, sst_node *node, bool ancestral);
void sst_follow_variant(sst_indexer *indexer, const sst_index_task *task);

// arc_relocate.c
void sst_follow_relocate(sst_indexer *indexer, sst_node *node);
void sst_imply_relocate(sst_indexer *indexer, sst_node *node);

// Where the prim is the source of a relocate, makes every node inert and returns true.
bool sst_refuse_relocated(sst_indexer *indexer);
