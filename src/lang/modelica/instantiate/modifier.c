// Hands modifiers down from a whole to its parts (Modelica 3.6, section 7.2).
#include "lang/modelica/front.h"

void mo_add_modifier(mo_compiler *c, mo_modifiers *to, const mo_modification *it, mo_scope *scope)
{
    if (it && (it->inner.count || it->value || it->unbinds)) {
        MO_ADD(c, to, (mo_modifier){.syntax = it, .root = it, .scope = scope});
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
            mo_modifier it = *outer;
            it.syntax = outer->syntax->inner.items[j];
            if (it.syntax->name == name) {
                it.route =
                    it.syntax->each && it.route && it.route->array ? it.route->before : it.route;
                it.final = it.syntax->final;
                it.of_class = false;
                MO_ADD(c, &found, it);
            }
        }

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
        const mo_modifier *it = &modifiers.items[i];
        if (it->final && it->root != it[-1].root) {
            mo_check_final(c, modifiers, name, i);
        }
        if (it->root && it->root == it[-1].root && it->syntax->value && it[-1].syntax->value) {
            c->where = it->syntax->where;
            mo_fail(c, &mo_rule_declaration, "'%s' is given two values", name);
        }
    }
}

const mo_modifier *mo_deciding(mo_modifiers modifiers)
{
    for (int i = 0; i < modifiers.count; i++) {
        const mo_modification *it = modifiers.items[i].syntax;
        if (it->value || it->unbinds) {
            return it->value ? &modifiers.items[i] : NULL;
        }
    }
    return NULL;
}

// The part of a value, of this rank, that the route leads to. A value that has too few dimensions
// for the outer arrays on the route is the same for all their elements.
static mo_value follow(const mo_context *at, mo_value whole, const mo_route *route, int rank)
{
    mo_compiler *c = at->c;
    const mo_route *field = route;
    while (field && !field->field) {
        field = field->before;
    }

    if (field) {
        mo_value record = follow(at, whole, field->before, 0);
        if (record.kind != MO_RECORD || record.rank) {
            mo_fail(c, &mo_rule_type, "this is %s, where a record is needed",
                    mo_describe(c, record));
        }
        whole = mo_read(at, mo_field(c, record.cells[0].record, field->field));
    }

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

mo_value mo_modifier_value(mo_compiler *c, const mo_modifier *it, int rank)
{
    mo_context at = mo_context_of(c, it->scope);
    if (!it->route) {
        return mo_evaluate(&at, it->syntax->value);
    }
    // All parts share one evaluation.
    mo_value *whole = sst_map_get(&c->table, SST_KEY(it->syntax), SST_KEY(it->scope)).pointer;
    if (!whole) {
        whole = MO_NEW(c, mo_value, 1);
        *whole = mo_evaluate(&at, it->syntax->value);
        sst_map_at(&c->table, SST_KEY(it->syntax), SST_KEY(it->scope))->pointer = whole;
    }
    c->where = it->syntax->value->where;
    return follow(&at, *whole, it->route, rank);
}
