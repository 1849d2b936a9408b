// A growing buffer of bytes, and small helpers for strings.
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

// Zeroed is empty; release with free(text.items).
typedef SST_VECTOR(char) sst_text;

// Makes room for `size` more bytes and returns where they go; the caller advances `count`.
static inline char *sst_text_room(sst_text *text, size_t size)
{
    SST_RESERVE(text, text->count + size + 1);
    return text->items + text->count;
}

static inline void sst_text_append(sst_text *text, const void *bytes, size_t size)
{
    if (size) {
        memcpy(sst_text_room(text, size), bytes, size);
        text->count += size;
    }
}

static inline void sst_text_add(sst_text *text, const char *string)
{
    sst_text_append(text, string, strlen(string));
}

// The contents with a NUL after them; valid until the text next grows.
static inline char *sst_text_string(sst_text *text)
{
    *sst_text_room(text, 0) = '\0';
    return text->items;
}

// vsnprintf that is the same in every locale. The other functions that format text use it.
int sst_vformat(char *out, size_t size, const char *format, va_list arguments) SST_PRINTF(3, 0);

void sst_text_repeat(sst_text *text, char byte, size_t count);
void sst_text_format(sst_text *text, const char *format, ...) SST_PRINTF(2, 3);
void sst_text_vformat(sst_text *text, const char *format, va_list arguments) SST_PRINTF(2, 0);

static inline bool sst_equal(const char *a, const char *b)
{
    return *a == *b && strcmp(a, b) == 0;
}

static inline bool sst_starts_with(const char *string, const char *prefix)
{
    // Most strings differ at once, and a call costs more than that.
    return (*string == *prefix || !*prefix) && strncmp(string, prefix, strlen(prefix)) == 0;
}

// How many bytes a byte order mark takes at the start of a text: 3, or 0 where it has none.
static inline size_t sst_byte_order_mark(const char *text)
{
    return sst_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
}

// "a" or "an", for the name of a type: an int, an Xform, a uint.
static inline const char *sst_article(const char *name)
{
    return *name && strchr("aeioAEIOX", *name) ? "an" : "a";
}

bool sst_ends_with(const char *string, const char *suffix);

// Whether the first `length` bytes of `word` are one of `words`, which have spaces between them.
bool sst_among_words(const char *word, size_t length, const char *words);

// Finds "did you mean" candidates: set `wanted`, offer each known word, then read `best`,
// which stays NULL unless a word is within a few edits.
typedef struct {
    const char *wanted, *best;
    size_t distance;
} sst_suggestion;

void sst_suggest(sst_suggestion *suggestion, const char *candidate);

// "; did you mean 'x'?", or nothing.
typedef struct {
    char text[128];
} sst_phrase;

sst_phrase sst_suggestion_text(const sst_suggestion *suggestion);
