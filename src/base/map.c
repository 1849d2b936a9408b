#include "base/map.h"

#include <string.h>

enum { FIRST_CAPACITY = 16, LARGEST_KEPT_CAPACITY = 256 };

static uint64_t load(const unsigned char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

uint64_t sst_hash_bytes(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = size;
    for (; size > 16; bytes += 16, size -= 16) {
        hash += sst_hash_pair(load(bytes, 8) ^ hash, load(bytes + 8, 8));
    }

    // The two loads overlap as needed to cover the tail without reading past it.
    if (size >= 8) {
        return sst_hash_pair(load(bytes, 8) ^ hash, load(bytes + size - 8, 8));
    }
    if (size >= 4) {
        return sst_hash_pair(load(bytes, 4) << 32 | load(bytes + size - 4, 4), hash);
    }
    uint64_t tail = size ? (uint64_t)(bytes[0] << 16 | bytes[size / 2] << 8 | bytes[size - 1]) : 0;
    return sst_hash_pair(tail, hash);
}

// The entry that has the key, or else the free entry where the key belongs.
static sst_map_entry *probe(const sst_map *map, uint64_t a, uint64_t b)
{
    size_t mask = map->capacity - 1;
    for (size_t i = sst_hash_pair(a, b) & mask;; i = (i + 1) & mask) {
        sst_map_entry *entry = &map->entries[i];
        if (!entry->a || (entry->a == a && entry->b == b)) {
            return entry;
        }
    }
}

static void grow(sst_map *map)
{
    sst_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    size_t size = map->capacity * sizeof *map->entries;
    map->entries = memset(sst_allocate_dense(size), 0, size);

    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].a) {
            *probe(map, old.entries[i].a, old.entries[i].b) = old.entries[i];
        }
    }
    sst_free_dense(old.entries);
}

sst_word sst_map_get(const sst_map *map, uint64_t a, uint64_t b)
{
    return map->count ? probe(map, a, b)->value : (sst_word){0};
}

sst_word *sst_map_at(sst_map *map, uint64_t a, uint64_t b)
{
    // Grow at three quarters full.
    if (map->count * 4 >= map->capacity * 3) {
        grow(map);
    }

    sst_map_entry *entry = probe(map, a, b);
    if (!entry->a) {
        *entry = (sst_map_entry){.a = a, .b = b};
        map->count++;
    }
    return &entry->value;
}

bool sst_map_add(sst_map *map, uint64_t a, uint64_t b)
{
    size_t before = map->count;
    sst_map_at(map, a, b);
    return map->count != before;
}

void sst_map_clear(sst_map *map)
{
    // Wiping a large table for each small use would make a loop quadratic.
    if (map->capacity > LARGEST_KEPT_CAPACITY) {
        sst_map_free(map);
    } else if (map->count) {
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
        map->count = 0;
    }
}

void sst_map_free(sst_map *map)
{
    sst_free_dense(map->entries);
    *map = (sst_map){0};
}
