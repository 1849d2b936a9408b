// Visits every component of the model, and gathers its variables, ports and equations.
#include "lang/modelica/front.h"

// How far a variable may pass its `min` or `max` without a warning.
static const double bound_tolerance = 1e-6;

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
        const mo_modifier *modifier = &member->type.modifiers.items[i];
        for (int j = 0; !modifier->projected && j < modifier->syntax->inner.count; j++) {
            const mo_modification *attribute = modifier->syntax->inner.items[j];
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
        mo_variable *variable = mo_variable_at(c, member->value.cells[i].node);
        if (!variable) {
            continue;
        }

        variable->has_start = start.cells != NULL;
        if (start.cells) {
            variable->start = cell_of(start, i);
        }
        variable->fixed = fixed.cells && mo_is(cell_of(fixed, i), 1);

        const mo_node *scale = cell_of(nominal, i);
        variable->nominal =
            scale && mo_is_number(scale) && isnormal(scale->number) ? fabs(scale->number) : 1;

        const mo_node *choice = cell_of(select, i);
        variable->state_select = MO_DEFAULT;
        if (choice && mo_is_number(choice)) {
            variable->state_select = (int)fmin(fmax(choice->number, MO_NEVER), MO_ALWAYS);
        }
    }
}

// Leaving its `min` or `max` is worth a warning, as in other tools, but does not stop a model.
static void watch_bounds(mo_compiler *c, mo_member *member)
{
    mo_context context = mo_context_of(c, member->home);
    for (int upper = 0; upper < 2; upper++) {
        const char *name = upper ? "max" : "min";
        mo_value bound = mo_attribute(c, member, name, member->value.kind);
        for (int i = 0; bound.cells && i < member->value.count; i++) {
            mo_node *value = member->value.cells[i].node;
            mo_node *limit = cell_of(bound, i);
            mo_node *excess =
                upper ? mo_binary(c, MO_MINUS, value, limit) : mo_binary(c, MO_MINUS, limit, value);
            mo_node *holds = mo_binary(c, MO_AT_MOST, excess, mo_number(c, bound_tolerance));
            c->where = member->element->where;
            if (!mo_is(holds, 1)) {
                mo_assert(&context, holds,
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
    const mo_scope *owner = member->home->instance;
    if (!owner->exposed || member->is_protected || member->type.prefixes.causality != MO_INPUT ||
        member->type.prefixes.variability <= MO_PARAMETER) {
        return;
    }

    const mo_value *binding = mo_binding_of(c, member);
    if (binding) {
        mo_require_fit(c, *binding, member->value, member->name);
    }

    // With a binding that varies, the input is an ordinary unknown.
    for (int i = 0; binding && i < binding->count; i++) {
        if (!mo_is_number(binding->cells[i].node)) {
            return;
        }
    }

    for (int i = 0; i < member->value.count; i++) {
        mo_variable *variable = mo_variable_at(c, member->value.cells[i].node);
        variable->role = MO_GIVEN;
        if (binding) {
            variable->start = binding->cells[i].node;
        }
    }
    member->is_given = true;
}

static void add_ports(mo_compiler *c, mo_member *member)
{
    mo_prefixes prefixes = member->type.prefixes;
    const mo_scope *owner = member->home->instance;
    bool is_parameter = prefixes.variability <= MO_PARAMETER && !member->is_free;
    if (owner->hidden || member->is_protected || member->value.kind == MO_STRING ||
        (is_parameter && !mo_is_settable(member))) {
        return;
    }

    mo_value unit = mo_attribute(c, member, "unit", MO_STRING);
    sst_model_role role = SST_MODEL_LOCAL;
    if (member->is_given) {
        role = SST_MODEL_INPUT;
    } else if (is_parameter) {
        role = SST_MODEL_PARAMETER;
    } else if (prefixes.causality == MO_OUTPUT && owner->exposed) {
        role = SST_MODEL_OUTPUT;
    }

    for (int i = 0; i < member->value.count; i++) {
        mo_node *node = member->value.cells[i].node;
        const mo_variable *variable = is_parameter ? NULL : mo_variable_at(c, node);
        const char *name = variable ? variable->name : mo_element_name(c, member, i);
        sst_model_port port = {.name = name,
                               .unit = unit.cells ? mo_string_at(c, cell_of(unit, i)->number) : "",
                               .role = role,
                               .is_whole = member->value.kind != MO_REAL,
                               .is_boolean = member->value.kind == MO_BOOLEAN,
                               .is_literal = member->value.kind == MO_ENUM};
        MO_ADD(c, &c->flat.ports, port);
        MO_ADD(c, &c->flat.port_nodes, node);
    }
}

// Finds the flow and stream variables of a connector, and of the records in it.
static void gather_flows(mo_compiler *c, const mo_scope *connector, mo_variables *flows,
                         mo_variables *streams)
{
    for (int i = 0; i < connector->members.count; i++) {
        const mo_member *member = connector->members.items[i];
        if (!member->valued || !(member->type.prefixes.flow || member->type.prefixes.stream)) {
            continue;
        }

        for (int j = 0; j < member->value.count; j++) {
            if (member->value.kind == MO_RECORD) {
                gather_flows(c, member->value.cells[j].record, flows, streams);
                continue;
            }
            mo_variable *variable = mo_variable_at(c, member->value.cells[j].node);
            if (variable) {
                MO_ADD(c, member->type.prefixes.flow ? flows : streams, variable);
            }
        }
    }
}

// Each stream variable of a connector goes with its one flow variable.
static void pair_streams(mo_compiler *c, const mo_scope *connector)
{
    mo_variables flows = {0};
    mo_variables streams = {0};
    gather_flows(c, connector, &flows, &streams);
    for (int i = 0; i < streams.count; i++) {
        if (flows.count != 1) {
            c->where = streams.items[i]->where;
            mo_fail(c, &mo_rule_declaration, "a connector with a stream needs exactly one flow");
        }
        streams.items[i]->paired_flow = flows.items[0];
    }
}

static bool is_own_component(mo_compiler *c, mo_member *member)
{
    return mo_is_component(member) && (!member->declared->outer || member->declared->inner) &&
           mo_is_present(c, member) &&
           (!member->home->instance->definition->expandable || mo_is_on_bus(c, member));
}

// Makes the variables and ports of an instance, and of all instances in it.
static void visit_instance(mo_compiler *c, mo_scope *instance)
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
            visit_instance(c, value->cells[j].record);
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
    mo_ascend(c);
}

// Adds the equation x = value for each declaration `Real x = value`.
static void add_bindings(mo_compiler *c, mo_scope *instance)
{
    for (int i = 0; i < instance->members.count; i++) {
        mo_member *member = instance->members.items[i];
        if (!is_own_component(c, member) || member->value.kind == MO_RECORD || member->is_given ||
            (member->type.prefixes.variability <= MO_PARAMETER && !member->is_free)) {
            continue;
        }

        const mo_value *binding = mo_binding_of(c, member);
        if (!binding) {
            continue;
        }

        mo_context context = mo_context_of(c, instance);
        if (member->is_free) {
            context.into = &c->flat.initial;
        }
        const mo_modification *written = mo_binding_modifier(member->type.modifiers)->syntax;
        c->where = written->value->where;
        mo_require_fit(c, *binding, member->value, member->name);

        // The value that an input declares for itself may be overridden later.
        bool is_default = member->type.prefixes.causality == MO_INPUT && !member->is_free &&
                          written == member->declared->modification;
        for (int j = 0; is_default && j < binding->count; j++) {
            mo_variable_at(c, member->value.cells[j].node)->default_equation =
                context.into->count + j + 1;
        }
        mo_equate(&context, member->value, *binding);
    }
}

static void add_sections(mo_compiler *c, const mo_scope *instance, bool connections)
{
    for (int i = 0; i < instance->parts.count; i++) {
        const mo_class *part = instance->parts.items[i]->definition;
        for (int j = 0; j < part->sections.count; j++) {
            const mo_section *section = &part->sections.items[j];
            mo_context context = mo_context_of(c, instance->parts.items[i]);
            context.initial = section->initial;
            if (section->initial) {
                context.into = &c->flat.initial;
            }
            if (!section->algorithm) {
                mo_add_equations(&context, section->clauses, connections);
            } else if (!connections) {
                mo_add_algorithm(&context, section);
            }
        }
    }
}

// The members of a bus are known only from the connections of all the rest.
static void visit_all(mo_compiler *c)
{
    mo_front *front = c->front;
    front->is_surveying = true;
    visit_instance(c, front->model);
    front->buses_grew = front->buses.count > 0;
    while (front->buses_grew) {
        front->buses_grew = false;
        for (int i = 0; i < front->instances.count; i++) {
            add_sections(c, front->instances.items[i], true);
        }
    }

    front->is_surveying = false;
    for (int i = 0; i < front->buses.count; i++) {
        visit_instance(c, front->buses.items[i]);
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

    // Look at all left sides, and then at all right sides, for an input that is set from outside.
    bool *dropped = MO_NEW(c, bool, all->count);
    for (int i = 0; surplus > 0 && i < 2 * all->count; i++) {
        const mo_equation *equation = &all->items[i % all->count];
        const mo_variable *input =
            mo_variable_at(c, i < all->count ? equation->left : equation->right);
        int own = input ? input->default_equation - 1 : -1;
        if (own >= 0 && !dropped[own] && !sst_starts_with(equation->owner, all->items[own].owner)) {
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

// Adds x = start, or pre(x) = start for a discrete x, wherever `fixed` is true. Only now is it
// known which variables are discrete.
static void add_fixed_starts(mo_compiler *c)
{
    for (int i = 0; i < c->flat.variables.count; i++) {
        mo_variable *variable = c->flat.variables.items[i];
        c->where = variable->where;
        if (variable->role == MO_UNKNOWN && variable->kind == MO_REAL && variable->discrete &&
            !variable->assigned) {
            mo_fail(c, &mo_rule_declaration, "'%s' is a discrete Real, so a `when` must assign it",
                    variable->name);
        }

        if (variable->role == MO_UNKNOWN && variable->fixed) {
            mo_node *fixed =
                mo_changes_at_events(variable) ? mo_previous_of(c, variable)->node : variable->node;
            MO_ADD(c, &c->flat.initial,
                   (mo_equation){.left = fixed,
                                 .right = variable->start,
                                 .where = variable->where,
                                 .owner = "",
                                 .kind = variable->kind});
        }
    }
}

static void read_experiment(mo_compiler *c, const mo_modification *annotation)
{
    sst_experiment *experiment = &c->flat.experiment;
    experiment->stop = NAN;
    const struct {
        const char *name;
        double *value;
        bool may_be_negative;
    } fields[] = {{"StartTime", &experiment->start, true},
                  {"StopTime", &experiment->stop, true},
                  {"Interval", &experiment->interval, false},
                  {"Tolerance", &experiment->tolerance, false}};

    mo_context context = mo_context_of(c, c->front->model);
    for (int i = 0; annotation && i < annotation->inner.count; i++) {
        const mo_modification *entry = annotation->inner.items[i];
        sst_suggestion nearest = {.wanted = entry->name};
        for (size_t j = 0; j < SST_COUNT(fields); j++) {
            sst_suggest(&nearest, fields[j].name);
        }

        // A name close to a known one is a slip. Any other belongs to another tool's solver.
        if (nearest.best && !sst_equal(nearest.best, entry->name)) {
            c->where = entry->where;
            mo_fail(c, &mo_rule_name, "an experiment has no '%s'%s", entry->name,
                    sst_suggestion_text(&nearest).text);
        }

        for (size_t j = 0; entry->value && j < SST_COUNT(fields); j++) {
            if (sst_equal(entry->name, fields[j].name)) {
                const mo_node *value =
                    mo_require_scalar(c, mo_evaluate(&context, entry->value), MO_REAL, entry->name);
                if (!mo_is_number(value) || !isfinite(value->number) ||
                    (!fields[j].may_be_negative && value->number < 0)) {
                    mo_fail(c, &mo_rule_type, "this is no value for %s", entry->name);
                }
                *fields[j].value = value->number;
            }
        }
    }

    if (experiment->stop < experiment->start) {
        mo_fail(c, &mo_rule_type, "the experiment's StopTime, %g, is before its StartTime, %g",
                experiment->stop, experiment->start);
    }
}

static const char *full_name(mo_compiler *c, const mo_member *model)
{
    const char *name = model->name;
    const mo_scope *scope = model->home->instance;
    for (; scope->owner; scope = scope->owner->home->instance) {
        name = mo_format(c, "%s.%s", scope->owner->name, name);
    }

    const mo_path *within = &c->front->main->within;
    if (scope == c->front->file && within->parts.count) {
        return mo_format(c, "%s.%s", mo_path_text(c, within), name);
    }
    return name;
}

void mo_flatten(mo_compiler *c, mo_member *model)
{
    mo_front *front = c->front;

    // Index the settings by name, for the parameters to find.
    for (size_t i = 0; i < front->options->setting_count; i++) {
        const sst_model_setting *setting = &front->options->settings[i];
        sst_name name = mo_name(c, setting->name);
        sst_map_at(&c->table, SST_KEY(front->options), SST_KEY(name))->constant = setting;
    }

    const mo_type *type = mo_type_of(c, model);
    c->flat.name = model->name;
    c->flat.full_name = full_name(c, model);
    c->where = c->flat.where = model->element->where;
    if (!mo_is_model_like(type->restriction) || type->partial ||
        type->definition->kind != MO_RECORD) {
        mo_fail(c, &mo_rule_class, "%s is a %s%s, which cannot be simulated", model->name,
                type->partial ? "partial " : "", mo_restriction_words[type->restriction]);
    }

    // Variables.
    front->model = mo_instantiate(
        c, type, type->modifiers,
        (mo_scope){.name = "", .prefixes.variability = MO_CONTINUOUS, .exposed = true});
    visit_all(c);

    // Connections.
    for (int i = 0; i < front->instances.count; i++) {
        add_sections(c, front->instances.items[i], true);
    }
    mo_close_connections(c);
    mo_close_forest(c);

    // All other equations.
    for (int i = 0; i < front->instances.count; i++) {
        add_bindings(c, front->instances.items[i]);
        add_sections(c, front->instances.items[i], false);
    }

    drop_overridden_defaults(c);
    add_fixed_starts(c);
    const mo_modification *own = model->element->definition->experiment;
    read_experiment(c, own ? own : type->definition->experiment);
}
