#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/text.h"

enum { FIRST_CHUNK = 4 << 10, HUGE_PAGE = 2 << 20, LARGEST_CHUNK = 8 << 20 };

struct sst_chunk {
    sst_chunk *older;
    size_t size; // With this header.
};

static void *checked(void *block)
{
    if (!block) {
        (void)fputs("simstage: this machine is out of memory\n", stderr);
        _Exit(2);
    }
    return block;
}

void *sst_allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

// Page faults are most of the cost of filling a large block, and a huge page saves 511 of 512.
void *sst_allocate_dense(size_t size)
{
    if (size < HUGE_PAGE) {
        return checked(malloc(size));
    }

    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *block = checked(aligned_alloc(HUGE_PAGE, size));
#ifdef MADV_HUGEPAGE
    (void)madvise(block, size, MADV_HUGEPAGE);
#endif
    return block;
}

void *sst_reallocate(void *block, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        return checked(NULL);
    }
    return checked(realloc(block, bytes ? bytes : 1));
}

char *sst_duplicate(const char *text)
{
    return checked(strdup(text));
}

void sst_copy(void *to, const void *from, size_t size)
{
    if (size) {
        memcpy(to, from, size);
    }
}

void sst_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1) {
        qsort(items, count, size, compare);
    }
}

void *sst_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    *capacity = SST_MAX(needed, SST_MAX(*capacity * 2, 8));
    return sst_reallocate(items, *capacity, size);
}

static sst_chunk *new_chunk(size_t size)
{
    sst_chunk *chunk = sst_allocate_dense(size);
    chunk->size = size;
    return chunk;
}

void *sst_arena_refill(sst_arena *arena, size_t size)
{
    // Use the chunk that the last rewind left over, or else one of twice the last size.
    size_t needed = size + sizeof(sst_chunk);
    sst_chunk *chunk = arena->spare;
    if (chunk && chunk->size >= needed) {
        arena->spare = NULL;
    } else {
        size_t usual = arena->chunks ? arena->chunks->size * 2 : FIRST_CHUNK;
        chunk = new_chunk(SST_MAX(needed, SST_MIN(usual, LARGEST_CHUNK)));
    }

    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->next = (char *)chunk + needed;
    arena->end = (char *)chunk + chunk->size;
    return chunk + 1;
}

void *sst_arena_zeroed(sst_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        return checked(NULL);
    }
    return memset(sst_arena_take(arena, bytes), 0, bytes);
}

void *sst_arena_copy(sst_arena *arena, const void *data, size_t size)
{
    void *copy = sst_arena_take(arena, size);
    sst_copy(copy, data, size);
    return copy;
}

char *sst_arena_text(sst_arena *arena, const char *text, size_t length)
{
    char *copy = sst_arena_take(arena, length + 1);
    sst_copy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *sst_arena_format(sst_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)sst_vformat(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = sst_arena_take(arena, size);
    va_start(arguments, format);
    sst_vformat(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void sst_arena_rewind(sst_arena *arena, sst_arena mark)
{
    while (arena->chunks != mark.chunks) {
        sst_chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        free(arena->spare);
        arena->spare = chunk;
    }
    arena->next = mark.next;
    arena->end = mark.end;
}

void sst_arena_free(sst_arena *arena)
{
    sst_arena_rewind(arena, (sst_arena){0});
    free(arena->spare);
    arena->spare = NULL;
}

void sst_arena_adopt(sst_arena *to, sst_arena *from)
{
    sst_chunk **last = &from->chunks;
    while (*last) {
        last = &(*last)->older;
    }

    *last = to->chunks;
    to->chunks = from->chunks;
    free(from->spare);
    *from = (sst_arena){0};
}
