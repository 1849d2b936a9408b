// Building a prim's graph: starting from its parent's, follow every arc that can be reached.
//
// The order of the work matters, since an arc may bring in a variant selection, or a class, that
// decides another. So it goes through a queue of tasks, with variants last and strongest first.
#pragma once

#include "usd/layer/list_op.h"
#include "usd/stage/compose/graph.h"

typedef struct {
    const sst_path *prim;
    bool load;
} sst_load_rule;

// What all threads that compose one stage share.
typedef struct {
    sst_stage *stage;
    const sst_load_rule *load_rules;
    size_t load_rule_count;
    atomic_size_t work;
    atomic_bool exhausted; // A limit was reached and reported: stop.
} sst_composition;

// What one thread has.
typedef struct {
    sst_composition *all;
    sst_arena scratch; // For graphs.
    sst_arena lasting; // For what the stage keeps.
    size_t work;       // Not yet added to the total.
} sst_composer;

// The graph of the prim `name` under the one whose graph is `parent`.
sst_graph sst_index_child(sst_composer *composer, const sst_graph *parent, sst_name name);

// Adds to the work done, and reports at `where` if that is now out of proportion to the input.
// False if composition must stop.
bool sst_composer_spend(sst_composer *composer, size_t work, sst_location where);

// The rest is for the files that follow each kind of arc.

// In order of priority.
typedef enum {
    SST_TASK_RELOCATE,
    SST_TASK_IMPLY_RELOCATE,
    SST_TASK_REFERENCES,
    SST_TASK_PAYLOADS,
    SST_TASK_INHERITS,
    SST_TASK_SPECIALIZES,
    SST_TASK_LIFT_SPECIALIZES,
    SST_TASK_IMPLY_CLASSES,
    SST_TASK_ANCESTRAL_VARIANT_SETS,
    SST_TASK_ANCESTRAL_VARIANT,
    SST_TASK_VARIANT_SETS,
    SST_TASK_VARIANT,
    SST_TASK_VERIFY_TARGET
} sst_task_kind;

typedef struct {
    sst_task_kind kind;
    sst_node *node;
    // For a variant: the set, the path that declares it, and its position there.
    sst_name set;
    const sst_path *set_path;
    uint32_t position;
} sst_task;

// An arc to be added under `parent`.
typedef struct {
    sst_arc_kind kind;
    sst_node *parent, *origin;
    const sst_layer_stack *stack;
    const sst_path *path;
    const sst_mapping *mapping;
    sst_retiming retiming;
    sst_location where;
    uint32_t position;
    const sst_path *authored_on; // An ancestor of the parent's path; NULL for that path itself.
    bool silent;                 // The node is there only for what may hang on it.
    bool with_ancestors;         // What the target's ancestors bring in counts too.
    bool only_if_new;            // Skip it, and all under it, where the graph has that place.
} sst_new_arc;

// An arc `with_ancestors` has its target composed first, by an indexer of its own.
typedef struct sst_indexer sst_indexer;
struct sst_indexer {
    sst_composer *composer;
    const sst_stage *stage;
    const sst_path *prim; // Of the stage, for messages.
    sst_graph graph;
    SST_VECTOR(sst_task) tasks;      // A heap.
    SST_VECTOR(sst_task) unselected; // Variants that a later arc may yet select.
    const sst_indexer *outer;
    const sst_new_arc *outer_arc;
    unsigned nesting;
};

// NULL where the arc was refused, with a report, or skipped.
sst_node *sst_add_arc(sst_indexer *indexer, sst_new_arc arc);
void sst_add_task(sst_indexer *indexer, sst_task task);

// From `target` to the node's path, and on through the relocates under that.
const sst_mapping *sst_arc_mapping(const sst_indexer *indexer, const sst_path *target,
                                   const sst_node *node);

// A list-edited field over the given specs. Each item's owner is its sst_stacked_layer.
sst_listing sst_compose_list(const sst_placed_spec *specs, size_t count, sst_name key,
                             sst_type type, sst_list_filter *filter, void *user);

void sst_index_report(const sst_indexer *indexer, const sst_rule *rule, sst_location where,
                      const char *format, ...) SST_PRINTF(4, 5);

// arc_reference.c
void sst_follow_references(sst_indexer *indexer, sst_node *node, sst_arc_kind kind);
void sst_verify_target(sst_indexer *indexer, sst_node *node);

// arc_class.c
void sst_follow_classes(sst_indexer *indexer, sst_node *node, sst_arc_kind kind);
void sst_queue_implications(sst_indexer *indexer, sst_node *node);
void sst_imply_classes(sst_indexer *indexer, sst_node *node);
void sst_lift_specializes(sst_indexer *indexer, sst_node *top);

// arc_variant.c
void sst_queue_variants(sst_indexer *indexer, sst_node *node, bool ancestral);
void sst_follow_variant(sst_indexer *indexer, const sst_task *task);

// arc_relocate.c
void sst_follow_relocate(sst_indexer *indexer, sst_node *node);
void sst_imply_relocate(sst_indexer *indexer, sst_node *node);
bool sst_refuse_relocated(sst_indexer *indexer); // Whether the prim has been moved away.
