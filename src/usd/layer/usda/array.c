// Large numeric arrays are most of the bytes of most files. Where one has only numbers, commas,
// parentheses and white space, it is measured first and then parsed straight into place, in slices
// on several threads. Anything else, errors included, is left to the general reader.
#include "base/number.h"
#include "base/parallel.h"
#include "base/scan.h"
#include "usd/layer/usda/reader.h"

enum { SLICE_BYTES = 96 << 10, MAX_SLICES = 256 };

// Whole items, each with its comma; in the last slice, the final comma is optional.
typedef struct {
    const char *begin, *end;
    size_t first, count;
    bool fine;
} slice;

typedef struct {
    sst_type type;
    char *items;
    slice *slices;
} job;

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

static inline const char *parse_int(const char *at, int32_t *out)
{
    bool negative = *at == '-';
    const char *first = at += negative;
    uint64_t size = 0;
    for (; (unsigned char)(*at - '0') < 10; at++) {
        size = size * 10 + (uint64_t)(*at - '0');
    }
    *out = (int32_t)(negative ? -size : size);
    return at > first && at - first <= 10 && size <= INT32_MAX ? at : NULL;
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

static inline const char *parse_tuple(const char *at, sst_type type, char *items, size_t item)
{
    size_t width = sst_types[type].width;
    if (*at != '(') {
        return NULL;
    }
    for (size_t i = 0; i < width; i++) {
        at = parse_number(skip_white(at + 1), sst_types[type].component, items,
                          sst_number_place(type, item * width + i));
        at = at ? skip_spaces(at) : NULL;
        if (!at || *at != (i + 1 < width ? ',' : ')')) {
            return NULL;
        }
    }
    return at + 1;
}

static void parse_slice(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const job work = *(job *)user;
    slice *part = &work.slices[index];
    const sst_type_info info = sst_types[work.type];
    const char *at = part->begin;
    for (size_t item = part->first, last = item + part->count; item < last; item++) {
        at = info.width == 1 ? parse_number(skip_white(at), info.component, work.items, item)
                             : parse_tuple(skip_white(at), work.type, work.items, item);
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
    part->fine = skip_white(at) == skip_white(part->end);
}

// Cuts the text at commas between items, and returns how many items there are if it is well formed.
static size_t measure(const char *begin, const char *end, bool tuples, slice *slices, size_t *count)
{
    size_t stride = SST_MAX((size_t)SLICE_BYTES, (size_t)(end - begin) / (MAX_SLICES - 1));
    size_t items = 0;
    for (*count = 0; begin < end; ++*count) {
        const char *cut = (size_t)(end - begin) > stride ? begin + stride : end;
        cut = sst_find_any(tuples ? sst_find_any(cut, end, "))))") : cut, end, ",,,,");
        cut += cut < end;
        size_t marks = sst_count_byte(begin, (size_t)(cut - begin), tuples ? '(' : ',');
        marks += !tuples && cut[-1] != ',';
        slices[*count] = (slice){.begin = begin, .end = cut, .first = items, .count = marks};
        items += marks;
        begin = cut;
    }
    return items;
}

bool sst_read_plain_array(sst_usda_reader *r, sst_type type, sst_value *value)
{
    const sst_type_info *info = &sst_types[type];
    if (info->rows || (info->component != SST_TYPE_INT && info->component < SST_TYPE_HALF)) {
        return false;
    }

    const char *close = sst_find_any(r->at + 1, r->end, "][#/");
    const char *end = close;
    while (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r' || end[-1] == '\n') {
        end--;
    }

    slice slices[MAX_SLICES];
    size_t slice_count = 0;
    size_t count =
        *close == ']' ? measure(r->at + 1, end, info->width > 1, slices, &slice_count) : 0;
    if (!count || count * 2 * info->width > (size_t)(close - r->at)) {
        return false;
    }

    job work = {type, sst_arena_take(r->arena, count * info->size), slices};
    sst_parallel_for(r->context->threads, slice_count, parse_slice, &work);
    for (size_t i = 0; i < slice_count; i++) {
        if (!slices[i].fine) {
            return false;
        }
    }

    *value = (sst_value){
        .type = (uint8_t)type, .shape = SST_ARRAY, .count = (uint32_t)count, .data = work.items};
    r->at = close + 1;
    return true;
}
