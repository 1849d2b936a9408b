// Equality and order.
#include <float.h>
#include <math.h>

#include "lang/rhai/engine.h"

enum { VISITS_PER_OPERATION = 16 };

typedef enum { BELOW, SAME, ABOVE, UNORDERED } rhai_relation;

// Rhai takes floats that differ by a rounding error to be equal: |a - b| <= epsilon max(|a|, |b|),
// or |a - b| <= epsilon where a b = 0.
static rhai_relation relate_floats(double a, double b)
{
    if (isnan(a) || isnan(b)) {
        return UNORDERED;
    }
    double scale = a * b == 0 ? 1 : fmax(fabs(a), fabs(b));
    if (a == b || fabs(a - b) / scale <= DBL_EPSILON) {
        return SAME;
    }
    return a < b ? BELOW : ABOVE;
}

static rhai_relation relate_integers(int64_t a, int64_t b)
{
    if (a == b) {
        return SAME;
    }
    return a < b ? BELOW : ABOVE;
}

// Relates two values that are not collections of the same type.
static rhai_relation relate(sst_rhai *vm, rhai_value a, rhai_value b)
{
    double x;
    double y;
    if (a.type == b.type &&
        (a.type == SST_RHAI_INT || a.type == SST_RHAI_CHAR || a.type == SST_RHAI_BOOL)) {
        return relate_integers(a.integer, b.integer);
    }
    if (sst_rhai_as_number(a, &x) && sst_rhai_as_number(b, &y)) {
        return relate_floats(x, y);
    }
    if (rhai_is_text(a) && rhai_is_text(b)) {
        char rooms[2][4];
        rhai_view left = sst_rhai_view(a, rooms[0]);
        rhai_view right = sst_rhai_view(b, rooms[1]);
        rhai_charge(vm, SST_MIN(left.size, right.size));
        return relate_integers(sst_rhai_compare_text(left, right), 0);
    }

    if (a.type == SST_RHAI_TIMESTAMP && b.type == SST_RHAI_TIMESTAMP) {
        // Exactly, without the tolerance of floats.
        return relate_integers(a.real > b.real, a.real < b.real);
    }
    return UNORDERED;
}

// One test of equality, which may recurse into collections.
typedef struct {
    sst_rhai *vm;
    bool strict; // As `switch` compares: 1 is not 1.0.
    bool failed;
    size_t visits;
} rhai_equality_test;

static bool equal(rhai_equality_test *test, rhai_value a, rhai_value b, int depth);

static bool equal_items(rhai_equality_test *test, rhai_value a, rhai_value b, int depth)
{
    size_t count = sst_rhai_count(a);
    if (count != sst_rhai_count(b)) {
        return false;
    }
    if (depth == SST_RHAI_MAX_NESTING) {
        test->failed = true;
        return sst_rhai_raise_limit(test->vm, "values nested more than %d deep cannot be compared",
                                    depth);
    }

    for (size_t i = 0; i < count; i++) {
        if (++test->visits % VISITS_PER_OPERATION == 0) {
            test->vm->budget--;
        }
        if (!rhai_within_budget(test->vm)) {
            test->failed = true;
            return false;
        }

        if (a.type == SST_RHAI_MAP) {
            const rhai_entry *entry = &a.map->entries[i];
            const rhai_value *other = sst_rhai_lookup(b.map, entry->key);
            if (!other || !equal(test, entry->value, *other, depth + 1)) {
                return false;
            }
        } else if (!equal(test, a.array->items[i], b.array->items[i], depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool equal(rhai_equality_test *test, rhai_value a, rhai_value b, int depth)
{
    if (a.type != b.type) {
        return !test->strict && relate(test->vm, a, b) == SAME;
    }

    switch (a.type) {
    case SST_RHAI_UNIT:
        return true;
    case SST_RHAI_ARRAY:
    case SST_RHAI_BLOB:
    case SST_RHAI_MAP:
        return equal_items(test, a, b, depth);
    case SST_RHAI_RANGE:
        return a.range->kind == b.range->kind &&
               equal(test, a.range->start, b.range->start, depth) &&
               equal(test, a.range->end, b.range->end, depth) &&
               equal(test, a.range->step, b.range->step, depth);
    case SST_RHAI_POINTER:
        return a.pointer == b.pointer ||
               (a.pointer->name == b.pointer->name && a.pointer->closure == b.pointer->closure &&
                !sst_rhai_count(a.pointer->curried) && !sst_rhai_count(b.pointer->curried));
    default:
        return relate(test->vm, a, b) == SAME;
    }
}

bool sst_rhai_compare(sst_rhai *vm, rhai_operator op, rhai_value a, rhai_value b, bool *truth)
{
    if (!rhai_within_budget(vm)) {
        return false;
    }
    if (op == RHAI_EQUAL || op == RHAI_NOT_EQUAL) {
        rhai_equality_test test = {.vm = vm};
        *truth = equal(&test, a, b, 0) == (op == RHAI_EQUAL);
        return !test.failed;
    }
    if (a.type == b.type && a.type > SST_RHAI_STRING) {
        return sst_rhai_raise(vm, "ErrorFunctionNotFound", "values of type %s have no order",
                              sst_rhai_type_name(a));
    }

    rhai_relation found = relate(vm, a, b);
    rhai_relation strict = op == RHAI_LESS || op == RHAI_LESS_EQUAL ? BELOW : ABOVE;
    bool allows_same = op == RHAI_LESS_EQUAL || op == RHAI_GREATER_EQUAL;
    *truth = found == strict || (found == SAME && allows_same);
    return true;
}

bool sst_rhai_in_range(const rhai_range *range, rhai_value number)
{
    bool inclusive = range->kind == RHAI_INCLUSIVE;
    int64_t start = range->start.integer;
    int64_t end = range->end.integer;
    if (number.type == SST_RHAI_FLOAT) {
        return number.real >= (double)start &&
               (inclusive ? number.real <= (double)end : number.real < (double)end);
    }
    return number.type == SST_RHAI_INT && number.integer >= start &&
           (inclusive ? number.integer <= end : number.integer < end);
}

bool sst_rhai_matches(sst_rhai *vm, rhai_value value, rhai_value pattern, bool *truth)
{
    if (pattern.type == SST_RHAI_RANGE && value.type != SST_RHAI_RANGE) {
        *truth = sst_rhai_in_range(pattern.range, value);
        return true;
    }

    rhai_equality_test test = {.vm = vm, .strict = true};
    *truth = equal(&test, value, pattern, 0);
    return !test.failed;
}
