// From an expression in the source to a symbolic value.
#include <float.h>

#include "lang/modelica/front.h"

mo_context mo_context_of(mo_compiler *c, mo_scope *scope)
{
    const mo_context *caller = scope->instance->caller;
    mo_context result = {.c = c, .scope = scope, .guard = c->graph.one, .into = &c->flat.equations};
    if (caller) {
        result.guard = caller->guard;
        result.loop = caller->loop;
        result.calls = caller->calls + !mo_is_number(caller->guard);
        result.in_when = caller->in_when;
        result.initial = caller->initial;
        result.no_event = true;
    }
    return result;
}

mo_context mo_guarded(const mo_context *context, mo_node *condition)
{
    mo_context result = *context;
    result.guard = mo_binary(context->c, MO_AND, context->guard, condition);
    return result;
}

mo_node *mo_condition(const mo_context *context, const mo_expression *expression)
{
    return mo_require_scalar(context->c, mo_evaluate(context, expression), MO_BOOLEAN,
                             "a condition");
}

// An if-expression, from item `first` on. A branch that parameters rule out is not evaluated.
static mo_value choice(const mo_context *context, const mo_expression *expression, int first)
{
    mo_compiler *c = context->c;
    for (; first + 1 < expression->items.count; first += 2) {
        mo_node *condition = mo_condition(context, expression->items.items[first]);
        if (mo_is(condition, 0)) {
            continue;
        }

        mo_context taken = mo_guarded(context, condition);
        mo_value a = mo_evaluate(&taken, expression->items.items[first + 1]);
        if (mo_is_number(condition)) {
            return a;
        }

        mo_context passed = mo_guarded(context, mo_unary(c, MO_NOT, condition));
        mo_descend(c);
        mo_value b = choice(&passed, expression, first + 2);
        mo_ascend(c);
        c->where = expression->where;
        return mo_choose(c, condition, a, b);
    }
    return mo_evaluate(context, expression->items.items[first]);
}

// first:last or first:step:last
static mo_value range(const mo_context *context, const mo_expression *expression)
{
    mo_compiler *c = context->c;
    mo_value like = {0};
    double bounds[3] = {0};
    int count = expression->items.count == 3 ? 3 : 2;
    for (int i = 0; i < count; i++) {
        mo_value bound = mo_evaluate(context, expression->items.items[i]);
        like = i ? mo_common_type(c, like, bound) : bound;
        if (bound.rank || like.kind == MO_STRING || like.kind > MO_ENUM) {
            mo_fail(c, &mo_rule_type, "%s cannot bound a range", mo_describe(c, bound));
        }
        if (!mo_is_number(bound.cells[0].node)) {
            mo_fail(c, &mo_rule_type,
                    "the bounds of this range must follow from parameters and constants alone");
        }
        bounds[i] = bound.cells[0].node->number;
    }

    double step = count == 3 ? bounds[1] : 1;
    double steps = (bounds[count - 1] - bounds[0]) / step;
    if (!isfinite(steps)) {
        mo_fail(c, &mo_rule_type, "this range never ends");
    }

    double size = floor(steps + 4 * DBL_EPSILON * fabs(steps)) + 1; // 0:0.1:0.3 reaches 0.3.
    mo_value all = mo_vector(c, like, (int)fmin(fmax(size, 0), MO_MOST_ELEMENTS + 1));
    for (int i = 0; i < all.count; i++) {
        all.cells[i].node = mo_number(c, bounds[0] + i * step);
    }
    return all;
}

// The search for an iterator's implicit range: the dimension of the arrays that it indexes.
typedef struct {
    const mo_context *context;
    sst_name name;
    mo_dimension found;
    bool has_found;
} range_search;

static void search_path(range_search *search, const mo_path *path, int part, int axis)
{
    mo_compiler *c = search->context->c;
    mo_path array = *path;
    array.parts.count = part + 1;
    array.parts.items = MO_NEW(c, mo_part, part + 1);
    for (int i = 0; i <= part; i++) {
        array.parts.items[i].name = path->parts.items[i].name;
    }

    // Arrays earlier in the path add their dimensions before this one's.
    mo_value value = mo_reference(search->context, &array);
    array.parts.count--;
    axis += part ? mo_reference(search->context, &array).rank : 0;
    if (axis >= value.rank ||
        (search->has_found && search->found.size != value.dimensions[axis].size)) {
        mo_fail(c, &mo_rule_type, "the arrays that '%s' indexes do not agree on its range",
                search->name);
    }
    search->found = value.dimensions[axis];
    search->has_found = true;
}

static void search_expression(range_search *search, const mo_expression *expression)
{
    for (int i = 0; expression && i < expression->items.count; i++) {
        search_expression(search, expression->items.items[i]);
    }

    for (int part = 0; expression && part < expression->path.parts.count; part++) {
        mo_expressions subscripts = expression->path.parts.items[part].subscripts;
        for (int axis = 0; axis < subscripts.count; axis++) {
            const mo_expression *index = subscripts.items[axis];
            if (index->form == MO_REFERENCE && index->path.parts.count == 1 &&
                index->path.parts.items[0].name == search->name) {
                search_path(search, &expression->path, part, axis);
            }
            search_expression(search, index);
        }
    }
}

static void search_clauses(range_search *search, const mo_clauses *clauses)
{
    for (int i = 0; clauses && i < clauses->count; i++) {
        const mo_clause *clause = &clauses->items[i];
        search_expression(search, clause->left);
        search_expression(search, clause->right);
        for (int j = 0; j < clause->branches.count; j++) {
            search_expression(search, clause->branches.items[j].condition);
            search_clauses(search, &clause->branches.items[j].body);
        }
    }
}

mo_value mo_range_of(const mo_context *context, const mo_iterator *iterator,
                     const mo_expression *body, const mo_clauses *clauses)
{
    mo_compiler *c = context->c;
    if (!iterator->range) {
        range_search search = {.context = context, .name = iterator->name};
        search_expression(&search, body);
        search_clauses(&search, clauses);
        if (!search.has_found) {
            mo_fail(c, &mo_rule_type, "'%s' has no range, and indexes no array", iterator->name);
        }
        return mo_all_indices(c, &search.found);
    }

    mo_value values = mo_snapshot(c, mo_evaluate(context, iterator->range));
    if (values.rank != 1) {
        mo_fail(c, &mo_rule_type, "the range of '%s' must be a vector, but this is %s",
                iterator->name, mo_describe(c, values));
    }
    return values;
}

mo_value mo_snapshot(mo_compiler *c, mo_value value)
{
    mo_value copy = mo_new_like(c, value);
    sst_copy(copy.cells, value.cells, (size_t)value.count * sizeof *value.cells);
    return copy;
}

// The last iterator is the outermost, and gives the first dimension.
static void comprehend(const mo_context *context, const mo_expression *expression, int level,
                       mo_dimension *dimensions, mo_values *parts)
{
    mo_compiler *c = context->c;
    if (level == expression->iterators.count) {
        mo_value part = mo_evaluate(context, expression->items.items[0]);
        MO_ADD(c, parts, part);
        return;
    }

    const mo_iterator *iterator =
        &expression->iterators.items[expression->iterators.count - 1 - level];
    mo_value values = mo_range_of(context, iterator, expression->items.items[0], NULL);
    if (parts->count && expression->form == MO_ARRAY && dimensions[level].size != values.count) {
        mo_fail(c, &mo_rule_type, "the rows of this array differ in length");
    }

    dimensions[level].size = values.count;
    mo_descend(c);
    for (int i = 0; i < values.count; i++) {
        mo_index index = {context->indices, iterator->name, mo_element_at(values, i)};
        mo_context inside = *context;
        inside.indices = &index;
        comprehend(&inside, expression, level + 1, dimensions, parts);
    }
    mo_ascend(c);
}

mo_values mo_comprehend(const mo_context *context, const mo_expression *expression,
                        mo_dimension *dimensions)
{
    mo_values parts = {0};
    comprehend(context, expression, 0, dimensions, &parts);
    return parts;
}

mo_values mo_evaluate_all(const mo_context *context, mo_expressions items)
{
    mo_values values = {0};
    for (int i = 0; i < items.count; i++) {
        mo_value value = mo_evaluate(context, items.items[i]);
        MO_ADD(context->c, &values, value);
    }
    return values;
}

static mo_value array(const mo_context *context, const mo_expression *expression)
{
    mo_compiler *c = context->c;
    int rank = SST_MAX(expression->iterators.count, 1);
    mo_dimension *dimensions = MO_NEW(c, mo_dimension, rank);
    dimensions[0].size = expression->items.count;
    mo_values parts = expression->iterators.count ? mo_comprehend(context, expression, dimensions)
                                                  : mo_evaluate_all(context, expression->items);
    c->where = expression->where;
    return mo_stack(c, rank, dimensions, parts);
}

// [a, b] joins along the second dimension, and [a; b] along the first.
static mo_value join(mo_compiler *c, int axis, mo_values parts)
{
    int rank = 2;
    for (int i = 0; i < parts.count; i++) {
        rank = SST_MAX(rank, parts.items[i].rank);
    }
    for (int i = 0; i < parts.count; i++) {
        parts.items[i] = mo_promote(c, parts.items[i], rank);
    }
    return mo_concatenate(c, axis, parts);
}

static mo_value matrix(const mo_context *context, const mo_expression *expression)
{
    mo_values rows = {0};
    for (int i = 0; i < expression->items.count; i++) {
        mo_value row =
            join(context->c, 1, mo_evaluate_all(context, expression->items.items[i]->items));
        MO_ADD(context->c, &rows, row);
    }
    return join(context->c, 0, rows);
}

// Keeps each term of `other` that a factor of 0 removes, unless the 0 is written as a literal.
static void note_vanished(const mo_context *context, const mo_expression *written, mo_value factor,
                          mo_value other)
{
    if (written->form == MO_LITERAL || !mo_is_numeric(factor) || !mo_is_numeric(other) ||
        (factor.rank && !mo_same_shape(factor, other))) {
        return;
    }
    for (int i = 0; i < other.count; i++) {
        if (mo_is(factor.cells[factor.rank ? i : 0].node, 0) &&
            other.cells[i].node->variability == MO_CONTINUOUS) {
            MO_ADD(context->c, context->vanished, other.cells[i].node);
        }
    }
}

// The condition under which the operand after `left op` matters. `i <= n and x[i] > 0` must not be
// faulted for an index that it rules out.
static mo_node *needs_operand(mo_compiler *c, mo_operator op, mo_value left)
{
    if (left.kind != MO_BOOLEAN || left.rank) {
        return c->graph.one;
    }

    switch (op) {
    case MO_OP_AND:
        return left.cells[0].node;
    case MO_OP_OR:
        return mo_unary(c, MO_NOT, left.cells[0].node);
    default:
        return c->graph.one;
    }
}

static mo_value chain(const mo_context *context, const mo_expression *expression)
{
    mo_value value = mo_evaluate(context, expression->items.items[0]);
    for (int i = 1; i < expression->items.count; i++) {
        const mo_expression *next = expression->items.items[i];
        mo_context inside = mo_guarded(context, needs_operand(context->c, next->infix, value));
        mo_value operand = mo_evaluate(&inside, next);
        if (context->vanished && !context->scope->instance->caller &&
            mo_without_dot(next->infix) == MO_OP_TIMES) {
            note_vanished(context, expression->items.items[i - 1], value, operand);
            note_vanished(context, next, operand, value);
        }
        value = mo_operate(context, next->infix, value, operand);
    }
    return value;
}

static mo_value evaluate(const mo_context *context, const mo_expression *expression)
{
    mo_compiler *c = context->c;
    switch (expression->form) {
    case MO_LITERAL:
        if (expression->kind == MO_STRING) {
            return mo_scalar(c, MO_STRING, mo_string(c, expression->text));
        }
        return mo_scalar(c, expression->kind, mo_number(c, expression->number));
    case MO_REFERENCE:
        return mo_reference(context, &expression->path);
    case MO_CALL: {
        mo_values outputs = mo_call(context, expression);
        if (!outputs.count) {
            c->where = expression->where;
            mo_fail(c, &mo_rule_type, "%s() gives no value", mo_path_text(c, &expression->path));
        }
        return outputs.items[0];
    }
    case MO_CLOSURE:
        return mo_make_closure(context, expression);
    case MO_PREFIXED:
        return mo_prefix(context, expression->prefix,
                         mo_evaluate(context, expression->items.items[0]));
    case MO_CHAIN:
        return chain(context, expression);
    case MO_CHOICE:
        return choice(context, expression, 0);
    case MO_RANGE:
        return range(context, expression);
    case MO_ARRAY:
        return array(context, expression);
    case MO_MATRIX:
        return matrix(context, expression);
    case MO_INDEXED:
        return mo_subscript(context, mo_evaluate(context, expression->items.items[0]),
                            (mo_expressions){.items = expression->items.items + 1,
                                             .count = expression->items.count - 1});
    case MO_END:
        if (!context->end) {
            mo_fail(c, &mo_rule_syntax, "`end` has a value only in a subscript");
        }
        return mo_index_value(c, context->end, context->end->size - 1);
    default:
        mo_fail(c, &mo_rule_syntax, "a list in parentheses can only take the outputs of a call");
    }
}

mo_value mo_evaluate(const mo_context *context, const mo_expression *expression)
{
    mo_compiler *c = context->c;
    c->where = expression->where;
    mo_descend(c);
    mo_value value = evaluate(context, expression);
    mo_ascend(c);
    c->where = expression->where;
    return value;
}
