// Arrays in usdc. Plain numbers are used where they lie; the rest are decoded when first read.
#include "usd/layer/usdc/reader.h"

typedef struct {
    sst_deferred deferred;
    _Atomic(const void *) items;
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
        fine = !array->table || index < array->table_count;
        if (!array->table) {
            sst_number_store(array->type, items, i, integers[i]);
        } else if (fine) {
            memcpy(items + i * size, array->table + index * size, size);
        }
    }
    free(integers);
    return fine;
}

static const void *decode(sst_deferred *self)
{
    deferred_array *array = (deferred_array *)self;
    if (array->items) {
        return array->items;
    }

    sst_crate *crate = array->crate;
    pthread_mutex_lock(&crate->lock);
    if (!array->items) {
        size_t size = sst_types[array->type].size;
        char *items = sst_arena_take(&crate->decoded, array->count * size);
        if (!array->packed_size) {
            memcpy(items, array->bytes, array->count * size);
        } else if (array->type >= SST_TYPE_HALF
                       ? !decode_reals(array, items)
                       : !sst_usdc_unpack_integers(array->bytes, array->packed_size, items,
                                                   array->count, size)) {
            memset(items, 0, array->count * size);
            crate->failed = false;
            sst_crate_fail(crate, "the array at byte %zu is corrupt",
                           (size_t)(array->bytes - crate->bytes));
        }
        array->items = items;
    }
    pthread_mutex_unlock(&crate->lock);
    return array->items;
}

// Real numbers have a letter first: `i` if all are whole, or `t` and a table of the distinct ones.
static void locate_packed(usdc_cursor *in, deferred_array *array)
{
    size_t start = in->at;
    uint64_t letter = array->type >= SST_TYPE_HALF ? usdc_read(in, 1) : 'i';
    if (letter == 't') {
        array->table_count = usdc_read(in, 4);
        array->table = sst_crate_take(in, array->table_count, sst_types[array->type].size);
    }
    array->packed_size = usdc_read(in, 8);
    array->bytes = sst_crate_take(in, array->packed_size, 1);
    if ((letter != 'i' && letter != 't') || !array->packed_size ||
        !usdc_could_hold(array->packed_size, array->count)) {
        sst_crate_fail(in->crate, "the array at byte %zu claims %zu items, which it cannot hold",
                       start, array->count);
    }
}

static sst_value read_texts(usdc_cursor *in, sst_value array)
{
    usdc_cursor ahead = *in;
    array.count = sst_crate_take(&ahead, array.count, 4) ? array.count : 0;
    sst_name *texts =
        (sst_name *)sst_arena_take(&in->crate->layer->arena, array.count * sizeof *texts);
    for (size_t i = 0; i < array.count; i++) {
        texts[i] = (array.type == SST_TYPE_TOKEN ? sst_crate_token
                                                 : sst_crate_string)(in->crate, usdc_read(in, 4));
    }
    array.data = (const void *)texts;
    return array;
}

static sst_value read_array(sst_crate *crate, uint64_t rep, sst_type type)
{
    sst_value value = {.type = (uint8_t)type, .shape = SST_ARRAY, .data = crate};
    usdc_cursor in = {crate, rep & USDC_PAYLOAD_MASK};
    if (!in.at) {
        return value;
    }

    in.at += crate->version < USDC_COMPRESSED_INTEGERS ? 4 : 0; // The rank, which is always 1.
    deferred_array array = {.deferred = {decode}, .crate = crate, .type = type};
    array.count = usdc_read(&in, crate->version < USDC_WIDE_COUNTS ? 4 : 8);
    bool compressed =
        rep & USDC_COMPRESSED && array.count >= USDC_COMPRESS_FROM && type >= SST_TYPE_INT &&
        type <= SST_TYPE_DOUBLE &&
        crate->version >= (type < SST_TYPE_HALF ? USDC_COMPRESSED_INTEGERS : USDC_COMPRESSED_REALS);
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

    value.deferred =
        compressed || (uintptr_t)array.bytes % sst_types[sst_types[type].component].size;
    value.data =
        value.deferred ? sst_arena_copy(&crate->layer->arena, &array, sizeof array) : array.bytes;
    return value;
}

sst_value sst_crate_array(sst_crate *crate, uint64_t rep)
{
    sst_type type = rep >> 48 & 0xff;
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
