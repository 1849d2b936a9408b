// Transform operations.
#include "geometry/rules.h"
#include "tools/check/checker.h"

// The order in which a move, a turn and a scale are listed. A matrix takes the place of the turn.
typedef enum { MOVE, TURN, SCALE, OP_PLACES } op_place;

static bool is_op(const char *name, const char *kind)
{
    return sst_starts_with(name + strlen("xformOp:"), kind);
}

// Whether an op is the identity at all times. The diagonal of a matrix is its every fifth number.
static bool changes_nothing(sst_checker *checker, const sst_prim *prim, const char *name)
{
    sst_check_numbers numbers = sst_check_reals(checker, prim, name);
    for (size_t i = 0; i < numbers.count; i++) {
        bool one = is_op(name, "scale") || (is_op(name, "orient") && i == 0) ||
                   (is_op(name, "transform") && i % 5 == 0);
        if (numbers.items[i] != one) {
            return false;
        }
    }
    return !sst_prim_animation(prim, name, &checker->arena).type;
}

static bool has_op(sst_value ops, const char *name)
{
    size_t count;
    const sst_name *order = sst_value_texts(ops, &count);
    for (size_t i = 0; i < count; i++) {
        const char *op = order[i];
        if (sst_starts_with(op, "!invert!")) {
            op += strlen("!invert!");
        }
        if (sst_equal(op, name)) {
            return true;
        }
    }
    return false;
}

static bool is_listed(sst_checker *checker, const sst_prim *prim, const char *name)
{
    return has_op(sst_check_value(checker, prim, "xformOpOrder"), name);
}

// A recording replaces a body's whole transform, and leaves the authored ops behind on purpose.
// Those ops are then checked against the order from before the recording, which flattening loses.
static bool is_replaced_by_recording(sst_checker *checker, const sst_prim *prim, const char *name)
{
    static const char recorded[] = "xformOp:translate:simulated";
    if (!is_listed(checker, prim, recorded)) {
        return false;
    }

    sst_cursor at = sst_cursor_for(prim, "xformOpOrder");
    while (sst_cursor_next(&at)) {
        sst_value order = sst_spec_get(at.spec, sst_key_default);
        if (order.type && !has_op(order, recorded)) {
            return has_op(order, name);
        }
    }
    return true;
}

static op_place place_of(const char *op)
{
    if (is_op(op, "translate")) {
        return MOVE;
    }
    return is_op(op, "scale") ? SCALE : TURN;
}

// Where there is at most a move, a turn and a scale, or one matrix, only one order is ever meant.
static void offer_order(sst_checker *checker, const sst_prim *prim)
{
    const char *ops[OP_PLACES] = {0};
    size_t count = 0;
    bool matrix = false;
    for (size_t i = 0; i < checker->properties.count; i++) {
        const char *name = checker->properties.items[i];
        if (!sst_starts_with(name, "xformOp:")) {
            continue;
        }

        // Two ops of a kind, a suffix, or ops from several layers leave the order in doubt.
        op_place place = place_of(name);
        if (ops[place] || strchr(name + strlen("xformOp:"), ':') ||
            sst_check_source(prim, name).opinion !=
                sst_check_source(prim, checker->property).opinion) {
            return;
        }
        ops[place] = name;
        matrix |= is_op(name, "transform");
        count++;
    }

    const char *list = "";
    const char *last = NULL;
    for (size_t i = 0; i < SST_COUNT(ops); i++) {
        if (ops[i]) {
            list = SST_SAY(checker, "%s%s\"%s\"", list, last ? ", " : "", ops[i]);
            last = ops[i];
        }
    }

    if (!matrix || count == 1) {
        sst_offer(checker, prim, last, SST_CURE_ADD_AFTER,
                  SST_SAY(checker, "uniform token[] xformOpOrder = [%s]", list));
    }
}

static void check_xform_op_not_in_order(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (is_listed(checker, prim, name) || changes_nothing(checker, prim, name) ||
        is_replaced_by_recording(checker, prim, name)) {
        return;
    }

    if (sst_prim_property(prim, "xformOpOrder")) {
        sst_fault(checker, prim, name, "%s is not in xformOpOrder, so it does nothing", name);
    } else {
        sst_fault(checker, prim, name, "there is no xformOpOrder, so %s does nothing", name);
        offer_order(checker, prim);
    }
}

// Reads the transform only for the findings of its reader.
static void check_transform(sst_checker *checker, const sst_prim *prim)
{
    bool resets;
    sst_local_transform(prim, checker->units.start, &resets);
}

static void check_xform_op_not_xformable(sst_checker *checker, const sst_prim *prim)
{
    if (!checker->declared && !sst_prim_is(prim, "Xformable") && !checker->now.broken &&
        (!*prim->type_name || sst_prim_type_schema(prim)) &&
        !changes_nothing(checker, prim, checker->property)) {
        sst_fault(checker, prim, checker->property, "a %s has no transform, so %s does nothing",
                  sst_check_type_name(prim), checker->property);
    }
}

static void check_degenerate_xform_op(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (!is_op(name, "scale") && !is_op(name, "orient")) {
        return;
    }

    sst_check_numbers numbers = sst_check_reals(checker, prim, name);
    const double *values = numbers.items;
    if (numbers.count == 3 && values[0] * values[1] * values[2] == 0 &&
        is_listed(checker, prim, name) && !sst_prim_animation(prim, name, &checker->arena).type) {
        sst_fault(checker, prim, name, "a scale of (%g, %g, %g) flattens the prim", values[0],
                  values[1], values[2]);
    }

    double length = numbers.count == 4
                        ? sst_quat_length((sst_quat){values[0], values[1], values[2], values[3]})
                        : 1;
    if (fabs(length - 1) > 0.01 && is_listed(checker, prim, name)) {
        sst_fault(checker, prim, name,
                  "the quaternion's length is %.3g, and readers differ on that", length);
    }
}

static const sst_check_rule rules[] = {
    {{"usd/xform-op-not-in-order", SST_ERROR,
      "List it in `uniform token[] xformOpOrder`, or remove it."},
     "An xformOp that xformOpOrder leaves out, unless it would change nothing.",
     .check = check_xform_op_not_in_order,
     .scope = SST_ON_PROPERTY,
     .schema = "Xformable",
     .prefix = "xformOp:",
     .fixable = true},
    {{.severity = SST_ERROR},
     "An op in xformOpOrder that is missing, unreadable or not finite.",
     .check = check_transform,
     .schema = "Xformable",
     .adopts = &sst_rule_xform_op,
     .prompts = true},
    {{"usd/xform-op-not-xformable", SST_WARNING, "Make the prim an Xform, or move the op to one."},
     "An xformOp on a Scope, or on another prim that cannot move.",
     .check = check_xform_op_not_xformable,
     .scope = SST_ON_PROPERTY,
     .prefix = "xformOp:"},
    {{"usd/degenerate-xform-op", SST_WARNING,
      "Use scales other than zero, and unit quaternions (w, x, y, z)."},
     "A scale of zero, or a quaternion that is not of unit length.",
     .check = check_degenerate_xform_op,
     .scope = SST_ON_PROPERTY,
     .schema = "Xformable",
     .prefix = "xformOp:"}};

const sst_rule_table sst_transform_rules = SST_RULE_TABLE("Transforms", 0, rules);
