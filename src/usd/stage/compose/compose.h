// Composing a whole stage.
#pragma once

#include "usd/stage/compose/indexer.h"

// Gives the stage its prims. False where a limit stopped composition.
bool sst_compose(sst_composition *composition, const sst_layer_stack *stack);

// Sets every member of a prim that follows from its prim index, except its children and its
// prototype. `definitions` is the calling thread's own cache.
void sst_prim_fill(sst_prim *prim, const sst_prim_index *index, sst_arena *arena,
                   sst_map *definitions);

// What two instances must have in common to share their children.
uint64_t sst_instance_key(const sst_composition *composition, const sst_prim *prim,
                          const sst_prim_index *index);

// Reports the opinions about an instance's children that instancing discards.
void sst_instance_report_losses(const sst_prim *prim, const sst_prim_index *index);

static inline bool sst_prim_belongs_in_scene(const sst_prim *prim)
{
    return prim->active && !prim->unloaded && prim->specifier == SST_DEF &&
           (!prim->parent || prim->parent->in_scene);
}

// Numbers a prim, and makes it findable by its path.
void sst_stage_register_prim(sst_stage *stage, sst_prim *prim);
