// Hands modifiers down from a whole to its parts (Modelica 3.6, section 7.2).
#include "lang/modelica/front.h"

void mo_add_modifier(mo_compiler *c, mo_modifiers *to, const mo_modification *modification,
                     mo_scope *scope)
{
    if (modification &&
        (modification->inner.count || modification->value || modification->unbinds)) {
        MO_ADD(c, to, (mo_modifier){.syntax = modification, .root = modification, .scope = scope});
    }
}

void mo_add_modifiers(mo_compiler *c, mo_modifiers *to, mo_modifiers more)
{
    for (int i = 0; i < more.count; i++) {
        MO_ADD(c, to, more.items[i]);
    }
}

mo_modifiers mo_modifiers_for(mo_compiler *c, mo_modifiers whole, sst_name name, bool is_field)
{
    mo_modifiers found = {0};
    for (int i = 0; i < whole.count; i++) {
        const mo_modifier *outer = &whole.items[i];
        mo_spend(c, 1 + outer->syntax->inner.count / 16);
        for (int j = 0; !outer->projected && j < outer->syntax->inner.count; j++) {
            mo_modifier inner = *outer;
            inner.syntax = outer->syntax->inner.items[j];
            if (inner.syntax->name == name) {
                // `each` gives every element the whole value, so the array leaves the route.
                if (inner.syntax->each && inner.route && inner.route->array) {
                    inner.route = inner.route->before;
                }
                inner.final = inner.syntax->final;
                inner.of_class = false;
                MO_ADD(c, &found, inner);
            }
        }

        // A value for a whole record also gives each of its fields a value.
        if (is_field && outer->syntax->value) {
            mo_route *route = MO_NEW(c, mo_route, 1);
            *route = (mo_route){.before = outer->route, .field = name};
            MO_ADD(c, &found,
                   (mo_modifier){.syntax = outer->syntax,
                                 .scope = outer->scope,
                                 .route = route,
                                 .projected = true});
        }
    }
    return found;
}

// Fails if any of the first `outer` modifiers, which lie outside a final one, modifies it.
void mo_check_final(mo_compiler *c, mo_modifiers modifiers, sst_name name, int outer)
{
    for (int i = 0; i < outer; i++) {
        if (!modifiers.items[i].projected) {
            c->where = modifiers.items[i].syntax->where;
            mo_fail(c, &mo_rule_declaration, "'%s' is final, so it cannot be modified", name);
        }
    }
}

void mo_check_finals(mo_compiler *c, mo_modifiers modifiers, sst_name name)
{
    for (int i = 1; i < modifiers.count; i++) {
        const mo_modifier *modifier = &modifiers.items[i];
        if (modifier->final && modifier->root != modifier[-1].root) {
            mo_check_final(c, modifiers, name, i);
        }
        if (modifier->root && modifier->root == modifier[-1].root && modifier->syntax->value &&
            modifier[-1].syntax->value) {
            c->where = modifier->syntax->where;
            mo_fail(c, &mo_rule_declaration, "'%s' is given two values", name);
        }
    }
}

const mo_modifier *mo_binding_modifier(mo_modifiers modifiers)
{
    for (int i = 0; i < modifiers.count; i++) {
        const mo_modification *modification = modifiers.items[i].syntax;
        if (modification->value || modification->unbinds) {
            return modification->value ? &modifiers.items[i] : NULL;
        }
    }
    return NULL;
}

// The part of a value, of this rank, that the route leads to. A value that has too few dimensions
// for the outer arrays on the route is the same for all their elements.
static mo_value follow(const mo_context *context, mo_value whole, const mo_route *route, int rank)
{
    mo_compiler *c = context->c;

    // First take the last field on the route.
    const mo_route *field = route;
    while (field && !field->field) {
        field = field->before;
    }

    if (field) {
        mo_value record = follow(context, whole, field->before, 0);
        if (record.kind != MO_RECORD || record.rank) {
            mo_fail(c, &mo_rule_type, "this is %s, where a record is needed",
                    mo_describe(c, record));
        }
        whole = mo_read(context, mo_field(c, record.cells[0].record, field->field));
    }

    // Then take the elements after that field, from the innermost dimension outwards.
    int axis = whole.rank - rank;
    int part = 0;
    int stride = 1;
    for (; route != field && axis > 0; route = route->before) {
        int element = route->element;
        for (int i = route->array->rank - 1; i >= 0 && axis > 0; i--) {
            int size = route->array->dimensions[i].size;
            if (whole.dimensions[--axis].size != size) {
                mo_fail(
                    c, &mo_rule_type,
                    "this is %s, but it modifies an array of %d; `each` gives all the same value",
                    mo_describe(c, whole), size);
            }
            part += stride * (element % size);
            stride *= size;
            element /= size;
        }
    }
    return axis || whole.rank == rank ? whole : mo_part_at(whole, rank, part);
}

mo_value mo_modifier_value(mo_compiler *c, const mo_modifier *modifier, int rank)
{
    mo_context context = mo_context_of(c, modifier->scope);
    if (!modifier->route) {
        return mo_evaluate(&context, modifier->syntax->value);
    }

    // All parts share one evaluation.
    mo_value *whole =
        sst_map_get(&c->table, SST_KEY(modifier->syntax), SST_KEY(modifier->scope)).pointer;
    if (!whole) {
        whole = MO_NEW(c, mo_value, 1);
        *whole = mo_evaluate(&context, modifier->syntax->value);
        sst_map_at(&c->table, SST_KEY(modifier->syntax), SST_KEY(modifier->scope))->pointer = whole;
    }
    c->where = modifier->syntax->value->where;
    return follow(&context, *whole, modifier->route, rank);
}
