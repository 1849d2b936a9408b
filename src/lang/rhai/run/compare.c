// Equality and order.
#include <float.h>
#include <math.h>

#include "lang/rhai/engine.h"

typedef enum { BELOW, SAME, ABOVE, UNORDERED } relation;

// Rhai takes floats that differ by a rounding error to be equal.
static relation relate_floats(double a, double b)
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

static relation relate_integers(int64_t a, int64_t b)
{
    return a == b ? SAME : a < b ? BELOW : ABOVE;
}

static bool is_text(rhai_value value)
{
    return value.type == SST_RHAI_STRING || value.type == SST_RHAI_CHAR;
}

// Of two values that are not collections of one type.
static relation relate(sst_rhai *vm, rhai_value a, rhai_value b)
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
    if (is_text(a) && is_text(b)) {
        char rooms[2][4];
        rhai_view left = sst_rhai_view(a, rooms[0]);
        rhai_view right = sst_rhai_view(b, rooms[1]);
        rhai_charge(vm, SST_MIN(left.size, right.size));
        return relate_integers(sst_rhai_compare_text(left, right), 0);
    }

    if (a.type == SST_RHAI_TIMESTAMP && b.type == SST_RHAI_TIMESTAMP) {
        return relate_integers(a.real > b.real, a.real < b.real);
    }
    return UNORDERED;
}

typedef struct {
    sst_rhai *vm;
    bool strict; // As `switch` compares: 1 is not 1.0.
    bool failed;
    size_t visits;
} comparison;

static bool equal(comparison *c, rhai_value a, rhai_value b, int depth);

static bool equal_items(comparison *c, rhai_value a, rhai_value b, int depth)
{
    size_t count = sst_rhai_count(a);
    if (count != sst_rhai_count(b)) {
        return false;
    }
    if (depth == SST_RHAI_MAX_NESTING) {
        c->failed = true;
        return sst_rhai_exceed(c->vm, "values nested more than %d deep cannot be compared", depth);
    }

    for (size_t i = 0; i < count; i++) {
        c->vm->budget -= ++c->visits % 16 == 0;
        if (!rhai_within_budget(c->vm)) {
            c->failed = true;
            return false;
        }

        bool map = a.type == SST_RHAI_MAP;
        const rhai_value *other =
            map ? sst_rhai_lookup(b.map, a.map->entries[i].key) : &b.array->items[i];
        if (!other ||
            !equal(c, map ? a.map->entries[i].value : a.array->items[i], *other, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool equal(comparison *c, rhai_value a, rhai_value b, int depth)
{
    if (a.type != b.type) {
        return !c->strict && relate(c->vm, a, b) == SAME;
    }

    switch (a.type) {
    case SST_RHAI_UNIT:
        return true;
    case SST_RHAI_ARRAY:
    case SST_RHAI_BLOB:
    case SST_RHAI_MAP:
        return equal_items(c, a, b, depth);
    case SST_RHAI_RANGE:
        return a.range->kind == b.range->kind && equal(c, a.range->start, b.range->start, depth) &&
               equal(c, a.range->end, b.range->end, depth) &&
               equal(c, a.range->step, b.range->step, depth);
    case SST_RHAI_POINTER:
        return a.pointer == b.pointer ||
               (a.pointer->name == b.pointer->name && a.pointer->closure == b.pointer->closure &&
                !sst_rhai_count(a.pointer->curried) && !sst_rhai_count(b.pointer->curried));
    default:
        return relate(c->vm, a, b) == SAME;
    }
}

bool sst_rhai_compare(sst_rhai *vm, rhai_operator op, rhai_value a, rhai_value b, bool *truth)
{
    if (!rhai_within_budget(vm)) {
        return false;
    }
    if (op == RHAI_EQUAL || op == RHAI_UNEQUAL) {
        comparison c = {.vm = vm};
        *truth = equal(&c, a, b, 0) == (op == RHAI_EQUAL);
        return !c.failed;
    }
    if (a.type == b.type && a.type > SST_RHAI_STRING) {
        return sst_rhai_raise(vm, "ErrorFunctionNotFound", "values of type %s have no order",
                              sst_rhai_type_name(a));
    }

    relation found = relate(vm, a, b);
    *truth = found == (op == RHAI_LESS || op == RHAI_AT_MOST ? BELOW : ABOVE) ||
             (found == SAME && (op == RHAI_AT_MOST || op == RHAI_AT_LEAST));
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
    comparison c = {.vm = vm, .strict = true};
    *truth = pattern.type == SST_RHAI_RANGE && value.type != SST_RHAI_RANGE
                 ? sst_rhai_in_range(pattern.range, value)
                 : equal(&c, value, pattern, 0);
    return !c.failed;
}
