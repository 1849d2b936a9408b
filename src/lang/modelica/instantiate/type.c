// The type of a member, after redeclarations and short definitions (Modelica 3.6,
// sections 4.6, 7.3).
#include "lang/modelica/front.h"

bool mo_begin(mo_compiler *c, mo_progress *progress, const mo_member *member, const char *what)
{
    if (*progress == MO_DONE) {
        return false;
    }

    c->where = member->element->where;
    if (*progress == MO_BUSY) {
        mo_fail(c, &mo_rule_declaration, "the %s of '%s' depends on itself", what, member->name);
    }
    mo_descend(c);
    *progress = MO_BUSY;
    return true;
}

// One of the declarations of a member, which replace each other.
typedef struct {
    const mo_element *element;
    mo_scope *scope;
} member_declaration;

// All that has been said about a member: its declarations, and the modifiers that still apply.
typedef struct {
    MO_LIST(member_declaration) declarations; // The declaration in force comes first.
    mo_modifiers modifiers;
} member_history;

static void add_declaration(mo_compiler *c, member_history *history, const mo_element *element,
                            mo_scope *scope, const mo_route *route)
{
    bool replaced = history->declarations.count > 0;
    if (replaced) {
        const mo_element *later =
            history->declarations.items[history->declarations.count - 1].element;
        c->where = later->where;
        if (later->form != element->form) {
            mo_fail(c, &mo_rule_declaration, "a class and a component cannot replace each other");
        }

        bool same_type = element->form == MO_COMPONENT &&
                         element->prefixes.variability != MO_CONSTANT &&
                         sst_equal(mo_path_text(c, &later->type), mo_path_text(c, &element->type));
        if (element->final || !(element->replaceable || same_type)) {
            mo_fail(c, &mo_rule_declaration, "'%s' is not replaceable", element->name);
        }
    }

    MO_ADD(c, &history->declarations, (member_declaration){element, scope});

    // The modifiers of the constraining type outlive a redeclaration. Without `constrainedby`,
    // those are the declaration's own.
    int first = history->modifiers.count;
    const mo_element *shorthand = element->definition ? element->definition->shorthand : NULL;
    if (!replaced || !element->constraint) {
        mo_add_modifier(c, &history->modifiers,
                        shorthand ? shorthand->modification : element->modification, scope);
    }
    mo_add_modifier(c, &history->modifiers, element->constraint, scope);
    for (int i = first; i < history->modifiers.count; i++) {
        history->modifiers.items[i].route = route;
        history->modifiers.items[i].final = element->final && element->form == MO_COMPONENT;
    }
    if (element->final && element->form == MO_COMPONENT && first) {
        mo_check_final(c, history->modifiers, element->name, first);
    }
}

// Whether the history has this modifier already, by way of a member that replaces this one.
static bool is_known(const member_history *history, const mo_modifier *modifier)
{
    for (int i = 0; i < history->declarations.count; i++) {
        if (history->declarations.items[i].element == modifier->syntax->redeclared) {
            return true;
        }
    }
    for (int i = 0; i < history->modifiers.count; i++) {
        if (history->modifiers.items[i].syntax == modifier->syntax) {
            return true;
        }
    }
    return false;
}

static member_history history_of(mo_compiler *c, const mo_member *member)
{
    member_history history = {0};
    for (const mo_member *version = member; version; version = version->replaced) {
        for (int i = 0; i < version->modifiers.count; i++) {
            const mo_modifier *modifier = &version->modifiers.items[i];
            if (version != member && is_known(&history, modifier)) {
                continue;
            }
            if (modifier->syntax->redeclared && !modifier->projected) {
                add_declaration(c, &history, modifier->syntax->redeclared, modifier->scope,
                                modifier->route);
            } else {
                MO_ADD(c, &history.modifiers, *modifier);
            }
        }

        add_declaration(c, &history, version->declared, version->scope, NULL);
        if (version->declared->redeclare && !version->replaced) {
            c->where = version->declared->where;
            mo_fail(c, &mo_rule_declaration, "no '%s' is inherited, to be redeclared",
                    version->name);
        }
    }
    return history;
}

mo_member *mo_class_extended(mo_compiler *c, mo_scope *enclosing, const mo_class *definition)
{
    mo_member *member = mo_member_named(c, enclosing, definition->name);
    while (member && member->declared->definition != definition) {
        member = member->replaced;
    }
    c->where = definition->where;
    if (!member || !member->replaced || mo_is_component(member->replaced)) {
        mo_fail(c, &mo_rule_declaration, "no class '%s' is inherited, to be extended",
                definition->name);
    }
    return member->replaced;
}

static void merge_prefixes(mo_prefixes *into, mo_prefixes more)
{
    into->variability = SST_MIN(into->variability, more.variability);
    if (!into->causality) {
        into->causality = more.causality;
    }
    into->flow |= more.flow;
    into->stream |= more.stream;
}

// Makes `type` a variant of `base`. Its own modifiers and dimensions come before the base's.
static void derive(mo_compiler *c, mo_type *type, const mo_type *base, mo_expressions dimensions,
                   mo_scope *scope)
{
    type->definition = base->definition;
    type->origin = base->origin;
    type->partial |= base->partial;
    if (!type->derivative) {
        type->derivative = base->derivative;
    }
    if (!type->constraint) {
        type->constraint = base->constraint;
    }
    if (!type->constructor) {
        type->constructor = base->constructor;
    }

    mo_add_modifiers(c, &type->modifiers, base->modifiers);
    for (int i = 0; i < dimensions.count; i++) {
        MO_ADD(c, &type->extents, (mo_extent){dimensions.items[i], scope});
    }
    for (int i = 0; i < base->extents.count; i++) {
        MO_ADD(c, &type->extents, base->extents.items[i]);
    }
    merge_prefixes(&type->prefixes, base->prefixes);
}

// `type T extends Real; end T` says what `type T = Real` says.
static void derive_from_simple_base(mo_compiler *c, mo_member *member)
{
    const mo_class *definition = member->type.definition;
    const mo_element *only = NULL;
    for (int i = 0; i < definition->elements.count; i++) {
        const mo_element *element = definition->elements.items[i];
        if (element->form == MO_COMPONENT || (element->form == MO_EXTENDS && only)) {
            return;
        }
        if (element->form == MO_EXTENDS) {
            only = element;
        }
    }
    if (!only) {
        return;
    }

    // The other elements are classes, such as equalityConstraint or a constructor.
    mo_scope *scope = MO_NEW(c, mo_scope, 1);
    *scope = (mo_scope){
        .definition = definition, .enclosing = member->scope, .instance = scope, .name = ""};
    for (int i = 0; i < definition->elements.count; i++) {
        if (definition->elements.items[i] != only) {
            mo_add_member(c, scope, definition->elements.items[i]);
        }
    }

    bool is_object = sst_equal(mo_path_text(c, &only->type), "ExternalObject");
    const mo_type *base = mo_type_of(c, is_object ? c->front->predefined->members.items[MO_INTEGER]
                                                  : mo_find_class(c, scope, &only->type));
    if (is_object) {
        member->type.constructor = mo_field(c, scope, mo_name(c, "constructor"));
    }
    if (mo_is_simple_type(base)) {
        member->type.constraint = mo_member_named(c, scope, mo_name(c, "equalityConstraint"));
        mo_add_modifier(c, &member->type.modifiers, only->modification, scope);
        derive(c, &member->type, base, (mo_expressions){0}, scope);
    }
}

static void type_class(mo_compiler *c, mo_member *member)
{
    mo_type *type = &member->type;
    const mo_class *definition = member->element->definition;
    const mo_element *shorthand = definition->shorthand;
    type->definition = definition;
    type->origin = member;
    type->restriction = definition->restriction;
    type->partial = definition->partial;
    if (shorthand) {
        type->prefixes = shorthand->prefixes;
        type->derivative = definition->by.count ? definition : NULL;
        const mo_type *base = mo_type_of(c, mo_find_class(c, member->scope, &shorthand->type));
        mo_check_inheritance(c, definition, base);
        derive(c, type, base, shorthand->dimensions, member->scope);
    } else if (type->restriction == MO_A_TYPE || type->restriction == MO_A_CONNECTOR ||
               type->restriction == MO_A_CLASS) {
        derive_from_simple_base(c, member);
    }

    for (int i = 0; i < type->modifiers.count; i++) {
        type->modifiers.items[i].of_class = true;
    }
}

// A redeclaration keeps the prefixes and dimensions that it does not give.
static void type_component(mo_compiler *c, mo_member *member, const member_history *past)
{
    mo_type *type = &member->type;
    member_declaration sized = past->declarations.items[0];
    type->prefixes = member->element->prefixes;
    for (int i = 1; i < past->declarations.count; i++) {
        member_declaration earlier = past->declarations.items[i];
        mo_variability own = type->prefixes.variability;
        merge_prefixes(&type->prefixes, earlier.element->prefixes);
        if (own != MO_CONTINUOUS) {
            type->prefixes.variability = own;
        }
        if (!sized.element->dimensions.count) {
            sized = earlier;
        }
    }

    const mo_type *base = mo_type_of(c, mo_find_class(c, member->scope, &member->element->type));
    type->restriction = base->restriction;
    c->where = member->element->where;
    mo_check_component(c, member, base);
    derive(c, type, base, sized.element->dimensions, sized.scope);
    merge_prefixes(&type->prefixes, member->home->instance->prefixes);
}

const mo_type *mo_type_of(mo_compiler *c, mo_member *member)
{
    sst_location where = c->where;
    if (mo_begin(c, &member->typed, member, "type")) {
        member_history past = history_of(c, member);
        member->element = past.declarations.items[0].element;
        member->scope = past.declarations.items[0].scope;
        member->type.modifiers = past.modifiers;
        member->type.prefixes.variability = MO_CONTINUOUS;
        mo_check_finals(c, past.modifiers, member->name);

        if (mo_is_component(member)) {
            type_component(c, member, &past);
        } else {
            type_class(c, member);
        }

        member->typed = MO_DONE;
        mo_ascend(c);
        c->where = where;
    }
    return &member->type;
}
