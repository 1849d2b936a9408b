// From names to members (Modelica 3.6, chapter 5).
#include "lang/modelica/front.h"

mo_member *mo_member_named(mo_compiler *c, mo_scope *scope, sst_name name)
{
    mo_member *found = sst_map_get(&c->table, SST_KEY(scope), SST_KEY(name)).pointer;
    bool has_files = scope->definition->folder || scope == c->front->root;
    if (found || !has_files) {
        return found;
    }

    // The files are searched only once for each name.
    if (!sst_map_add(&c->table, SST_KEY(&scope->enclosing), SST_KEY(name))) {
        return NULL;
    }
    const mo_element *element = mo_load_class(c, scope, name);
    return element ? mo_add_member(c, scope, element) : NULL;
}

void mo_fail_undeclared(mo_compiler *c, const mo_scope *scope, sst_name name)
{
    if (sst_equal(name, "Clock")) {
        mo_unsupported(c, "clocks or state machines, and so not Clock");
    }

    sst_suggestion suggestion = {.wanted = name};
    for (int i = 0; i < scope->instance->members.count; i++) {
        sst_suggest(&suggestion, scope->instance->members.items[i]->name);
    }

    const char *hint = "; the Modelica Standard Library is not on MODELICAPATH";
    if (!sst_equal(name, "Modelica")) {
        hint = mo_format(c, "%s", sst_suggestion_text(&suggestion).text);
    }
    const char *owner = scope->definition->name;
    if (owner) {
        mo_fail(c, &mo_rule_name, "'%s' is not declared in %s%s", name, owner, hint);
    }
    mo_fail(c, &mo_rule_name, "'%s' is not declared%s", name, hint);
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

// The nearest `inner` of the same name, in the instances around an `outer`.
static mo_member *find_inner(mo_compiler *c, mo_member *outer)
{
    for (mo_scope *up = outer->home->instance->parent; up; up = up->parent) {
        mo_member *candidate = mo_member_named(c, up, outer->name);
        if (candidate && candidate->declared->inner) {
            return candidate;
        }
    }
    return outer->declared->inner ? outer : implied_inner(c, outer);
}

// The `inner` that an `outer` stands for; any other member stands for itself.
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

        member->inner = find_inner(c, member);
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
                                  .parent = member->home->instance,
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
        mo_fail_undeclared(c, instance, name);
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
        mo_fail_undeclared(c, c->front->root, path.parts.items[0].name);
    }
    if (used < path.parts.count || (!import->alias && mo_is_component(member))) {
        mo_fail(c, &mo_rule_name, "'%s' is not a package, so nothing can be imported from it",
                member->name);
    }

    mo_ascend(c);
    c->where = where;
    return member;
}

// An import by name wins over an import of a whole package.
static mo_member *among_imports(mo_compiler *c, const mo_class *definition, sst_name name)
{
    mo_member *found = NULL;
    for (int named = 1; named >= 0 && !found; named--) {
        for (int i = 0; i < definition->imports.count; i++) {
            const mo_import *import = &definition->imports.items[i];
            sst_name alias = named ? name : NULL;
            if (import->alias != alias) {
                continue;
            }

            mo_member *member = imported(c, import);
            if (!named) {
                member = mo_member_named(c, mo_package(c, member), name);
            }
            if (member && !member->is_protected) {
                if (found && found != member) {
                    mo_fail(c, &mo_rule_name, "two imports give the name '%s'", name);
                }
                found = member;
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
    // The four predefined types cannot be hidden; the predefined enumerations can.
    mo_member *predefined = mo_member_named(c, c->front->predefined, name);
    if (predefined && predefined->declared->definition->kind != MO_ENUM) {
        return predefined;
    }

    for (mo_scope *around = scope; around; around = around->enclosing) {
        mo_member *found = mo_member_named(c, around, name);
        if (!found) {
            found = among_imports(c, around->definition, name);
        }
        if (found) {
            if (around != scope) {
                require_constant(c, found);
            }
            return through_outer(c, found);
        }
        if (around->definition->encapsulated) {
            break;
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
        mo_fail_undeclared(c, scope, path->parts.items[0].name);
    }

    // A function may be reached through components.
    for (; used < path->parts.count; used++) {
        mo_scope *inside;
        if (mo_is_component(member)) {
            const mo_value *value = mo_value_of(c, member);
            if (value->kind != MO_RECORD || value->rank) {
                break;
            }
            inside = value->cells[0].record;
        } else {
            mo_member *constraint = mo_type_of(c, member)->constraint;
            if (constraint && constraint->name == path->parts.items[used].name) {
                member = constraint;
                continue;
            }
            inside = mo_package(c, member);
        }
        c->where = path->where;
        member = mo_field(c, inside, path->parts.items[used].name);
    }

    if (mo_is_component(member)) {
        mo_fail(c, &mo_rule_name, "'%s' is a component, where a class is needed", member->name);
    }
    return member;
}
