// The built-in functions of scalars, which apply to each element of arrays (Modelica 3.6, 3.7).
#include "lang/modelica/front.h"

void mo_order_arguments(mo_compiler *c, const mo_expression *call, const char *names, int required,
                        const mo_expression **ordered)
{
    const char *function = call->path.parts.items[0].name;
    int placed = 0;
    for (int slot = 0; *names; slot++) {
        size_t length = strcspn(names, " ");
        ordered[slot] = NULL;
        for (int i = 0; i < call->items.count && !ordered[slot]; i++) {
            const char *label = call->items.items[i]->label;
            if (label ? strlen(label) == length && memcmp(label, names, length) == 0 : i == slot) {
                ordered[slot] = call->items.items[i];
                placed++;
            }
        }

        if (!ordered[slot] && slot < required) {
            mo_fail(c, &mo_rule_type, "%s() needs a value for '%.*s'", function, (int)length,
                    names);
        }
        names += length + (names[length] == ' ');
    }
    if (placed < call->items.count || call->iterators.count) {
        mo_fail(c, &mo_rule_type, "%s() is given an argument that it does not take", function);
    }
}

typedef mo_node *scalar_function(const mo_context *at, mo_node *const *x);

static mo_node *floor_of(const mo_context *at, mo_node *const *x)
{
    return mo_unary(at->c, at->no_event ? MO_FLOOR : MO_HELD_FLOOR, x[0]);
}

static mo_node *ceiling_of(const mo_context *at, mo_node *const *x)
{
    mo_node *negative = mo_unary(at->c, MO_NEGATE, x[0]);
    return mo_unary(at->c, MO_NEGATE, floor_of(at, &negative));
}

static mo_node *quotient_of(const mo_context *at, mo_node *const *x)
{
    mo_node *ratio = mo_binary(at->c, MO_OVER, x[0], x[1]);
    return mo_select(at->c, mo_less(at, MO_LESS, ratio, at->c->graph.zero), ceiling_of(at, &ratio),
                     floor_of(at, &ratio));
}

static mo_node *modulus_of(const mo_context *at, mo_node *const *x)
{
    mo_node *ratio = mo_binary(at->c, MO_OVER, x[0], x[1]);
    return mo_binary(at->c, MO_MINUS, x[0], mo_binary(at->c, MO_TIMES, floor_of(at, &ratio), x[1]));
}

static mo_node *remainder_of(const mo_context *at, mo_node *const *x)
{
    return mo_binary(at->c, MO_MINUS, x[0], mo_binary(at->c, MO_TIMES, quotient_of(at, x), x[1]));
}

static mo_node *semi_linear(const mo_context *at, mo_node *const *x)
{
    mo_node *forward = mo_less(at, MO_AT_MOST, at->c->graph.zero, x[0]);
    return mo_binary(at->c, MO_TIMES, x[0], mo_select(at->c, forward, x[1], x[2]));
}

static mo_node *first_of(const mo_context *at, mo_node *const *x)
{
    (void)at;
    return x[0];
}

enum { AS_ARGUMENTS = MO_FUNCTION + 1 };

typedef struct {
    const char *name, *parameters;
    int arity;
    unsigned kind; // Of the result.
    mo_op op;
    scalar_function *function;
} builtin;

static const builtin builtins[] = {
    {"abs", "v", 1, AS_ARGUMENTS, .op = MO_ABS},
    {"sign", "v", 1, MO_INTEGER, .op = MO_SIGN},
    {"sqrt", "v", 1, MO_REAL, .op = MO_SQRT},
    {"sin", "u", 1, MO_REAL, .op = MO_SIN},
    {"cos", "u", 1, MO_REAL, .op = MO_COS},
    {"tan", "u", 1, MO_REAL, .op = MO_TAN},
    {"asin", "u", 1, MO_REAL, .op = MO_ASIN},
    {"acos", "u", 1, MO_REAL, .op = MO_ACOS},
    {"atan", "u", 1, MO_REAL, .op = MO_ATAN},
    {"atan2", "u1 u2", 2, MO_REAL, .op = MO_ATAN2},
    {"sinh", "u", 1, MO_REAL, .op = MO_SINH},
    {"cosh", "u", 1, MO_REAL, .op = MO_COSH},
    {"tanh", "u", 1, MO_REAL, .op = MO_TANH},
    {"exp", "u", 1, MO_REAL, .op = MO_EXP},
    {"log", "u", 1, MO_REAL, .op = MO_LOG},
    {"log10", "u", 1, MO_REAL, .op = MO_LOG10},
    {"floor", "x", 1, MO_REAL, .function = floor_of},
    {"ceil", "x", 1, MO_REAL, .function = ceiling_of},
    {"integer", "x", 1, MO_INTEGER, .function = floor_of},
    {"div", "x y", 2, AS_ARGUMENTS, .function = quotient_of},
    {"mod", "x y", 2, AS_ARGUMENTS, .function = modulus_of},
    {"rem", "x y", 2, AS_ARGUMENTS, .function = remainder_of},
    {"semiLinear", "x positiveSlope negativeSlope", 3, MO_REAL, .function = semi_linear},
    {"homotopy", "actual simplified", 2, MO_REAL, .function = first_of}};

static mo_value call_builtin(const mo_context *at, const mo_expression *call, const builtin *it)
{
    mo_compiler *c = at->c;
    const mo_expression *ordered[3] = {0};
    mo_value values[3];
    mo_value like = {.count = 1};
    mo_kind kind = MO_INTEGER;
    mo_order_arguments(c, call, it->parameters, it->arity, ordered);
    for (int i = 0; i < it->arity; i++) {
        values[i] = mo_evaluate(at, ordered[i]);
        if (!mo_is_numeric(values[i]) ||
            (like.rank && values[i].rank && !mo_same_shape(like, values[i]))) {
            mo_fail(c, &mo_rule_type, "%s() does not take %s here", it->name,
                    mo_describe(c, values[i]));
        }
        like = values[i].rank ? values[i] : like;
        kind = SST_MIN(kind, values[i].kind);
    }

    mo_value result = mo_like(c, like);
    result.kind = it->kind == AS_ARGUMENTS ? kind : it->kind;
    for (int element = 0; element < result.count; element++) {
        mo_node *x[3];
        for (int i = 0; i < it->arity; i++) {
            x[i] = values[i].cells[values[i].rank ? element : 0].node;
        }
        result.cells[element].node =
            it->function ? it->function(at, x) : mo_make(c, it->op, 0, x, it->arity);
    }
    return result;
}

// [flags] [width] [.precision] conversion, which is all that reaches printf.
static const char *checked_format(mo_compiler *c, const char *format)
{
    const char *at = format + strspn(format, "-+ #0");
    size_t width = strspn(at, "0123456789");
    at += width;
    size_t precision = *at == '.' ? strspn(at + 1, "0123456789") : 0;
    at += precision + (*at == '.');
    if (width > 4 || precision > 4 || !*at || at[1] || !strchr("eEfgGdi", *at)) {
        mo_fail(c, &mo_rule_type, "String() does not take the format \"%s\"", format);
    }
    return strchr("di", *at) ? mo_format(c, "%%%.*s.0f", (int)strcspn(format, ".di"), format)
                             : mo_format(c, "%%%s", format);
}

static mo_value to_string(const mo_context *at, const mo_expression *call)
{
    mo_compiler *c = at->c;
    mo_arguments arguments = mo_evaluate_arguments(at, call);
    mo_value value;
    if (mo_call_overloaded(at, "String", arguments, &value)) {
        mo_need(c, value, MO_STRING, "the result of 'String'");
        return value;
    }

    const mo_expression *it[5];
    mo_order_arguments(c, call, "value significantDigits minimumLength leftJustified format", 1,
                       it);
    value = arguments.items[0].value;
    if (value.rank || value.kind > MO_ENUM) {
        mo_fail(c, &mo_rule_type, "String() does not take %s", mo_describe(c, value));
    }
    if (value.kind != MO_REAL && it[1] && !it[1]->label) { // Only a Real has digits.
        mo_order_arguments(c, call, "value minimumLength leftJustified format", 1, it + 1);
        it[1] = NULL;
    }

    int digits = it[1] ? mo_known(c, mo_evaluate(at, it[1]), MO_INTEGER, "significantDigits") : 6;
    int length = it[2] ? mo_known(c, mo_evaluate(at, it[2]), MO_INTEGER, "minimumLength") : 0;
    bool left = !it[3] || mo_known(c, mo_evaluate(at, it[3]), MO_BOOLEAN, "leftJustified");
    const char *padding =
        length > 0 ? mo_format(c, "%s%d", left ? "-" : "", SST_MIN(length, 9999)) : "";
    mo_node *node = value.cells[0].node;
    const char *format = mo_format(c, "%%%ss", padding);
    if (it[4] && mo_is_numeric(value)) {
        format = checked_format(
            c, mo_string_at(c, mo_known(c, mo_evaluate(at, it[4]), MO_STRING, "a format")));
    } else if (mo_is_numeric(value)) {
        format = checked_format(c, value.kind == MO_REAL ? mo_format(c, "%s.%dg", padding, digits)
                                                         : mo_format(c, "%sd", padding));
    } else if (value.kind == MO_BOOLEAN) {
        node = mo_select(c, node, mo_string(c, "true"), mo_string(c, "false"));
    } else if (value.kind == MO_ENUM) {
        node = c->graph.zero;
        for (int i = 0; i < value.enumeration->literals.count; i++) {
            node = mo_select(c, mo_binary(c, MO_EQUAL, value.cells[0].node, mo_number(c, i + 1)),
                             mo_string(c, value.enumeration->literals.items[i]), node);
        }
    }
    return mo_scalar(c, MO_STRING, mo_binary(c, MO_PRINT, node, mo_string(c, format)));
}

bool mo_call_scalar_builtin(const mo_context *at, const mo_expression *call, mo_value *result)
{
    mo_compiler *c = at->c;
    sst_name name = call->path.parts.items[0].name;
    for (const builtin *it = builtins; it < builtins + SST_COUNT(builtins); it++) {
        if (sst_equal(name, it->name)) {
            *result = call_builtin(at, call, it);
            return true;
        }
    }

    if (sst_equal(name, "String")) {
        *result = to_string(at, call);
        return true;
    }
    if (!sst_equal(name, "Integer")) {
        return false;
    }

    const mo_expression *literal;
    mo_order_arguments(c, call, "e", 1, &literal);
    *result = mo_evaluate(at, literal);
    if (result->kind != MO_ENUM) {
        mo_fail(c, &mo_rule_type, "Integer() takes an enumeration; integer() rounds a Real down");
    }
    result->kind = MO_INTEGER;
    result->enumeration = NULL;
    return true;
}
