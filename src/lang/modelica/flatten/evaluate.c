// From an expression in the source to a symbolic value.
#include <float.h>

#include "lang/modelica/front.h"

mo_context mo_context_of(mo_compiler *c, mo_scope *scope)
{
    const mo_context *caller = scope->self->caller;
    mo_context it = {.c = c, .scope = scope, .guard = c->graph.one, .into = &c->flat.equations};
    if (caller) {
        it.guard = caller->guard;
        it.loop = caller->loop;
        it.calls = caller->calls + !mo_is_number(caller->guard);
        it.in_when = caller->in_when;
        it.initial = caller->initial;
        it.no_event = true;
    }
    return it;
}

mo_context mo_guarded(const mo_context *at, mo_node *condition)
{
    mo_context it = *at;
    it.guard = mo_binary(at->c, MO_AND, at->guard, condition);
    return it;
}

mo_node *mo_condition(const mo_context *at, const mo_expression *it)
{
    return mo_need(at->c, mo_evaluate(at, it), MO_BOOLEAN, "a condition");
}

// A branch that parameters rule out is not looked at.
static mo_value choice(const mo_context *at, const mo_expression *it, int first)
{
    mo_compiler *c = at->c;
    for (; first + 1 < it->items.count; first += 2) {
        mo_node *condition = mo_condition(at, it->items.items[first]);
        if (mo_is(condition, 0)) {
            continue;
        }

        mo_context taken = mo_guarded(at, condition);
        mo_value a = mo_evaluate(&taken, it->items.items[first + 1]);
        if (mo_is_number(condition)) {
            return a;
        }

        mo_context passed = mo_guarded(at, mo_unary(c, MO_NOT, condition));
        mo_descend(c);
        mo_value b = choice(&passed, it, first + 2);
        c->depth--;
        c->where = it->where;
        return mo_choose(c, condition, a, b);
    }
    return mo_evaluate(at, it->items.items[first]);
}

static mo_value range(const mo_context *at, const mo_expression *it)
{
    mo_compiler *c = at->c;
    mo_value like = {0};
    double bounds[3] = {0};
    int count = it->items.count == 3 ? 3 : 2;
    for (int i = 0; i < count; i++) {
        mo_value bound = mo_evaluate(at, it->items.items[i]);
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

typedef struct {
    const mo_context *at;
    sst_name name;
    mo_dimension found;
    bool has_found;
} range_search;

static void search_path(range_search *search, const mo_path *path, int part, int axis)
{
    mo_compiler *c = search->at->c;
    mo_path array = *path;
    array.parts.count = part + 1;
    array.parts.items = MO_NEW(c, mo_part, part + 1);
    for (int i = 0; i <= part; i++) {
        array.parts.items[i].name = path->parts.items[i].name;
    }

    mo_value value = mo_reference(search->at, &array);
    array.parts.count--;
    axis += part ? mo_reference(search->at, &array).rank : 0;
    if (axis >= value.rank ||
        (search->has_found && search->found.size != value.dimensions[axis].size)) {
        mo_fail(c, &mo_rule_type, "the arrays that '%s' indexes do not agree on its range",
                search->name);
    }
    search->found = value.dimensions[axis];
    search->has_found = true;
}

static void search_expression(range_search *search, const mo_expression *it)
{
    for (int i = 0; it && i < it->items.count; i++) {
        search_expression(search, it->items.items[i]);
    }

    for (int part = 0; it && part < it->path.parts.count; part++) {
        mo_expressions subscripts = it->path.parts.items[part].subscripts;
        for (int axis = 0; axis < subscripts.count; axis++) {
            const mo_expression *index = subscripts.items[axis];
            if (index->form == MO_REFERENCE && index->path.parts.count == 1 &&
                index->path.parts.items[0].name == search->name) {
                search_path(search, &it->path, part, axis);
            }
            search_expression(search, index);
        }
    }
}

static void search_clauses(range_search *search, const mo_clauses *clauses)
{
    for (int i = 0; clauses && i < clauses->count; i++) {
        const mo_clause *it = &clauses->items[i];
        search_expression(search, it->left);
        search_expression(search, it->right);
        for (int j = 0; j < it->branches.count; j++) {
            search_expression(search, it->branches.items[j].condition);
            search_clauses(search, &it->branches.items[j].body);
        }
    }
}

mo_value mo_range_of(const mo_context *at, const mo_iterator *iterator, const mo_expression *body,
                     const mo_clauses *clauses)
{
    mo_compiler *c = at->c;
    if (!iterator->range) {
        range_search search = {.at = at, .name = iterator->name};
        search_expression(&search, body);
        search_clauses(&search, clauses);
        if (!search.has_found) {
            mo_fail(c, &mo_rule_type, "'%s' has no range, and indexes no array", iterator->name);
        }
        return mo_all_indices(c, &search.found);
    }

    mo_value values = mo_snapshot(c, mo_evaluate(at, iterator->range));
    if (values.rank != 1) {
        mo_fail(c, &mo_rule_type, "the range of '%s' must be a vector, but this is %s",
                iterator->name, mo_describe(c, values));
    }
    return values;
}

mo_value mo_snapshot(mo_compiler *c, mo_value value)
{
    mo_value copy = mo_like(c, value);
    sst_copy(copy.cells, value.cells, (size_t)value.count * sizeof *value.cells);
    return copy;
}

// The last iterator is the outermost, and gives the first dimension.
static void comprehend(const mo_context *at, const mo_expression *it, int level,
                       mo_dimension *dimensions, mo_values *parts)
{
    mo_compiler *c = at->c;
    if (level == it->iterators.count) {
        mo_value part = mo_evaluate(at, it->items.items[0]);
        MO_ADD(c, parts, part);
        return;
    }

    const mo_iterator *iterator = &it->iterators.items[it->iterators.count - 1 - level];
    mo_value values = mo_range_of(at, iterator, it->items.items[0], NULL);
    if (parts->count && it->form == MO_ARRAY && dimensions[level].size != values.count) {
        mo_fail(c, &mo_rule_type, "the rows of this array differ in length");
    }

    dimensions[level].size = values.count;
    mo_descend(c);
    for (int i = 0; i < values.count; i++) {
        mo_index index = {at->indices, iterator->name, mo_element_at(values, i)};
        mo_context inside = *at;
        inside.indices = &index;
        comprehend(&inside, it, level + 1, dimensions, parts);
    }
    c->depth--;
}

mo_values mo_comprehend(const mo_context *at, const mo_expression *it, mo_dimension *dimensions)
{
    mo_values parts = {0};
    comprehend(at, it, 0, dimensions, &parts);
    return parts;
}

mo_values mo_evaluate_all(const mo_context *at, mo_expressions items)
{
    mo_values values = {0};
    for (int i = 0; i < items.count; i++) {
        mo_value value = mo_evaluate(at, items.items[i]);
        MO_ADD(at->c, &values, value);
    }
    return values;
}

static mo_value array(const mo_context *at, const mo_expression *it)
{
    mo_compiler *c = at->c;
    int rank = SST_MAX(it->iterators.count, 1);
    mo_dimension *dimensions = MO_NEW(c, mo_dimension, rank);
    dimensions[0].size = it->items.count;
    mo_values parts =
        it->iterators.count ? mo_comprehend(at, it, dimensions) : mo_evaluate_all(at, it->items);
    c->where = it->where;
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

static mo_value matrix(const mo_context *at, const mo_expression *it)
{
    mo_values rows = {0};
    for (int i = 0; i < it->items.count; i++) {
        mo_value row = join(at->c, 1, mo_evaluate_all(at, it->items.items[i]->items));
        MO_ADD(at->c, &rows, row);
    }
    return join(at->c, 0, rows);
}

static void note_vanished(const mo_context *at, const mo_expression *written, mo_value factor,
                          mo_value other)
{
    if (written->form == MO_LITERAL || !mo_is_numeric(factor) || !mo_is_numeric(other) ||
        (factor.rank && !mo_same_shape(factor, other))) {
        return;
    }
    for (int i = 0; i < other.count; i++) {
        if (mo_is(factor.cells[factor.rank ? i : 0].node, 0) &&
            other.cells[i].node->variability == MO_CONTINUOUS) {
            MO_ADD(at->c, at->vanished, other.cells[i].node);
        }
    }
}

static mo_value chain(const mo_context *at, const mo_expression *it)
{
    mo_value value = mo_evaluate(at, it->items.items[0]);
    for (int i = 1; i < it->items.count; i++) {
        const mo_expression *next = it->items.items[i];

        // `i <= n and x[i] > 0` must not be faulted for an index that it rules out.
        bool is_logic = value.kind == MO_BOOLEAN && !value.rank && strchr("ao", next->label[0]);
        mo_node *needed = !is_logic               ? at->c->graph.one
                          : next->label[0] == 'a' ? value.cells[0].node
                                                  : mo_unary(at->c, MO_NOT, value.cells[0].node);
        mo_context inside = mo_guarded(at, needed);
        mo_value operand = mo_evaluate(&inside, next);
        if (at->vanished && !at->scope->self->caller && strchr(next->label, '*')) {
            note_vanished(at, it->items.items[i - 1], value, operand);
            note_vanished(at, next, operand, value);
        }
        value = mo_operate(at, next->label, value, operand);
    }
    return value;
}

static mo_value evaluate(const mo_context *at, const mo_expression *it)
{
    mo_compiler *c = at->c;
    switch (it->form) {
    case MO_LITERAL:
        return mo_scalar(c, it->kind,
                         it->kind == MO_STRING ? mo_string(c, it->text) : mo_number(c, it->number));
    case MO_REFERENCE:
        return mo_reference(at, &it->path);
    case MO_CALL: {
        mo_values outputs = mo_call(at, it);
        if (!outputs.count) {
            c->where = it->where;
            mo_fail(c, &mo_rule_type, "%s() gives no value", mo_path_text(c, &it->path));
        }
        return outputs.items[0];
    }
    case MO_CLOSURE:
        return mo_make_closure(at, it);
    case MO_PREFIXED:
        return mo_prefix(at, it->text, mo_evaluate(at, it->items.items[0]));
    case MO_CHAIN:
        return chain(at, it);
    case MO_CHOICE:
        return choice(at, it, 0);
    case MO_RANGE:
        return range(at, it);
    case MO_ARRAY:
        return array(at, it);
    case MO_MATRIX:
        return matrix(at, it);
    case MO_INDEXED:
        return mo_subscript(
            at, mo_evaluate(at, it->items.items[0]),
            (mo_expressions){.items = it->items.items + 1, .count = it->items.count - 1});
    case MO_END:
        if (!at->end) {
            mo_fail(c, &mo_rule_syntax, "`end` has a value only in a subscript");
        }
        return mo_index_value(c, at->end, at->end->size - 1);
    default:
        mo_fail(c, &mo_rule_syntax, "a list in parentheses can only take the outputs of a call");
    }
}

mo_value mo_evaluate(const mo_context *at, const mo_expression *it)
{
    mo_compiler *c = at->c;
    c->where = it->where;
    mo_descend(c);
    mo_value value = evaluate(at, it);
    c->depth--;
    c->where = it->where;
    return value;
}
