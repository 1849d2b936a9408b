#include "base/memory.h"

#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#include "base/task.h"
#include "base/text.h"

// A task does not list a block below the size of a first chunk, since maps make many such.
enum { FIRST_CHUNK = 4 << 10, HUGE_PAGE = 2 << 20, LARGEST_CHUNK = 8 << 20 };

struct sst_chunk {
    sst_chunk *older;
    size_t size; // With this header, and that of its block.
};

static void *checked(void *block)
{
    if (!block) {
        sst_out_of_memory();
    }
    return block;
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        sst_out_of_memory();
    }
    return bytes;
}

// The bytes to ask the heap for. Only a large request is worth a look at the task's limit.
static size_t heap_size(size_t count, size_t size)
{
    size_t bytes = product(count, size);
    if (bytes >= FIRST_CHUNK) {
        sst_task_check_room(bytes);
    }
    return SST_MAX(bytes, 1);
}

void *sst_allocate(size_t count, size_t size)
{
    return checked(calloc(1, heap_size(count, size)));
}

// Page faults are most of the cost of filling a large block, and a huge page saves 511 of 512.
static void *allocate_pages(size_t size)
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

void *sst_allocate_dense(size_t size)
{
    if (size > SIZE_MAX / 2) {
        sst_out_of_memory();
    }

    size_t whole = heap_size(1, sizeof(sst_listed_block) + size);
    sst_listed_block *header = allocate_pages(whole);
    header->task = NULL;
    if (whole >= FIRST_CHUNK) {
        sst_task_list(header, whole);
    }
    return header + 1;
}

void sst_free_dense(const void *block)
{
    if (block) {
        sst_listed_block *header = (sst_listed_block *)block - 1;
        sst_task_unlist(header);
        free(header);
    }
}

void *sst_reallocate(void *block, size_t count, size_t size)
{
    return checked(realloc(block, heap_size(count, size)));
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

// The block's own header counts, so that a chunk of a whole number of huge pages takes no more.
static sst_chunk *new_chunk(size_t size)
{
    sst_chunk *chunk = sst_allocate_dense(size - sizeof(sst_listed_block));
    chunk->size = size;
    return chunk;
}

void *sst_arena_refill(sst_arena *arena, size_t size)
{
    // Use the chunk that the last rewind left over, or else one of twice the last size.
    size_t needed = size + sizeof(sst_listed_block) + sizeof(sst_chunk);
    sst_chunk *chunk = arena->spare;
    if (chunk && chunk->size >= needed) {
        arena->spare = NULL;
    } else {
        size_t usual = arena->chunks ? arena->chunks->size * 2 : FIRST_CHUNK;
        chunk = new_chunk(SST_MAX(needed, SST_MIN(usual, LARGEST_CHUNK)));
    }

    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->next = (char *)(chunk + 1) + size;
    arena->end = (char *)chunk + chunk->size - sizeof(sst_listed_block);
    return chunk + 1;
}

void *sst_arena_zeroed(sst_arena *arena, size_t count, size_t size)
{
    size_t bytes = product(count, size);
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
        sst_free_dense(arena->spare);
        arena->spare = chunk;
    }
    arena->next = mark.next;
    arena->end = mark.end;
}

void sst_arena_free(sst_arena *arena)
{
    sst_arena_rewind(arena, (sst_arena){0});
    sst_free_dense(arena->spare);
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
    sst_free_dense(from->spare);
    *from = (sst_arena){0};
}
