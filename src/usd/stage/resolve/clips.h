// Value clips: time samples that a prim and its descendants take from a sequence of other layers.
#pragma once

#include "usd/stage/compose/prim_index.h"
#include "usd/stage/resolve/opinions.h"

// The clip sets of a prim and its ancestors; NULL where there are none. The prim must have its
// opinions already.
const sst_clip_sets *sst_clips_for(const sst_prim *prim, const sst_prim_index *index,
                                   sst_arena *arena);

// Equal for instances whose clips are the same.
uint64_t sst_clips_key(const sst_clip_sets *clips);

// A clip set is just weaker than the layer that declares it. Among the sets that have from `first`
// to `last` stronger opinions, this finds the strongest that has the cursor's attribute, and
// returns its samples. None where there is no such set.
sst_value sst_clips_resolve(const sst_resolver *resolver, const sst_cursor *at, size_t first,
                            size_t last);

// The asset paths that a clip set's template stands for, and the time of each.
typedef struct {
    sst_name asset;
    double time;
} sst_templated_clip;

typedef SST_VECTOR(sst_templated_clip) sst_templated_clips;

// False where the dictionary has no valid template.
bool sst_clips_from_template(sst_context *context, sst_value set, sst_templated_clips *clips);

// ---- Shared by clip_sets.c, which reads the metadata, and clip_values.c ----

typedef struct {
    double stage, clip;
} sst_clip_time;

typedef struct {
    double start; // In stage time. The clip is active until the next one starts.
    sst_name asset;
} sst_clip;

// A clip set lives in the stage's arena, and is shared by the prim that has it and its descendants.
typedef struct {
    sst_opinion anchor; // The opinion that names the assets.
    const sst_path *anchor_path, *path_in_clips;
    const sst_stacked_layer *anchor_layer;
    const sst_clip *clips;
    const sst_clip_time *times; // By stage time, which never repeats.
    size_t clip_count, time_count;
    sst_name manifest; // NULL where the clips themselves say which attributes they have.
    bool fills_gaps;   // interpolateMissingClipValues
    uint64_t key;      // Equal for equal sets.
} sst_clip_set;

// A clip set as it applies to one prim.
typedef struct {
    const sst_clip_set *set;
    const sst_path *path; // Of the prim, in the clips; NULL where the set does not reach it.
    size_t stronger_opinions;
} sst_placed_clip_set;

struct sst_clip_sets {
    size_t count;
    const sst_placed_clip_set *items; // Those of the prim itself first.
};
