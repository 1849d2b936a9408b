// The standard functions that call a function for the items of an array or a map, and sorting.
#include "lang/rhai/library/library.h"

// Calls a script's callback for each item. The callback takes an optional leading argument, such as
// a key or a running total; then the item, unless the item is bound to `this`; and then perhaps the
// index. Its arity shows which of these it wants.
typedef struct {
    sst_rhai_native_call *call;
    rhai_value pointer;
    size_t leading; // 1 if there is a leading argument, or else 0.
    size_t count;   // The number of arguments that the callback takes.
    bool binds_this;
} rhai_visitor;

static bool start(rhai_visitor *visitor, sst_rhai_native_call *call, rhai_value function,
                  size_t leading)
{
    *visitor = (rhai_visitor){.call = call, .leading = leading, .count = leading + 1};
    if (function.type == SST_RHAI_POINTER) {
        visitor->pointer = sst_rhai_retain(function);
    } else if (!sst_rhai_pointer_named(call->vm, function, &visitor->pointer)) {
        return false;
    }

    const rhai_pointer *callback = visitor->pointer.pointer;
    if (sst_rhai_pointer_accepts(callback, visitor->count)) {
        return true;
    }
    if (sst_rhai_pointer_accepts(callback, leading)) {
        visitor->binds_this = true;
        visitor->count = leading;
    } else if (sst_rhai_pointer_accepts(callback, leading + 2)) {
        visitor->count = leading + 2;
    }
    return true;
}

static bool finish(const rhai_visitor *visitor, bool done)
{
    sst_rhai_release(visitor->pointer);
    return done;
}

static bool invoke(const rhai_visitor *visitor, rhai_value *self, const rhai_value *arguments,
                   size_t count, rhai_value *result)
{
    return sst_rhai_invoke(visitor->pointer.pointer->instance, NULL, visitor->pointer, self,
                           arguments, count, result);
}

// Calls the callback for one item. `leading` is passed only if the visitor has a leading argument.
static bool visit(const rhai_visitor *visitor, rhai_value leading, rhai_value item, size_t index,
                  rhai_value *result)
{
    const rhai_value arguments[] = {leading, item, sst_rhai_int((int64_t)index)};
    rhai_value self = visitor->binds_this ? sst_rhai_retain(item) : sst_rhai_unit();
    bool done = invoke(visitor, visitor->binds_this ? &self : NULL, arguments + !visitor->leading,
                       visitor->count, result);
    sst_rhai_release(self);
    return done;
}

// Takes `answer`. Anything but `true` counts as false.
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

// map() collects the callback's answers. The others collect the items that it selects, or for
// retain() those that it rejects; drain() and retain() keep the remaining items in the source.
static bool sift(sst_rhai_native_call *call)
{
    int kind = rhai_variant(call);
    rhai_value source = *call->arguments;
    bool changes_source = kind == DRAIN || kind == RETAIN;
    rhai_value kept = changes_source ? empty_like(source) : sst_rhai_unit();
    rhai_visitor visitor;
    bool done = start(&visitor, call, call->arguments[1], source.type == SST_RHAI_MAP);
    call->result = empty_like(source);

    for (size_t i = 0; done && i < sst_rhai_count(source); i++) {
        rhai_value key = sst_rhai_key(source, i);
        rhai_value item = sst_rhai_item(source, i);
        rhai_value answer;
        done = visit(&visitor, key, item, i, &answer);
        if (kind == MAP) {
            collect(call->result, key, answer);
        } else if (is_true(answer) != (kind == RETAIN)) {
            collect(call->result, key, sst_rhai_retain(item));
        } else if (changes_source) {
            collect(kept, key, sst_rhai_retain(item));
        }
    }

    if (done && changes_source) {
        rhai_assign(call->arguments, rhai_take(&kept));
    }
    sst_rhai_release(kept);
    return finish(&visitor, done);
}

// The item is always `this`, and may be changed.
static bool for_each(sst_rhai_native_call *call)
{
    rhai_array *array = rhai_receiver(call)->array;
    rhai_visitor visitor;
    bool done = start(&visitor, call, call->arguments[1], 0);
    for (size_t i = 0; done && i < array->count; i++) {
        rhai_value index = sst_rhai_int((int64_t)i);
        rhai_value answer;
        done = invoke(&visitor, &array->items[i], &index, !visitor.binds_this, &answer);
        sst_rhai_release(answer);
    }
    return finish(&visitor, done);
}

enum { INDEX_OF, FIND, FIND_MAP, SOME, ALL };

// Stops at the first item that the callback accepts, or for all() at the first that it rejects.
static bool search(sst_rhai_native_call *call)
{
    int kind = rhai_variant(call);
    const rhai_array *array = call->arguments->array;
    size_t at = sst_rhai_span(array->count, rhai_integer_or(call, 2, 0), 0).start;
    rhai_visitor visitor;
    bool done = start(&visitor, call, call->arguments[1], 0);

    bool found = false;
    for (; done && !found && at < array->count; at += !found) {
        done = visit(&visitor, sst_rhai_unit(), array->items[at], at, &call->result);
        if (kind == FIND_MAP) {
            found = call->result.type != SST_RHAI_UNIT;
        } else {
            found = is_true(rhai_take(&call->result)) != (kind == ALL);
        }
    }

    if (kind == INDEX_OF) {
        call->result = sst_rhai_int(found ? (int64_t)at : -1);
    } else if (kind == SOME) {
        call->result = sst_rhai_bool(found);
    } else if (kind == ALL) {
        call->result = sst_rhai_bool(!found);
    } else if (kind == FIND && found) {
        call->result = sst_rhai_retain(array->items[at]);
    }
    return finish(&visitor, done);
}

enum { FORWARD, BACKWARD };

static bool reduce(sst_rhai_native_call *call)
{
    const rhai_array *array = call->arguments->array;
    rhai_visitor visitor;
    bool done = start(&visitor, call, call->arguments[1], 1);
    call->result = call->count > 2 ? sst_rhai_retain(call->arguments[2]) : sst_rhai_unit();
    for (size_t i = 0; done && i < array->count; i++) {
        size_t at = rhai_variant(call) == BACKWARD ? array->count - 1 - i : i;
        rhai_value next;
        done = visit(&visitor, call->result, array->items[at], at, &next);
        rhai_assign(&call->result, next);
    }
    return finish(&visitor, done);
}

static bool zip(sst_rhai_native_call *call)
{
    const rhai_array *left = call->arguments[0].array;
    const rhai_array *right = call->arguments[1].array;
    rhai_visitor visitor;
    bool done = start(&visitor, call, call->arguments[2], 1);
    call->result = sst_rhai_array();
    for (size_t i = 0; done && i < SST_MIN(left->count, right->count); i++) {
        rhai_value item;
        done = visit(&visitor, left->items[i], right->items[i], i, &item);
        rhai_append(call->result.array, item);
    }
    return finish(&visitor, done);
}

// Drops each item that equals the last one kept.
static bool dedup(sst_rhai_native_call *call)
{
    const rhai_array *array = call->arguments->array;
    rhai_visitor visitor = {0};
    bool done = call->count == 1 || start(&visitor, call, call->arguments[1], 1);
    rhai_value kept = sst_rhai_slice(*call->arguments, 0, SST_MIN(array->count, 1));

    for (size_t i = 1; done && i < array->count; i++) {
        rhai_value pair[] = {kept.array->items[kept.array->count - 1], array->items[i]};
        rhai_value answer = sst_rhai_unit();
        bool same = false;
        if (call->count > 1) {
            done = invoke(&visitor, NULL, pair, 2, &answer);
        } else {
            done = sst_rhai_compare(call->vm, RHAI_EQUAL, pair[0], pair[1], &same);
        }
        if (!same && !is_true(answer)) {
            rhai_append(kept.array, sst_rhai_retain(pair[1]));
        }
    }
    rhai_assign(call->arguments, kept);
    return finish(&visitor, done);
}

enum { DESCENDING = 1, COPIED = 2 };

// Sets *swapped to whether `b` belongs before `a`. A comparer returns a number, or a bool that says
// whether its two arguments are in order.
static bool out_of_order(const rhai_visitor *visitor, rhai_value a, rhai_value b, bool *swapped)
{
    sst_rhai *vm = visitor->call->vm;
    if (visitor->pointer.type == SST_RHAI_UNIT) {
        bool descending = rhai_variant(visitor->call) & DESCENDING;
        if (a.type == SST_RHAI_FLOAT) {
            *swapped = descending ? a.real < b.real : a.real > b.real;
            return true;
        }
        return sst_rhai_compare(vm, descending ? RHAI_LESS : RHAI_GREATER, a, b, swapped);
    }

    rhai_value answer;
    double order = 0;
    if (!invoke(visitor, NULL, (rhai_value[]){a, b}, 2, &answer)) {
        return false;
    }

    bool valid =
        answer.type == SST_RHAI_BOOL || sst_rhai_as_number(answer, &order) ||
        sst_rhai_raise_mismatch(vm, "the result of a comparer", "a number or a bool", answer);
    *swapped = answer.type == SST_RHAI_BOOL ? !answer.integer : order > 0;
    sst_rhai_release(answer);
    return valid;
}

// A stable sort. It loses no item, even if the comparer fails or is inconsistent.
static bool merge_sort(const rhai_visitor *visitor, rhai_value *items, size_t count,
                       rhai_value *spare)
{
    enum { WORK_PER_ITEM = 64 }; // In bytes, for each level of merging.
    size_t half = count / 2;
    if (!half) {
        return true;
    }

    bool done = merge_sort(visitor, items, half, spare) &&
                merge_sort(visitor, items + half, count - half, spare);

    // Merges the left half, which is moved to `spare`, with the right half.
    memcpy(spare, items, half * sizeof *items);
    rhai_charge(visitor->call->vm, count * WORK_PER_ITEM);
    size_t left = 0;
    size_t right = half;
    for (size_t out = 0; left < half; out++) {
        bool swapped = false;
        if (done && right < count) {
            done = out_of_order(visitor, spare[left], items[right], &swapped);
        }
        if (swapped) {
            items[out] = items[right++];
        } else {
            items[out] = spare[left++];
        }
    }
    return done;
}

static bool sort(sst_rhai_native_call *call)
{
    rhai_array *array = rhai_receiver(call)->array;
    rhai_visitor visitor = {.call = call};
    bool done = call->count == 1 || start(&visitor, call, call->arguments[1], 1);
    for (size_t i = 1; done && call->count == 1 && i < array->count; i++) {
        done = array->items[i].type == array->items->type ||
               sst_rhai_raise_mismatch(call->vm, "without a comparer, each item to sort",
                                       sst_rhai_type_name(*array->items), array->items[i]);
    }

    rhai_value *spare = sst_allocate(array->count / 2 + 1, sizeof *spare);
    done = done && merge_sort(&visitor, array->items, array->count, spare);
    free(spare);
    if (rhai_variant(call) & COPIED) {
        call->result = sst_rhai_retain(*call->arguments);
    }
    return finish(&visitor, done);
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
                                                  {"reduce", "aP|*", reduce, FORWARD},
                                                  {"reduce_rev", "aP|*", reduce, BACKWARD},
                                                  {"zip", "aap", zip, 0},
                                                  {"dedup", "&a|P", dedup, 0},
                                                  {"sort", "&a|P", sort, 0},
                                                  {"sort_by", "&ap", sort, 0},
                                                  {"sort_desc", "&a", sort, DESCENDING},
                                                  {"order", "a|p", sort, COPIED},
                                                  {"order_by", "ap", sort, COPIED},
                                                  {"order_desc", "a", sort, COPIED | DESCENDING},
                                                  {0}};
