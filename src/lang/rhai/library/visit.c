// The standard functions that call a function for the items of an array or a map, and sorting.
#include "lang/rhai/library/library.h"

// A function takes some leading arguments, then the item unless it uses `this`, then perhaps the
// index. Which of these it wants is told from its arity.
typedef struct {
    sst_rhai_native_call *call;
    rhai_value pointer;
    size_t leading, count;
    bool binds_this;
} visitor;

static bool start(visitor *v, sst_rhai_native_call *call, rhai_value function, size_t leading)
{
    *v = (visitor){.call = call, .leading = leading, .count = leading + 1};
    if (function.type == SST_RHAI_POINTER) {
        v->pointer = sst_rhai_retain(function);
    } else if (!sst_rhai_pointer_named(call->vm, function, &v->pointer)) {
        return false;
    }
    const rhai_pointer *it = v->pointer.pointer;
    if (!sst_rhai_pointer_accepts(it, v->count)) {
        v->binds_this = sst_rhai_pointer_accepts(it, leading);
        v->count = v->binds_this ? leading : v->count + sst_rhai_pointer_accepts(it, leading + 2);
    }
    return true;
}

static bool finish(const visitor *v, bool done)
{
    sst_rhai_release(v->pointer);
    return done;
}

static bool invoke(const visitor *v, rhai_value *self, const rhai_value *arguments, size_t count,
                   rhai_value *result)
{
    return sst_rhai_invoke(v->pointer.pointer->instance, NULL, v->pointer, self, arguments, count,
                           result);
}

// `leading` is left out unless the visitor has a place for it.
static bool visit(const visitor *v, rhai_value leading, rhai_value item, size_t index,
                  rhai_value *result)
{
    const rhai_value arguments[] = {leading, item, sst_rhai_int((int64_t)index)};
    rhai_value self = v->binds_this ? sst_rhai_retain(item) : sst_rhai_unit();
    bool done = invoke(v, v->binds_this ? &self : NULL, arguments + !v->leading, v->count, result);
    sst_rhai_release(self);
    return done;
}

// Anything but `true` is taken as false.
static bool is_true(rhai_value answer)
{
    sst_rhai_release(answer);
    return answer.type == SST_RHAI_BOOL && answer.integer;
}

// Takes `item`.
static void collect(rhai_value into, rhai_value key, rhai_value item)
{
    if (into.type == SST_RHAI_MAP) {
        rhai_assign(sst_rhai_insert(into.map, key.string), item);
    } else {
        rhai_append(into.array, item);
    }
}

static rhai_value empty_like(rhai_value source)
{
    return source.type == SST_RHAI_MAP ? sst_rhai_map() : sst_rhai_array();
}

enum { MAP, FILTER, DRAIN, RETAIN };

static bool sift(sst_rhai_native_call *call)
{
    int kind = rhai_variant(call);
    rhai_value source = *call->arguments;
    rhai_value kept = kind >= DRAIN ? empty_like(source) : sst_rhai_unit();
    visitor v;
    bool done = start(&v, call, call->arguments[1], source.type == SST_RHAI_MAP);
    call->result = empty_like(source);
    for (size_t i = 0; done && i < sst_rhai_count(source); i++) {
        rhai_value key = sst_rhai_key(source, i);
        rhai_value item = sst_rhai_item(source, i);
        rhai_value answer;
        done = visit(&v, key, item, i, &answer);
        if (kind == MAP) {
            collect(call->result, key, answer);
        } else if (is_true(answer) != (kind == RETAIN)) {
            collect(call->result, key, sst_rhai_retain(item));
        } else if (kind != FILTER) {
            collect(kept, key, sst_rhai_retain(item));
        }
    }

    if (done && kind >= DRAIN) {
        rhai_assign(call->arguments, rhai_take(&kept));
    }
    sst_rhai_release(kept);
    return finish(&v, done);
}

// The item is always `this`, and may be changed.
static bool for_each(sst_rhai_native_call *call)
{
    rhai_array *array = rhai_receiver(call)->array;
    visitor v;
    bool done = start(&v, call, call->arguments[1], 0);
    for (size_t i = 0; done && i < array->count; i++) {
        rhai_value index = sst_rhai_int((int64_t)i);
        rhai_value answer;
        done = invoke(&v, &array->items[i], &index, !v.binds_this, &answer);
        sst_rhai_release(answer);
    }
    return finish(&v, done);
}

enum { INDEX_OF, FIND, FIND_MAP, SOME, ALL };

static bool search(sst_rhai_native_call *call)
{
    int kind = rhai_variant(call);
    const rhai_array *array = call->arguments->array;
    size_t at = sst_rhai_span(array->count, rhai_integer_or(call, 2, 0), 0).start;
    visitor v;
    bool done = start(&v, call, call->arguments[1], 0);
    bool found = false;
    for (; done && !found && at < array->count; at += !found) {
        done = visit(&v, sst_rhai_unit(), array->items[at], at, &call->result);
        found = kind == FIND_MAP ? call->result.type != SST_RHAI_UNIT
                                 : is_true(rhai_take(&call->result)) != (kind == ALL);
    }

    if (kind == INDEX_OF) {
        call->result = sst_rhai_int(found ? (int64_t)at : -1);
    } else if (kind >= SOME) {
        call->result = sst_rhai_bool(found == (kind == SOME));
    } else if (kind == FIND && found) {
        call->result = sst_rhai_retain(array->items[at]);
    }
    return finish(&v, done);
}

static bool reduce(sst_rhai_native_call *call)
{
    const rhai_array *array = call->arguments->array;
    visitor v;
    bool done = start(&v, call, call->arguments[1], 1);
    call->result = call->count > 2 ? sst_rhai_retain(call->arguments[2]) : sst_rhai_unit();
    for (size_t i = 0; done && i < array->count; i++) {
        size_t at = rhai_variant(call) ? array->count - 1 - i : i;
        rhai_value next;
        done = visit(&v, call->result, array->items[at], at, &next);
        rhai_assign(&call->result, next);
    }
    return finish(&v, done);
}

static bool zip(sst_rhai_native_call *call)
{
    const rhai_array *left = call->arguments[0].array;
    const rhai_array *right = call->arguments[1].array;
    visitor v;
    bool done = start(&v, call, call->arguments[2], 1);
    call->result = sst_rhai_array();
    for (size_t i = 0; done && i < SST_MIN(left->count, right->count); i++) {
        rhai_value item;
        done = visit(&v, left->items[i], right->items[i], i, &item);
        rhai_append(call->result.array, item);
    }
    return finish(&v, done);
}

// Drops each item that equals the last one kept.
static bool dedup(sst_rhai_native_call *call)
{
    const rhai_array *array = call->arguments->array;
    visitor v = {0};
    bool done = call->count == 1 || start(&v, call, call->arguments[1], 1);
    rhai_value kept = sst_rhai_slice(*call->arguments, 0, SST_MIN(array->count, 1));
    for (size_t i = 1; done && i < array->count; i++) {
        rhai_value pair[] = {kept.array->items[kept.array->count - 1], array->items[i]};
        rhai_value answer = sst_rhai_unit();
        bool same = false;
        done = v.call ? invoke(&v, NULL, pair, 2, &answer)
                      : sst_rhai_compare(call->vm, RHAI_EQUAL, pair[0], pair[1], &same);
        if (!same && !is_true(answer)) {
            rhai_append(kept.array, sst_rhai_retain(pair[1]));
        }
    }
    rhai_assign(call->arguments, kept);
    return finish(&v, done);
}

enum { DESCENDING = 1, COPIED = 2 };

// Whether `b` belongs before `a`. A comparer gives a number, or whether its two are in order.
static bool out_of_order(const visitor *v, rhai_value a, rhai_value b, bool *swapped)
{
    sst_rhai *vm = v->call->vm;
    if (v->pointer.type == SST_RHAI_UNIT) {
        bool descending = rhai_variant(v->call) & DESCENDING;
        if (a.type == SST_RHAI_FLOAT) {
            *swapped = descending ? a.real < b.real : a.real > b.real;
            return true;
        }
        return sst_rhai_compare(vm, descending ? RHAI_LESS : RHAI_GREATER, a, b, swapped);
    }

    rhai_value answer;
    double order = 0;
    if (!invoke(v, NULL, (rhai_value[]){a, b}, 2, &answer)) {
        return false;
    }

    bool valid = answer.type == SST_RHAI_BOOL || sst_rhai_as_number(answer, &order) ||
                 sst_rhai_mismatch(vm, "the result of a comparer", "a number or a bool", answer);
    *swapped = answer.type == SST_RHAI_BOOL ? !answer.integer : order > 0;
    sst_rhai_release(answer);
    return valid;
}

// Stable, and leaves every item in place somewhere even if the comparer fails or is inconsistent.
static bool merge_sort(const visitor *v, rhai_value *items, size_t count, rhai_value *spare)
{
    size_t half = count / 2;
    if (!half) {
        return true;
    }

    bool done =
        merge_sort(v, items, half, spare) && merge_sort(v, items + half, count - half, spare);
    memcpy(spare, items, half * sizeof *items);
    rhai_charge(v->call->vm, count * 64);
    for (size_t left = 0, right = half; left < half; items++, right--, count--) {
        bool swapped = false;
        done = done && (right == count || out_of_order(v, spare[left], items[right], &swapped));
        *items = swapped ? items[right++] : spare[left++];
    }
    return done;
}

static bool sort(sst_rhai_native_call *call)
{
    rhai_array *array = rhai_receiver(call)->array;
    visitor v = {.call = call};
    bool done = call->count == 1 || start(&v, call, call->arguments[1], 1);
    for (size_t i = 1; done && call->count == 1 && i < array->count; i++) {
        done = array->items[i].type == array->items->type ||
               sst_rhai_mismatch(call->vm, "without a comparer, each item to sort",
                                 sst_rhai_type_name(*array->items), array->items[i]);
    }

    rhai_value *spare = sst_allocate(array->count / 2 + 1, sizeof *spare);
    done = done && merge_sort(&v, array->items, array->count, spare);
    free(spare);
    if (rhai_variant(call) & COPIED) {
        call->result = sst_rhai_retain(*call->arguments);
    }
    return finish(&v, done);
}

const rhai_standard sst_rhai_visit_functions[] = {{"map", "aP mp", sift, MAP},
                                                  {"filter", "aP mp", sift, FILTER},
                                                  {"drain", "&aP &mp", sift, DRAIN},
                                                  {"retain", "&aP &mp", sift, RETAIN},
                                                  {"for_each", "&ap", for_each, 0},
                                                  {"index_of", "ap|i", search, INDEX_OF},
                                                  {"find", "ap|i", search, FIND},
                                                  {"find_map", "ap|i", search, FIND_MAP},
                                                  {"some", "aP", search, SOME},
                                                  {"all", "aP", search, ALL},
                                                  {"reduce", "aP|*", reduce, false},
                                                  {"reduce_rev", "aP|*", reduce, true},
                                                  {"zip", "aap", zip, 0},
                                                  {"dedup", "&a|P", dedup, 0},
                                                  {"sort", "&a|P", sort, 0},
                                                  {"sort_by", "&ap", sort, 0},
                                                  {"sort_desc", "&a", sort, DESCENDING},
                                                  {"order", "a|p", sort, COPIED},
                                                  {"order_by", "ap", sort, COPIED},
                                                  {"order_desc", "a", sort, COPIED | DESCENDING},
                                                  {0}};
