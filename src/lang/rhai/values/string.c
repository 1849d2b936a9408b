// Strings: UTF-8 that is indexed by character.
#include "base/unicode.h"
#include "lang/rhai/values/value.h"

size_t sst_rhai_encode(char out[4], uint32_t code)
{
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, code >>= 6) {
        out[i] = (char)(0x80 | (code & 0x3f));
    }
    out[0] = (char)(leads[size] | code);
    return size;
}

size_t sst_rhai_count_characters(rhai_view text)
{
    size_t count = text.size;

    // Counts the bytes 10xxxxxx eight at a time. The product sums the eight marks in its top byte.
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= text.size; i += sizeof word) {
        memcpy(&word, text.bytes + i, sizeof word);
        uint64_t marks = (word >> 7) & ~(word >> 6) & 0x0101010101010101U;
        count -= (marks * 0x0101010101010101U) >> 56;
    }

    for (; i < text.size; i++) {
        count -= rhai_is_continuation(text.bytes[i]);
    }
    return count;
}

rhai_view sst_rhai_view(rhai_value value, char room[4])
{
    if (value.type == SST_RHAI_STRING) {
        return rhai_view_of(value.string);
    }
    return (rhai_view){room, sst_rhai_encode(room, (uint32_t)value.integer)};
}

static void append_within_capacity(rhai_string *string, rhai_view text)
{
    memcpy(string->bytes + string->size, text.bytes, text.size);
    string->size += (uint32_t)text.size;
    string->length += (uint32_t)sst_rhai_count_characters(text);
    string->bytes[string->size] = '\0';
    string->hash = 0;
}

rhai_value sst_rhai_new_string(rhai_view text, size_t spare)
{
    size_t capacity = (text.size + spare) | 7; // With the NUL, a multiple of 8.
    rhai_string *string = rhai_allocate_object(sizeof *string + capacity + 1);
    rhai_count_bytes(0, capacity);
    *string = (rhai_string){.header = {1}, .capacity = (uint32_t)capacity};
    string->bytes[0] = '\0';
    if (text.size) {
        append_within_capacity(string, text);
    }
    return rhai_string_value(string);
}

void sst_rhai_extend(rhai_value *string, rhai_view text)
{
    rhai_string *grown = string->string;
    if (grown->header.references > 1) {
        grown->header.references--;
        grown = sst_rhai_new_string(rhai_view_of(grown), text.size).string;
    } else if (grown->size + text.size > grown->capacity) {
        size_t capacity = grown->size + SST_MAX(text.size, grown->size);
        grown = sst_reallocate(grown, 1, sizeof *grown + capacity + 1);
        rhai_count_bytes(grown->capacity, capacity);
        grown->capacity = (uint32_t)capacity;
    }
    append_within_capacity(grown, text);
    string->string = grown;
}

size_t sst_rhai_seek(rhai_string *string, size_t index)
{
    if (index >= string->length) {
        return string->size;
    }
    if (string->length == string->size || index == 0) {
        return index;
    }

    // Walks forward or back from the last character that was sought.
    size_t at = string->cursor_byte;
    for (size_t i = string->cursor_index; i < index; i++) {
        while (rhai_is_continuation(string->bytes[++at])) {
        }
    }
    for (size_t i = string->cursor_index; i > index; i--) {
        while (rhai_is_continuation(string->bytes[--at])) {
        }
    }

    string->cursor_index = (uint32_t)index;
    string->cursor_byte = (uint32_t)at;
    return at;
}

uint32_t sst_rhai_char_at(rhai_string *string, size_t index)
{
    uint32_t code;
    sst_utf8_decode(string->bytes + sst_rhai_seek(string, index), &code);
    return code;
}

rhai_view sst_rhai_substring(rhai_string *string, size_t start, size_t count)
{
    size_t from = sst_rhai_seek(string, start);
    return (rhai_view){string->bytes + from, sst_rhai_seek(string, start + count) - from};
}

void sst_rhai_replace_part(rhai_value *string, size_t start, size_t count, rhai_view text)
{
    rhai_string *old = string->string;
    rhai_view part = sst_rhai_substring(old, start, count);
    size_t from = (size_t)(part.bytes - old->bytes);

    // One character that is replaced by another of the same size can be overwritten.
    if (old->header.references == 1 && count == 1 && part.size == text.size &&
        sst_rhai_count_characters(text) == 1) {
        memmove(old->bytes + from, text.bytes, text.size);
        old->hash = 0;
        return;
    }

    rhai_view tail = {part.bytes + part.size, old->size - from - part.size};
    rhai_value made = sst_rhai_new_string((rhai_view){old->bytes, from}, text.size + tail.size);
    append_within_capacity(made.string, text);
    append_within_capacity(made.string, tail);
    rhai_assign(string, made);
}

int sst_rhai_compare_text(rhai_view a, rhai_view b)
{
    int order = memcmp(a.bytes, b.bytes, SST_MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

rhai_value sst_rhai_string_sized(const char *text, size_t size)
{
    rhai_value string = sst_rhai_new_string((rhai_view){"", 0}, size);
    size_t start = 0; // Of the valid bytes that are still to be copied.
    for (size_t at = 0; at < size;) {
        size_t length = 1;
        if (text[at] & 0x80) {
            char bounded[5] = {0};
            memcpy(bounded, text + at, SST_MIN(4, size - at));
            length = sst_utf8_decode(bounded, &(uint32_t){0});
        }
        if (!length) {
            sst_rhai_extend(&string, (rhai_view){text + start, at - start});
            sst_rhai_extend(&string, (rhai_view){"\xef\xbf\xbd", 3}); // U+FFFD
            start = ++at;
        }
        at += length;
    }

    if (start < size) {
        sst_rhai_extend(&string, (rhai_view){text + start, size - start});
    }
    return string;
}

rhai_value sst_rhai_string(const char *text)
{
    return sst_rhai_string_sized(text, strlen(text));
}

const char *sst_rhai_as_text(rhai_value value, size_t *size)
{
    if (value.type != SST_RHAI_STRING) {
        return NULL;
    }
    if (size) {
        *size = value.string->size;
    }
    return value.string->bytes;
}
