// Visits every component of the model, and gathers its variables, ports and equations.
#include "base/file.h"
#include "lang/modelica/front.h"

static bool has_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word)) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length])) {
            return true;
        }
    }
    return false;
}

static void check_attribute_names(mo_compiler *c, const mo_member *member)
{
    static const char *const names[] = {
        [MO_REAL] = "start fixed quantity min max unit displayUnit nominal unbounded stateSelect",
        [MO_INTEGER] = "start fixed quantity min max",
        [MO_BOOLEAN] = "start fixed quantity",
        [MO_STRING] = "start fixed quantity",
        [MO_ENUM] = "start fixed quantity min max"};
    for (int i = 0; i < member->type.modifiers.count; i++) {
        const mo_modifier *it = &member->type.modifiers.items[i];
        for (int j = 0; !it->projected && j < it->syntax->inner.count; j++) {
            const mo_modification *attribute = it->syntax->inner.items[j];
            if (!has_word(names[member->value.kind], attribute->name) || attribute->inner.count ||
                attribute->redeclared) {
                c->where = attribute->where;
                mo_fail(c, &mo_rule_name, "'%s' is not an attribute of '%s', which has: %s",
                        attribute->name, member->name, names[member->value.kind]);
            }
        }
    }
}

// NULL where the attribute is not set.
static mo_node *cell_of(mo_value attribute, int element)
{
    return attribute.cells ? attribute.cells[element % attribute.count].node : NULL;
}

static void set_attributes(mo_compiler *c, mo_member *member)
{
    mo_kind kind = member->value.kind;
    mo_value start = mo_attribute(c, member, "start", kind);
    mo_value fixed = mo_attribute(c, member, "fixed", MO_BOOLEAN);
    mo_value nominal = mo_attribute(c, member, "nominal", MO_REAL);
    mo_value select = mo_attribute(c, member, "stateSelect", MO_ENUM);
    for (int i = 0; i < member->value.count; i++) {
        mo_variable *it = mo_variable_at(c, member->value.cells[i].node);
        if (!it) {
            continue;
        }

        it->has_start = start.cells != NULL;
        it->start = start.cells ? cell_of(start, i) : it->start;
        it->fixed = fixed.cells && mo_is(cell_of(fixed, i), 1);
        const mo_node *scale = cell_of(nominal, i);
        it->nominal =
            scale && mo_is_number(scale) && isnormal(scale->number) ? fabs(scale->number) : 1;
        it->state_select = select.cells && mo_is_number(cell_of(select, i))
                               ? (int)fmin(fmax(cell_of(select, i)->number, MO_NEVER), MO_ALWAYS)
                               : MO_DEFAULT;
    }
}

// Leaving its `min` or `max` is worth a warning, as in other tools, but does not stop a model.
static void watch_bounds(mo_compiler *c, mo_member *member)
{
    mo_context at = mo_context_of(c, member->home);
    for (int upper = 0; upper < 2; upper++) {
        const char *name = upper ? "max" : "min";
        mo_value bound = mo_attribute(c, member, name, member->value.kind);
        for (int i = 0; bound.cells && i < member->value.count; i++) {
            mo_node *value = member->value.cells[i].node;
            mo_node *limit = cell_of(bound, i);
            mo_node *excess = mo_binary(c, MO_MINUS, upper ? value : limit, upper ? limit : value);
            mo_node *holds = mo_binary(c, MO_AT_MOST, excess, mo_number(c, 1e-6));
            c->where = member->element->where;
            if (!mo_is(holds, 1)) {
                mo_assert(&at, holds,
                          mo_string(c, mo_format(c, "'%s' is past its %s",
                                                 mo_element_name(c, member, i), name)),
                          MO_WARNS);
            }
        }
    }
}

// An input of the model is given from outside; a constant binding is only its default.
static void make_input(mo_compiler *c, mo_member *member)
{
    const mo_scope *owner = member->home->self;
    if (!owner->exposed || member->is_protected || member->type.prefixes.causality != MO_INPUT ||
        member->type.prefixes.variability <= MO_PARAMETER) {
        return;
    }

    const mo_value *binding = mo_binding_of(c, member);
    if (binding) {
        mo_require_fit(c, *binding, member->value, member->name);
    }

    for (int i = 0; binding && i < binding->count; i++) {
        if (!mo_is_number(binding->cells[i].node)) {
            return;
        }
    }

    for (int i = 0; i < member->value.count; i++) {
        mo_variable *it = mo_variable_at(c, member->value.cells[i].node);
        it->role = MO_GIVEN;
        it->start = binding ? binding->cells[i].node : it->start;
    }
    member->is_given = true;
}

static void add_ports(mo_compiler *c, mo_member *member)
{
    mo_prefixes prefixes = member->type.prefixes;
    const mo_scope *owner = member->home->self;
    bool is_parameter = prefixes.variability <= MO_PARAMETER && !member->is_free;
    if (owner->hidden || member->is_protected || member->value.kind == MO_STRING ||
        (is_parameter && !mo_is_settable(member))) {
        return;
    }

    mo_value unit = mo_attribute(c, member, "unit", MO_STRING);
    sst_model_role role = member->is_given                                    ? SST_MODEL_INPUT
                          : is_parameter                                      ? SST_MODEL_PARAMETER
                          : prefixes.causality == MO_OUTPUT && owner->exposed ? SST_MODEL_OUTPUT
                                                                              : SST_MODEL_LOCAL;
    for (int i = 0; i < member->value.count; i++) {
        mo_node *node = member->value.cells[i].node;
        const mo_variable *variable = is_parameter ? NULL : mo_variable_at(c, node);
        sst_model_port port = {.name = variable ? variable->name : mo_element_name(c, member, i),
                               .unit = unit.cells ? mo_string_at(c, cell_of(unit, i)->number) : "",
                               .role = role,
                               .is_whole = member->value.kind != MO_REAL,
                               .is_boolean = member->value.kind == MO_BOOLEAN,
                               .is_literal = member->value.kind == MO_ENUM};
        MO_ADD(c, &c->flat.ports, port);
        MO_ADD(c, &c->flat.port_nodes, node);
    }
}

static void gather(mo_compiler *c, const mo_scope *connector, mo_variables *flows,
                   mo_variables *streams)
{
    for (int i = 0; i < connector->members.count; i++) {
        const mo_member *it = connector->members.items[i];
        for (int j = 0; it->valued && (it->type.prefixes.flow || it->type.prefixes.stream) &&
                        j < it->value.count;
             j++) {
            mo_variable *variable =
                it->value.kind == MO_RECORD ? NULL : mo_variable_at(c, it->value.cells[j].node);
            if (it->value.kind == MO_RECORD) {
                gather(c, it->value.cells[j].record, flows, streams);
            } else if (variable) {
                MO_ADD(c, it->type.prefixes.flow ? flows : streams, variable);
            }
        }
    }
}

// Each stream variable of a connector goes with its one flow variable.
static void pair_streams(mo_compiler *c, const mo_scope *connector)
{
    mo_variables flows = {0};
    mo_variables streams = {0};
    gather(c, connector, &flows, &streams);
    for (int i = 0; i < streams.count; i++) {
        if (flows.count != 1) {
            c->where = streams.items[i]->where;
            mo_fail(c, &mo_rule_declaration, "a connector with a stream needs exactly one flow");
        }
        streams.items[i]->carrier = flows.items[0];
    }
}

static bool is_own_component(mo_compiler *c, mo_member *member)
{
    return mo_is_component(member) && (!member->declared->outer || member->declared->inner) &&
           mo_is_present(c, member) &&
           (!member->home->self->definition->expandable || mo_is_on_bus(c, member));
}

static void visit(mo_compiler *c, mo_scope *instance)
{
    if (instance->definition->expandable && c->front->is_surveying) {
        MO_ADD(c, &c->front->buses, instance);
        return;
    }

    mo_descend(c);
    MO_ADD(c, &c->front->instances, instance);
    for (int i = 0; i < instance->members.count; i++) {
        mo_member *member = instance->members.items[i];
        if (member->declared->outer) {
            c->where = member->declared->where;
            mo_look_up(c, instance, member->name); // This may add an `inner` to the model.
        }
        if (!is_own_component(c, member)) {
            continue;
        }

        const mo_value *value = mo_value_of(c, member);
        c->flat.has_connectors |= instance == c->front->model &&
                                  member->type.restriction == MO_A_CONNECTOR &&
                                  !member->type.prefixes.causality;
        for (int j = 0; value->kind == MO_RECORD && j < value->count; j++) {
            visit(c, value->cells[j].record);
        }

        if (value->kind != MO_RECORD) {
            check_attribute_names(c, member);
            if (member->type.prefixes.variability > MO_PARAMETER || member->is_free) {
                set_attributes(c, member);
            }
            make_input(c, member);
            watch_bounds(c, member);
            add_ports(c, member);
        }
    }

    if (instance->in_connector && !instance->prefixes.stream) {
        pair_streams(c, instance);
    }
    c->depth--;
}

static void add_bindings(mo_compiler *c, mo_scope *instance)
{
    for (int i = 0; i < instance->members.count; i++) {
        mo_member *it = instance->members.items[i];
        if (!is_own_component(c, it) || it->value.kind == MO_RECORD || it->is_given ||
            (it->type.prefixes.variability <= MO_PARAMETER && !it->is_free)) {
            continue;
        }

        const mo_value *binding = mo_binding_of(c, it);
        if (binding) {
            mo_context at = mo_context_of(c, instance);
            at.into = it->is_free ? &c->flat.initial : at.into;
            c->where = mo_deciding(it->type.modifiers)->syntax->value->where;
            mo_require_fit(c, *binding, it->value, it->name);
            bool is_default = it->type.prefixes.causality == MO_INPUT && !it->is_free &&
                              mo_deciding(it->type.modifiers)->syntax == it->declared->modification;
            for (int j = 0; is_default && j < binding->count; j++) {
                mo_variable_at(c, it->value.cells[j].node)->default_equation =
                    at.into->count + j + 1;
            }
            mo_equate(&at, it->value, *binding);
        }
    }
}

static void add_sections(mo_compiler *c, const mo_scope *instance, bool connections)
{
    for (int i = 0; i < instance->parts.count; i++) {
        const mo_class *part = instance->parts.items[i]->definition;
        for (int j = 0; j < part->sections.count; j++) {
            const mo_section *section = &part->sections.items[j];
            mo_context at = mo_context_of(c, instance->parts.items[i]);
            at.initial = section->initial;
            at.into = section->initial ? &c->flat.initial : at.into;
            if (!section->algorithm) {
                mo_add_equations(&at, section->clauses, connections);
            } else if (!connections) {
                mo_add_algorithm(&at, section);
            }
        }
    }
}

// The members of a bus are known only from the connections of all the rest.
static void visit_all(mo_compiler *c)
{
    mo_front *front = c->front;
    front->is_surveying = true;
    visit(c, front->model);
    for (front->buses_grew = front->buses.count > 0; front->buses_grew;) {
        front->buses_grew = false;
        for (int i = 0; i < front->instances.count; i++) {
            add_sections(c, front->instances.items[i], true);
        }
    }
    front->is_surveying = false;
    for (int i = 0; i < front->buses.count; i++) {
        visit(c, front->buses.items[i]);
    }
}

// LunCoSim's models write `input Real u = 0` for a default, which an equation may override.
static void drop_overridden_defaults(mo_compiler *c)
{
    mo_equations *all = &c->flat.equations;
    int surplus = all->count;
    for (int i = 0; i < c->flat.variables.count; i++) {
        surplus -=
            c->flat.variables.items[i]->role == MO_UNKNOWN && !c->flat.variables.items[i]->integral;
    }

    bool *dropped = MO_NEW(c, bool, all->count);
    for (int i = 0; surplus > 0 && i < 2 * all->count; i++) {
        const mo_equation *it = &all->items[i % all->count];
        const mo_variable *input = mo_variable_at(c, i < all->count ? it->left : it->right);
        int own = input ? input->default_equation - 1 : -1;
        if (own >= 0 && !dropped[own] && !sst_starts_with(it->owner, all->items[own].owner)) {
            dropped[own] = true;
            surplus--;
            c->where = c->flat.where;
            mo_note(
                c, &mo_rule_dialect,
                "equations in %s override the values that its components declare for their inputs",
                c->flat.name);
        }
    }

    int kept = 0;
    for (int i = 0; i < all->count; i++) {
        all->items[kept] = all->items[i];
        kept += !dropped[i];
    }
    all->count = kept;
}

// Only now is it known which variables are discrete, and so what `fixed` fixes.
static void add_fixed_starts(mo_compiler *c)
{
    for (int i = 0; i < c->flat.variables.count; i++) {
        mo_variable *it = c->flat.variables.items[i];
        c->where = it->where;
        if (it->role == MO_UNKNOWN && it->kind == MO_REAL && it->discrete && !it->assigned) {
            mo_fail(c, &mo_rule_declaration, "'%s' is a discrete Real, so a `when` must assign it",
                    it->name);
        }
        if (it->role == MO_UNKNOWN && it->fixed) {
            mo_node *fixed = it->discrete || it->assigned ? mo_previous_of(c, it)->node : it->node;
            MO_ADD(c, &c->flat.initial,
                   (mo_equation){.left = fixed,
                                 .right = it->start,
                                 .where = it->where,
                                 .owner = "",
                                 .kind = it->kind});
        }
    }
}

static void read_experiment(mo_compiler *c, const mo_modification *annotation)
{
    sst_experiment *it = &c->flat.experiment;
    it->stop = NAN;
    const struct {
        const char *name;
        double *value;
    } fields[] = {{"StartTime", &it->start},
                  {"StopTime", &it->stop},
                  {"Interval", &it->interval},
                  {"Tolerance", &it->tolerance}};
    mo_context at = mo_context_of(c, c->front->model);
    for (int i = 0; annotation && i < annotation->inner.count; i++) {
        const mo_modification *entry = annotation->inner.items[i];
        sst_suggestion nearest = {.wanted = entry->name};
        for (size_t j = 0; j < SST_COUNT(fields); j++) {
            sst_suggest(&nearest, fields[j].name);
        }

        // Other names are those of other tools' solvers.
        if (nearest.best && !sst_equal(nearest.best, entry->name)) {
            c->where = entry->where;
            mo_fail(c, &mo_rule_name, "an experiment has no '%s'%s", entry->name,
                    sst_suggestion_text(&nearest).text);
        }

        for (size_t j = 0; entry->value && j < SST_COUNT(fields); j++) {
            if (sst_equal(entry->name, fields[j].name)) {
                const mo_node *value =
                    mo_need(c, mo_evaluate(&at, entry->value), MO_REAL, entry->name);
                if (!mo_is_number(value) || !isfinite(value->number) ||
                    (j > 1 && value->number < 0)) {
                    mo_fail(c, &mo_rule_type, "this is no value for %s", entry->name);
                }
                *fields[j].value = value->number;
            }
        }
    }

    if (it->stop < it->start) {
        mo_fail(c, &mo_rule_type, "the experiment's StopTime, %g, is before its StartTime, %g",
                it->stop, it->start);
    }
}

static const char *full_name(mo_compiler *c, const mo_member *model)
{
    const char *name = model->name;
    const mo_scope *scope = model->home->self;
    for (; scope->owner; scope = scope->owner->home->self) {
        name = mo_format(c, "%s.%s", scope->owner->name, name);
    }
    const mo_path *within = &c->front->main->within;
    return scope == c->front->file && within->parts.count
               ? mo_format(c, "%s.%s", mo_path_text(c, within), name)
               : name;
}

void mo_flatten(mo_compiler *c, mo_member *model)
{
    mo_front *front = c->front;
    for (size_t i = 0; i < front->options->setting_count; i++) {
        const sst_model_setting *it = &front->options->settings[i];
        sst_name name = mo_name(c, it->name);
        sst_map_at(&c->table, SST_KEY(front->options), SST_KEY(name))->constant = it;
    }

    const mo_type *type = mo_type_of(c, model);
    c->flat.name = model->name;
    c->flat.full_name = full_name(c, model);
    c->where = c->flat.where = model->element->where;
    if (type->restriction > MO_A_BLOCK || type->partial || type->definition->kind != MO_RECORD) {
        mo_fail(c, &mo_rule_class, "%s is a %s%s, which cannot be simulated", model->name,
                type->partial ? "partial " : "", mo_restriction_words[type->restriction]);
    }

    front->model = mo_instantiate(
        c, type, type->modifiers,
        (mo_scope){.name = "", .prefixes.variability = MO_CONTINUOUS, .exposed = true});
    visit_all(c);
    for (int i = 0; i < front->instances.count; i++) {
        add_sections(c, front->instances.items[i], true);
    }

    mo_close_connections(c);
    mo_close_forest(c);
    for (int i = 0; i < front->instances.count; i++) {
        add_bindings(c, front->instances.items[i]);
        add_sections(c, front->instances.items[i], false);
    }

    drop_overridden_defaults(c);
    add_fixed_starts(c);
    const mo_modification *own = model->element->definition->experiment;
    read_experiment(c, own ? own : type->definition->experiment);
}

// The class in the file that has the file's name, or else its only model.
static mo_member *own_model(mo_compiler *c)
{
    const mo_scope *file = c->front->file;
    const char *name = sst_file_name(c->front->options->file);
    mo_member *found = NULL;
    int models = 0;
    for (int i = 0; i < file->members.count; i++) {
        mo_member *it = file->members.items[i];
        const mo_class *definition = it->declared->definition;
        size_t length = strlen(it->name);
        if (file->members.count == 1 ||
            (strncmp(name, it->name, length) == 0 && name[length] == '.')) {
            return it;
        }
        if (definition->restriction <= MO_A_BLOCK && !definition->partial) {
            found = it;
            models++;
        }
    }

    if (models != 1) {
        mo_fail(c, &mo_rule_class, "the file has %d models, and none has its name", models);
    }
    return found;
}

mo_member *mo_choose_model(mo_compiler *c, const char *class_name)
{
    c->where = (sst_location){c->sources.items[1], 0};
    if (!class_name) {
        return own_model(c);
    }

    mo_path path = {.where = c->where};
    for (const char *at = class_name;; at++) {
        const char *quote = *at == '\'' ? strchr(at + 1, '\'') : NULL;
        size_t length = quote ? (size_t)(quote + 1 - at) : strcspn(at, ".");
        MO_ADD(c, &path.parts, (mo_part){.name = sst_intern_text(c->names, at, length)});
        at += length;
        if (!*at) {
            break;
        }
    }

    // The name may leave out that of the file's one package.
    mo_scope *scope = c->front->file;
    if (!mo_look_up(c, scope, path.parts.items[0].name) && scope->members.count == 1) {
        scope = mo_package(c, scope->members.items[0]);
    }
    return mo_find_class(c, scope, &path);
}
