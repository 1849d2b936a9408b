// The size and the value of a component: numbers, variables, instances, or a call's storage.
#include "lang/modelica/front.h"

const mo_value *mo_binding_of(mo_compiler *c, mo_member *member)
{
    const mo_type *type = mo_type_of(c, member);
    const mo_modifier *deciding = member->binding ? NULL : mo_deciding(type->modifiers);
    if (deciding) {
        mo_descend(c);
        mo_value *value = MO_NEW(c, mo_value, 1);
        *value = mo_modifier_value(c, deciding, type->extents.count);
        member->binding = value;
        c->where = deciding->syntax->value->where;
        c->depth--;
    }
    return member->binding;
}

static const mo_modifier *attribute_modifier(mo_compiler *c, mo_member *member, const char *name)
{
    sst_name known = sst_intern_find(c->names, name);
    if (!known) {
        return NULL;
    }
    mo_modifiers modifiers = mo_modifiers_for(c, member->type.modifiers, known, false);
    mo_check_finals(c, modifiers, known);
    return mo_deciding(modifiers);
}

mo_value mo_attribute(mo_compiler *c, mo_member *member, const char *name, mo_kind kind)
{
    const mo_modifier *it = attribute_modifier(c, member, name);
    mo_value whole = member->value;
    if (!it || !whole.count) {
        return (mo_value){0};
    }
    mo_value value = mo_modifier_value(c, it, it->syntax->each ? 0 : whole.rank);
    mo_value wanted = value.rank < whole.rank ? mo_part_at(whole, value.rank, 0) : whole;
    wanted.enumeration = kind == whole.kind && !sst_equal(name, "stateSelect") ? whole.enumeration
                                                                               : value.enumeration;
    wanted.kind = kind;
    c->where = it->syntax->where;
    mo_require_fit(c, value, wanted, name);
    return value;
}

// The size that `:` stands for.
static int open_size(mo_compiler *c, mo_member *member, int axis)
{
    int rank = member->type.extents.count;
    const mo_value *binding = mo_binding_of(c, member);
    const mo_modifier *start = binding ? NULL : attribute_modifier(c, member, "start");
    if (!binding && member->home->self->caller) {
        return 0; // It will take the size of what is assigned to it.
    }
    mo_value value = binding ? *binding : start ? mo_modifier_value(c, start, rank) : (mo_value){0};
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

    mo_context at = mo_context_of(c, extent.scope);
    mo_value size = mo_evaluate(&at, extent.size);
    if (size.rank == 1 && mo_names_class(&at, extent.size)) {
        return size.dimensions[0];
    }

    int known = mo_known(c, size, MO_INTEGER, "the size of an array");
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
        c->depth--;
        c->where = where;
    }
    return &member->value;
}

bool mo_is_present(mo_compiler *c, mo_member *member)
{
    const mo_expression *condition = member->declared->condition;
    if (condition && mo_begin(c, &member->tested, member, "condition")) {
        mo_context at = mo_context_of(c, member->home);
        member->absent =
            !mo_known(c, mo_evaluate(&at, condition), MO_BOOLEAN, "the condition of a component");
        member->tested = MO_DONE;
        c->depth--;
    }
    return !member->absent;
}

const char *mo_element_name(mo_compiler *c, const mo_member *member, int element)
{
    const mo_value *array = &member->value;
    sst_text *text = &c->scratch;
    text->count = 0;
    sst_text_add(text, member->home->self->name);
    sst_text_add(text, member->name);
    for (int i = 0, stride = array->count; i < array->rank; i++) {
        const mo_dimension *it = &array->dimensions[i];
        stride /= it->size;
        int position = element / stride % it->size;
        sst_text_add(text, i ? "," : "[");
        if (it->enumeration) {
            sst_text_format(text, "%s.%s", it->enumeration->name,
                            it->enumeration->literals.items[position]);
        } else if (it->boolean) {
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
    mo_scope *owner = member->home->self;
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
    mo_variable *it =
        mo_new_variable(c, mo_element_name(c, member, element), member->value.kind, discrete);
    it->flow = member->type.prefixes.flow &&
               (member->home->self->in_connector || member->type.restriction == MO_A_CONNECTOR);
    it->is_signal = member->type.prefixes.causality != MO_ACAUSAL;
    it->is_on_bus = member->home->self->definition->expandable;
    member->value.cells[element].node = it->node;
    return it;
}

static mo_node *default_value(const mo_compiler *c, mo_kind kind)
{
    return kind == MO_ENUM ? c->graph.one : c->graph.zero;
}

// The value that the caller of the compiler gave it; NULL where there is none.
static mo_node *setting_of(mo_compiler *c, const mo_member *member, int element)
{
    if (!c->front->options->setting_count) {
        return NULL;
    }

    sst_name name = mo_name(c, mo_element_name(c, member, element));
    const sst_model_setting *it =
        sst_map_get(&c->table, SST_KEY(c->front->options), SST_KEY(name)).constant;
    if (!it) {
        return NULL;
    }

    const mo_value *type = &member->value;
    bool whole = it->value == floor(it->value);
    bool fits = type->kind == MO_REAL      ? isfinite(it->value)
                : type->kind == MO_INTEGER ? whole
                : type->kind == MO_BOOLEAN ? it->value == 0 || it->value == 1
                                           : type->kind == MO_ENUM && whole && it->value >= 1 &&
                                                 it->value <= type->enumeration->literals.count;
    c->where = member->element->where;
    if (!fits || !mo_is_settable(member)) {
        mo_fail(c, &mo_rule_setting, "'%s' cannot be set to %g, since it is %s", name, it->value,
                fits ? "constant, final or protected" : mo_describe(c, mo_element_at(*type, 0)));
    }
    return mo_number(c, it->value);
}

bool mo_is_settable(const mo_member *member)
{
    const mo_modifier *deciding = mo_deciding(member->type.modifiers);
    return member->type.prefixes.variability == MO_PARAMETER && !member->is_protected &&
           !member->home->self->hidden && !member->element->final && !(deciding && deciding->final);
}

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
        if (fixed.cells && mo_is(fixed.cells[i % fixed.count].node, 0)) {
            mo_variable *it = make_variable(c, member, i, true);
            it->role = MO_FREE_PARAMETER;
            it->node->variability = MO_PARAMETER;
            member->is_free = true;
            continue;
        }

        mo_node *value = setting_of(c, member, i);
        const mo_value *binding = value ? NULL : mo_binding_of(c, member);
        if (binding) {
            mo_require_fit(c, *binding, member->value, member->name);
            value = binding->cells[i].node;
        }

        value = value ? value : unbound_parameter(c, member, i);
        if (value->variability > MO_PARAMETER) {
            mo_fail(c, &mo_rule_type, "'%s' does not vary, but its value does", member->name);
        }
        if (mo_is_number(value) && isnan(value->number)) {
            mo_fail(c, &mo_rule_type, "the value of '%s' is not a number", member->name);
        }
        member->value.cells[i].node = value;
    }
}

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
        c->where = is_argument ? member->home->self->called_at : c->where;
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
        mo_begin(c, &member->sized, member, "size");
    }

    mo_size_of(c, member);
    if (mo_begin(c, &member->valued, member, "value")) {
        mo_variability variability = member->type.prefixes.variability;
        if (member->home->self->caller) {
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
        c->depth--;
    }
    c->where = where;
    return &member->value;
}
