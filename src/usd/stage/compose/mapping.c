#include "usd/stage/compose/mapping.h"

typedef SST_VECTOR(sst_path_pair) pair_list;

const sst_mapping sst_identity = {1, &(const sst_path_pair){&sst_root_path, &sst_root_path}};

static const sst_path *side(const sst_path_pair *pair, bool to)
{
    return to ? pair->to : pair->from;
}

static const sst_path_pair *longest_match(const sst_mapping *mapping, const sst_path *path, bool to)
{
    const sst_path_pair *best = NULL;
    for (const sst_path_pair *pair = mapping->pairs; pair < mapping->pairs + mapping->count;
         pair++) {
        const sst_path *prefix = side(pair, to);
        if (prefix && (!best || prefix->depth >= side(best, to)->depth) &&
            sst_path_within(path, prefix)) {
            best = pair;
        }
    }
    return best;
}

static const sst_path *carry(const sst_stage *stage, const sst_mapping *mapping,
                             const sst_path *path, bool backwards)
{
    if (!path || mapping == &sst_identity) {
        return path;
    }
    const sst_path_pair *pair = longest_match(mapping, path, backwards);
    if (!pair || !pair->to) {
        return NULL;
    }
    const sst_path *result =
        sst_path_rebase(stage->context, path, side(pair, backwards), side(pair, !backwards));
    return result && longest_match(mapping, result, !backwards) == pair ? result : NULL;
}

const sst_path *sst_map_path(const sst_stage *stage, const sst_mapping *mapping,
                             const sst_path *path)
{
    return carry(stage, mapping, path, false);
}

const sst_path *sst_unmap_path(const sst_stage *stage, const sst_mapping *mapping,
                               const sst_path *path)
{
    return carry(stage, mapping, path, true);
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
    return compare_paths(((const sst_path_pair *)a)->from, ((const sst_path_pair *)b)->from);
}

// Whether the mapping would do the same without the pair.
static bool is_implied(const sst_stage *stage, const sst_mapping *mapping,
                       const sst_path_pair *pair)
{
    const sst_path *parent = pair->from->parent;
    const sst_path_pair *outer = parent ? longest_match(mapping, parent, false) : NULL;
    if (!outer || !outer->to) {
        return !pair->to;
    }
    if (pair->to && pair->to->name != pair->from->name) {
        return false;
    }
    const sst_path *implied = sst_path_rebase(stage->context, pair->from, outer->from, outer->to);
    if (!pair->to) {
        return !implied || longest_match(mapping, implied, true) != outer;
    }
    return implied == pair->to && longest_match(mapping, implied->parent, true) == outer;
}

static bool mapping_matches(const void *item, const void *key)
{
    const sst_mapping *a = item;
    const sst_mapping *b = key;
    return a->count == b->count &&
           (!a->count || memcmp(a->pairs, b->pairs, a->count * sizeof *a->pairs) == 0);
}

static const void *copy_mapping(sst_arena *arena, const void *key)
{
    sst_mapping *copy = sst_arena_copy(arena, key, sizeof *copy);
    copy->pairs = sst_arena_copy(arena, copy->pairs, copy->count * sizeof *copy->pairs);
    return copy;
}

const sst_mapping *sst_mapping_make(const sst_stage *stage, sst_path_pair *pairs, size_t count)
{
    static const sst_intern_kind kind = {mapping_matches, copy_mapping};
    sst_sort(pairs, count, sizeof *pairs, compare_pairs);
    sst_mapping key = {count, pairs};
    for (size_t i = 0; i < key.count;) {
        if (is_implied(stage, &key, &pairs[i])) {
            memmove(&pairs[i], &pairs[i + 1], (--key.count - i) * sizeof *pairs);
        } else {
            i++;
        }
    }

    return mapping_matches(&sst_identity, &key)
               ? &sst_identity
               : sst_intern(stage->mappings, &kind, &key,
                            sst_hash_bytes(pairs, key.count * sizeof *pairs));
}

static void add_if_new(pair_list *list, const sst_path *from, const sst_path *to)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].from == from) {
            return;
        }
    }
    if (from) {
        SST_PUSH(list, (sst_path_pair){from, to});
    }
}

static const sst_mapping *finish(const sst_stage *stage, pair_list *list)
{
    SST_RESERVE(list, 1);
    const sst_mapping *mapping = sst_mapping_make(stage, list->items, list->count);
    free(list->items);
    return mapping;
}

const sst_mapping *sst_mapping_then(const sst_stage *stage, const sst_mapping *first,
                                    const sst_mapping *second)
{
    if (first == &sst_identity || second == &sst_identity) {
        return first == &sst_identity ? second : first;
    }
    pair_list list = {0};
    for (size_t i = 0; i < first->count; i++) {
        SST_PUSH(&list, (sst_path_pair){first->pairs[i].from,
                                        sst_map_path(stage, second, first->pairs[i].to)});
    }
    for (size_t i = 0; i < second->count; i++) {
        add_if_new(&list, sst_unmap_path(stage, first, second->pairs[i].from), second->pairs[i].to);
    }
    return finish(stage, &list);
}

const sst_mapping *sst_mapping_inverse(const sst_stage *stage, const sst_mapping *mapping)
{
    pair_list list = {0};
    for (size_t i = mapping->count; i-- > 0;) {
        add_if_new(&list, mapping->pairs[i].to, mapping->pairs[i].from);
    }
    return finish(stage, &list);
}

const sst_mapping *sst_mapping_widen(const sst_stage *stage, const sst_mapping *mapping)
{
    if (mapping->count && !mapping->pairs->from->depth && mapping->pairs->to == &sst_root_path) {
        return mapping;
    }
    pair_list list = {0};
    SST_PUSH(&list, sst_identity.pairs[0]);
    for (size_t i = 0; i < mapping->count; i++) {
        if (mapping->pairs[i].from->depth) {
            SST_PUSH(&list, mapping->pairs[i]);
        }
    }
    return finish(stage, &list);
}
