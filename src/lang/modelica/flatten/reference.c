// Names and subscripts in expressions (Modelica 3.6, sections 10.5 and 10.6.9).
#include "lang/modelica/front.h"

// The positions, from 0, that one subscript picks.
static mo_value positions_of(const mo_context *context, const mo_dimension *dimension,
                             const mo_expression *subscript)
{
    mo_compiler *c = context->c;
    mo_context inside = *context;
    inside.end = dimension;
    inside.declared = false;
    bool all = !subscript || subscript->form == MO_COLON;
    mo_value indices = all ? mo_all_indices(c, dimension) : mo_evaluate(&inside, subscript);
    mo_value first = mo_index_value(c, dimension, 0);
    if (indices.rank > 1 || !mo_converts(indices, first)) {
        mo_fail(c, &mo_rule_type, "this dimension is indexed by %s, not by %s",
                mo_describe(c, first), mo_describe(c, indices));
    }

    mo_value positions = mo_new_like(c, indices);
    for (int i = 0; i < indices.count; i++) {
        mo_node *position = mo_binary(c, MO_MINUS, indices.cells[i].node, first.cells[0].node);
        positions.cells[i].node = position;
        if (mo_is_number(position) && position->number >= 0 && position->number < dimension->size) {
            continue;
        }
        if (mo_is_number(position) && mo_is(context->guard, 1)) {
            mo_fail(c, &mo_rule_type, "the index %g is outside 1:%d", position->number + 1,
                    dimension->size);
        }

        // An index that varies, or that may never be reached, is checked at run time.
        mo_node *inside_bounds =
            mo_binary(c, MO_AND, mo_binary(c, MO_AT_MOST, c->graph.zero, position),
                      mo_binary(c, MO_LESS, position, mo_number(c, dimension->size)));
        mo_assert(context, inside_bounds,
                  mo_string(c, mo_format(c, "an index is outside 1:%d", dimension->size)),
                  MO_FAILS);
    }
    return positions;
}

mo_value mo_selection(const mo_context *context, mo_value array, mo_expressions subscripts)
{
    mo_compiler *c = context->c;
    if (subscripts.count > array.rank) {
        mo_fail(c, &mo_rule_type, "%s cannot take %d subscripts", mo_describe(c, array),
                subscripts.count);
    }

    // In row-major order, each dimension makes offset = offset size + position.
    mo_value offsets = mo_scalar(c, MO_INTEGER, c->graph.zero);
    mo_dimension *dimensions = MO_NEW(c, mo_dimension, array.rank);
    for (int axis = 0; axis < array.rank; axis++) {
        const mo_dimension *dimension = &array.dimensions[axis];
        const mo_expression *subscript = axis < subscripts.count ? subscripts.items[axis] : NULL;
        mo_value positions = positions_of(context, dimension, subscript);
        bool all = !subscript || subscript->form == MO_COLON;
        dimensions[offsets.rank] = all ? *dimension : (mo_dimension){.size = positions.count};
        mo_value wider = mo_array(c, offsets, offsets.rank + positions.rank, dimensions);
        for (int i = 0; i < wider.count; i++) {
            mo_node *row = mo_binary(c, MO_TIMES, offsets.cells[i / positions.count].node,
                                     mo_number(c, dimension->size));
            wider.cells[i].node =
                mo_binary(c, MO_PLUS, row, positions.cells[i % positions.count].node);
        }
        offsets = wider;
    }
    return offsets;
}

mo_value mo_subscript(const mo_context *context, mo_value array, mo_expressions subscripts)
{
    mo_compiler *c = context->c;
    if (!subscripts.count) {
        return array;
    }

    mo_value offsets = mo_selection(context, array, subscripts);
    mo_value picked = mo_array(c, array, offsets.rank, offsets.dimensions);
    for (int i = 0; i < picked.count; i++) {
        mo_node *offset = offsets.cells[i].node;
        if (!array.count) {
            mo_fail(c, &mo_rule_type, "an empty array has no elements");
        }

        // An index outside the array is asserted against, so any element will do for it.
        bool known = mo_is_number(offset);
        bool is_inside = known && offset->number >= 0 && offset->number < array.count;
        mo_value element = mo_element_at(array, is_inside ? (int)offset->number : 0);
        for (int j = 1; !known && j < array.count; j++) {
            element = mo_choose(c, mo_binary(c, MO_EQUAL, offset, mo_number(c, j)),
                                mo_element_at(array, j), element);
        }
        picked.cells[i] = element.cells[0];
    }
    return picked;
}

mo_value mo_read(const mo_context *context, mo_member *member)
{
    if (!mo_is_component(member)) {
        mo_fail(context->c, &mo_rule_name, "'%s' is a class, where a value is needed",
                member->name);
    }
    if (member->declared->condition && !mo_is_present(context->c, member)) {
        mo_fail(context->c, &mo_rule_name, "'%s' is absent, so only connect() may name it",
                member->name);
    }

    mo_value value = *mo_value_of(context->c, member);
    if (context->declared && member->variables) {
        value.cells = member->variables;
    }
    return value;
}

// Follows the rest of a path, given the value of its `part`.
static mo_value follow_path(const mo_context *context, mo_value value, const mo_path *path,
                            int part)
{
    mo_compiler *c = context->c;
    value = mo_subscript(context, value, path->parts.items[part].subscripts);
    c->where = path->where;
    if (part + 1 == path->parts.count) {
        return value;
    }

    sst_name name = path->parts.items[part + 1].name;
    if (value.kind != MO_RECORD) {
        mo_fail(c, &mo_rule_name, "'%s' is %s, which has no '%s'", path->parts.items[part].name,
                mo_describe(c, value), name);
    }
    if (!value.rank) {
        mo_descend(c);
        value = follow_path(context, mo_read(context, mo_field(c, value.cells[0].record, name)),
                            path, part + 1);
        mo_ascend(c);
        return value;
    }

    // A field of an array of records is the array of their fields.
    mo_descend(c);
    mo_values parts = {0};
    for (int i = 0; i < value.count; i++) {
        mo_value field = follow_path(
            context, mo_read(context, mo_field(c, value.cells[i].record, name)), path, part + 1);
        MO_ADD(c, &parts, field);
    }
    mo_ascend(c);
    return mo_stack(c, value.rank, value.dimensions, parts);
}

// What the name of a class means as a value: a literal, all values of an enumeration or of Boolean,
// or a function.
static mo_value class_value(const mo_context *context, mo_member *member, const mo_path *path,
                            int used)
{
    mo_compiler *c = context->c;
    const mo_type *type = mo_type_of(c, member);
    const mo_class *definition = type->definition;
    mo_dimension values = {.size = 2, .boolean = true};
    if (definition->kind == MO_ENUM) {
        values = (mo_dimension){.size = definition->literals.count, .enumeration = definition};
    }

    if (used < path->parts.count) {
        sst_name name = path->parts.items[used].name;
        int ordinal =
            (int)sst_map_get(&c->table, SST_KEY(&definition->literals), SST_KEY(name)).number;
        if (!ordinal || used + 1 < path->parts.count) {
            mo_fail(c, &mo_rule_name, "%s has no literal '%s'", member->name, name);
        }
        return mo_index_value(c, &values, ordinal - 1);
    }

    if (type->restriction == MO_A_FUNCTION) {
        return mo_make_closure(context, &(mo_expression){.path = *path});
    }
    if (definition->kind == MO_ENUM || definition->kind == MO_BOOLEAN) {
        return mo_all_indices(c, &values);
    }
    return mo_read(context, member); // Fails, since this is a class.
}

static const mo_index *index_named(const mo_context *context, const mo_path *path)
{
    const mo_index *index = path->global ? NULL : context->indices;
    while (index && index->name != path->parts.items[0].name) {
        index = index->outer;
    }
    return index;
}

mo_value mo_reference(const mo_context *context, const mo_path *path)
{
    mo_compiler *c = context->c;
    const mo_index *index = index_named(context, path);
    if (index) {
        return follow_path(context, index->value, path, 0);
    }

    int used;
    mo_member *member = mo_resolve(c, context->scope, path, &used);
    sst_name first = path->parts.items[0].name;
    if (member && mo_is_component(member)) {
        return follow_path(context, mo_read(context, member), path, used - 1);
    }
    if (member) {
        return class_value(context, member, path, used);
    }

    if (!sst_equal(first, "time")) {
        mo_fail_undeclared(c, context->scope, first);
    }
    if (!context->scope->instance->type ||
        !mo_is_model_like(context->scope->instance->type->restriction)) {
        mo_fail(c, &mo_rule_name, "only a model or block knows the time");
    }
    return follow_path(context, mo_scalar(c, MO_REAL, c->graph.time), path, 0);
}

mo_member *mo_named_member(const mo_context *context, const mo_expression *expression)
{
    int used;
    if (expression->form != MO_REFERENCE || index_named(context, &expression->path)) {
        return NULL;
    }

    mo_member *member = mo_resolve(context->c, context->scope, &expression->path, &used);
    if (!member || used != expression->path.parts.count ||
        expression->path.parts.items[used - 1].subscripts.count) {
        return NULL;
    }
    return member;
}

bool mo_names_class(const mo_context *context, const mo_expression *expression)
{
    const mo_member *member = mo_named_member(context, expression);
    return member && !mo_is_component(member);
}
