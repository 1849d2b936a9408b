// The standard functions of bytes in BLOBs and of bits in integers.
#include "lang/rhai/library/library.h"

enum { INT_BYTES = 8 };

rhai_value sst_rhai_blob_text(sst_rhai *vm, const rhai_array *blob)
{
    vm->scratch.count = 0;
    for (size_t i = 0; i < blob->count; i++) {
        SST_PUSH(&vm->scratch, (char)blob->items[i].integer);
    }
    rhai_charge(vm, blob->count * sizeof *blob->items);
    return sst_rhai_string_sized(vm->scratch.items, blob->count);
}

rhai_value sst_rhai_text_blob(rhai_value text)
{
    char room[4];
    rhai_view view = sst_rhai_view(text, room);
    rhai_value blob = sst_rhai_list(SST_RHAI_BLOB, view.size);
    for (size_t i = 0; i < view.size; i++) {
        rhai_append(blob.array, sst_rhai_int((uint8_t)view.bytes[i]));
    }
    return blob;
}

static bool make_blob(sst_rhai_native_call *call)
{
    size_t count = (size_t)SST_MAX(rhai_integer_or(call, 0, 0), 0);
    if (!sst_rhai_check_size(call->vm, SST_RHAI_BLOB, count)) {
        return false;
    }
    call->result = sst_rhai_list(SST_RHAI_BLOB, count);
    for (size_t i = 0; i < count; i++) {
        rhai_append(call->result.array, sst_rhai_int(rhai_integer_or(call, 1, 0) & 0xff));
    }
    return true;
}

static bool to_array(sst_rhai_native_call *call)
{
    call->result = sst_rhai_retain(*call->arguments);
    call->result.type = SST_RHAI_ARRAY;
    return true;
}

static bool as_string(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_blob_text(call->vm, call->arguments->array));
}

static bool to_blob(sst_rhai_native_call *call)
{
    return sst_rhai_check_size(call->vm, SST_RHAI_BLOB, call->arguments->string->size) &&
           rhai_return(call, sst_rhai_text_blob(*call->arguments));
}

enum { BIG_END = 1, AS_FLOAT = 2 };

// Where a byte of a BLOB goes in a number. Fewer than eight bytes count as the first of the eight.
static size_t shift_of(const sst_rhai_native_call *call, size_t byte)
{
    return 8 * (rhai_variant(call) & BIG_END ? INT_BYTES - 1 - byte : byte);
}

static bool parse_number(sst_rhai_native_call *call)
{
    const rhai_array *blob = call->arguments->array;
    rhai_span span = sst_rhai_selection(call, blob->count);
    uint64_t bits = 0;
    for (size_t i = 0; i < SST_MIN(span.count, INT_BYTES); i++) {
        bits |= (uint64_t)blob->items[span.start + i].integer << shift_of(call, i);
    }

    // A float shares its bits with the integer.
    call->result = sst_rhai_int((int64_t)bits);
    call->result.type = rhai_variant(call) & AS_FLOAT ? SST_RHAI_FLOAT : SST_RHAI_INT;
    return true;
}

static bool write_number(sst_rhai_native_call *call)
{
    rhai_array *blob = rhai_receiver(call)->array;
    rhai_span span = sst_rhai_selection(call, blob->count);
    uint64_t bits = (uint64_t)call->arguments[call->count - 1].integer;
    for (size_t i = 0; i < SST_MIN(span.count, INT_BYTES); i++) {
        blob->items[span.start + i] = sst_rhai_int((uint8_t)(bits >> shift_of(call, i)));
    }
    return true;
}

enum { ALL_BYTES, ASCII_ONLY };

static bool write_text(sst_rhai_native_call *call)
{
    rhai_array *blob = rhai_receiver(call)->array;
    rhai_span span = sst_rhai_selection(call, blob->count);
    const rhai_string *text = call->arguments[call->count - 1].string;
    for (size_t i = 0, written = 0; i < text->size && written < span.count; i++) {
        if (rhai_variant(call) == ALL_BYTES || !(text->bytes[i] & 0x80)) {
            blob->items[span.start + written++] = sst_rhai_int((uint8_t)text->bytes[i]);
        }
    }
    return true;
}

// Whether an integer has that bit. Raises an error if it does not.
static bool has_bit(const sst_rhai_native_call *call, int64_t bit)
{
    rhai_value unused;
    return sst_rhai_index(call->vm, *call->arguments, sst_rhai_int(bit), &unused);
}

// The bits that get_bits() or set_bits() selects, as a range to index with; () after an error.
static rhai_value bit_range(const sst_rhai_native_call *call)
{
    rhai_extent extent = sst_rhai_extent(call, 0);
    rhai_value given = call->arguments[1];
    if (given.type == SST_RHAI_RANGE && given.range->kind == RHAI_INCLUSIVE &&
        !has_bit(call, SST_MAX(given.range->end.integer, extent.start - 1))) {
        return sst_rhai_unit();
    }

    rhai_span span = {0, 0};
    if (extent.count > 0) {
        if (!has_bit(call, extent.start)) {
            return sst_rhai_unit();
        }
        span = sst_rhai_span(RHAI_INT_BITS, extent.start, extent.count);
    }
    return sst_rhai_range(RHAI_EXCLUSIVE, sst_rhai_int((int64_t)span.start),
                          sst_rhai_int((int64_t)(span.start + span.count)), sst_rhai_int(1));
}

enum { BIT_FIELD = 1, SETS = 2 };

// get_bit(), set_bit(), get_bits() and set_bits(), which all index the integer.
static bool access_bits(sst_rhai_native_call *call)
{
    rhai_value *given = call->arguments;
    rhai_value key = given[1];
    if (rhai_variant(call) & BIT_FIELD) {
        key = bit_range(call);
    }
    if (key.type == SST_RHAI_UNIT) {
        return false;
    }

    bool done;
    if (rhai_variant(call) & SETS) {
        done = sst_rhai_set_index(call->vm, given, key, given[call->count - 1]);
    } else {
        done = sst_rhai_index(call->vm, *given, key, &call->result);
    }
    sst_rhai_release(key);
    return done;
}

static bool list_bits(sst_rhai_native_call *call)
{
    rhai_extent extent = sst_rhai_extent(call, 0);
    if (!has_bit(call, extent.start)) {
        return false;
    }

    rhai_span span = sst_rhai_span(RHAI_INT_BITS, extent.start, extent.count);
    call->result = sst_rhai_array();
    for (size_t i = span.start; i < span.start + span.count; i++) {
        rhai_append(call->result.array, sst_rhai_bool(call->arguments->integer >> i & 1));
    }
    return true;
}

const rhai_standard sst_rhai_binary_functions[] = {
    {"blob", "|ii", make_blob, 0},
    {"to_array", "B", to_array, 0},
    {"as_string", "B", as_string, 0},
    {"to_blob", "s", to_blob, 0},
    {"parse_le_int", "=Bii =Br", parse_number, 0},
    {"parse_be_int", "=Bii =Br", parse_number, BIG_END},
    {"parse_le_float", "=Bii =Br", parse_number, AS_FLOAT},
    {"parse_be_float", "=Bii =Br", parse_number, AS_FLOAT | BIG_END},
    {"write_le", "=&Biin =&Brn", write_number, 0},
    {"write_be", "=&Biin =&Brn", write_number, BIG_END},
    {"write_utf8", "&Biis &Brs", write_text, ALL_BYTES},
    {"write_ascii", "&Biis &Brs", write_text, ASCII_ONLY},
    {"get_bit", "=ii", access_bits, 0},
    {"set_bit", "=&iib", access_bits, SETS},
    {"get_bits", "=iii =ir", access_bits, BIT_FIELD},
    {"set_bits", "=&iiii =&iri", access_bits, BIT_FIELD | SETS},
    {"bits", ".i|ii ir", list_bits, 0},
    {0}};
