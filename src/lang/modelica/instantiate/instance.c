// Lays out the members of an instance, inherited ones included (Modelica 3.6, sections 5.6, 7.1).
#include "lang/modelica/front.h"

static bool redeclares(const mo_element *element)
{
    return element->redeclare || (element->definition && element->definition->extending);
}

// A name is seen from the class that declares it, and from those that extend that class.
void mo_register(mo_compiler *c, mo_scope *scope, mo_member *member)
{
    c->bytes_left -= 2 * (int64_t)sizeof(sst_map_entry);
    for (; scope; scope = scope->derived) {
        sst_map_at(&c->table, SST_KEY(scope), SST_KEY(member->name))->pointer = member;
    }
}

mo_member *mo_add_member(mo_compiler *c, mo_scope *scope, const mo_element *element)
{
    mo_member *it = MO_NEW(c, mo_member, 1);
    it->name = element->name;
    it->declared = it->element = element;
    it->home = it->scope = scope;
    it->is_protected = element->is_protected;
    mo_member *earlier = sst_map_get(&c->table, SST_KEY(scope->self), SST_KEY(it->name)).pointer;
    if (!earlier) {
        mo_register(c, scope, it);
        return it;
    }

    c->where = element->where;
    if (sst_map_get(&c->table, SST_KEY(scope), SST_KEY(it->name)).pointer) {
        mo_fail(c, &mo_rule_declaration, "'%s' is declared twice", it->name);
    }

    mo_member *last = earlier;
    while (last->replaced) {
        last = last->replaced;
    }

    if (redeclares(last->declared) && last->declared != element) {
        last->replaced = it;
    } else if (!mo_same_declaration(last->declared, element)) {
        mo_fail(c, &mo_rule_declaration, "'%s' is inherited, and is declared again differently",
                it->name);
    }
    mo_register(c, scope, earlier);
    return it;
}

static void check_targets(mo_compiler *c, mo_scope *scope, mo_modifiers modifiers, bool inherited)
{
    for (const mo_modifier *it = modifiers.items; it && it < modifiers.items + modifiers.count;
         it++) {
        for (int i = 0; !it->projected && i < it->syntax->inner.count; i++) {
            const mo_modification *inner = it->syntax->inner.items[i];
            const mo_member *member = mo_member_named(c, scope, inner->name);
            c->where = inner->where;
            if (!member) {
                mo_unknown(c, scope, inner->name);
            }
            if (member->is_protected && !inherited && !it->of_class) {
                mo_fail(c, &mo_rule_declaration, "'%s' is protected, so it cannot be modified",
                        inner->name);
            }
        }
    }
}

static void expand(mo_compiler *c, mo_scope *scope, mo_modifiers modifiers, bool is_protected);

static void inherit(mo_compiler *c, mo_scope *scope, const mo_type *base,
                    const mo_modification *change, mo_modifiers outer, bool is_protected)
{
    for (const mo_scope *it = scope; it; it = it->derived) {
        if (it->definition == base->definition) {
            mo_fail(c, &mo_rule_declaration, "%s extends itself", base->definition->name);
        }
    }

    mo_check_base(c, scope->definition, base);
    mo_modifiers own = {0};
    mo_add_modifier(c, &own, change, scope);
    mo_add_modifiers(c, &own, base->modifiers);
    mo_modifiers all = {0};
    mo_add_modifiers(c, &all, outer);
    mo_add_modifiers(c, &all, own);
    mo_scope *part = MO_NEW(c, mo_scope, 1);
    *part = (mo_scope){.definition = base->definition,
                       .enclosing = base->origin->scope,
                       .derived = scope,
                       .self = scope->self};
    expand(c, part, all, is_protected);
    check_targets(c, part, own, true);
}

static void expand(mo_compiler *c, mo_scope *scope, mo_modifiers modifiers, bool is_protected)
{
    mo_descend(c);
    const mo_class *definition = scope->definition;
    mo_scope *self = scope->self;

    // All names come first, since the name of a base may be one of them.
    mo_member **own = MO_NEW(c, mo_member *, definition->elements.count);
    for (int i = 0; i < definition->elements.count; i++) {
        const mo_element *element = definition->elements.items[i];
        if (element->form != MO_EXTENDS) {
            own[i] = mo_add_member(c, scope, element);
            own[i]->is_protected |= is_protected;
            own[i]->modifiers =
                mo_modifiers_for(c, modifiers, element->name, element->form == MO_COMPONENT);
        }
    }

    if (definition->extending) {
        mo_member *replaced = mo_class_extended(c, scope->enclosing, definition);
        inherit(c, scope, mo_type_of(c, replaced), definition->extending, modifiers, is_protected);
    }

    for (int i = 0; i < definition->elements.count; i++) {
        const mo_element *element = definition->elements.items[i];
        if (!own[i]) {
            const mo_type *base = mo_type_of(c, mo_find_class(c, scope, &element->type));
            c->where = element->where;
            inherit(c, scope, base, element->modification, modifiers,
                    is_protected || element->is_protected);
        } else if (mo_member_named(c, self, element->name) == own[i]) {
            MO_ADD(c, &self->members, own[i]);
        }
    }

    for (int i = 0; i < self->parts.count; i++) {
        if (self->parts.items[i]->definition == definition) {
            c->depth--;
            return; // What is inherited twice counts once.
        }
    }
    MO_ADD(c, &self->parts, scope);
    c->depth--;
}

mo_scope *mo_instantiate(mo_compiler *c, const mo_type *type, mo_modifiers modifiers, mo_scope like)
{
    sst_location where = c->where;
    mo_scope *it = MO_NEW(c, mo_scope, 1);
    *it = like;
    it->definition = type->definition;
    it->enclosing = type->origin->scope;
    it->self = it;
    it->type = type;
    if (it->owner) {
        it->owner->package = it; // Already, since its bases may be found through its own name.
    }

    expand(c, it, modifiers, false);
    check_targets(c, it, modifiers, false);
    mo_check_class(c, it);
    c->where = where;
    return it;
}
