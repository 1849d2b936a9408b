// Assignments, and the equations that a model's algorithm amounts to (Modelica 3.6, 11.1.2).
#include "lang/modelica/flatten/frame.h"

void mo_store(mo_frame *frame, mo_node **slot, mo_node *value)
{
    if (frame->trials) {
        MO_ADD(frame->c, &frame->undo, (mo_write){slot, *slot});
    }
    *slot = value;
}

mo_node *mo_running(const mo_frame *frame)
{
    return mo_binary(frame->c, MO_AND, frame->unbroken, frame->unreturned);
}

// All values are read before any is stored, since the two sides may overlap.
typedef struct {
    const mo_context *at;
    const mo_frame *frame;
    const mo_path *path;
    mo_writes writes;
} assignment;

static void assign_member(assignment *it, mo_member *member, int part, mo_value value,
                          mo_node *condition);

static bool is_open(const mo_member *member)
{
    for (int i = 0; i < member->type.extents.count; i++) {
        if (member->type.extents.items[i].size->form == MO_COLON) {
            return member->home->self->caller != NULL;
        }
    }
    return false;
}

static void assign_cell(assignment *it, mo_member *member, int element, int part, mo_value value,
                        mo_node *condition)
{
    mo_compiler *c = it->at->c;
    mo_cell *cell = &member->value.cells[element];
    if (part + 1 < it->path->parts.count) {
        assign_member(it, mo_field(c, cell->record, it->path->parts.items[part + 1].name), part + 1,
                      value, condition);
    } else if (member->value.kind != MO_RECORD) {
        MO_ADD(c, &it->writes,
               (mo_write){&cell->node, mo_select(c, condition, value.cells[0].node, cell->node)});
    } else {
        for (int i = 0; i < cell->record->members.count; i++) {
            mo_member *field = cell->record->members.items[i];
            if (mo_is_component(field) && (cell->record->caller || field->variables)) {
                assign_member(it, field, it->path->parts.count,
                              mo_read(it->at, mo_field(c, value.cells[0].record, field->name)),
                              condition);
            }
        }
    }
}

static void assign_member(assignment *it, mo_member *member, int part, mo_value value,
                          mo_node *condition)
{
    mo_compiler *c = it->at->c;
    mo_descend(c);
    mo_value *whole = &member->value;
    mo_read(it->at, member);
    bool is_last = part + 1 >= it->path->parts.count;
    mo_expressions subscripts =
        part < it->path->parts.count ? it->path->parts.items[part].subscripts : (mo_expressions){0};
    if (is_last && !subscripts.count && is_open(member) && !mo_same_shape(value, *whole) &&
        value.rank == whole->rank && mo_converts(value, *whole)) {
        if (it->frame->trials || !mo_is(condition, 1) || whole->kind == MO_RECORD) {
            mo_unsupported(
                c, "an array whose size depends on a variable, or a growing array of records");
        }
        *whole = mo_array(c, *whole, value.rank, value.dimensions);
    }

    mo_value offsets = mo_selection(it->at, *whole, subscripts);
    mo_value wanted = offsets;
    wanted.kind = whole->kind;
    wanted.enumeration = whole->enumeration;
    wanted.cells = whole->cells;
    mo_value leading = value;
    leading.rank = SST_MIN(value.rank, offsets.rank);
    if (is_last) {
        mo_require_fit(c, value, wanted, member->name);
    } else if (whole->kind != MO_RECORD || !mo_same_shape(leading, offsets)) {
        mo_fail(c, &mo_rule_type, "%s does not fit into this part of '%s'", mo_describe(c, value),
                member->name);
    }

    for (int i = 0; i < offsets.count; i++) {
        mo_node *offset = offsets.cells[i].node;
        mo_value piece = mo_part_at(value, value.rank - offsets.rank, i);
        if (mo_is_number(offset) && offset->number >= 0 && offset->number < whole->count) {
            assign_cell(it, member, (int)offset->number, part, piece, condition);
        }
        for (int j = 0; !mo_is_number(offset) && j < whole->count; j++) {
            mo_node *chosen = mo_binary(c, MO_EQUAL, offset, mo_number(c, j));
            assign_cell(it, member, j, part, piece, mo_binary(c, MO_AND, condition, chosen));
        }
    }
    c->depth--;
}

static mo_member *target_member(const mo_context *at, const mo_expression *target)
{
    mo_compiler *c = at->c;
    c->where = target->where;
    if (target->form != MO_REFERENCE) {
        mo_fail(c, &mo_rule_equation, "only a variable can be assigned");
    }

    sst_name name = target->path.parts.items[0].name;
    mo_member *member = mo_look_up(c, at->scope, name);
    bool is_index = false;
    for (const mo_index *index = at->indices; index; index = index->outer) {
        is_index |= index->name == name;
    }

    if (!member && !is_index) {
        mo_unknown(c, at->scope, name);
    }
    mo_prefixes prefixes = is_index ? (mo_prefixes){0} : member->declared->prefixes;
    if (is_index || !mo_is_component(member) || prefixes.variability == MO_CONSTANT ||
        (at->scope->self->caller &&
         (prefixes.causality == MO_INPUT || mo_type_of(c, member)->restriction == MO_A_FUNCTION))) {
        mo_fail(c, &mo_rule_equation,
                "'%s' is an input, a constant, a class or an index, and cannot be assigned", name);
    }
    return member;
}

void mo_assign(const mo_context *at, mo_frame *frame, const mo_expression *target, mo_value value)
{
    assignment it = {.at = at, .frame = frame, .path = &target->path};
    assign_member(&it, target_member(at, target), 0, value, mo_running(frame));
    for (int i = 0; i < it.writes.count; i++) {
        mo_store(frame, it.writes.items[i].slot, it.writes.items[i].value);
    }
}

// The members that an algorithm assigns: each as a whole, whatever its subscripts.
typedef struct {
    const mo_context *at;
    MO_LIST(mo_member *) members;
    bool in_when;
} outputs;

static void find_in_member(outputs *found, mo_member *member, const mo_path *path, int part)
{
    mo_compiler *c = found->at->c;
    mo_descend(c);
    mo_value value = mo_read(found->at, member);
    bool is_named = part < path->parts.count;
    for (int i = 0; value.kind == MO_RECORD && i < value.count; i++) {
        mo_scope *record = value.cells[i].record;
        if (part + 1 < path->parts.count) {
            find_in_member(found, mo_field(c, record, path->parts.items[part + 1].name), path,
                           part + 1);
        }

        for (int j = 0; part + 1 >= path->parts.count && j < record->members.count; j++) {
            if (mo_is_component(record->members.items[j])) {
                find_in_member(found, record->members.items[j], path, path->parts.count);
            }
        }
    }

    c->depth--;
    if (value.kind == MO_RECORD) {
        return;
    }

    bool varies =
        member->type.prefixes.variability > MO_PARAMETER || (member->is_free && found->at->initial);
    for (int i = 0; i < value.count; i++) {
        mo_variable *it =
            varies
                ? mo_variable_at(c, (member->variables ? member->variables : value.cells)[i].node)
                : NULL;
        if (!it && !is_named) {
            return;
        }
        if (!it || it->role == MO_GIVEN) {
            mo_fail(c, &mo_rule_equation, "'%s' is a parameter or an input, and cannot be assigned",
                    member->name);
        }
        it->assigned |= found->in_when;
    }

    if (!member->variables) {
        member->variables = mo_snapshot(c, value).cells;
        MO_ADD(c, &found->members, member);
    }
}

static void find_outputs(outputs *found, mo_clauses clauses)
{
    for (int i = 0; i < clauses.count; i++) {
        const mo_clause *it = &clauses.items[i];
        bool several = it->form == MO_ASSIGN && it->left->form == MO_TUPLE;
        for (int j = 0; it->form == MO_ASSIGN && j < (several ? it->left->items.count : 1); j++) {
            const mo_expression *target = several ? it->left->items.items[j] : it->left;
            if (target) {
                find_in_member(found, target_member(found->at, target), &target->path, 0);
            }
        }

        bool was_in_when = found->in_when;
        found->in_when |= it->form == MO_WHEN;
        for (int j = 0; j < it->branches.count; j++) {
            find_outputs(found, it->branches.items[j].body);
        }
        found->in_when = was_in_when;
    }
}

// A discrete variable begins with its last value, and any other with its start value.
void mo_add_algorithm(const mo_context *at, const mo_section *section)
{
    mo_compiler *c = at->c;
    outputs found = {.at = at};
    find_outputs(&found, section->clauses);
    for (int i = 0; i < found.members.count; i++) {
        mo_value *value = &found.members.items[i]->value;
        *value = mo_like(c, *value);
        for (int j = 0; j < value->count; j++) {
            mo_variable *it = mo_variable_at(c, found.members.items[i]->variables[j].node);
            value->cells[j].node = (it->discrete || it->assigned) && !at->initial
                                       ? mo_previous_of(c, it)->node
                                       : it->start;
        }
    }

    mo_execute(at, section->clauses);
    for (int i = 0; i < found.members.count; i++) {
        mo_member *member = found.members.items[i];
        for (int j = 0; j < member->value.count; j++) {
            mo_variable *it = mo_variable_at(c, member->variables[j].node);
            MO_ADD(c, at->into,
                   (mo_equation){.left = it->node,
                                 .right = member->value.cells[j].node,
                                 .where = section->where,
                                 .owner = at->scope->self->name,
                                 .kind = it->kind,
                                 .target = it->discrete || it->assigned ? it : NULL});
        }
        member->value.cells = member->variables;
        member->variables = NULL;
    }
}
