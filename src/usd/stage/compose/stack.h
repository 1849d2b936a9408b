// Layer stacks: a layer with all its sublayers, and the variables and relocates that they declare.
#pragma once

#include "usd/stage/compose/map_function.h"

typedef struct {
    const sst_layer *layer;
    sst_retiming retiming; // To the time of the stack's root layer.
} sst_stacked_layer;

typedef struct {
    const sst_path *source, *target; // A NULL target removes the source.
    const sst_path *origin;          // The source as it was before any other relocate.
    sst_location where;
} sst_relocation;

// The stage's sst_stacks owns every layer stack, and its sst_assets owns the layers.
struct sst_layer_stack {
    const sst_layer *root;
    const sst_stacked_layer *layers; // Strongest first.
    size_t count;
    sst_value variables;
    const sst_relocation *relocations;
    size_t relocation_count;
};

typedef struct sst_stacks sst_stacks;
sst_stacks *sst_stacks_create(void);
void sst_stacks_destroy(sst_stacks *stacks); // Accepts NULL.

// The root layer stack. `session`, which may be NULL, goes on top, and the stage then owns it.
const sst_layer_stack *sst_stack_for_stage(const sst_stage *stage, sst_layer *session);

// The layer stack to which an arc from `referrer` leads. The referrer's expression variables
// override its own. Equal stacks are built once, and have equal addresses. Any thread may ask.
const sst_layer_stack *sst_stack_for_arc(const sst_stage *stage, const sst_layer *root,
                                         const sst_layer_stack *referrer);

// The arc's layer offset, scaled so that a second of the target's time is a second of the source's.
// An offset that cannot be inverted is reported and ignored.
sst_retiming sst_arc_retiming(const sst_layer *source, const sst_arc *arc, const sst_layer *target,
                              const sst_path *prim);

// Gathers the stack's valid relocates, and reports the rest.
void sst_stack_relocate(sst_layer_stack *stack, sst_arena *arena);

// The relocate with that source, or with that target; NULL where there is none.
const sst_relocation *sst_relocation_from(const sst_layer_stack *stack, const sst_path *source);
const sst_relocation *sst_relocation_to(const sst_layer_stack *stack, const sst_path *target);

// The map function of the relocates at and under a prim.
const sst_map_function *sst_relocations_under(const sst_stage *stage, const sst_layer_stack *stack,
                                              const sst_path *prim);
