// Arithmetic, relations and logic, on scalars and arrays (Modelica 3.6, sections 3.4, 3.5, 10.6).
#include "lang/modelica/front.h"

static _Noreturn void refuse(mo_compiler *c, mo_operator op, mo_value a, mo_value b)
{
    mo_fail(c, &mo_rule_type, "there is no '%s' for %s and %s", mo_operator_words[op],
            mo_describe(c, a), mo_describe(c, b));
}

// A scalar goes with each element of an array.
static mo_value elementwise(mo_compiler *c, mo_op op, mo_kind kind, mo_value a, mo_value b)
{
    mo_value result = mo_new_like(c, a.rank ? a : b);
    result.kind = kind;
    for (int i = 0; i < result.count; i++) {
        mo_node *left = a.cells[a.rank ? i : 0].node;
        mo_node *right = b.cells[b.rank ? i : 0].node;
        result.cells[i].node = mo_binary(c, op, left, right);
    }
    return result;
}

// (a b)[i, j] = sum over k of a[i, k] b[k, j]. A vector is a row in a, and a column in b.
static mo_value product(mo_compiler *c, mo_value a, mo_value b)
{
    int inner = b.dimensions[0].size;
    if (a.rank > 2 || b.rank > 2 || a.dimensions[a.rank - 1].size != inner) {
        refuse(c, MO_OP_TIMES, a, b);
    }

    int columns = b.rank == 2 ? b.dimensions[1].size : 1;
    mo_dimension dimensions[2] = {a.dimensions[0], {.size = columns}};
    mo_value result =
        mo_array(c, mo_common_type(c, a, b), a.rank + b.rank - 2, dimensions + (a.rank == 1));
    for (int i = 0; i < result.count; i++) {
        mo_node *sum = c->graph.zero;
        for (int k = 0; k < inner; k++) {
            mo_node *term = mo_binary(c, MO_TIMES, a.cells[i / columns * inner + k].node,
                                      b.cells[k * columns + i % columns].node);
            sum = mo_binary(c, MO_PLUS, sum, term);
        }
        result.cells[i].node = sum;
    }
    return result;
}

static mo_value matrix_power(mo_compiler *c, mo_value a, mo_value b)
{
    int size = a.rank == 2 ? a.dimensions[0].size : -1;
    if (size < 0 || a.dimensions[1].size != size || b.rank || b.kind != MO_INTEGER) {
        refuse(c, MO_OP_POWER, a, b);
    }

    int exponent = mo_require_known(c, b, MO_INTEGER, "the power of a matrix");
    if (exponent < 0) {
        mo_fail(c, &mo_rule_type, "the power of a matrix cannot be negative");
    }

    // Begin with the identity.
    mo_value result = mo_new_like(c, a);
    for (int i = 0; i < result.count; i++) {
        result.cells[i].node = mo_number(c, i % (size + 1) == 0);
    }

    for (int i = 0; i < exponent; i++) {
        result = product(c, result, a);
    }
    return result;
}

// Whether the shapes allow an operator to be applied element by element.
static bool shapes_suit(mo_operator op, mo_value a, mo_value b)
{
    switch (op) {
    case MO_OP_PLUS:
    case MO_OP_MINUS:
        return mo_same_shape(a, b);
    case MO_OP_DIVIDE:
        return !b.rank;
    default:
        return !a.rank || !b.rank || mo_same_shape(a, b);
    }
}

static mo_value arithmetic(mo_compiler *c, mo_operator op, mo_value a, mo_value b)
{
    bool joins_text =
        a.kind == MO_STRING && b.kind == MO_STRING && mo_without_dot(op) == MO_OP_PLUS;
    if (!joins_text && !(mo_is_numeric(a) && mo_is_numeric(b))) {
        refuse(c, op, a, b);
    }

    if (op == MO_OP_TIMES && a.rank && b.rank) {
        return product(c, a, b);
    }
    if (op == MO_OP_POWER && (a.rank || b.rank)) {
        return matrix_power(c, a, b);
    }
    if (!shapes_suit(op, a, b)) {
        refuse(c, op, a, b);
    }

    mo_kind kind = SST_MIN(a.kind, b.kind); // Real, unless both are Integers or Strings.
    switch (mo_without_dot(op)) {
    case MO_OP_PLUS:
        return elementwise(c, joins_text ? MO_JOIN : MO_PLUS, kind, a, b);
    case MO_OP_MINUS:
        return elementwise(c, MO_MINUS, kind, a, b);
    case MO_OP_TIMES:
        return elementwise(c, MO_TIMES, kind, a, b);
    case MO_OP_DIVIDE:
        return elementwise(c, MO_DIVIDE, MO_REAL, a, b);
    default:
        return elementwise(c, MO_POWER, MO_REAL, a, b);
    }
}

mo_node *mo_less(const mo_context *context, mo_op op, mo_node *a, mo_node *b)
{
    SST_ASSERT(op == MO_LESS || op == MO_AT_MOST);
    mo_op held = op == MO_LESS ? MO_HELD_LESS : MO_HELD_AT_MOST;
    return mo_binary(context->c, context->no_event ? op : held, a, b);
}

static mo_node *relation(const mo_context *context, mo_operator op, mo_value a, mo_value b)
{
    mo_compiler *c = context->c;
    if (a.rank || b.rank || a.kind > MO_ENUM || !(mo_converts(a, b) || mo_converts(b, a))) {
        refuse(c, op, a, b);
    }

    mo_node *left = a.cells[0].node;
    mo_node *right = b.cells[0].node;
    if (op == MO_OP_EQUAL || op == MO_OP_UNEQUAL) {
        mo_node *equal = mo_binary(c, MO_EQUAL, left, right);
        return op == MO_OP_EQUAL ? equal : mo_unary(c, MO_NOT, equal);
    }

    // Strings are ordered as strcmp(a, b) is against 0.
    if (a.kind == MO_STRING) {
        left = mo_binary(c, MO_COLLATE, left, right);
        right = c->graph.zero;
    }

    switch (op) {
    case MO_OP_LESS:
        return mo_less(context, MO_LESS, left, right);
    case MO_OP_AT_MOST:
        return mo_less(context, MO_AT_MOST, left, right);
    case MO_OP_GREATER:
        return mo_less(context, MO_LESS, right, left);
    default:
        return mo_less(context, MO_AT_MOST, right, left);
    }
}

// Calls an operator record's own function, or else tries that for each element of arrays.
// `b` is NULL for a prefix.
static mo_value overloaded(const mo_context *context, mo_operator op, mo_value a, const mo_value *b)
{
    mo_compiler *c = context->c;
    mo_argument operands[] = {{.value = a}, {.value = b ? *b : a}};
    mo_value result;
    if (mo_call_overloaded(context, mo_operator_words[mo_without_dot(op)],
                           (mo_arguments){.items = operands, .count = b ? 2 : 1}, &result)) {
        return result;
    }

    mo_value other = operands[1].value;
    mo_value shape = a.rank ? a : other;
    if (!shape.rank || (a.rank && other.rank && (!mo_same_shape(a, other) || op == MO_OP_TIMES))) {
        refuse(c, op, a, other);
    }

    mo_values parts = {0};
    for (int i = 0; i < shape.count; i++) {
        mo_value second = mo_element_at(other, other.rank ? i : 0);
        mo_value first = mo_element_at(a, a.rank ? i : 0);
        mo_value part = overloaded(context, op, first, b ? &second : NULL);
        MO_ADD(c, &parts, part);
    }
    return mo_stack(c, shape.rank, shape.dimensions, parts);
}

mo_value mo_operate(const mo_context *context, mo_operator op, mo_value a, mo_value b)
{
    if (a.kind == MO_RECORD || b.kind == MO_RECORD) {
        return overloaded(context, op, a, &b);
    }

    switch (op) {
    case MO_OP_LESS:
    case MO_OP_AT_MOST:
    case MO_OP_GREATER:
    case MO_OP_AT_LEAST:
    case MO_OP_EQUAL:
    case MO_OP_UNEQUAL:
        return mo_scalar(context->c, MO_BOOLEAN, relation(context, op, a, b));
    case MO_OP_AND:
    case MO_OP_OR:
        if (a.kind != MO_BOOLEAN || b.kind != MO_BOOLEAN || !mo_same_shape(a, b)) {
            refuse(context->c, op, a, b);
        }
        return elementwise(context->c, op == MO_OP_AND ? MO_AND : MO_OR, MO_BOOLEAN, a, b);
    default:
        return arithmetic(context->c, op, a, b);
    }
}

mo_value mo_prefix(const mo_context *context, mo_operator op, mo_value a)
{
    mo_compiler *c = context->c;
    if (a.kind == MO_RECORD) {
        return overloaded(context, op, a, NULL);
    }

    bool negation = op == MO_OP_NOT;
    bool suits = negation ? a.kind == MO_BOOLEAN : mo_is_numeric(a);
    if (!suits) {
        mo_fail(c, &mo_rule_type, "there is no '%s' for %s", mo_operator_words[op],
                mo_describe(c, a));
    }
    if (mo_without_dot(op) == MO_OP_PLUS) {
        return a;
    }

    mo_value result = mo_new_like(c, a);
    for (int i = 0; i < result.count; i++) {
        result.cells[i].node = mo_unary(c, negation ? MO_NOT : MO_NEGATE, a.cells[i].node);
    }
    return result;
}
