// Arithmetic, relations and logic, on scalars and arrays (Modelica 3.6, sections 3.4, 3.5, 10.6).
#include "lang/modelica/front.h"

static _Noreturn void refuse(mo_compiler *c, const char *symbol, mo_value a, mo_value b)
{
    mo_fail(c, &mo_rule_type, "there is no '%s' for %s and %s", symbol, mo_describe(c, a),
            mo_describe(c, b));
}

// A scalar goes with each element of an array.
static mo_value elementwise(mo_compiler *c, mo_op op, mo_kind kind, mo_value a, mo_value b)
{
    mo_value it = mo_like(c, a.rank ? a : b);
    it.kind = kind;
    for (int i = 0; i < it.count; i++) {
        it.cells[i].node =
            mo_binary(c, op, a.cells[a.rank ? i : 0].node, b.cells[b.rank ? i : 0].node);
    }
    return it;
}

static mo_value product(mo_compiler *c, mo_value a, mo_value b)
{
    int inner = b.dimensions[0].size;
    if (a.rank > 2 || b.rank > 2 || a.dimensions[a.rank - 1].size != inner) {
        refuse(c, "*", a, b);
    }

    int columns = b.rank == 2 ? b.dimensions[1].size : 1;
    mo_dimension dimensions[2] = {a.dimensions[0], {.size = columns}};
    mo_value it =
        mo_array(c, mo_common_type(c, a, b), a.rank + b.rank - 2, dimensions + (a.rank == 1));
    for (int i = 0; i < it.count; i++) {
        mo_node *sum = c->graph.zero;
        for (int k = 0; k < inner; k++) {
            mo_node *term = mo_binary(c, MO_TIMES, a.cells[i / columns * inner + k].node,
                                      b.cells[k * columns + i % columns].node);
            sum = mo_binary(c, MO_PLUS, sum, term);
        }
        it.cells[i].node = sum;
    }
    return it;
}

static mo_value matrix_power(mo_compiler *c, mo_value a, mo_value b)
{
    int size = a.rank == 2 ? a.dimensions[0].size : -1;
    if (size < 0 || a.dimensions[1].size != size || b.rank || b.kind != MO_INTEGER) {
        refuse(c, "^", a, b);
    }

    int exponent = mo_known(c, b, MO_INTEGER, "the power of a matrix");
    if (exponent < 0) {
        mo_fail(c, &mo_rule_type, "the power of a matrix cannot be negative");
    }

    mo_value it = mo_like(c, a);
    for (int i = 0; i < it.count; i++) {
        it.cells[i].node = mo_number(c, i % (size + 1) == 0);
    }

    for (int i = 0; i < exponent; i++) {
        it = product(c, it, a);
    }
    return it;
}

static mo_value arithmetic(mo_compiler *c, const char *symbol, mo_value a, mo_value b)
{
    bool dotted = symbol[0] == '.';
    char sign = symbol[dotted];
    bool text = a.kind == MO_STRING && b.kind == MO_STRING && sign == '+';
    if (!text && !(mo_is_numeric(a) && mo_is_numeric(b))) {
        refuse(c, symbol, a, b);
    }
    if (!dotted && sign == '*' && a.rank && b.rank) {
        return product(c, a, b);
    }
    if (!dotted && sign == '^' && (a.rank || b.rank)) {
        return matrix_power(c, a, b);
    }

    bool spreads = dotted || sign == '*' ? !a.rank || !b.rank : sign == '/' && !b.rank;
    if (!spreads && (!mo_same_shape(a, b) || (!dotted && sign == '/'))) {
        refuse(c, symbol, a, b);
    }

    mo_op op = text          ? MO_JOIN
               : sign == '+' ? MO_PLUS
               : sign == '-' ? MO_MINUS
               : sign == '*' ? MO_TIMES
               : sign == '/' ? MO_OVER
                             : MO_POWER;
    return elementwise(c, op, op == MO_OVER || op == MO_POWER ? MO_REAL : SST_MIN(a.kind, b.kind),
                       a, b);
}

mo_node *mo_less(const mo_context *at, mo_op op, mo_node *a, mo_node *b)
{
    return mo_binary(at->c,
                     at->no_event    ? op
                     : op == MO_LESS ? MO_HELD_LESS
                                     : MO_HELD_AT_MOST,
                     a, b);
}

static mo_value relation(const mo_context *at, const char *symbol, mo_value a, mo_value b)
{
    mo_compiler *c = at->c;
    if (a.rank || b.rank || a.kind > MO_ENUM || !(mo_converts(a, b) || mo_converts(b, a))) {
        refuse(c, symbol, a, b);
    }

    mo_node *left = a.cells[0].node;
    mo_node *right = b.cells[0].node;
    if (symbol[0] == '=' || symbol[1] == '>') {
        mo_node *equal = mo_binary(c, MO_EQUAL, left, right);
        return mo_scalar(c, MO_BOOLEAN, symbol[0] == '=' ? equal : mo_unary(c, MO_NOT, equal));
    }
    if (a.kind == MO_STRING) {
        left = mo_binary(c, MO_COLLATE, left, right);
        right = c->graph.zero;
    }

    mo_op op = symbol[1] ? MO_AT_MOST : MO_LESS;
    return mo_scalar(c, MO_BOOLEAN,
                     symbol[0] == '<' ? mo_less(at, op, left, right)
                                      : mo_less(at, op, right, left));
}

// An operator record's own function; failing that, the same element by element.
static mo_value overloaded(const mo_context *at, const char *symbol, mo_value a, const mo_value *b)
{
    mo_compiler *c = at->c;
    mo_argument operands[] = {{.value = a}, {.value = b ? *b : a}};
    mo_value result;
    if (mo_call_overloaded(at, symbol + (symbol[0] == '.'),
                           (mo_arguments){.items = operands, .count = b ? 2 : 1}, &result)) {
        return result;
    }

    mo_value other = operands[1].value;
    mo_value shape = a.rank ? a : other;
    if (!shape.rank ||
        (a.rank && other.rank && (!mo_same_shape(a, other) || sst_equal(symbol, "*")))) {
        refuse(c, symbol, a, other);
    }

    mo_values parts = {0};
    for (int i = 0; i < shape.count; i++) {
        mo_value second = mo_element_at(other, other.rank ? i : 0);
        mo_value part =
            overloaded(at, symbol, mo_element_at(a, a.rank ? i : 0), b ? &second : NULL);
        MO_ADD(c, &parts, part);
    }
    return mo_stack(c, shape.rank, shape.dimensions, parts);
}

mo_value mo_operate(const mo_context *at, const char *symbol, mo_value a, mo_value b)
{
    if (a.kind == MO_RECORD || b.kind == MO_RECORD) {
        return overloaded(at, symbol, a, &b);
    }
    if (strchr("<>=", symbol[0])) {
        return relation(at, symbol, a, b);
    }
    if (!strchr("ao", symbol[0])) {
        return arithmetic(at->c, symbol, a, b);
    }
    if (a.kind != MO_BOOLEAN || b.kind != MO_BOOLEAN || !mo_same_shape(a, b)) {
        refuse(at->c, symbol, a, b);
    }
    return elementwise(at->c, symbol[0] == 'a' ? MO_AND : MO_OR, MO_BOOLEAN, a, b);
}

mo_value mo_prefix(const mo_context *at, const char *symbol, mo_value a)
{
    mo_compiler *c = at->c;
    if (a.kind == MO_RECORD) {
        return overloaded(at, symbol, a, NULL);
    }

    bool negation = symbol[0] == 'n';
    if (negation ? a.kind != MO_BOOLEAN : !mo_is_numeric(a)) {
        mo_fail(c, &mo_rule_type, "there is no '%s' for %s", symbol, mo_describe(c, a));
    }
    if (strchr(symbol, '+')) {
        return a;
    }

    mo_value it = mo_like(c, a);
    for (int i = 0; i < it.count; i++) {
        it.cells[i].node = mo_unary(c, negation ? MO_NOT : MO_NEGATE, a.cells[i].node);
    }
    return it;
}
