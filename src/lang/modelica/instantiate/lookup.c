// From names to members (Modelica 3.6, chapter 5).
#include "lang/modelica/front.h"

mo_member *mo_member_named(mo_compiler *c, mo_scope *scope, sst_name name)
{
    mo_member *found = sst_map_get(&c->table, SST_KEY(scope), SST_KEY(name)).pointer;
    if (found || !(scope->definition->folder || scope == c->front->root) ||
        !sst_map_add(&c->table, SST_KEY(&scope->enclosing), SST_KEY(name))) {
        return found;
    }
    const mo_element *element = mo_load_class(c, scope, name);
    return element ? mo_add_member(c, scope, element) : NULL;
}

void mo_unknown(mo_compiler *c, const mo_scope *scope, sst_name name)
{
    if (sst_equal(name, "Clock")) {
        mo_unsupported(c, "clocks or state machines, and so not Clock");
    }
    sst_suggestion suggestion = {.wanted = name};
    for (int i = 0; i < scope->self->members.count; i++) {
        sst_suggest(&suggestion, scope->self->members.items[i]->name);
    }
    const char *owner = scope->definition->name;
    mo_fail(c, &mo_rule_name, "'%s' is not declared%s%s%s", name, owner ? " in " : "",
            owner ? owner : "",
            sst_equal(name, "Modelica") ? "; the Modelica Standard Library is not on MODELICAPATH"
                                        : sst_suggestion_text(&suggestion).text);
}

// Where no `inner` is declared, the model gets one.
static mo_member *implied_inner(mo_compiler *c, const mo_member *outer)
{
    mo_scope *model = c->front->model;
    if (!model || mo_member_named(c, model, outer->name)) {
        mo_fail(c, &mo_rule_name, "there is no `inner` for the outer '%s'", outer->name);
    }
    mo_element *element = MO_NEW(c, mo_element, 1);
    *element = *outer->declared;
    element->outer = false;
    element->inner = true;
    mo_member *inner = mo_add_member(c, model, element);
    inner->scope = outer->scope;
    MO_ADD(c, &model->members, inner);
    return inner;
}

static mo_member *through_outer(mo_compiler *c, mo_member *member)
{
    if (!member || !member->declared->outer) {
        return member;
    }
    if (!member->inner) {
        if (!member->declared->inner &&
            (member->declared->modification || member->modifiers.count)) {
            mo_fail(c, &mo_rule_declaration, "the outer '%s' cannot be modified", member->name);
        }

        for (mo_scope *up = member->home->self->parent; up && !member->inner; up = up->parent) {
            mo_member *it = mo_member_named(c, up, member->name);
            member->inner = it && it->declared->inner ? it : NULL;
        }
        member->inner = member->inner             ? member->inner
                        : member->declared->inner ? member
                                                  : implied_inner(c, member);
        if (member->inner->declared->form != member->declared->form) {
            mo_fail(c, &mo_rule_declaration, "only one of the inner and outer '%s' is a class",
                    member->name);
        }
    }
    return member->inner;
}

mo_scope *mo_package(mo_compiler *c, mo_member *member)
{
    if (!member->package) {
        const mo_type *type = mo_type_of(c, member);
        mo_instantiate(c, type, type->modifiers,
                       (mo_scope){.name = mo_format(c, "%s.", member->name),
                                  .parent = member->home->self,
                                  .prefixes.variability = MO_CONTINUOUS,
                                  .hidden = true,
                                  .owner = member});
    }
    return member->package;
}

mo_member *mo_field(mo_compiler *c, mo_scope *instance, sst_name name)
{
    mo_member *member = mo_member_named(c, instance, name);
    if (!member) {
        mo_unknown(c, instance, name);
    }
    if (member->is_protected) {
        mo_fail(c, &mo_rule_name, "'%s' is protected in %s", name, instance->definition->name);
    }
    return through_outer(c, member);
}

static mo_member *imported(mo_compiler *c, const mo_import *import)
{
    mo_path path = import->path;
    path.global = true;
    int used;
    sst_location where = c->where;
    c->where = path.where;
    mo_descend(c);
    mo_member *member = mo_resolve(c, c->front->root, &path, &used);
    if (!member) {
        mo_unknown(c, c->front->root, path.parts.items[0].name);
    }
    if (used < path.parts.count || (!import->alias && mo_is_component(member))) {
        mo_fail(c, &mo_rule_name, "'%s' is not a package, so nothing can be imported from it",
                member->name);
    }
    c->depth--;
    c->where = where;
    return member;
}

static mo_member *among_imports(mo_compiler *c, const mo_class *definition, sst_name name)
{
    mo_member *found = NULL;
    for (int named = 1; named >= 0 && !found; named--) {
        for (int i = 0; i < definition->imports.count; i++) {
            const mo_import *import = &definition->imports.items[i];
            if (import->alias != (named ? name : NULL)) {
                continue;
            }

            mo_member *it = imported(c, import);
            it = named ? it : mo_member_named(c, mo_package(c, it), name);
            if (it && !it->is_protected) {
                if (found && found != it) {
                    mo_fail(c, &mo_rule_name, "two imports give the name '%s'", name);
                }
                found = it;
            }
        }
    }
    return found;
}

static void require_constant(mo_compiler *c, const mo_member *member)
{
    if (mo_is_component(member) && member->declared->prefixes.variability != MO_CONSTANT) {
        mo_fail(c, &mo_rule_name, "'%s' belongs to another class, and is not a constant",
                member->name);
    }
}

mo_member *mo_look_up(mo_compiler *c, mo_scope *scope, sst_name name)
{
    mo_member *predefined = mo_member_named(c, c->front->predefined, name);
    if (predefined && predefined->declared->definition->kind != MO_ENUM) {
        return predefined;
    }

    for (mo_scope *in = scope; in; in = in->definition->encapsulated ? NULL : in->enclosing) {
        mo_member *found = mo_member_named(c, in, name);
        found = found ? found : among_imports(c, in->definition, name);
        if (found) {
            if (in != scope) {
                require_constant(c, found);
            }
            return through_outer(c, found);
        }
    }
    return predefined;
}

mo_member *mo_resolve(mo_compiler *c, mo_scope *scope, const mo_path *path, int *used)
{
    const mo_part *parts = path->parts.items;
    mo_member *member = path->global ? mo_member_named(c, c->front->root, parts[0].name)
                                     : mo_look_up(c, scope, parts[0].name);
    if (!member && path->global) {
        member = mo_member_named(c, c->front->predefined, parts[0].name);
    }

    for (*used = 1; member && !mo_is_component(member) && *used < path->parts.count; ++*used) {
        sst_location where = c->where;
        if (!member->package && mo_type_of(c, member)->definition->kind != MO_RECORD) {
            break;
        }
        mo_scope *package = mo_package(c, member);
        c->where = where;
        member = mo_field(c, package, parts[*used].name);
        require_constant(c, member);
    }
    return member;
}

mo_member *mo_find_class(mo_compiler *c, mo_scope *scope, const mo_path *path)
{
    int used;
    c->where = path->where;
    mo_member *member = mo_resolve(c, scope, path, &used);
    if (!member) {
        mo_unknown(c, scope, path->parts.items[0].name);
    }

    // A function may be reached through components.
    for (; used < path->parts.count; used++) {
        const mo_value *value = mo_is_component(member) ? mo_value_of(c, member) : NULL;
        if (value && (value->kind != MO_RECORD || value->rank)) {
            break;
        }

        mo_member *constraint = value ? NULL : mo_type_of(c, member)->constraint;
        if (constraint && constraint->name == path->parts.items[used].name) {
            member = constraint;
            continue;
        }
        mo_scope *inside = value ? value->cells[0].record : mo_package(c, member);
        c->where = path->where;
        member = mo_field(c, inside, path->parts.items[used].name);
    }

    if (mo_is_component(member)) {
        mo_fail(c, &mo_rule_name, "'%s' is a component, where a class is needed", member->name);
    }
    return member;
}
