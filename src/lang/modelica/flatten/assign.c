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

// An assignment in progress. Its sides may overlap, so all values are read before any is stored.
typedef struct {
    const mo_context *context;
    const mo_frame *frame;
    const mo_path *path;
    mo_writes writes;
} pending_assignment;

static void assign_member(pending_assignment *assignment, mo_member *member, int part,
                          mo_value value, mo_node *condition);

// Whether the member is a function's array with a size of `:`, which an assignment may resize.
static bool is_open(const mo_member *member)
{
    for (int i = 0; i < member->type.extents.count; i++) {
        if (member->type.extents.items[i].size->form == MO_COLON) {
            return member->home->instance->caller != NULL;
        }
    }
    return false;
}

// The path goes on into a record, or ends at a scalar, or ends at a record that is copied whole.
static void assign_cell(pending_assignment *assignment, mo_member *member, int element, int part,
                        mo_value value, mo_node *condition)
{
    mo_compiler *c = assignment->context->c;
    mo_cell *cell = &member->value.cells[element];
    if (part + 1 < assignment->path->parts.count) {
        assign_member(assignment,
                      mo_field(c, cell->record, assignment->path->parts.items[part + 1].name),
                      part + 1, value, condition);
    } else if (member->value.kind != MO_RECORD) {
        MO_ADD(c, &assignment->writes,
               (mo_write){&cell->node, mo_select(c, condition, value.cells[0].node, cell->node)});
    } else {
        for (int i = 0; i < cell->record->members.count; i++) {
            mo_member *field = cell->record->members.items[i];
            if (mo_is_component(field) && (cell->record->caller || field->variables)) {
                assign_member(
                    assignment, field, assignment->path->parts.count,
                    mo_read(assignment->context, mo_field(c, value.cells[0].record, field->name)),
                    condition);
            }
        }
    }
}

// Assigns, where `condition` holds, to what the path names from `part` on.
static void assign_member(pending_assignment *assignment, mo_member *member, int part,
                          mo_value value, mo_node *condition)
{
    mo_compiler *c = assignment->context->c;
    mo_descend(c);
    mo_value *whole = &member->value;
    mo_read(assignment->context, member);

    bool is_last = part + 1 >= assignment->path->parts.count;
    mo_expressions subscripts = {0};
    if (part < assignment->path->parts.count) {
        subscripts = assignment->path->parts.items[part].subscripts;
    }

    // Resize an open array.
    if (is_last && !subscripts.count && is_open(member) && !mo_same_shape(value, *whole) &&
        value.rank == whole->rank && mo_converts(value, *whole)) {
        if (assignment->frame->trials || !mo_is(condition, 1) || whole->kind == MO_RECORD) {
            mo_unsupported(
                c, "an array whose size depends on a variable, or a growing array of records");
        }
        *whole = mo_array(c, *whole, value.rank, value.dimensions);
    }

    // Check the value against the elements that the subscripts select.
    mo_value offsets = mo_selection(assignment->context, *whole, subscripts);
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

    // A subscript that varies assigns to every element, under the condition that it is the one.
    for (int i = 0; i < offsets.count; i++) {
        mo_node *offset = offsets.cells[i].node;
        mo_value piece = mo_part_at(value, value.rank - offsets.rank, i);
        if (mo_is_number(offset) && offset->number >= 0 && offset->number < whole->count) {
            assign_cell(assignment, member, (int)offset->number, part, piece, condition);
        }
        for (int j = 0; !mo_is_number(offset) && j < whole->count; j++) {
            mo_node *chosen = mo_binary(c, MO_EQUAL, offset, mo_number(c, j));
            assign_cell(assignment, member, j, part, piece,
                        mo_binary(c, MO_AND, condition, chosen));
        }
    }
    mo_ascend(c);
}

static mo_member *target_member(const mo_context *context, const mo_expression *target)
{
    mo_compiler *c = context->c;
    c->where = target->where;
    if (target->form != MO_REFERENCE) {
        mo_fail(c, &mo_rule_equation, "only a variable can be assigned");
    }

    sst_name name = target->path.parts.items[0].name;
    mo_member *member = mo_look_up(c, context->scope, name);
    bool is_index = false;
    for (const mo_index *index = context->indices; index; index = index->outer) {
        is_index |= index->name == name;
    }
    if (!member && !is_index) {
        mo_fail_undeclared(c, context->scope, name);
    }

    mo_prefixes prefixes = is_index ? (mo_prefixes){0} : member->declared->prefixes;
    if (is_index || !mo_is_component(member) || prefixes.variability == MO_CONSTANT ||
        (context->scope->instance->caller &&
         (prefixes.causality == MO_INPUT || mo_type_of(c, member)->restriction == MO_A_FUNCTION))) {
        mo_fail(c, &mo_rule_equation,
                "'%s' is an input, a constant, a class or an index, and cannot be assigned", name);
    }
    return member;
}

void mo_assign(const mo_context *context, mo_frame *frame, const mo_expression *target,
               mo_value value)
{
    pending_assignment assignment = {.context = context, .frame = frame, .path = &target->path};
    assign_member(&assignment, target_member(context, target), 0, value, mo_running(frame));
    for (int i = 0; i < assignment.writes.count; i++) {
        mo_store(frame, assignment.writes.items[i].slot, assignment.writes.items[i].value);
    }
}

// The members that an algorithm assigns. Each counts as a whole, whatever its subscripts.
typedef struct {
    const mo_context *context;
    MO_LIST(mo_member *) members;
    bool in_when;
} algorithm_outputs;

static void find_in_member(algorithm_outputs *found, mo_member *member, const mo_path *path,
                           int part)
{
    mo_compiler *c = found->context->c;
    mo_descend(c);
    mo_value value = mo_read(found->context, member);
    bool is_named = part < path->parts.count;

    // In a record, follow the path; at its end, take all fields.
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

    mo_ascend(c);
    if (value.kind == MO_RECORD) {
        return;
    }

    bool varies = member->type.prefixes.variability > MO_PARAMETER ||
                  (member->is_free && found->context->initial);
    const mo_cell *cells = member->variables ? member->variables : value.cells;
    for (int i = 0; i < value.count; i++) {
        mo_variable *variable = varies ? mo_variable_at(c, cells[i].node) : NULL;
        if (!variable && !is_named) {
            return;
        }
        if (!variable || variable->role == MO_GIVEN) {
            mo_fail(c, &mo_rule_equation, "'%s' is a parameter or an input, and cannot be assigned",
                    member->name);
        }
        variable->assigned |= found->in_when;
    }

    if (!member->variables) {
        member->variables = mo_snapshot(c, value).cells;
        MO_ADD(c, &found->members, member);
    }
}

// `target` is NULL for a gap in a list of outputs.
static void find_in_target(algorithm_outputs *found, const mo_expression *target)
{
    if (target) {
        find_in_member(found, target_member(found->context, target), &target->path, 0);
    }
}

static void find_outputs(algorithm_outputs *found, mo_clauses clauses)
{
    for (int i = 0; i < clauses.count; i++) {
        const mo_clause *clause = &clauses.items[i];
        if (clause->form == MO_ASSIGN && clause->left->form == MO_TUPLE) {
            for (int j = 0; j < clause->left->items.count; j++) {
                find_in_target(found, clause->left->items.items[j]);
            }
        } else if (clause->form == MO_ASSIGN) {
            find_in_target(found, clause->left);
        }

        bool was_in_when = found->in_when;
        found->in_when |= clause->form == MO_WHEN;
        for (int j = 0; j < clause->branches.count; j++) {
            find_outputs(found, clause->branches.items[j].body);
        }
        found->in_when = was_in_when;
    }
}

void mo_add_algorithm(const mo_context *context, const mo_section *section)
{
    mo_compiler *c = context->c;
    algorithm_outputs found = {.context = context};
    find_outputs(&found, section->clauses);

    // A discrete variable begins with its last value, and any other with its start value.
    for (int i = 0; i < found.members.count; i++) {
        mo_value *value = &found.members.items[i]->value;
        *value = mo_new_like(c, *value);
        for (int j = 0; j < value->count; j++) {
            mo_variable *variable = mo_variable_at(c, found.members.items[i]->variables[j].node);
            bool keeps_value = mo_changes_at_events(variable) && !context->initial;
            value->cells[j].node =
                keeps_value ? mo_previous_of(c, variable)->node : variable->start;
        }
    }

    mo_execute(context, section->clauses);

    // Each variable equals the value that the algorithm has left in it.
    for (int i = 0; i < found.members.count; i++) {
        mo_member *member = found.members.items[i];
        for (int j = 0; j < member->value.count; j++) {
            mo_variable *variable = mo_variable_at(c, member->variables[j].node);
            MO_ADD(c, context->into,
                   (mo_equation){.left = variable->node,
                                 .right = member->value.cells[j].node,
                                 .where = section->where,
                                 .owner = context->scope->instance->name,
                                 .kind = variable->kind,
                                 .target = mo_changes_at_events(variable) ? variable : NULL});
        }
        member->value.cells = member->variables;
        member->variables = NULL;
    }
}
