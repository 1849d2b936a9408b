// Hashing, and a hash map whose key is two machine words.
#pragma once

#include "base/memory.h"

// Multiplies the two words and folds the halves of the product together, as wyhash does.
static inline uint64_t sst_hash_pair(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)(a ^ 0x9e3779b97f4a7c15U) * (b ^ 0xd1b54a32d192ed03U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t sst_hash_bytes(const void *data, size_t size);

typedef union {
    const void *constant;
    void *pointer;
    uint64_t number;
} sst_word;

typedef struct {
    uint64_t a, b;
    sst_word value;
} sst_map_entry;

// An open-addressed table. Zeroed is empty. The first word of a key must not be 0, which marks a
// free entry. The order of entries is never observable, so a key may be an address without making
// results vary between runs.
typedef struct {
    sst_map_entry *entries;
    size_t count, capacity;
} sst_map;

#define SST_KEY(pointer) ((uint64_t)(uintptr_t)(pointer))

// The value under a key; zero where there is none.
sst_word sst_map_get(const sst_map *map, uint64_t a, uint64_t b);

// The place of the value under a key, zero when new; valid until the next call.
sst_word *sst_map_at(sst_map *map, uint64_t a, uint64_t b);

// Uses the map as a set: whether the key is new.
bool sst_map_add(sst_map *map, uint64_t a, uint64_t b);

void sst_map_clear(sst_map *map);
void sst_map_free(sst_map *map);
