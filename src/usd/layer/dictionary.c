// The two sorted containers: dictionaries by key, and time samples by time.
#include "usd/layer/value.h"

typedef int comparison(const void *, const void *);

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const sst_entry *)a)->key, ((const sst_entry *)b)->key);
}

static int compare_samples(const void *a, const void *b)
{
    double left = ((const sst_sample *)a)->time;
    double right = ((const sst_sample *)b)->time;
    return (left > right) - (left < right);
}

// A merge sort, since qsort need not keep equal items in order. `spare` is as large as `items`.
static void sort_stably(char *items, char *spare, size_t count, size_t size, comparison *compare)
{
    if (count < 2) {
        return;
    }

    char *middle = items + count / 2 * size;
    char *end = items + count * size;
    sort_stably(items, spare, count / 2, size, compare);
    sort_stably(middle, spare, count - count / 2, size, compare);
    if (compare(middle - size, middle) <= 0) {
        return;
    }

    // What remains of the right half once the left is used up is already in its place.
    char *out = spare;
    for (char *left = items, *right = middle; left < middle; out += size) {
        if (right < end && compare(right, left) < 0) {
            memcpy(out, right, size);
            right += size;
        } else {
            memcpy(out, left, size);
            left += size;
        }
    }
    memcpy(items, spare, (size_t)(out - spare));
}

static sst_value make_sorted(sst_arena *arena, sst_type type, void *items, size_t count,
                             comparison *compare)
{
    size_t size = sst_types[type].size;
    char *kept = sst_arena_take(arena, count * size);
    sort_stably(items, kept, count, size, compare);

    // Keep the last of each run of equal items.
    sst_value value = {.type = (uint8_t)type, .data = kept};
    for (size_t i = 0; i < count; i++) {
        const char *item = (char *)items + i * size;
        if (i + 1 == count || compare(item, item + size) != 0) {
            memcpy(kept + value.count++ * size, item, size);
        }
    }
    return value;
}

sst_value sst_dictionary_make(sst_arena *arena, sst_type type, sst_entry *entries, size_t count)
{
    return make_sorted(arena, type, entries, count, compare_entries);
}

sst_value sst_samples_make(sst_arena *arena, sst_sample *samples, size_t count)
{
    return make_sorted(arena, SST_TYPE_SAMPLES, samples, count, compare_samples);
}

static bool has_keys(sst_value value)
{
    return value.type == SST_TYPE_DICTIONARY || value.type == SST_TYPE_SELECTIONS;
}

sst_value sst_dictionary_get(sst_value dictionary, const char *key)
{
    if (!has_keys(dictionary) || !dictionary.count) {
        return (sst_value){0};
    }
    const sst_entry *found = bsearch(&(sst_entry){.key = key}, dictionary.data, dictionary.count,
                                     sizeof *found, compare_entries);
    return found ? found->value : (sst_value){0};
}

sst_value sst_dictionary_over(sst_arena *arena, sst_value stronger, sst_value weaker)
{
    if (!has_keys(stronger) || weaker.type != stronger.type) {
        return stronger.type ? stronger : weaker;
    }

    // The stronger entries go last, since the last entry of a key is the one that stays.
    size_t count = (size_t)weaker.count + stronger.count;
    sst_entry *entries = sst_allocate(count, sizeof *entries);
    sst_copy(entries, weaker.data, weaker.count * sizeof *entries);
    for (size_t i = 0; i < stronger.count; i++) {
        sst_entry entry = ((const sst_entry *)stronger.data)[i];
        entry.value =
            sst_dictionary_over(arena, entry.value, sst_dictionary_get(weaker, entry.key));
        entries[weaker.count + i] = entry;
    }

    sst_value merged = sst_dictionary_make(arena, stronger.type, entries, count);
    free(entries);
    return merged;
}
