#include "base/intern.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/map.h"

enum { SHARDS = 8, FIRST_CAPACITY = 64 };

typedef struct {
    uint64_t hash;
    _Atomic(const void *) item; // Stored last, so a reader that sees it also sees the hash.
} slot;

typedef struct {
    size_t mask;
    slot slots[];
} table;

// An outgrown table stays in the arena, since a reader may still be in it.
typedef struct {
    _Atomic(table *) current;
    char own_cache_line[56];
    pthread_mutex_t lock;
    size_t count;
    sst_arena arena;
    char next_cache_line[48];
} shard;

struct sst_interner {
    shard shards[SHARDS];
};

static table *new_table(sst_arena *arena, size_t capacity)
{
    table *made = sst_arena_zeroed(arena, 1, sizeof(table) + capacity * sizeof(slot));
    made->mask = capacity - 1;
    return made;
}

sst_interner *sst_interner_create(void)
{
    sst_interner *interner = sst_allocate(1, sizeof *interner);
    for (shard *part = interner->shards; part < interner->shards + SHARDS; part++) {
        pthread_mutex_init(&part->lock, NULL);
        atomic_init(&part->current, new_table(&part->arena, FIRST_CAPACITY));
    }
    return interner;
}

void sst_interner_destroy(sst_interner *interner)
{
    for (shard *part = interner->shards; part < interner->shards + SHARDS; part++) {
        pthread_mutex_destroy(&part->lock);
        sst_arena_free(&part->arena);
    }
    free(interner);
}

static shard *shard_for(sst_interner *interner, uint64_t hash)
{
    return &interner->shards[((hash & SST_SHARD_BITS) >> 56) % SHARDS];
}

static inline const void *find(shard *part, const sst_intern_kind *kind, const void *key,
                               uint64_t hash)
{
    table *in = atomic_load_explicit(&part->current, memory_order_acquire);
    for (size_t i = hash & in->mask;; i = (i + 1) & in->mask) {
        const void *item = atomic_load_explicit(&in->slots[i].item, memory_order_acquire);
        if (!item || (in->slots[i].hash == hash && kind->matches(item, key))) {
            return item;
        }
    }
}

static void place(table *in, const void *item, uint64_t hash)
{
    size_t i = hash & in->mask;
    while (atomic_load_explicit(&in->slots[i].item, memory_order_relaxed)) {
        i = (i + 1) & in->mask;
    }
    in->slots[i].hash = hash;
    atomic_store_explicit(&in->slots[i].item, item, memory_order_release);
}

static void insert(shard *part, const void *item, uint64_t hash)
{
    table *in = atomic_load_explicit(&part->current, memory_order_relaxed);
    if (++part->count * 3 > in->mask * 2) {
        table *larger = new_table(&part->arena, (in->mask + 1) * 2);
        for (size_t i = 0; i <= in->mask; i++) {
            const void *old = atomic_load_explicit(&in->slots[i].item, memory_order_relaxed);
            if (old) {
                place(larger, old, in->slots[i].hash);
            }
        }
        atomic_store_explicit(&part->current, larger, memory_order_release);
        in = larger;
    }
    place(in, item, hash);
}

const void *sst_intern(sst_interner *interner, const sst_intern_kind *kind, const void *key,
                       uint64_t hash)
{
    shard *part = shard_for(interner, hash);
    const void *item = find(part, kind, key, hash);
    if (item || !kind->make) {
        return item;
    }
    pthread_mutex_lock(&part->lock);
    item = find(part, kind, key, hash);
    if (!item) {
        item = kind->make(&part->arena, key);
        insert(part, item, hash);
    }
    pthread_mutex_unlock(&part->lock);
    return item;
}

typedef struct {
    const char *text;
    size_t length;
} span;

static bool text_matches(const void *item, const void *key)
{
    const span *wanted = key;
    return strncmp(item, wanted->text, wanted->length) == 0 &&
           ((const char *)item)[wanted->length] == '\0';
}

static const void *copy_text(sst_arena *arena, const void *key)
{
    const span *wanted = key;
    return sst_arena_text(arena, wanted->text, wanted->length);
}

static const void *borrow_text(sst_arena *arena, const void *key)
{
    (void)arena;
    return ((const span *)key)->text;
}

sst_name sst_intern_text(sst_interner *names, const char *text, size_t length)
{
    static const sst_intern_kind kind = {text_matches, copy_text};
    return sst_intern(names, &kind, &(span){text, length}, sst_hash_bytes(text, length));
}

static bool string_matches(const void *item, const void *key)
{
    return item == key || strcmp(item, key) == 0;
}

sst_name sst_intern_find(sst_interner *names, const char *text)
{
    static const sst_intern_kind kind = {string_matches, NULL};
    uint64_t hash = sst_hash_bytes(text, strlen(text));
    return find(shard_for(names, hash), &kind, text, hash);
}

void sst_intern_constant(sst_interner *names, const char *text)
{
    static const sst_intern_kind kind = {text_matches, borrow_text};
    size_t length = strlen(text);
    sst_intern(names, &kind, &(span){text, length}, sst_hash_bytes(text, length));
}
