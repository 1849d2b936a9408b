#include "base/unicode.h"

#include <string.h>

// Ascending code points at which membership flips, starting outside the set.
#include "base/unicode_generated.inc"

// A code is in the set if an odd number of flips are at or below it.
static bool in_set(const uint32_t *flips, size_t count, uint32_t code)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (flips[middle] <= code) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low % 2;
}

size_t sst_utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80) {
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) {
        return 0;
    }

    // The first byte gives the length, and each later byte six more bits.
    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }

    // Refuse overlong forms, surrogates and codes beyond Unicode.
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

const char *sst_utf8_validate(const char *text, const char *end)
{
    while (text < end) {
        uint32_t code = (unsigned char)*text;
        size_t length = code < 0x80 ? 1 : sst_utf8_decode(text, &code);
        if (!length || !code) {
            return text;
        }
        text += length;
    }
    return end;
}

static inline bool is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26 || c == '_';
}

const char *sst_skip_word(const char *text)
{
    for (;;) {
        while (is_letter(*text) || (unsigned char)(*text - '0') < 10) {
            text++;
        }

        uint32_t code;
        size_t length = *text & 0x80 ? sst_utf8_decode(text, &code) : 0;
        if (!length || !in_set(xid_continue, SST_COUNT(xid_continue), code)) {
            return text;
        }
        text += length;
    }
}

const char *sst_skip_identifier(const char *text)
{
    uint32_t code;
    bool starts = is_letter(*text) || (*text & 0x80 && sst_utf8_decode(text, &code) &&
                                       in_set(xid_start, SST_COUNT(xid_start), code));
    return starts ? sst_skip_word(text) : text;
}

bool sst_is_identifier(const char *text)
{
    return *text && !*sst_skip_identifier(text);
}
