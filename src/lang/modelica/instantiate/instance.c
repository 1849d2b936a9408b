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
    mo_member *member = MO_NEW(c, mo_member, 1);
    member->name = element->name;
    member->declared = member->element = element;
    member->home = member->scope = scope;
    member->is_protected = element->is_protected;

    mo_member *earlier =
        sst_map_get(&c->table, SST_KEY(scope->instance), SST_KEY(member->name)).pointer;
    if (!earlier) {
        mo_register(c, scope, member);
        return member;
    }

    // A name may come again only from a base class: redeclared, or declared in the same way.
    c->where = element->where;
    if (sst_map_get(&c->table, SST_KEY(scope), SST_KEY(member->name)).pointer) {
        mo_fail(c, &mo_rule_declaration, "'%s' is declared twice", member->name);
    }

    mo_member *last = earlier;
    while (last->replaced) {
        last = last->replaced;
    }

    if (redeclares(last->declared) && last->declared != element) {
        last->replaced = member;
    } else if (!mo_same_declaration(last->declared, element)) {
        mo_fail(c, &mo_rule_declaration, "'%s' is inherited, and is declared again differently",
                member->name);
    }
    mo_register(c, scope, earlier);
    return member;
}

// Each modifier must name a member of the scope that it may modify.
static void check_targets(mo_compiler *c, mo_scope *scope, mo_modifiers modifiers, bool inherited)
{
    for (const mo_modifier *modifier = modifiers.items;
         modifier && modifier < modifiers.items + modifiers.count; modifier++) {
        for (int i = 0; !modifier->projected && i < modifier->syntax->inner.count; i++) {
            const mo_modification *inner = modifier->syntax->inner.items[i];
            const mo_member *member = mo_member_named(c, scope, inner->name);
            c->where = inner->where;
            if (!member) {
                mo_fail_undeclared(c, scope, inner->name);
            }
            if (member->is_protected && !inherited && !modifier->of_class) {
                mo_fail(c, &mo_rule_declaration, "'%s' is protected, so it cannot be modified",
                        inner->name);
            }
        }
    }
}

static void expand(mo_compiler *c, mo_scope *scope, mo_modifiers modifiers, bool is_protected);

// Adds the members of a base class to `scope`.
static void inherit(mo_compiler *c, mo_scope *scope, const mo_type *base,
                    const mo_modification *change, mo_modifiers outer, bool is_protected)
{
    for (const mo_scope *ancestor = scope; ancestor; ancestor = ancestor->derived) {
        if (ancestor->definition == base->definition) {
            mo_fail(c, &mo_rule_declaration, "%s extends itself", base->definition->name);
        }
    }

    mo_check_base(c, scope->definition, base);

    // Modifiers from outside come first, and so win over those of the `extends`.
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
                       .instance = scope->instance};
    expand(c, part, all, is_protected);
    check_targets(c, part, own, true);
}

static bool has_part(const mo_scope *instance, const mo_class *definition)
{
    for (int i = 0; i < instance->parts.count; i++) {
        if (instance->parts.items[i]->definition == definition) {
            return true;
        }
    }
    return false;
}

// Adds the members that the scope's class declares and inherits.
static void expand(mo_compiler *c, mo_scope *scope, mo_modifiers modifiers, bool is_protected)
{
    mo_descend(c);
    const mo_class *definition = scope->definition;
    mo_scope *instance = scope->instance;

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

    // The members keep the order of the text, with each base's in the place of its `extends`.
    for (int i = 0; i < definition->elements.count; i++) {
        const mo_element *element = definition->elements.items[i];
        if (!own[i]) {
            const mo_type *base = mo_type_of(c, mo_find_class(c, scope, &element->type));
            c->where = element->where;
            inherit(c, scope, base, element->modification, modifiers,
                    is_protected || element->is_protected);
        } else if (mo_member_named(c, instance, element->name) == own[i]) {
            MO_ADD(c, &instance->members, own[i]);
        }
    }

    // A class that is inherited twice counts once.
    if (!has_part(instance, definition)) {
        MO_ADD(c, &instance->parts, scope);
    }
    mo_ascend(c);
}

mo_scope *mo_instantiate(mo_compiler *c, const mo_type *type, mo_modifiers modifiers, mo_scope like)
{
    sst_location where = c->where;
    mo_scope *instance = MO_NEW(c, mo_scope, 1);
    *instance = like;
    instance->definition = type->definition;
    instance->enclosing = type->origin->scope;
    instance->instance = instance;
    instance->type = type;
    if (instance->owner) {
        instance->owner->package =
            instance; // Set early, since a base may be found through the class's own name.
    }

    expand(c, instance, modifiers, false);
    check_targets(c, instance, modifiers, false);
    mo_check_class(c, instance);
    c->where = where;
    return instance;
}
