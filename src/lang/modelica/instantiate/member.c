// The size and the value of a component: numbers, variables, instances, or a call's storage.
#include "lang/modelica/front.h"

const mo_value *mo_binding_of(mo_compiler *c, mo_member *member)
{
    const mo_type *type = mo_type_of(c, member);
    if (member->binding) {
        return member->binding;
    }
    const mo_modifier *modifier = mo_binding_modifier(type->modifiers);
    if (!modifier) {
        return NULL;
    }

    mo_descend(c);
    mo_value *value = MO_NEW(c, mo_value, 1);
    *value = mo_modifier_value(c, modifier, type->extents.count);
    member->binding = value;
    c->where = modifier->syntax->value->where;
    mo_ascend(c);
    return value;
}

static const mo_modifier *attribute_modifier(mo_compiler *c, mo_member *member, const char *name)
{
    sst_name known = sst_intern_find(c->names, name);
    if (!known) {
        return NULL;
    }
    mo_modifiers modifiers = mo_modifiers_for(c, member->type.modifiers, known, false);
    mo_check_finals(c, modifiers, known);
    return mo_binding_modifier(modifiers);
}

mo_value mo_attribute(mo_compiler *c, mo_member *member, const char *name, mo_kind kind)
{
    const mo_modifier *modifier = attribute_modifier(c, member, name);
    mo_value whole = member->value;
    if (!modifier || !whole.count) {
        return (mo_value){0};
    }

    // With `each`, or with fewer dimensions, one value serves several elements.
    mo_value value = mo_modifier_value(c, modifier, modifier->syntax->each ? 0 : whole.rank);
    mo_value wanted = value.rank < whole.rank ? mo_part_at(whole, value.rank, 0) : whole;
    bool has_own_type = kind == whole.kind && !sst_equal(name, "stateSelect");
    wanted.enumeration = has_own_type ? whole.enumeration : value.enumeration;
    wanted.kind = kind;
    c->where = modifier->syntax->where;
    mo_require_fit(c, value, wanted, name);
    return value;
}

// The size that `:` stands for: that of the binding, or else of the start value.
static int open_size(mo_compiler *c, mo_member *member, int axis)
{
    int rank = member->type.extents.count;
    const mo_value *binding = mo_binding_of(c, member);
    const mo_modifier *start = binding ? NULL : attribute_modifier(c, member, "start");
    if (!binding && member->home->instance->caller) {
        return 0; // A function's variable takes the size of what is assigned to it.
    }

    mo_value value = {0};
    if (binding) {
        value = *binding;
    } else if (start) {
        value = mo_modifier_value(c, start, rank);
    }

    if (value.rank != rank || !value.dimensions) {
        c->where = member->element->where;
        mo_fail(c, &mo_rule_type, "'%s' needs a value with %d dimensions, to give it a size",
                member->name, rank);
    }
    return value.dimensions[axis].size;
}

static mo_dimension dimension_of(mo_compiler *c, mo_member *member, int axis)
{
    mo_extent extent = member->type.extents.items[axis];
    if (extent.size->form == MO_COLON) {
        return (mo_dimension){.size = open_size(c, member, axis)};
    }

    mo_context context = mo_context_of(c, extent.scope);
    mo_value size = mo_evaluate(&context, extent.size);
    if (size.rank == 1 && mo_names_class(&context, extent.size)) {
        return size.dimensions[0]; // Boolean or an enumeration, as in x[Boolean].
    }

    int known = mo_require_known(c, size, MO_INTEGER, "the size of an array");
    if (known < 0) {
        mo_fail(c, &mo_rule_type, "'%s' cannot have a size of %d", member->name, known);
    }
    return (mo_dimension){.size = known};
}

const mo_value *mo_size_of(mo_compiler *c, mo_member *member)
{
    if (member->sized == MO_BUSY && mo_binding_of(c, member)) {
        return member->binding; // As in A[:, size(A, 1)].
    }

    sst_location where = c->where;
    const mo_type *type = mo_type_of(c, member);
    if (mo_begin(c, &member->sized, member, "size")) {
        mo_dimension *dimensions = MO_NEW(c, mo_dimension, type->extents.count);
        for (int i = 0; i < type->extents.count; i++) {
            dimensions[i] = dimension_of(c, member, i);
        }

        mo_value like = {.kind = type->restriction == MO_A_FUNCTION ? MO_FUNCTION
                                                                    : type->definition->kind};
        like.enumeration = like.kind == MO_ENUM ? type->definition : NULL;
        member->value = mo_array(c, like, type->extents.count, dimensions);
        member->sized = MO_DONE;
        mo_ascend(c);
        c->where = where;
    }
    return &member->value;
}

bool mo_is_present(mo_compiler *c, mo_member *member)
{
    const mo_expression *condition = member->declared->condition;
    if (condition && mo_begin(c, &member->tested, member, "condition")) {
        mo_context context = mo_context_of(c, member->home);
        member->absent = !mo_require_known(c, mo_evaluate(&context, condition), MO_BOOLEAN,
                                           "the condition of a component");
        member->tested = MO_DONE;
        mo_ascend(c);
    }
    return !member->absent;
}

const char *mo_element_name(mo_compiler *c, const mo_member *member, int element)
{
    const mo_value *array = &member->value;
    sst_text *text = &c->scratch;
    text->count = 0;
    sst_text_add(text, member->home->instance->name);
    sst_text_add(text, member->name);

    // The subscripts, as in a[2,1].
    for (int i = 0, stride = array->count; i < array->rank; i++) {
        const mo_dimension *dimension = &array->dimensions[i];
        stride /= dimension->size;
        int position = element / stride % dimension->size;
        sst_text_add(text, i ? "," : "[");
        if (dimension->enumeration) {
            sst_text_format(text, "%s.%s", dimension->enumeration->name,
                            dimension->enumeration->literals.items[position]);
        } else if (dimension->boolean) {
            sst_text_add(text, position ? "true" : "false");
        } else {
            sst_text_format(text, "%d", position + 1);
        }
    }
    sst_text_add(text, array->rank ? "]" : "");
    return memcpy(MO_NEW(c, char, text->count + 1), text->items, text->count);
}

static void make_instances(mo_compiler *c, mo_member *member)
{
    const mo_type *type = &member->type;
    mo_scope *owner = member->home->instance;
    mo_scope like = {.parent = owner,
                     .prefixes = type->prefixes,
                     .hidden = owner->hidden || member->is_protected,
                     .in_connector = owner->in_connector || type->restriction == MO_A_CONNECTOR,
                     .caller = owner->caller};
    like.exposed = owner->exposed && !like.hidden && !type->definition->expandable &&
                   (like.in_connector || type->restriction == MO_A_RECORD);

    for (int i = 0; i < member->value.count; i++) {
        mo_modifiers modifiers = {0};
        mo_add_modifiers(c, &modifiers, type->modifiers);

        // Each element of an array takes its own part of the modifiers.
        for (int j = 0; member->value.rank && j < modifiers.count; j++) {
            mo_route *route = MO_NEW(c, mo_route, 1);
            *route = (mo_route){
                .before = modifiers.items[j].route, .array = &member->value, .element = i};
            modifiers.items[j].route = route;
        }
        like.name = owner->caller ? "" : mo_format(c, "%s.", mo_element_name(c, member, i));
        member->value.cells[i].record = mo_instantiate(c, type, modifiers, like);
    }
}

static mo_variable *make_variable(mo_compiler *c, mo_member *member, int element, bool discrete)
{
    c->where = member->element->where;
    mo_variable *variable =
        mo_new_variable(c, mo_element_name(c, member, element), member->value.kind, discrete);
    variable->flow = member->type.prefixes.flow && (member->home->instance->in_connector ||
                                                    member->type.restriction == MO_A_CONNECTOR);
    variable->is_signal = member->type.prefixes.causality != MO_ACAUSAL;
    variable->is_on_bus = member->home->instance->definition->expandable;
    member->value.cells[element].node = variable->node;
    return variable;
}

static mo_node *default_value(const mo_compiler *c, mo_kind kind)
{
    return kind == MO_ENUM ? c->graph.one : c->graph.zero;
}

static bool can_hold(const mo_value *type, double value)
{
    bool is_whole = value == floor(value);
    switch (type->kind) {
    case MO_REAL:
        return isfinite(value);
    case MO_INTEGER:
        return is_whole;
    case MO_BOOLEAN:
        return value == 0 || value == 1;
    case MO_ENUM:
        return is_whole && value >= 1 && value <= type->enumeration->literals.count;
    default:
        return false;
    }
}

// The value that the options give a parameter; NULL where they give none.
static mo_node *setting_of(mo_compiler *c, const mo_member *member, int element)
{
    if (!c->front->options->setting_count) {
        return NULL;
    }

    sst_name name = mo_name(c, mo_element_name(c, member, element));
    const sst_model_setting *setting =
        sst_map_get(&c->table, SST_KEY(c->front->options), SST_KEY(name)).constant;
    if (!setting) {
        return NULL;
    }

    const mo_value *type = &member->value;
    bool fits = can_hold(type, setting->value);
    c->where = member->element->where;
    if (!fits || !mo_is_settable(member)) {
        mo_fail(c, &mo_rule_setting, "'%s' cannot be set to %g, since it is %s", name,
                setting->value,
                fits ? "constant, final or protected" : mo_describe(c, mo_element_at(*type, 0)));
    }
    return mo_number(c, setting->value);
}

bool mo_is_settable(const mo_member *member)
{
    const mo_modifier *deciding = mo_binding_modifier(member->type.modifiers);
    return member->type.prefixes.variability == MO_PARAMETER && !member->is_protected &&
           !member->home->instance->hidden && !member->element->final &&
           !(deciding && deciding->final);
}

// A parameter without a value takes its start value.
static mo_node *unbound_parameter(mo_compiler *c, mo_member *member, int element)
{
    mo_value start = mo_attribute(c, member, "start", member->value.kind);
    c->where = member->element->where;
    if (member->type.prefixes.variability == MO_CONSTANT) {
        mo_fail(c, &mo_rule_declaration, "the constant '%s' has no value", member->name);
    }
    if (!start.cells && c->front->options->depth == SST_MODEL_WHOLE) {
        mo_note(c, &mo_rule_no_value, "'%s' has no value, so it is 0", member->name);
    }
    return start.cells ? start.cells[element % start.count].node
                       : default_value(c, member->value.kind);
}

static void make_parameters(mo_compiler *c, mo_member *member)
{
    mo_value fixed = mo_attribute(c, member, "fixed", MO_BOOLEAN);
    for (int i = 0; i < member->value.count; i++) {
        // With fixed = false, the initial equations decide the parameter.
        if (fixed.cells && mo_is(fixed.cells[i % fixed.count].node, 0)) {
            mo_variable *variable = make_variable(c, member, i, true);
            variable->role = MO_FREE_PARAMETER;
            variable->node->variability = MO_PARAMETER;
            member->is_free = true;
            continue;
        }

        // A setting wins over the binding, and the binding over the start value.
        mo_node *value = setting_of(c, member, i);
        const mo_value *binding = value ? NULL : mo_binding_of(c, member);
        if (binding) {
            mo_require_fit(c, *binding, member->value, member->name);
            value = binding->cells[i].node;
        }
        if (!value) {
            value = unbound_parameter(c, member, i);
        }

        if (value->variability > MO_PARAMETER) {
            mo_fail(c, &mo_rule_type, "'%s' does not vary, but its value does", member->name);
        }
        if (mo_is_number(value) && isnan(value->number)) {
            mo_fail(c, &mo_rule_type, "the value of '%s' is not a number", member->name);
        }
        member->value.cells[i].node = value;
    }
}

// In a call, a member is storage for its present value, and not a variable.
static void make_storage(mo_compiler *c, mo_member *member)
{
    mo_value *value = &member->value;
    if (value->kind == MO_RECORD && !member->binding) {
        make_instances(c, member);
        return;
    }

    sst_location where = c->where;
    bool is_argument = member->binding != NULL;
    const mo_value *binding = mo_binding_of(c, member);
    if (binding) {
        if (is_argument) {
            c->where = member->home->instance->called_at;
        }
        mo_require_fit(c, *binding, *value, member->name);
        c->where = where;
    }

    for (int i = 0; i < value->count; i++) {
        value->cells[i] = binding ? binding->cells[i] : (mo_cell){default_value(c, value->kind)};
    }
}

const mo_value *mo_value_of(mo_compiler *c, mo_member *member)
{
    if (member->valued == MO_DONE) {
        return &member->value;
    }

    sst_location where = c->where;
    if (member->sized == MO_BUSY) {
        mo_begin(c, &member->sized, member, "size"); // Fails: the size depends on itself.
    }

    mo_size_of(c, member);
    if (mo_begin(c, &member->valued, member, "value")) {
        mo_variability variability = member->type.prefixes.variability;
        if (member->home->instance->caller) {
            make_storage(c, member);
        } else if (member->value.kind == MO_RECORD) {
            make_instances(c, member);
        } else if (variability <= MO_PARAMETER) {
            make_parameters(c, member);
        } else {
            for (int i = 0; i < member->value.count; i++) {
                make_variable(c, member, i, variability == MO_DISCRETE);
            }
        }
        member->valued = MO_DONE;
        mo_ascend(c);
    }
    c->where = where;
    return &member->value;
}
