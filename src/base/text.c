#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>

void sst_text_repeat(sst_text *text, char byte, size_t count)
{
    memset(sst_text_room(text, count), byte, count);
    text->count += count;
}

// A host may have set a locale whose decimal mark is a comma, which no format that we write has.
int sst_vformat(char *out, size_t size, const char *format, va_list arguments)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t host_locale = uselocale(plain);
    int length = vsnprintf(out, size, format, arguments);
    uselocale(host_locale);
    freelocale(plain);
    return length;
}

void sst_text_vformat(sst_text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)sst_vformat(NULL, 0, format, again);
    va_end(again);
    sst_vformat(sst_text_room(text, size), size + 1, format, arguments);
    text->count += size;
}

void sst_text_format(sst_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_text_vformat(text, format, arguments);
    va_end(arguments);
}

bool sst_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t tail = strlen(suffix);
    return length >= tail && memcmp(string + length - tail, suffix, tail) == 0;
}

bool sst_among_words(const char *word, size_t length, const char *words)
{
    while (*words) {
        size_t size = strcspn(words, " ");
        if (size == length && length && memcmp(word, words, length) == 0) {
            return true;
        }
        words += size + (words[size] == ' ');
    }
    return false;
}

enum { LONGEST_WORD = 96 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Counts insertions, deletions, replacements and swaps of neighbours, whatever the letter case.
// This is the optimal string alignment distance, of whose matrix only three rows are kept.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    SST_ASSERT(b_length <= LONGEST_WORD);
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }

            size_t replaced = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            row[j] = SST_MIN(replaced, SST_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1])) {
                row[j] = SST_MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
            }
        }
    }
    return rows[a_length % 3][b_length];
}

void sst_suggest(sst_suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->wanted);
    size_t other = strlen(candidate);
    size_t allowed = SST_MIN(length / 4 + 1, 3);
    if (length > LONGEST_WORD || other > LONGEST_WORD || other > length + allowed ||
        length > other + allowed) {
        return;
    }

    size_t distance = edit_distance(suggestion->wanted, length, candidate, other);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

sst_phrase sst_suggestion_text(const sst_suggestion *suggestion)
{
    sst_phrase phrase = {""};
    if (suggestion->best) {
        (void)snprintf(phrase.text, sizeof phrase.text, "; did you mean '%s'?", suggestion->best);
    }
    return phrase;
}
