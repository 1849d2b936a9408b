// Map functions, as in OpenUSD's PcpMapFunction: how an arc carries paths from the namespace of its
// node (the source) to that of the parent node (the target). The stage interns and owns map
// functions, so compare them with ==.
#pragma once

#include "usd/stage/stage.h"

typedef struct {
    const sst_path *source, *target; // A NULL target blocks all paths under the source.
} sst_path_pair;

// A path follows the pair with the longest source that it is within, unless the result would be
// within the target of a more specific pair. That exception keeps a map function invertible.
struct sst_map_function {
    size_t count;
    const sst_path_pair *pairs; // Shortest source first. No pair is implied by the others.
};

extern const sst_map_function sst_identity_map;

// Sorts the pairs in place. No source may repeat.
const sst_map_function *sst_map_function_make(const sst_stage *stage, sst_path_pair *pairs,
                                              size_t count);

// The composition that applies `first`, and then `second`.
const sst_map_function *sst_map_function_then(const sst_stage *stage, const sst_map_function *first,
                                              const sst_map_function *second);
const sst_map_function *sst_map_function_inverse(const sst_stage *stage,
                                                 const sst_map_function *map);

// Adds the pair / -> /, so that a path which no other pair covers maps to itself.
const sst_map_function *sst_map_function_add_root_identity(const sst_stage *stage,
                                                           const sst_map_function *map);

// Each is NULL where the path has no counterpart.
const sst_path *sst_map_source_to_target(const sst_stage *stage, const sst_map_function *map,
                                         const sst_path *path);
const sst_path *sst_map_target_to_source(const sst_stage *stage, const sst_map_function *map,
                                         const sst_path *path);
