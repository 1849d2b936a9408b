// The built-in functions of scalars, which apply to each element of arrays (Modelica 3.6, 3.7).
#include "lang/modelica/front.h"

typedef mo_node *scalar_function(const mo_context *context, mo_node *const *x);

static mo_node *floor_of(const mo_context *context, mo_node *const *x)
{
    return mo_unary(context->c, context->no_event ? MO_FLOOR : MO_HELD_FLOOR, x[0]);
}

// ceil(x) = -floor(-x)
static mo_node *ceiling_of(const mo_context *context, mo_node *const *x)
{
    mo_node *negative = mo_unary(context->c, MO_NEGATE, x[0]);
    return mo_unary(context->c, MO_NEGATE, floor_of(context, &negative));
}

// div(x, y) is x / y, rounded towards zero.
static mo_node *quotient_of(const mo_context *context, mo_node *const *x)
{
    mo_node *ratio = mo_binary(context->c, MO_DIVIDE, x[0], x[1]);
    return mo_select(context->c, mo_less(context, MO_LESS, ratio, context->c->graph.zero),
                     ceiling_of(context, &ratio), floor_of(context, &ratio));
}

// mod(x, y) = x - floor(x / y) y
static mo_node *modulus_of(const mo_context *context, mo_node *const *x)
{
    mo_node *ratio = mo_binary(context->c, MO_DIVIDE, x[0], x[1]);
    return mo_binary(context->c, MO_MINUS, x[0],
                     mo_binary(context->c, MO_TIMES, floor_of(context, &ratio), x[1]));
}

// rem(x, y) = x - div(x, y) y
static mo_node *remainder_of(const mo_context *context, mo_node *const *x)
{
    return mo_binary(context->c, MO_MINUS, x[0],
                     mo_binary(context->c, MO_TIMES, quotient_of(context, x), x[1]));
}

// semiLinear(x, a, b) = x (if x >= 0 then a else b)
static mo_node *semi_linear(const mo_context *context, mo_node *const *x)
{
    mo_node *forward = mo_less(context, MO_AT_MOST, context->c->graph.zero, x[0]);
    return mo_binary(context->c, MO_TIMES, x[0], mo_select(context->c, forward, x[1], x[2]));
}

static mo_node *first_of(const mo_context *context, mo_node *const *x)
{
    (void)context;
    return x[0];
}

// As the kind of a result: Integer if all arguments are, and otherwise Real.
enum { AS_ARGUMENTS = MO_FUNCTION + 1 };

typedef struct {
    const char *name, *parameters;
    int arity;
    unsigned kind; // Of the result.
    mo_op op;
    scalar_function *function;
} scalar_builtin;

static const scalar_builtin builtins[] = {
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

static mo_value call_builtin(const mo_context *context, const mo_expression *call,
                             const scalar_builtin *builtin)
{
    mo_compiler *c = context->c;
    const mo_expression *ordered[3] = {0};
    mo_value values[3];
    mo_value like = {.count = 1};
    mo_kind kind = MO_INTEGER;
    mo_order_arguments(c, call, builtin->parameters, builtin->arity, ordered);

    // The arguments that are arrays must have one shape, which the result takes.
    for (int i = 0; i < builtin->arity; i++) {
        values[i] = mo_evaluate(context, ordered[i]);
        if (!mo_is_numeric(values[i]) ||
            (like.rank && values[i].rank && !mo_same_shape(like, values[i]))) {
            mo_fail(c, &mo_rule_type, "%s() does not take %s here", builtin->name,
                    mo_describe(c, values[i]));
        }
        if (values[i].rank) {
            like = values[i];
        }
        kind = SST_MIN(kind, values[i].kind);
    }

    mo_value result = mo_new_like(c, like);
    result.kind = builtin->kind == AS_ARGUMENTS ? kind : builtin->kind;
    for (int element = 0; element < result.count; element++) {
        mo_node *x[3];
        for (int i = 0; i < builtin->arity; i++) {
            x[i] = values[i].cells[values[i].rank ? element : 0].node;
        }
        if (builtin->function) {
            result.cells[element].node = builtin->function(context, x);
        } else {
            result.cells[element].node = mo_make(c, builtin->op, 0, x, builtin->arity);
        }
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

    // An Integer is held as a double, so %d becomes %.0f.
    if (strchr("di", *at)) {
        return mo_format(c, "%%%.*s.0f", (int)strcspn(format, ".di"), format);
    }
    return mo_format(c, "%%%s", format);
}

// The parameters of String(), in order.
enum { VALUE, DIGITS, LENGTH, LEFT_JUSTIFIED, FORMAT, STRING_PARAMETERS };

enum { DEFAULT_DIGITS = 6, LONGEST_PADDING = 9999 };

// An optional argument whose value must be known when compiling.
static int option(const mo_context *context, const mo_expression *given, mo_kind kind,
                  const char *name, int fallback)
{
    return given ? mo_require_known(context->c, mo_evaluate(context, given), kind, name) : fallback;
}

static mo_value to_string(const mo_context *context, const mo_expression *call)
{
    mo_compiler *c = context->c;
    mo_arguments arguments = mo_evaluate_arguments(context, call);
    mo_value value;
    if (mo_call_overloaded(context, "String", arguments, &value)) {
        mo_require_scalar(c, value, MO_STRING, "the result of 'String'");
        return value;
    }

    const mo_expression *given[STRING_PARAMETERS];
    mo_order_arguments(c, call, "value significantDigits minimumLength leftJustified format", 1,
                       given);
    value = arguments.items[0].value;
    if (value.rank || value.kind > MO_ENUM) {
        mo_fail(c, &mo_rule_type, "String() does not take %s", mo_describe(c, value));
    }

    // Only a Real has digits, so for another type the second argument is the length.
    if (value.kind != MO_REAL && given[DIGITS] && !given[DIGITS]->label) {
        mo_order_arguments(c, call, "value minimumLength leftJustified format", 1, given + 1);
        given[DIGITS] = NULL;
    }

    int digits = option(context, given[DIGITS], MO_INTEGER, "significantDigits", DEFAULT_DIGITS);
    int length = option(context, given[LENGTH], MO_INTEGER, "minimumLength", 0);
    bool left = option(context, given[LEFT_JUSTIFIED], MO_BOOLEAN, "leftJustified", true);
    const char *padding = "";
    if (length > 0) {
        padding = mo_format(c, "%s%d", left ? "-" : "", SST_MIN(length, LONGEST_PADDING));
    }

    // A number is printed by its format. A Boolean or a literal first becomes its name.
    mo_node *node = value.cells[0].node;
    const char *format = mo_format(c, "%%%ss", padding);
    if (given[FORMAT] && mo_is_numeric(value)) {
        format = checked_format(
            c, mo_string_at(c, option(context, given[FORMAT], MO_STRING, "a format", 0)));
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

bool mo_call_scalar_builtin(const mo_context *context, const mo_expression *call, mo_value *result)
{
    mo_compiler *c = context->c;
    sst_name name = call->path.parts.items[0].name;
    for (const scalar_builtin *builtin = builtins; builtin < builtins + SST_COUNT(builtins);
         builtin++) {
        if (sst_equal(name, builtin->name)) {
            *result = call_builtin(context, call, builtin);
            return true;
        }
    }

    if (sst_equal(name, "String")) {
        *result = to_string(context, call);
        return true;
    }
    if (!sst_equal(name, "Integer")) {
        return false;
    }

    const mo_expression *literal;
    mo_order_arguments(c, call, "e", 1, &literal);
    *result = mo_evaluate(context, literal);
    if (result->kind != MO_ENUM) {
        mo_fail(c, &mo_rule_type, "Integer() takes an enumeration; integer() rounds a Real down");
    }
    result->kind = MO_INTEGER;
    result->enumeration = NULL;
    return true;
}
