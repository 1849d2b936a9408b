// How an arc carries paths from its target's namespace to that of the prim that has it.
// Mappings are interned: compare them with ==.
#pragma once

#include "usd/stage/stage.h"

typedef struct {
    const sst_path *from, *to; // No `to` keeps all under `from` out.
} sst_path_pair;

// A path follows the pair with the longest `from` that it is within, unless the result would be
// within the `to` of a more specific pair: a mapping must be reversible.
struct sst_mapping {
    size_t count;
    const sst_path_pair *pairs; // From the shortest `from`; none follows from the others.
};

extern const sst_mapping sst_identity;

// Sorts the pairs in place; no `from` may repeat.
const sst_mapping *sst_mapping_make(const sst_stage *stage, sst_path_pair *pairs, size_t count);

const sst_mapping *sst_mapping_then(const sst_stage *stage, const sst_mapping *first,
                                    const sst_mapping *second);
const sst_mapping *sst_mapping_inverse(const sst_stage *stage, const sst_mapping *mapping);

// The same, except that all that no pair names maps to itself.
const sst_mapping *sst_mapping_widen(const sst_stage *stage, const sst_mapping *mapping);

// NULL where the path has no counterpart.
const sst_path *sst_map_path(const sst_stage *stage, const sst_mapping *mapping,
                             const sst_path *path);
const sst_path *sst_unmap_path(const sst_stage *stage, const sst_mapping *mapping,
                               const sst_path *path);
