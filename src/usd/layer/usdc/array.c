// Arrays in usdc. Plain numbers are used where they lie; the rest are decoded when first read.
//
//   array:    before 0.5, a u32 rank; a count, which is u32 before 0.7 and u64 since; the items
//   items:    item[count], unless the rep says that the array is compressed; then integers or reals
//   integers: packed(count)
//   reals:    `i`, and packed(count) of the numbers, which are all whole; or
//             `t`, u32 size, a table of that many reals, and packed(count) of indexes into it
//
// An array at position 0 is empty.
#include "base/task.h"
#include "usd/layer/usdc/reader.h"

// The layer's arena owns it; the items go into the crate's.
typedef struct {
    sst_deferred deferred;
    _Atomic(const void *) items; // NULL until they are decoded.
    sst_crate *crate;
    sst_type type;
    size_t count;
    const char *bytes; // The items themselves, misaligned; or, with a size, packed integers.
    size_t packed_size;
    const char *table; // For real numbers, what those integers index; NULL if they are the numbers.
    size_t table_count;
} deferred_array;

static bool decode_reals(const deferred_array *array, char *items)
{
    size_t size = sst_types[array->type].size;
    int32_t *integers = sst_allocate(array->count, sizeof *integers);
    bool fine =
        sst_usdc_unpack_integers(array->bytes, array->packed_size, integers, array->count, 4);
    for (size_t i = 0; i < array->count && fine; i++) {
        size_t index = (uint32_t)integers[i];
        if (!array->table) {
            sst_number_store(array->type, items, i, integers[i]);
        } else if (index < array->table_count) {
            memcpy(items + i * size, array->table + index * size, size);
        } else {
            fine = false;
        }
    }
    free(integers);
    return fine;
}

static bool decode_items(const deferred_array *array, char *items)
{
    size_t size = sst_types[array->type].size;
    if (!array->packed_size) {
        memcpy(items, array->bytes, array->count * size);
        return true;
    }
    if (usdc_is_real(array->type)) {
        return decode_reals(array, items);
    }
    return sst_usdc_unpack_integers(array->bytes, array->packed_size, items, array->count, size);
}

static const void *decode(sst_deferred *deferred)
{
    deferred_array *array = (deferred_array *)deferred;
    if (array->items) {
        return array->items;
    }

    sst_crate *crate = array->crate;
    sst_lock(&crate->lock);
    if (!array->items) {
        size_t size = sst_types[array->type].size;
        char *items = sst_arena_take(&crate->decoded, array->count * size);
        if (!decode_items(array, items)) {
            memset(items, 0, array->count * size);
            crate->failed = false; // Each corrupt array is reported, not only the first.
            sst_crate_fail(crate, "the array at byte %zu is corrupt",
                           (size_t)(array->bytes - crate->bytes));
        }
        array->items = items;
    }
    pthread_mutex_unlock(&crate->lock);
    return array->items;
}

// Finds the parts of a compressed array, without decoding them.
static void locate_packed(usdc_cursor *in, deferred_array *array)
{
    size_t start = in->at;
    uint64_t form = usdc_is_real(array->type) ? usdc_read(in, 1) : USDC_WHOLE_REALS;
    if (form == USDC_TABLED_REALS) {
        array->table_count = usdc_read(in, 4);
        array->table = sst_crate_take(in, array->table_count, sst_types[array->type].size);
    }
    array->packed_size = usdc_read(in, 8);
    array->bytes = sst_crate_take(in, array->packed_size, 1);

    if ((form != USDC_WHOLE_REALS && form != USDC_TABLED_REALS) || !array->packed_size ||
        !usdc_could_hold(array->packed_size, array->count)) {
        sst_crate_fail(in->crate, "the array at byte %zu claims %zu items, which it cannot hold",
                       start, array->count);
    }
}

static sst_value read_texts(usdc_cursor *in, sst_value array)
{
    usdc_cursor ahead = *in;
    if (!sst_crate_take(&ahead, array.count, sizeof(uint32_t))) {
        array.count = 0;
    }

    sst_name *texts =
        (sst_name *)sst_arena_take(&in->crate->layer->arena, array.count * sizeof *texts);
    for (size_t i = 0; i < array.count; i++) {
        texts[i] = usdc_read_text(in, array.type);
    }
    array.data = (const void *)texts;
    return array;
}

static sst_value read_array(sst_crate *crate, uint64_t rep, sst_type type)
{
    // An empty array has no items, but its data is never NULL.
    sst_value value = {.type = (uint8_t)type, .shape = SST_ARRAY, .data = crate};
    usdc_cursor in = {crate, rep & USDC_PAYLOAD_MASK};
    if (!in.at) {
        return value;
    }

    if (crate->version < USDC_COMPRESSED_INTEGERS) {
        in.at += 4; // The rank, which is always 1.
    }
    deferred_array array = {.deferred = {decode}, .crate = crate, .type = type};
    array.count = usdc_read(&in, crate->version < USDC_WIDE_COUNTS ? 4 : 8);

    unsigned compressed_since =
        usdc_is_real(type) ? USDC_COMPRESSED_REALS : USDC_COMPRESSED_INTEGERS;
    bool compressed = rep & USDC_COMPRESSED && usdc_is_compressible(type, array.count) &&
                      crate->version >= compressed_since;
    if (compressed) {
        locate_packed(&in, &array);
    } else if (!sst_type_is_text(type)) {
        array.bytes = sst_crate_take(&in, array.count, sst_types[type].size);
    }
    if (!sst_crate_spend(crate, array.count, sst_types[type].size) || !array.count) {
        return value;
    }

    value.count = (uint32_t)array.count;
    if (sst_type_is_text(type)) {
        return read_texts(&in, value);
    }

    size_t alignment = sst_types[sst_types[type].component].size;
    if (compressed || (uintptr_t)array.bytes % alignment) {
        value.deferred = true;
        value.data = sst_arena_copy(&crate->layer->arena, &array, sizeof array);
    } else {
        value.data = array.bytes;
    }
    return value;
}

sst_value sst_crate_array(sst_crate *crate, uint64_t rep)
{
    sst_type type = usdc_rep_code(rep);
    if (!(rep & USDC_ARRAY) || type >= SST_TYPE_LIMIT ||
        !(sst_types[type].width || sst_type_is_text(type))) {
        sst_crate_fail(crate, "the type %d cannot be that of an array", (int)type);
        return (sst_value){0};
    }

    sst_word *known = sst_map_at(&crate->arrays, rep, 0);
    if (!known->constant) {
        sst_value array = read_array(crate, rep, type);
        known->constant = sst_arena_copy(&crate->tables, &array, sizeof array);
    }
    return *(const sst_value *)known->constant;
}
