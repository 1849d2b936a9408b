#include "base/intern.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/map.h"
#include "base/task.h"

enum { SHARDS = 8, FIRST_CAPACITY = 64 };

typedef struct {
    uint64_t hash;
    _Atomic(const void *) item; // Stored last, so a reader that sees it also sees the hash.
} intern_slot;

typedef struct {
    size_t mask;
    intern_slot slots[];
} intern_table;

// A share of the items, with its own lock for adding. Outgrown tables stay inside the arena, since
// a reader may still be using one. The padding keeps `current`, which every reader loads, off the
// cache lines that writers change.
typedef struct {
    _Atomic(intern_table *) current;
    char own_cache_line[56];
    pthread_mutex_t lock;
    size_t count;
    sst_arena arena;
    char next_cache_line[48];
} intern_shard;

struct sst_interner {
    intern_shard shards[SHARDS];
};

static intern_table *new_table(sst_arena *arena, size_t capacity)
{
    intern_table *made =
        sst_arena_zeroed(arena, 1, sizeof(intern_table) + capacity * sizeof(intern_slot));
    made->mask = capacity - 1;
    return made;
}

sst_interner *sst_interner_create(void)
{
    sst_interner *interner = sst_allocate(1, sizeof *interner);
    for (intern_shard *shard = interner->shards; shard < interner->shards + SHARDS; shard++) {
        pthread_mutex_init(&shard->lock, NULL);
        atomic_init(&shard->current, new_table(&shard->arena, FIRST_CAPACITY));
    }
    return interner;
}

void sst_interner_destroy(sst_interner *interner)
{
    for (intern_shard *shard = interner->shards; shard < interner->shards + SHARDS; shard++) {
        pthread_mutex_destroy(&shard->lock);
        sst_arena_free(&shard->arena);
    }
    free(interner);
}

static intern_shard *shard_for(sst_interner *interner, uint64_t hash)
{
    return &interner->shards[((hash & SST_SHARD_BITS) >> 56) % SHARDS];
}

static inline const void *find(intern_shard *shard, const sst_intern_kind *kind, const void *key,
                               uint64_t hash)
{
    intern_table *table = atomic_load_explicit(&shard->current, memory_order_acquire);
    for (size_t i = hash & table->mask;; i = (i + 1) & table->mask) {
        const void *item = atomic_load_explicit(&table->slots[i].item, memory_order_acquire);
        if (!item || (table->slots[i].hash == hash && kind->matches(item, key))) {
            return item;
        }
    }
}

static void place(intern_table *table, const void *item, uint64_t hash)
{
    size_t i = hash & table->mask;
    while (atomic_load_explicit(&table->slots[i].item, memory_order_relaxed)) {
        i = (i + 1) & table->mask;
    }
    table->slots[i].hash = hash;
    atomic_store_explicit(&table->slots[i].item, item, memory_order_release);
}

static void insert(intern_shard *shard, const void *item, uint64_t hash)
{
    intern_table *table = atomic_load_explicit(&shard->current, memory_order_relaxed);

    // Grow at two thirds full.
    if (++shard->count * 3 > table->mask * 2) {
        intern_table *larger = new_table(&shard->arena, (table->mask + 1) * 2);
        for (size_t i = 0; i <= table->mask; i++) {
            const void *old = atomic_load_explicit(&table->slots[i].item, memory_order_relaxed);
            if (old) {
                place(larger, old, table->slots[i].hash);
            }
        }
        atomic_store_explicit(&shard->current, larger, memory_order_release);
        table = larger;
    }
    place(table, item, hash);
}

const void *sst_intern(sst_interner *interner, const sst_intern_kind *kind, const void *key,
                       uint64_t hash)
{
    intern_shard *shard = shard_for(interner, hash);
    const void *item = find(shard, kind, key, hash);
    if (item || !kind->make) {
        return item;
    }

    // Look again under the lock, since another thread may have added the item meanwhile.
    sst_lock(&shard->lock);
    item = find(shard, kind, key, hash);
    if (!item) {
        item = kind->make(&shard->arena, key);
        insert(shard, item, hash);
    }
    pthread_mutex_unlock(&shard->lock);
    return item;
}

typedef struct {
    const char *text;
    size_t length;
} text_key;

static bool text_matches(const void *item, const void *key)
{
    const text_key *wanted = key;
    return strncmp(item, wanted->text, wanted->length) == 0 &&
           ((const char *)item)[wanted->length] == '\0';
}

static const void *copy_text(sst_arena *arena, const void *key)
{
    const text_key *wanted = key;
    return sst_arena_text(arena, wanted->text, wanted->length);
}

static const void *borrow_text(sst_arena *arena, const void *key)
{
    (void)arena;
    return ((const text_key *)key)->text;
}

sst_name sst_intern_text(sst_interner *names, const char *text, size_t length)
{
    static const sst_intern_kind kind = {text_matches, copy_text};
    return sst_intern(names, &kind, &(text_key){text, length}, sst_hash_bytes(text, length));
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
    sst_intern(names, &kind, &(text_key){text, length}, sst_hash_bytes(text, length));
}
