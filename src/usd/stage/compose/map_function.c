#include "usd/stage/compose/map_function.h"

typedef SST_VECTOR(sst_path_pair) path_pair_list;

const sst_map_function sst_identity_map = {1,
                                           &(const sst_path_pair){&sst_root_path, &sst_root_path}};

static const sst_path *side(const sst_path_pair *pair, bool of_target)
{
    return of_target ? pair->target : pair->source;
}

// The pair with the longest source, or the longest target, that the path is within.
static const sst_path_pair *longest_match(const sst_map_function *map, const sst_path *path,
                                          bool of_target)
{
    const sst_path_pair *best = NULL;
    for (const sst_path_pair *pair = map->pairs; pair < map->pairs + map->count; pair++) {
        const sst_path *prefix = side(pair, of_target);
        if (prefix && (!best || prefix->depth >= side(best, of_target)->depth) &&
            sst_path_within(path, prefix)) {
            best = pair;
        }
    }
    return best;
}

static const sst_path *map_path(const sst_stage *stage, const sst_map_function *map,
                                const sst_path *path, bool backwards)
{
    if (!path || map == &sst_identity_map) {
        return path;
    }

    const sst_path_pair *pair = longest_match(map, path, backwards);
    if (!pair || !pair->target) {
        return NULL;
    }

    // The result counts only if the inverse function would bring it back by the same pair.
    const sst_path *result =
        sst_path_rebase(stage->context, path, side(pair, backwards), side(pair, !backwards));
    return result && longest_match(map, result, !backwards) == pair ? result : NULL;
}

const sst_path *sst_map_source_to_target(const sst_stage *stage, const sst_map_function *map,
                                         const sst_path *path)
{
    return map_path(stage, map, path, false);
}

const sst_path *sst_map_target_to_source(const sst_stage *stage, const sst_map_function *map,
                                         const sst_path *path)
{
    return map_path(stage, map, path, true);
}

// By depth, then by name, so that the order does not depend on addresses.
static int compare_paths(const sst_path *a, const sst_path *b)
{
    if (a == b || a->depth != b->depth) {
        return a->depth - b->depth;
    }
    return a->parent == b->parent ? strcmp(a->name, b->name) : compare_paths(a->parent, b->parent);
}

static int compare_pairs(const void *a, const void *b)
{
    return compare_paths(((const sst_path_pair *)a)->source, ((const sst_path_pair *)b)->source);
}

// Whether the map function would be the same without the pair.
static bool is_implied(const sst_stage *stage, const sst_map_function *map,
                       const sst_path_pair *pair)
{
    const sst_path *parent = pair->source->parent;
    const sst_path_pair *outer = parent ? longest_match(map, parent, false) : NULL;
    if (!outer || !outer->target) {
        return !pair->target;
    }
    if (pair->target && pair->target->name != pair->source->name) {
        return false;
    }

    const sst_path *implied =
        sst_path_rebase(stage->context, pair->source, outer->source, outer->target);
    if (!pair->target) {
        return !implied || longest_match(map, implied, true) != outer;
    }
    return implied == pair->target && longest_match(map, implied->parent, true) == outer;
}

static bool map_functions_equal(const void *item, const void *key)
{
    const sst_map_function *a = item;
    const sst_map_function *b = key;
    return a->count == b->count &&
           (!a->count || memcmp(a->pairs, b->pairs, a->count * sizeof *a->pairs) == 0);
}

static const void *copy_map_function(sst_arena *arena, const void *key)
{
    sst_map_function *copy = sst_arena_copy(arena, key, sizeof *copy);
    copy->pairs = sst_arena_copy(arena, copy->pairs, copy->count * sizeof *copy->pairs);
    return copy;
}

const sst_map_function *sst_map_function_make(const sst_stage *stage, sst_path_pair *pairs,
                                              size_t count)
{
    static const sst_intern_kind kind = {map_functions_equal, copy_map_function};

    // Bring the pairs into canonical form, so that equal functions have equal bytes.
    sst_sort(pairs, count, sizeof *pairs, compare_pairs);
    sst_map_function key = {count, pairs};
    for (size_t i = 0; i < key.count;) {
        if (is_implied(stage, &key, &pairs[i])) {
            memmove(&pairs[i], &pairs[i + 1], (--key.count - i) * sizeof *pairs);
        } else {
            i++;
        }
    }

    if (map_functions_equal(&sst_identity_map, &key)) {
        return &sst_identity_map;
    }
    return sst_intern(stage->map_functions, &kind, &key,
                      sst_hash_bytes(pairs, key.count * sizeof *pairs));
}

// Does nothing where the source is NULL, or the list has that source already.
static void add_pair(path_pair_list *list, const sst_path *source, const sst_path *target)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].source == source) {
            return;
        }
    }
    if (source) {
        SST_PUSH(list, (sst_path_pair){source, target});
    }
}

static const sst_map_function *intern_and_free(const sst_stage *stage, path_pair_list *list)
{
    SST_RESERVE(list, 1);
    const sst_map_function *map = sst_map_function_make(stage, list->items, list->count);
    free(list->items);
    return map;
}

const sst_map_function *sst_map_function_then(const sst_stage *stage, const sst_map_function *first,
                                              const sst_map_function *second)
{
    if (first == &sst_identity_map || second == &sst_identity_map) {
        return first == &sst_identity_map ? second : first;
    }

    // Carry the targets of `first` forwards, and then the sources of `second` backwards.
    path_pair_list list = {0};
    for (size_t i = 0; i < first->count; i++) {
        SST_PUSH(&list,
                 (sst_path_pair){first->pairs[i].source,
                                 sst_map_source_to_target(stage, second, first->pairs[i].target)});
    }
    for (size_t i = 0; i < second->count; i++) {
        add_pair(&list, sst_map_target_to_source(stage, first, second->pairs[i].source),
                 second->pairs[i].target);
    }
    return intern_and_free(stage, &list);
}

const sst_map_function *sst_map_function_inverse(const sst_stage *stage,
                                                 const sst_map_function *map)
{
    path_pair_list list = {0};
    for (size_t i = map->count; i-- > 0;) {
        add_pair(&list, map->pairs[i].target, map->pairs[i].source);
    }
    return intern_and_free(stage, &list);
}

const sst_map_function *sst_map_function_add_root_identity(const sst_stage *stage,
                                                           const sst_map_function *map)
{
    if (map->count && !map->pairs->source->depth && map->pairs->target == &sst_root_path) {
        return map;
    }

    path_pair_list list = {0};
    SST_PUSH(&list, sst_identity_map.pairs[0]);
    for (size_t i = 0; i < map->count; i++) {
        if (map->pairs[i].source->depth) {
            SST_PUSH(&list, map->pairs[i]);
        }
    }
    return intern_and_free(stage, &list);
}
