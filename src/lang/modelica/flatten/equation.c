// Turns equation sections into scalar equations (Modelica 3.6, chapter 8).
#include "lang/modelica/front.h"

void mo_equate(const mo_context *context, mo_value left, mo_value right)
{
    mo_compiler *c = context->c;
    if (!mo_same_shape(left, right) && (left.count || right.count)) {
        mo_fail(c, &mo_rule_type, "%s cannot equal %s", mo_describe(c, left),
                mo_describe(c, right));
    }

    mo_kind kind = mo_common_type(c, left, right).kind;
    mo_descend(c);
    for (int i = 0; i < left.count; i++) {
        if (kind != MO_RECORD) {
            MO_ADD(c, context->into,
                   (mo_equation){.left = left.cells[i].node,
                                 .right = right.cells[i].node,
                                 .where = c->where,
                                 .owner = context->scope->instance->name,
                                 .kind = kind});
            continue;
        }

        // Records are equated field by field, but for the parameters in a record of variables.
        const mo_scope *record = left.cells[i].record;
        for (int j = 0; j < record->members.count; j++) {
            mo_member *field = record->members.items[j];
            if (mo_is_component(field) &&
                (record->caller || mo_type_of(c, field)->prefixes.variability > MO_PARAMETER ||
                 record->prefixes.variability <= MO_PARAMETER)) {
                mo_equate(context, mo_read(context, field),
                          mo_read(context, mo_field(c, right.cells[i].record, field->name)));
            }
        }
    }
    mo_ascend(c);
}

mo_values mo_outputs_for(const mo_context *context, const mo_clause *clause)
{
    mo_compiler *c = context->c;
    mo_values outputs =
        clause->right->form == MO_CALL ? mo_call(context, clause->right) : (mo_values){0};
    c->where = clause->where;
    if (outputs.count < clause->left->items.count) {
        mo_fail(c, &mo_rule_type, "the right side must be a call with at least %d outputs",
                clause->left->items.count);
    }
    return outputs;
}

// `target` = `right`; or, where that is NULL, `target` = the right side of the clause.
static void equate_target(const mo_context *context, const mo_clause *clause,
                          const mo_expression *target, const mo_value *right)
{
    mo_nodes vanished = {0};
    mo_context inside = *context;
    inside.vanished = &vanished;
    mo_value left_value = mo_evaluate(&inside, target);
    mo_value right_value = right ? *right : mo_evaluate(&inside, clause->right);

    context->c->where = clause->where;
    int first = context->into->count;
    mo_equate(context, left_value, right_value);

    // Terms that a factor of 0 removed are kept only if there is one for each scalar equation.
    if (vanished.count == context->into->count - first) {
        for (int k = 0; k < vanished.count; k++) {
            context->into->items[first + k].vanished = vanished.items[k];
        }
    }
}

static void add_equality(const mo_context *context, const mo_clause *clause)
{
    if (clause->left->form != MO_TUPLE) {
        equate_target(context, clause, clause->left, NULL);
        return;
    }

    mo_values outputs = mo_outputs_for(context, clause);
    for (int i = 0; i < clause->left->items.count; i++) {
        if (clause->left->items.items[i]) {
            equate_target(context, clause, clause->left->items.items[i], &outputs.items[i]);
        }
    }
}

void mo_assert(const mo_context *context, mo_node *holds, mo_node *message, mo_effect effect)
{
    mo_compiler *c = context->c;
    holds = mo_binary(c, MO_OR, mo_unary(c, MO_NOT, context->guard), holds);
    if (mo_is(holds, 1)) {
        return;
    }
    if (context->loop) {
        mo_assert_in_loop(context->loop, holds, message, effect);
        return;
    }

    // An assertion in a function that is sure to fail is a fault of compiling.
    if (mo_is(holds, 0) && mo_is_number(message) && effect == MO_FAILS &&
        context->scope->instance->caller) {
        mo_fail(c, &mo_rule_assert, "%s", mo_string_at(c, message->number));
    }
    MO_ADD(c, &c->flat.assertions,
           (mo_assertion){holds, message, c->where, effect, context->in_when, context->initial,
                          false});
}

static void add_assertion(const mo_context *context, const mo_expression *call)
{
    mo_compiler *c = context->c;
    const mo_expression *x[3];
    mo_order_arguments(c, call, "condition message level", 2, x);
    mo_node *holds = mo_condition(context, x[0]);
    mo_context quiet = mo_guarded(context, mo_unary(c, MO_NOT, holds));
    quiet.no_event = true;
    mo_node *message = mo_require_scalar(c, mo_evaluate(&quiet, x[1]), MO_STRING, "a message");

    // AssertionLevel.warning is the first literal.
    mo_node *warns = c->graph.zero;
    if (x[2]) {
        mo_value level = mo_evaluate(context, x[2]);
        if (level.kind != MO_ENUM || level.rank ||
            level.cells[0].node->variability > MO_PARAMETER) {
            mo_fail(c, &mo_rule_type, "the level must be a parameter of type AssertionLevel");
        }
        warns = mo_binary(c, MO_EQUAL, level.cells[0].node, c->graph.one);
    }

    c->where = call->where;
    mo_assert(context, holds, message, mo_is(warns, 1) ? MO_WARNS : MO_FAILS);
}

static void add_reinit(const mo_context *context, const mo_expression *call)
{
    mo_compiler *c = context->c;
    const mo_expression *x[2];
    mo_order_arguments(c, call, "x expr", 2, x);
    if (!context->in_when || context->scope->instance->caller || context->loop) {
        mo_fail(c, &mo_rule_equation, "reinit() belongs in a `when`");
    }

    mo_value state = mo_evaluate(context, x[0]);
    mo_value value = mo_evaluate(context, x[1]);
    mo_require_fit(c, value, state, "the state");
    c->where = call->where;
    for (int i = 0; i < state.count; i++) {
        mo_variable *variable =
            state.kind == MO_REAL ? mo_variable_at(c, state.cells[i].node) : NULL;
        if (!variable || variable->role != MO_UNKNOWN) {
            mo_fail(c, &mo_rule_equation, "reinit() takes a Real variable");
        }
        variable->reinitialised = true;
        MO_ADD(c, &c->flat.reinits,
               (mo_reinit){variable, context->guard, value.cells[i].node, c->where, 0});
    }
}

void mo_invoke(const mo_context *context, const mo_expression *call)
{
    mo_compiler *c = context->c;
    const char *name = call->path.parts.count == 1 ? call->path.parts.items[0].name : "";
    c->where = call->where;
    if (sst_equal(name, "assert")) {
        add_assertion(context, call);
    } else if (sst_equal(name, "reinit")) {
        add_reinit(context, call);
    } else if (sst_equal(name, "terminate")) {
        const mo_expression *message;
        mo_order_arguments(c, call, "message", 1, &message);
        mo_assert(context, c->graph.zero,
                  mo_require_scalar(c, mo_evaluate(context, message), MO_STRING, "a message"),
                  MO_TERMINATES);
    } else {
        mo_call(context, call);
    }
}

// Whether a condition is initial(), alone, in a vector or in an `or`.
static bool is_initial(const mo_expression *expression)
{
    bool any = expression->form == MO_ARRAY ||
               (expression->form == MO_CHAIN && expression->items.items[1]->infix == MO_OP_OR);
    for (int i = 0; any && i < expression->items.count; i++) {
        if (is_initial(expression->items.items[i])) {
            return true;
        }
    }
    return expression->form == MO_CALL &&
           sst_equal(expression->path.parts.items[0].name, "initial");
}

// A condition triggers as it becomes true. At the start, only initial() itself does.
mo_node *mo_trigger(const mo_context *context, const mo_expression *condition)
{
    mo_compiler *c = context->c;
    if (context->in_when || context->initial || context->loop || context->scope->instance->caller) {
        mo_fail(c, &mo_rule_equation,
                "a `when` cannot be in another, in a loop of unknown length, in a function or in "
                "an initial section");
    }

    mo_value value = mo_evaluate(context, condition);
    if (value.kind != MO_BOOLEAN || value.rank > 1) {
        mo_fail(c, &mo_rule_type, "a `when` takes a Boolean or a vector of them, but this is %s",
                mo_describe(c, value));
    }

    // rises = any of (b and not pre(b)), with a new variable b for each element.
    mo_node *rises = c->graph.zero;
    for (int i = 0; i < value.count; i++) {
        mo_node *element = value.cells[i].node;
        mo_variable *memory = mo_new_variable(c, "the condition of a `when`", MO_BOOLEAN, true);
        MO_ADD(c, &c->flat.equations,
               (mo_equation){memory->node, element, c->where, "", MO_BOOLEAN, .target = memory});
        rises = mo_binary(
            c, MO_OR, rises,
            mo_binary(c, MO_AND, element, mo_unary(c, MO_NOT, mo_previous_of(c, memory)->node)));
    }
    return mo_select(c, c->graph.initial, mo_number(c, is_initial(condition)), rises);
}

// Makes `rest` the equations that hold where `condition` chooses between `taken` and `rest`.
// Those with the same left side go together, so that they stay explicit; the others go in order.
static void merge(mo_compiler *c, mo_node *condition, mo_equations taken, mo_equations *rest,
                  bool by_left)
{
    if (taken.count != rest->count) {
        mo_fail(c, &mo_rule_equation,
                "one branch has %d equations and another %d, and no parameter chooses between them",
                taken.count, rest->count);
    }

    // The first round pairs equal left sides, and the second whatever is left.
    bool *paired = MO_NEW(c, bool, 2 * taken.count);
    for (int exact = 1; exact >= 0; exact--) {
        for (int i = 0; i < taken.count; i++) {
            const mo_equation *a = &taken.items[i];
            for (int k = 0; !paired[i] && k < taken.count; k++) {
                int j = (i + k) % taken.count;
                mo_equation *b = &rest->items[j];
                mo_spend(c, 1);
                bool same_left = a->left == b->left && a->left->op == MO_VARIABLE;
                bool same_kind = a->kind == b->kind || SST_MAX(a->kind, b->kind) == MO_INTEGER;
                bool suits = exact ? same_left : !by_left && same_kind;
                if (suits && !paired[taken.count + j]) {
                    paired[i] = paired[taken.count + j] = true;
                    b->left = mo_select(c, condition, a->left, b->left);
                    b->right = mo_select(c, condition, a->right, b->right);
                    b->kind = SST_MIN(a->kind, b->kind);
                }
            }

            if (!exact && !paired[i]) {
                c->where = a->where;
                mo_fail(c, &mo_rule_equation,
                        "the other branches have no equation for what this one gives");
            }
        }
    }
}

static void add_branches(const mo_context *context, const mo_clause *clause, int first,
                         bool connections)
{
    mo_compiler *c = context->c;
    for (int i = first; i < clause->branches.count; i++) {
        const mo_branch *branch = &clause->branches.items[i];
        mo_node *condition =
            branch->condition ? mo_condition(context, branch->condition) : c->graph.one;
        if (mo_is(condition, 1)) {
            mo_add_equations(context, branch->body, connections);
            return;
        }
        if (mo_is(condition, 0)) {
            continue;
        }
        if (clause->connects) {
            mo_fail(c, &mo_rule_connection, "only a parameter can choose whether to connect");
        }

        // The condition varies, so the equations of both ways are made and merged.
        mo_equations sides[2] = {{0}};
        mo_context taken = mo_guarded(context, condition);
        mo_context passed = mo_guarded(context, mo_unary(c, MO_NOT, condition));
        taken.into = &sides[0];
        passed.into = &sides[1];
        mo_descend(c);
        mo_add_equations(&taken, branch->body, false);
        add_branches(&passed, clause, i + 1, false);
        mo_ascend(c);

        c->where = clause->where;
        merge(c, condition, sides[0], &sides[1], context->in_when);
        for (int j = 0; j < sides[1].count; j++) {
            MO_ADD(c, context->into, sides[1].items[j]);
        }
        return;
    }
}

// v = if the condition has just become true then its new value else pre(v).
static void add_when(const mo_context *context, const mo_clause *clause)
{
    mo_compiler *c = context->c;
    int count = clause->branches.count;
    mo_node **triggers = MO_NEW(c, mo_node *, count);
    mo_equations *bodies = MO_NEW(c, mo_equations, count);
    mo_context untaken = *context;

    // Each branch applies where its trigger fires and no earlier one does.
    for (int i = 0; i < count; i++) {
        c->where = clause->where;
        triggers[i] = mo_trigger(context, clause->branches.items[i].condition);
        mo_context inside = mo_guarded(&untaken, triggers[i]);
        inside.in_when = inside.no_event = true;
        inside.into = &bodies[i];
        mo_add_equations(&inside, clause->branches.items[i].body, false);
        untaken = mo_guarded(&untaken, mo_unary(c, MO_NOT, triggers[i]));
    }

    // Begin with v = pre(v), and wrap the branches around that, from the last to the first.
    mo_equations all = {0};
    for (int i = 0; i < bodies[0].count; i++) {
        mo_equation equation = bodies[0].items[i];
        c->where = equation.where;
        equation.target = mo_variable_at(c, equation.left);
        if (!equation.target || equation.target->role != MO_UNKNOWN || equation.target->integral ||
            equation.target->kind != equation.kind) {
            mo_fail(c, &mo_rule_equation,
                    "the left side of an equation in a `when` must be a variable that can hold the "
                    "right side");
        }
        equation.target->assigned = true;
        equation.right = mo_previous_of(c, equation.target)->node;
        MO_ADD(c, &all, equation);
    }

    for (int i = count - 1; i >= 0; i--) {
        c->where = clause->where;
        merge(c, triggers[i], bodies[i], &all, true);
    }
    for (int i = 0; i < all.count; i++) {
        MO_ADD(c, context->into, all.items[i]);
    }
}

static void add_loop(const mo_context *context, const mo_clause *clause, int level,
                     bool connections)
{
    const mo_clauses *body = &clause->branches.items[0].body;
    if (level == clause->iterators.count) {
        mo_add_equations(context, *body, connections);
        return;
    }

    const mo_iterator *iterator = &clause->iterators.items[level];
    mo_value values = mo_range_of(context, iterator, NULL, body);
    mo_descend(context->c);
    for (int i = 0; i < values.count; i++) {
        mo_index index = {context->indices, iterator->name, mo_element_at(values, i)};
        mo_context inside = *context;
        inside.indices = &index;
        add_loop(&inside, clause, level + 1, connections);
    }
    mo_ascend(context->c);
}

// Connections come in a pass of their own, since inStream() and cardinality() need them all.
void mo_add_equations(const mo_context *context, mo_clauses clauses, bool connections)
{
    mo_compiler *c = context->c;
    mo_spend(c, 8);
    for (int i = 0; i < clauses.count; i++) {
        const mo_clause *clause = &clauses.items[i];
        c->where = clause->where;
        if (clause->connects && (clause->form == MO_WHEN || context->initial)) {
            mo_fail(c, &mo_rule_connection,
                    "connect() cannot be in a `when` or an initial section");
        }

        // An `if` or a `for` may hold both connections and equations, and so is in both passes.
        bool is_connection = clause->connects && !clause->branches.count;
        if ((connections && !clause->connects) || (!connections && is_connection)) {
            continue;
        }

        switch (clause->form) {
        case MO_EQUATE:
            add_equality(context, clause);
            break;
        case MO_CONNECT:
            if (c->front->is_surveying) {
                mo_survey_connection(context, clause);
            } else {
                mo_connect(context, clause);
            }
            break;
        case MO_IF:
            add_branches(context, clause, 0, connections);
            break;
        case MO_FOR:
            add_loop(context, clause, 0, connections);
            break;
        case MO_WHEN:
            add_when(context, clause);
            break;
        default:
            if (c->front->is_surveying) {
                break;
            }
            if (clause->connects) {
                mo_declare_in_forest(context, clause->left);
            } else {
                mo_invoke(context, clause->left);
            }
        }
    }
}
