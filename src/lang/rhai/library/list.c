// The standard functions that arrays and BLOBs share.
#include "lang/rhai/library/library.h"

static size_t length(const sst_rhai_native_call *call)
{
    return call->arguments->array->count;
}

// The last argument as an item of the list; borrowed.
static rhai_value last_item(const sst_rhai_native_call *call)
{
    rhai_value item = call->arguments[call->count - 1];
    return call->arguments->type == SST_RHAI_BLOB ? rhai_byte(item) : item;
}

// What stands for an item that is not there.
static rhai_value no_item(const sst_rhai_native_call *call)
{
    return call->arguments->type == SST_RHAI_BLOB ? sst_rhai_int(0) : sst_rhai_unit();
}

static bool count_items(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_int((int64_t)sst_rhai_count(*call->arguments)));
}

static bool is_empty(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_bool(!sst_rhai_count(*call->arguments)));
}

static bool get(sst_rhai_native_call *call)
{
    size_t at;
    bool found = rhai_position(length(call), call->arguments[1].integer, &at);
    return rhai_return(call,
                       found ? sst_rhai_retain(call->arguments->array->items[at]) : no_item(call));
}

static bool set(sst_rhai_native_call *call)
{
    size_t at;
    if (rhai_position(length(call), call->arguments[1].integer, &at)) {
        rhai_assign(&rhai_receiver(call)->array->items[at], sst_rhai_retain(last_item(call)));
    }
    return true;
}

static bool push(sst_rhai_native_call *call)
{
    rhai_append(rhai_receiver(call)->array, sst_rhai_retain(last_item(call)));
    return true;
}

static bool insert(sst_rhai_native_call *call)
{
    rhai_value item = last_item(call);
    size_t at = sst_rhai_span(length(call), call->arguments[1].integer, 0).start;
    sst_rhai_splice(rhai_receiver(call)->array, at, 0, &item, 1);
    return true;
}

static bool pad(sst_rhai_native_call *call)
{
    size_t wanted = (size_t)SST_MAX(call->arguments[1].integer, 0);
    if (!sst_rhai_check_size(call->vm, call->arguments->type, wanted)) {
        return false;
    }

    rhai_array *array = rhai_receiver(call)->array;
    sst_rhai_reserve(array, wanted);
    rhai_charge(call->vm, wanted * sizeof(rhai_value));
    while (array->count < wanted) {
        rhai_append(array, sst_rhai_retain(last_item(call)));
    }
    return true;
}

enum { FIRST_INDEX = 0, LAST_INDEX = -1 };

// remove(index), pop() and shift(). The variant is the index where none is given.
static bool remove_one(sst_rhai_native_call *call)
{
    size_t at;
    if (!rhai_position(length(call), rhai_integer_or(call, 1, rhai_variant(call)), &at)) {
        return rhai_return(call, no_item(call));
    }
    rhai_array *array = rhai_receiver(call)->array;
    call->result = rhai_take(&array->items[at]);
    sst_rhai_splice(array, at, 1, NULL, 0);
    return true;
}

// Removes all items outside the span.
static void keep(sst_rhai_native_call *call, rhai_span span)
{
    rhai_array *array = rhai_receiver(call)->array;
    size_t end = span.start + span.count;
    sst_rhai_splice(array, end, array->count - end, NULL, 0);
    sst_rhai_splice(array, 0, span.start, NULL, 0);
}

enum { KEEP_HEAD, KEEP_TAIL };

// clear(), truncate() and chop().
static bool shorten(sst_rhai_native_call *call)
{
    rhai_span span = sst_rhai_span(length(call), 0, rhai_integer_or(call, 1, 0));
    if (rhai_variant(call) == KEEP_TAIL) {
        span.start = length(call) - span.count;
    }
    keep(call, span);
    return true;
}

static bool reverse(sst_rhai_native_call *call)
{
    rhai_array *array = rhai_receiver(call)->array;
    for (size_t i = 0; i < array->count / 2; i++) {
        rhai_value item = array->items[i];
        array->items[i] = array->items[array->count - 1 - i];
        array->items[array->count - 1 - i] = item;
    }
    return true;
}

static bool splice(sst_rhai_native_call *call)
{
    rhai_span span = sst_rhai_selection(call, length(call));
    const rhai_array *other = call->arguments[call->count - 1].array;
    if (!span.count && call->arguments->type == SST_RHAI_BLOB) {
        span.start = length(call); // Rhai appends to a BLOB where it replaces nothing.
    }
    sst_rhai_splice(rhai_receiver(call)->array, span.start, span.count, other->items, other->count);
    return true;
}

static bool extract(sst_rhai_native_call *call)
{
    rhai_span span = sst_rhai_selection(call, length(call));
    return rhai_return(call, sst_rhai_slice(*call->arguments, span.start, span.count));
}

// drain(), and split(), which drains from an index to the end.
static bool drain(sst_rhai_native_call *call)
{
    rhai_span span = sst_rhai_selection(call, length(call));
    extract(call);
    sst_rhai_splice(rhai_receiver(call)->array, span.start, span.count, NULL, 0);
    return true;
}

// Keeps the selection, and returns the items that it removes. As in Rhai, an empty selection
// changes nothing, except that a selection which starts past the end of a BLOB empties the BLOB.
static bool retain(sst_rhai_native_call *call)
{
    rhai_span span = sst_rhai_selection(call, length(call));
    bool is_blob = call->arguments->type == SST_RHAI_BLOB;
    bool removes = span.count || (is_blob && sst_rhai_extent(call, 1).count > 0);
    call->result = sst_rhai_slice(*call->arguments, 0, removes ? length(call) : 0);
    if (removes) {
        sst_rhai_splice(call->result.array, span.start, span.count, NULL, 0);
        keep(call, span);
    }
    return true;
}

enum { INDEX_OF, CONTAINS };

static bool search(sst_rhai_native_call *call)
{
    const rhai_array *array = call->arguments->array;
    rhai_value wanted = call->count == 2 ? last_item(call) : call->arguments[1];
    size_t at = sst_rhai_span(array->count, rhai_integer_or(call, 2, 0), 0).start;
    bool found = false;
    for (; !found && at < array->count; at++) {
        if (!sst_rhai_compare(call->vm, RHAI_EQUAL, array->items[at], wanted, &found)) {
            return false;
        }
    }

    if (rhai_variant(call) == CONTAINS) {
        return rhai_return(call, sst_rhai_bool(found));
    }
    return rhai_return(call, sst_rhai_int(found ? (int64_t)at - 1 : -1));
}

const rhai_standard sst_rhai_list_functions[] = {
    {"len", "=.l =m", count_items, 0},
    {"is_empty", "=.l =m", is_empty, 0},
    {"get", "=li", get, 0},
    {"set", "=&ai* =&Bii", set, 0},
    {"push", "=&a* =&Bi", push, 0},
    {"append", "=&aa =&BB =&Bi =&Bt", sst_rhai_append, 0},
    {"insert", "&ai* &Bii", insert, 0},
    {"pad", "&ai* &Bii", pad, 0},
    {"pop", "=&l", remove_one, LAST_INDEX},
    {"shift", "=&l", remove_one, FIRST_INDEX},
    {"remove", "&li", remove_one, 0},
    {"clear", "&l", shorten, KEEP_HEAD},
    {"truncate", "&li", shorten, KEEP_HEAD},
    {"chop", "&li", shorten, KEEP_TAIL},
    {"reverse", "&l", reverse, 0},
    {"splice", "&aiia &ara &BiiB &BrB", splice, 0},
    {"extract", "li|i lr", extract, 0},
    {"split", "&li", drain, 0},
    {"drain", "&lii &lr", drain, 0},
    {"retain", "&lii &lr", retain, 0},
    {"contains", "a* Bi", search, CONTAINS},
    {"index_of", "a~|i", search, INDEX_OF},
    {0}};
