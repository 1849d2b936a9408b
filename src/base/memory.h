// Heap blocks, growing arrays and arenas.
//
// Allocation does not return failure. Every reader bounds what its input can ask for, and where
// memory runs out all the same, base/task.h leaves the whole call.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/assert.h"

#define SST_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SST_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SST_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SST_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

// Zeroed; release with free().
void *sst_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *sst_reallocate(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *sst_duplicate(const char *text) __attribute__((returns_nonnull));

// Not zeroed. A large block gets huge pages, so use this for a block that will be filled. It counts
// towards a task's memory. Release it with sst_free_dense, which accepts NULL.
void *sst_allocate_dense(size_t size) __attribute__((returns_nonnull));
void sst_free_dense(const void *block);

// memcpy and qsort that accept NULL when there is nothing to do.
void sst_copy(void *to, const void *from, size_t size);
void sst_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

// A growing array. Zeroed is empty; release with free(vector.items).
#define SST_VECTOR(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

void *sst_grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

#define SST_RESERVE(vector, needed)                                                                \
    ((vector)->items && (needed) <= (vector)->capacity                                             \
         ? (void)0                                                                                 \
         : (void)((vector)->items = sst_grow((void *)(vector)->items, &(vector)->capacity,         \
                                             (needed), sizeof *(vector)->items)))

// The pushed expression must not itself grow the vector.
#define SST_PUSH(vector, ...)                                                                      \
    (SST_RESERVE(vector, (vector)->count + 1), (vector)->items[(vector)->count] = (__VA_ARGS__),   \
     (void)(vector)->count++)

// Memory that is released all at once. Zeroed is empty. One thread at a time.
typedef struct sst_chunk sst_chunk;
typedef struct {
    sst_chunk *chunks, *spare;
    char *next, *end;
} sst_arena;

// Starts a new chunk and takes `size` bytes from it. Only sst_arena_take needs this.
void *sst_arena_refill(sst_arena *arena, size_t size) __attribute__((returns_nonnull));

// Not zeroed; aligned to 8 bytes.
static inline void *sst_arena_take(sst_arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        return sst_arena_refill(arena, size);
    }
    arena->next += size;
    return arena->next - size;
}

void *sst_arena_zeroed(sst_arena *arena, size_t count, size_t size);
void *sst_arena_copy(sst_arena *arena, const void *data, size_t size);
char *sst_arena_text(sst_arena *arena, const char *text, size_t length);
char *sst_arena_format(sst_arena *arena, const char *format, ...) SST_PRINTF(2, 3);
void sst_arena_free(sst_arena *arena);

// Moves all that `from` holds into `to`.
void sst_arena_adopt(sst_arena *to, sst_arena *from);

// A copy of the arena's struct marks its state; rewinding releases all that was taken since.
void sst_arena_rewind(sst_arena *arena, sst_arena mark);

#define SST_NEW(arena, type, count) ((type *)sst_arena_zeroed(arena, count, sizeof(type)))
#define SST_KEEP(arena, vector)                                                                    \
    sst_arena_copy(arena, (const void *)(vector)->items, (vector)->count * sizeof *(vector)->items)
