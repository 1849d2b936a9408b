// Large numeric arrays are most of the bytes of most files. Where one has only numbers, commas,
// parentheses and white space, it is measured first and then parsed straight into place, in slices
// on several threads. Anything else, errors included, is left to the general reader.
//
// Each parse_ function returns the end of what it read; NULL where the text is not of that form.
#include "base/assert.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/scan.h"
#include "usd/layer/usda/reader.h"

enum { SLICE_BYTES = 96 << 10, MAX_SLICES = 256, INT32_DIGITS = 10 };

// Whole items, each with its comma; in the last slice, the final comma is optional.
typedef struct {
    const char *begin, *end;
    size_t first, count; // Which items of the array it holds.
    bool fine;           // All of them were parsed.
} array_slice;

typedef struct {
    sst_type type;
    char *items;
    array_slice *slices;
} array_parse_job;

static inline const char *skip_spaces(const char *at)
{
    while (*at == ' ' || *at == '\t') {
        at++;
    }
    return at;
}

static inline const char *skip_white(const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r') {
        at++;
    }
    return at;
}

// `-`? digit+
static inline const char *parse_int(const char *at, int32_t *out)
{
    bool negative = *at == '-';
    at += negative;
    const char *first = at;
    uint64_t size = 0;
    for (; (unsigned char)(*at - '0') < 10; at++) {
        size = size * 10 + (uint64_t)(*at - '0');
    }
    *out = (int32_t)(negative ? -size : size);
    return at > first && at - first <= INT32_DIGITS && size <= INT32_MAX ? at : NULL;
}

static inline const char *parse_number(const char *at, sst_type component, char *items,
                                       size_t index)
{
    if (component == SST_TYPE_INT) {
        return parse_int(at, (int32_t *)items + index);
    }

    double value = 0;
    at = sst_parse_double(at, &value);
    if (component == SST_TYPE_FLOAT) {
        ((float *)items)[index] = (float)value;
    } else {
        sst_number_store(component, items, index, value);
    }
    return at;
}

// `(` number (`,` number)* `)`
static inline const char *parse_tuple(const char *at, sst_type type, char *items, size_t item)
{
    size_t width = sst_types[type].width;
    if (*at != '(') {
        return NULL;
    }

    for (size_t i = 0; i < width; i++) {
        at = parse_number(skip_white(at + 1), sst_types[type].component, items,
                          sst_number_place(type, item * width + i));
        if (!at) {
            return NULL;
        }
        at = skip_spaces(at);
        if (*at != (i + 1 < width ? ',' : ')')) {
            return NULL;
        }
    }
    return at + 1;
}

// ((number | tuple) `,`)*
static void parse_slice(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const array_parse_job job = *(array_parse_job *)user;
    array_slice *slice = &job.slices[index];
    const sst_type_info info = sst_types[job.type];
    const char *at = slice->begin;

    for (size_t item = slice->first, last = item + slice->count; item < last; item++) {
        if (info.width == 1) {
            at = parse_number(skip_white(at), info.component, job.items, item);
        } else {
            at = parse_tuple(skip_white(at), job.type, job.items, item);
        }
        if (!at) {
            return;
        }

        at = skip_spaces(at);
        if (*at == ',') {
            at++;
        } else if (*skip_white(at) != ']') {
            return;
        }
    }
    slice->fine = skip_white(at) == skip_white(slice->end);
}

// Cuts the text at commas between items, and returns how many items there are if it is well formed.
static size_t measure(const char *begin, const char *end, bool tuples, array_slice *slices,
                      size_t *count)
{
    size_t stride = SST_MAX((size_t)SLICE_BYTES, (size_t)(end - begin) / (MAX_SLICES - 1));
    size_t items = 0;
    for (*count = 0; begin < end; ++*count) {
        SST_ASSERT(*count < MAX_SLICES);

        // Cut after the first comma between items that is at least a stride further on.
        const char *cut = (size_t)(end - begin) > stride ? begin + stride : end;
        if (tuples) {
            cut = sst_find_any(cut, end, "))))");
        }
        cut = sst_find_any(cut, end, ",,,,");
        if (cut < end) {
            cut++;
        }

        // Each tuple has one `(`, and each number has one comma, except perhaps the last.
        size_t marks = sst_count_byte(begin, (size_t)(cut - begin), tuples ? '(' : ',');
        if (!tuples && cut[-1] != ',') {
            marks++;
        }

        slices[*count] = (array_slice){.begin = begin, .end = cut, .first = items, .count = marks};
        items += marks;
        begin = cut;
    }
    return items;
}

bool sst_read_plain_array(sst_usda_reader *reader, sst_type type, sst_value *value)
{
    const sst_type_info *info = &sst_types[type];
    if (info->rows || (info->component != SST_TYPE_INT && info->component < SST_TYPE_HALF)) {
        return false;
    }

    // A nested list or a comment before the closing bracket makes the array not plain.
    const char *close = sst_find_any(reader->at + 1, reader->end, "][#/");
    if (*close != ']') {
        return false;
    }
    const char *end = close;
    while (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r' || end[-1] == '\n') {
        end--;
    }

    // A number and its comma take at least two bytes, which bounds the memory that is taken.
    array_slice slices[MAX_SLICES];
    size_t slice_count = 0;
    size_t count = measure(reader->at + 1, end, info->width > 1, slices, &slice_count);
    if (!count || count * 2 * info->width > (size_t)(close - reader->at)) {
        return false;
    }

    array_parse_job job = {type, sst_arena_take(reader->arena, count * info->size), slices};
    sst_parallel_for(reader->context->threads, slice_count, parse_slice, &job);
    for (size_t i = 0; i < slice_count; i++) {
        if (!slices[i].fine) {
            return false;
        }
    }

    *value = (sst_value){
        .type = (uint8_t)type, .shape = SST_ARRAY, .count = (uint32_t)count, .data = job.items};
    reader->at = close + 1;
    return true;
}
