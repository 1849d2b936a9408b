// Arrays of symbolic scalars, and their types.
#include "lang/modelica/front.h"

mo_value mo_scalar(mo_compiler *c, mo_kind kind, mo_node *node)
{
    mo_value result = {.kind = kind, .count = 1, .cells = MO_NEW(c, mo_cell, 1)};
    result.cells[0].node = node;
    return result;
}

mo_value mo_array(mo_compiler *c, mo_value like, int rank, const mo_dimension *dimensions)
{
    int64_t count = 1;
    int64_t bound = 1; // An empty array is bounded too, since its other sizes are looped over.
    for (int i = 0; i < rank; i++) {
        count *= dimensions[i].size;
        bound *= SST_MAX(dimensions[i].size, 1);
        if (bound > MO_MOST_ELEMENTS || rank > MO_MOST_DIMENSIONS) {
            mo_fail(c, &mo_rule_limit, "an array has more than %d elements or %d dimensions",
                    MO_MOST_ELEMENTS, MO_MOST_DIMENSIONS);
        }
    }

    like.rank = rank;
    like.count = (int)count;
    like.dimensions = sst_arena_copy(c->arena, dimensions, (size_t)rank * sizeof *dimensions);
    like.cells = MO_NEW(c, mo_cell, count);
    mo_spend(c, bound);
    return like;
}

mo_value mo_vector(mo_compiler *c, mo_value like, int size)
{
    return mo_array(c, like, 1, &(mo_dimension){.size = size});
}

mo_value mo_new_like(mo_compiler *c, mo_value like)
{
    like.cells = MO_NEW(c, mo_cell, like.count);
    return like;
}

mo_value mo_part_at(mo_value array, int rank, int part)
{
    SST_ASSERT(rank <= array.rank);
    array.dimensions = rank ? array.dimensions + array.rank - rank : NULL;
    array.rank = rank;
    array.count = 1;
    for (int i = 0; i < rank; i++) {
        array.count *= array.dimensions[i].size;
    }
    array.cells += part * array.count;
    return array;
}

mo_value mo_element_at(mo_value array, int element)
{
    return mo_part_at(array, 0, element);
}

const char *mo_describe(mo_compiler *c, mo_value value)
{
    static const char *const words[] = {"Real", "Integer", "Boolean", "String",
                                        "",     "record",  "function"};
    const char *text = value.kind == MO_ENUM ? value.enumeration->name : words[value.kind];
    if (value.kind == MO_RECORD && value.count && value.cells[0].record) {
        text = value.cells[0].record->definition->name;
    }

    for (int i = 0; i < value.rank; i++) {
        const char *before = i ? ", " : "[";
        const char *after = i + 1 == value.rank ? "]" : "";
        text = mo_format(c, "%s%s%d%s", text, before, value.dimensions[i].size, after);
    }
    return text;
}

bool mo_same_shape(mo_value a, mo_value b)
{
    for (int i = 0; i < a.rank && a.rank == b.rank; i++) {
        if (a.dimensions[i].size != b.dimensions[i].size) {
            return false;
        }
    }
    return a.rank == b.rank;
}

// Two enumerations are the same type if they have the same literals.
bool mo_same_enumeration(const mo_class *a, const mo_class *b)
{
    return a == b || (a && b && a->literals.count == b->literals.count &&
                      (!a->literals.count ||
                       memcmp((const void *)a->literals.items, (const void *)b->literals.items,
                              (size_t)a->literals.count * sizeof(sst_name)) == 0));
}

bool mo_converts(mo_value from, mo_value to)
{
    if (from.kind == MO_ENUM && to.kind == MO_ENUM) {
        return mo_same_enumeration(from.enumeration, to.enumeration);
    }
    return from.kind == to.kind || (from.kind == MO_INTEGER && to.kind == MO_REAL) || !from.count;
}

mo_value mo_common_type(mo_compiler *c, mo_value a, mo_value b)
{
    if (mo_converts(b, a)) {
        return a;
    }
    if (!mo_converts(a, b)) {
        mo_fail(c, &mo_rule_type, "%s and %s do not go together", mo_describe(c, a),
                mo_describe(c, b));
    }
    a.kind = b.kind;
    a.enumeration = b.enumeration;
    return a;
}

void mo_require_fit(mo_compiler *c, mo_value from, mo_value to, const char *name)
{
    if (!mo_converts(from, to) || !(mo_same_shape(from, to) || (!from.count && !to.count))) {
        mo_fail(c, &mo_rule_type, "'%s' is %s, but this is %s", name, mo_describe(c, to),
                mo_describe(c, from));
    }
}

mo_node *mo_require_scalar(mo_compiler *c, mo_value value, mo_kind kind, const char *what)
{
    mo_value wanted = {.kind = kind};
    if (value.rank || !mo_converts(value, wanted)) {
        mo_fail(c, &mo_rule_type, "%s must be a scalar %s, but this is %s", what,
                mo_describe(c, wanted), mo_describe(c, value));
    }
    return value.cells[0].node;
}

int mo_require_known(mo_compiler *c, mo_value value, mo_kind kind, const char *what)
{
    const mo_node *node = mo_require_scalar(c, value, kind, what);
    if (!mo_is_number(node)) {
        mo_fail(c, &mo_rule_type, "%s must follow from parameters and constants alone", what);
    }
    if (!(fabs(node->number) <= (double)MO_MOST_ELEMENTS)) {
        mo_fail(c, &mo_rule_limit, "%s is %g, which is past the limit of %d", what, node->number,
                MO_MOST_ELEMENTS);
    }
    return (int)node->number;
}

// The type that all parts convert to, with the shape of the first.
static mo_value type_of_all(mo_compiler *c, mo_values parts)
{
    mo_value like = parts.count ? parts.items[0] : (mo_value){0};
    for (int i = 1; i < parts.count; i++) {
        like = mo_common_type(c, like, parts.items[i]);
    }
    return like;
}

mo_value mo_stack(mo_compiler *c, int rank, const mo_dimension *dimensions, mo_values parts)
{
    mo_value like = type_of_all(c, parts);
    mo_dimension *all = MO_NEW(c, mo_dimension, rank + like.rank);
    sst_copy(all, dimensions, (size_t)rank * sizeof *all);
    sst_copy(all + rank, like.dimensions, (size_t)like.rank * sizeof *all);
    mo_value whole = mo_array(c, like, rank + like.rank, all);

    for (int i = 0; i < parts.count; i++) {
        if (!mo_same_shape(like, parts.items[i])) {
            mo_fail(c, &mo_rule_type, "one array cannot hold both %s and %s", mo_describe(c, like),
                    mo_describe(c, parts.items[i]));
        }
        sst_copy(whole.cells + i * like.count, parts.items[i].cells,
                 (size_t)like.count * sizeof(mo_cell));
    }
    return whole;
}

mo_value mo_promote(mo_compiler *c, mo_value value, int rank)
{
    mo_dimension *dimensions = MO_NEW(c, mo_dimension, rank);
    for (int i = 0; i < rank; i++) {
        dimensions[i].size = i < value.rank ? value.dimensions[i].size : 1;
    }
    value.dimensions = dimensions;
    value.rank = rank;
    return value;
}

mo_value mo_concatenate(mo_compiler *c, int axis, mo_values parts)
{
    mo_value like = type_of_all(c, parts);
    if (axis < 0 || axis >= like.rank) {
        mo_fail(c, &mo_rule_type, "%s has no dimension %d to be joined along", mo_describe(c, like),
                axis + 1);
    }

    // A slice is one combination of the indices before the axis.
    mo_dimension *dimensions = MO_NEW(c, mo_dimension, like.rank);
    int slices = 1;
    for (int i = 0; i < like.rank; i++) {
        dimensions[i].size = i == axis ? 0 : like.dimensions[i].size;
        if (i < axis) {
            slices *= dimensions[i].size;
        }
    }

    // The sizes along the axis add up, and the others must agree.
    for (const mo_value *part = parts.items; part < parts.items + parts.count; part++) {
        for (int i = 0; i < like.rank; i++) {
            if (part->rank != like.rank ||
                (i != axis && part->dimensions[i].size != dimensions[i].size)) {
                mo_fail(c, &mo_rule_type, "%s and %s cannot be joined", mo_describe(c, like),
                        mo_describe(c, *part));
            }
        }
        dimensions[axis].size =
            SST_MIN(dimensions[axis].size + part->dimensions[axis].size, MO_MOST_ELEMENTS + 1);
    }

    mo_value whole = mo_array(c, like, like.rank, dimensions);
    mo_cell *next = whole.cells;
    for (int slice = 0; whole.count && slice < slices; slice++) {
        for (const mo_value *part = parts.items; part < parts.items + parts.count; part++) {
            int length = part->count / slices;
            sst_copy(next, part->cells + slice * length, (size_t)length * sizeof *next);
            next += length;
        }
    }
    return whole;
}

// A new record, each of whose fields is a choice between those of a and b.
static mo_scope *choose_record(mo_compiler *c, mo_node *condition, mo_scope *a, mo_scope *b)
{
    mo_descend(c);
    mo_scope *chosen = MO_NEW(c, mo_scope, 1);
    *chosen = (mo_scope){.definition = a->definition,
                         .enclosing = a->enclosing,
                         .instance = chosen,
                         .type = a->type,
                         .name = ""};

    for (int i = 0; i < a->members.count; i++) {
        mo_member *member = MO_NEW(c, mo_member, 1);
        mo_member *from = a->members.items[i];
        const mo_value *value = mo_is_component(from) ? mo_value_of(c, from) : NULL;
        *member = *from;
        if (value) {
            member->value =
                mo_choose(c, condition, *value, *mo_value_of(c, mo_field(c, b, from->name)));
            member->variables = NULL;
        }
        mo_register(c, chosen, member);
        MO_ADD(c, &chosen->members, member);
    }
    mo_ascend(c);
    return chosen;
}

mo_value mo_choose(mo_compiler *c, mo_node *condition, mo_value a, mo_value b)
{
    if (!mo_same_shape(a, b) || a.kind == MO_FUNCTION) {
        mo_fail(c, &mo_rule_type, "only a parameter can choose between %s and %s",
                mo_describe(c, a), mo_describe(c, b));
    }

    mo_value result = mo_new_like(c, mo_common_type(c, a, b));
    for (int i = 0; i < result.count; i++) {
        if (result.kind == MO_RECORD) {
            result.cells[i].record =
                choose_record(c, condition, a.cells[i].record, b.cells[i].record);
        } else {
            result.cells[i].node = mo_select(c, condition, a.cells[i].node, b.cells[i].node);
        }
    }
    return result;
}

mo_value mo_index_value(mo_compiler *c, const mo_dimension *dimension, int position)
{
    mo_kind kind = MO_INTEGER;
    if (dimension->boolean) {
        kind = MO_BOOLEAN;
    } else if (dimension->enumeration) {
        kind = MO_ENUM;
    }

    // Booleans count from 0, and the others from 1.
    mo_value result = mo_scalar(c, kind, mo_number(c, position + !dimension->boolean));
    result.enumeration = dimension->enumeration;
    return result;
}

mo_value mo_all_indices(mo_compiler *c, const mo_dimension *dimension)
{
    mo_value all = mo_array(c, mo_index_value(c, dimension, 0), 1, dimension);
    for (int i = 0; i < all.count; i++) {
        all.cells[i].node = mo_number(c, i + !dimension->boolean);
    }
    return all;
}
