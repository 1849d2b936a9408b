// Object maps: a packed list of entries, with an open-addressed index once it is long.
#include "lang/rhai/values/value.h"

enum { SMALLEST_CAPACITY = 4, LONGEST_UNINDEXED = 8 };

// Never 0, which marks a string whose hash is not known yet.
static uint32_t hash_text(rhai_view text)
{
    return (uint32_t)sst_hash_bytes(text.bytes, text.size) | 0x80000000U;
}

static uint32_t hash_of(rhai_string *key)
{
    if (!key->hash) {
        key->hash = hash_text(rhai_view_of(key));
    }
    return key->hash;
}

static inline bool has_key(const rhai_entry *entry, rhai_view text, uint32_t hash)
{
    const rhai_string *key = entry->key;
    return key->bytes == text.bytes || (key->hash == hash && key->size == text.size &&
                                        memcmp(key->bytes, text.bytes, text.size) == 0);
}

// The key's slot, or the empty slot where the key would go.
static inline uint32_t *probe(const rhai_map *map, rhai_view text, uint32_t hash)
{
    uint32_t mask = 2 * map->capacity - 1;
    uint32_t at = hash & mask;
    while (map->slots[at] && !has_key(&map->entries[map->slots[at] - 1], text, hash)) {
        at = (at + 1) & mask;
    }
    return &map->slots[at];
}

static uint32_t *slot_of(const rhai_map *map, const rhai_string *key)
{
    return probe(map, rhai_view_of(key), key->hash);
}

static inline rhai_entry *find(const rhai_map *map, rhai_view text, uint32_t hash)
{
    if (map->slots) {
        uint32_t number = *probe(map, text, hash);
        return number ? &map->entries[number - 1] : NULL;
    }
    for (size_t i = 0; i < map->count; i++) {
        if (has_key(&map->entries[i], text, hash)) {
            return &map->entries[i];
        }
    }
    return NULL;
}

static void index_entries(rhai_map *map)
{
    if (map->capacity <= LONGEST_UNINDEXED) {
        return;
    }

    free(map->slots);
    map->slots = sst_allocate(2 * (size_t)map->capacity, sizeof *map->slots);

    uint32_t mask = 2 * map->capacity - 1;
    for (uint32_t i = 0; i < map->count; i++) {
        uint32_t at = map->entries[i].key->hash & mask;
        while (map->slots[at]) {
            at = (at + 1) & mask;
        }
        map->slots[at] = i + 1;
    }
}

static void reserve(rhai_map *map, size_t needed)
{
    size_t before = rhai_entry_bytes(map);
    map->capacity = SMALLEST_CAPACITY;
    while (map->capacity < needed) {
        map->capacity *= 2;
    }

    if (map->entries == map->inline_entries) {
        map->entries = sst_reallocate(NULL, map->capacity, sizeof *map->entries);
        sst_copy(map->entries, map->inline_entries, map->count * sizeof *map->entries);
    } else {
        map->entries = sst_reallocate(map->entries, map->capacity, sizeof *map->entries);
    }
    rhai_count_bytes(before, rhai_entry_bytes(map));
    index_entries(map);
}

rhai_value sst_rhai_new_map(size_t capacity)
{
    uint32_t inline_count = 0;
    if (capacity <= SMALLEST_CAPACITY) {
        inline_count = SMALLEST_CAPACITY;
    } else if (capacity <= LONGEST_UNINDEXED) {
        inline_count = LONGEST_UNINDEXED;
    }

    rhai_map *map = rhai_allocate_object(sizeof *map + inline_count * sizeof(rhai_entry));
    *map = (rhai_map){
        .header = {1}, .capacity = inline_count, .entries = map->inline_entries, .sorted = true};
    if (!inline_count) {
        reserve(map, capacity);
    }
    return (rhai_value){.map = map, .type = SST_RHAI_MAP};
}

rhai_value sst_rhai_copy_map(const rhai_map *map)
{
    rhai_value copy = sst_rhai_new_map(map->count);
    for (size_t i = 0; i < map->count; i++) {
        map->entries[i].key->header.references++;
        copy.map->entries[i] =
            (rhai_entry){map->entries[i].key, sst_rhai_retain(map->entries[i].value)};
    }
    copy.map->count = map->count;
    copy.map->sorted = map->sorted;
    index_entries(copy.map);
    return copy;
}

rhai_value *sst_rhai_lookup(const rhai_map *map, rhai_string *key)
{
    rhai_entry *entry = find(map, rhai_view_of(key), hash_of(key));
    return entry ? &entry->value : NULL;
}

void sst_rhai_add_entry(rhai_map *map, rhai_string *key, rhai_value item)
{
    hash_of(key); // The key of every entry has its hash.
    if (map->count == map->capacity) {
        reserve(map, map->count + 1);
    }
    if (map->slots) {
        *slot_of(map, key) = map->count + 1;
    }
    key->header.references++;
    map->entries[map->count++] = (rhai_entry){key, item};
    map->sorted = false;
}

rhai_value *sst_rhai_insert(rhai_map *map, rhai_string *key)
{
    rhai_value *known = sst_rhai_lookup(map, key);
    if (known) {
        return known;
    }
    sst_rhai_add_entry(map, key, sst_rhai_unit());
    return &map->entries[map->count - 1].value;
}

// Empties a slot. Later slots of the same run move back, so that no probe stops short of them.
static void vacate(rhai_map *map, uint32_t hole)
{
    uint32_t mask = 2 * map->capacity - 1;
    for (uint32_t at = (hole + 1) & mask; map->slots[at]; at = (at + 1) & mask) {
        uint32_t home = map->entries[map->slots[at] - 1].key->hash;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = 0;
}

rhai_value sst_rhai_remove(rhai_map *map, rhai_string *key)
{
    rhai_entry *entry = find(map, rhai_view_of(key), hash_of(key));
    if (!entry) {
        return sst_rhai_unit();
    }

    // The last entry moves into the place of the removed one.
    rhai_entry removed = *entry;
    const rhai_entry *last = &map->entries[--map->count];
    if (map->slots) {
        vacate(map, (uint32_t)(slot_of(map, key) - map->slots));
        if (entry != last) {
            *slot_of(map, last->key) = (uint32_t)(entry - map->entries) + 1;
        }
    }

    map->sorted &= entry == last;
    *entry = *last;
    sst_rhai_release(rhai_string_value(removed.key));
    return removed.value;
}

static int by_key(const void *a, const void *b)
{
    return sst_rhai_compare_text(rhai_view_of(((const rhai_entry *)a)->key),
                                 rhai_view_of(((const rhai_entry *)b)->key));
}

const rhai_entry *sst_rhai_sorted(rhai_map *map)
{
    if (!map->sorted) {
        sst_sort(map->entries, map->count, sizeof *map->entries, by_key);
        index_entries(map);
        map->sorted = true;
    }
    return map->entries;
}

rhai_value sst_rhai_map(void)
{
    return sst_rhai_new_map(0);
}

void sst_rhai_set(rhai_value *map, const char *key, rhai_value item)
{
    SST_ASSERT(map->type == SST_RHAI_MAP);
    rhai_value name = sst_rhai_string(key);
    sst_rhai_unshare(map);
    rhai_assign(sst_rhai_insert(map->map, name.string), item);
    sst_rhai_release(name);
}

rhai_value sst_rhai_get(rhai_value map, const char *key)
{
    if (map.type != SST_RHAI_MAP) {
        return sst_rhai_unit();
    }

    rhai_view text = {key, strlen(key)};
    const rhai_entry *entry = find(map.map, text, hash_text(text));
    return entry ? entry->value : sst_rhai_unit();
}

rhai_value sst_rhai_key(rhai_value map, size_t index)
{
    if (map.type != SST_RHAI_MAP || index >= map.map->count) {
        return sst_rhai_unit();
    }
    return rhai_string_value(sst_rhai_sorted(map.map)[index].key);
}
