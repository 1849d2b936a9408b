// Executes statements on symbolic values (Modelica 3.6, chapter 11).
//
// Where a condition is known, only its branch runs, and a loop unrolls. Where it is not, both
// branches run and their stores are merged by selection; and a loop becomes one MO_LOOP node.
#include "lang/modelica/flatten/frame.h"

enum { MOST_UNROLLED = 100000 }; // Passes of a `while`; the rest are left to run time.

static void execute(const mo_context *context, mo_frame *frame, mo_clauses clauses);

// Undoes the stores since `mark`, and gives the last value that each slot had. Afterwards `c->seen`
// holds the number of stores to each slot.
static mo_writes undo_stores(mo_frame *frame, int mark)
{
    mo_compiler *c = frame->c;
    mo_writes last = {0};
    sst_map_clear(&c->seen);
    for (; frame->undo.count > mark; frame->undo.count--) {
        mo_write write = frame->undo.items[frame->undo.count - 1];
        if (!sst_map_at(&c->seen, SST_KEY(write.slot), 0)->number++) {
            MO_ADD(c, &last, (mo_write){write.slot, *write.slot});
        }
        *write.slot = write.value;
    }
    return last;
}

// Stores `if condition then taken else passed` in each slot that either branch has written.
static void merge(mo_frame *frame, mo_node *condition, mo_writes taken, mo_writes passed)
{
    mo_compiler *c = frame->c;
    sst_map_clear(&c->seen);
    for (int i = 0; i < passed.count; i++) {
        sst_map_at(&c->seen, SST_KEY(passed.items[i].slot), 0)->pointer = passed.items[i].value;
    }

    for (int i = 0; i < taken.count; i++) {
        mo_write write = taken.items[i];
        mo_node *other = sst_map_get(&c->seen, SST_KEY(write.slot), 0).pointer;
        sst_map_at(&c->seen, SST_KEY(write.slot), 0)->pointer = NULL;
        mo_store(frame, write.slot,
                 mo_select(c, condition, write.value, other ? other : *write.slot));
    }

    // What is left in `c->seen` are the slots that only the second branch has written.
    for (int i = 0; i < passed.count; i++) {
        mo_write write = passed.items[i];
        if (sst_map_get(&c->seen, SST_KEY(write.slot), 0).pointer) {
            mo_store(frame, write.slot, mo_select(c, condition, *write.slot, write.value));
        }
    }
}

// Executes the branches from `first` on. `triggers` are those of a `when`; NULL for an `if`.
static void execute_branches(const mo_context *context, mo_frame *frame, const mo_clause *clause,
                             int first, mo_node **triggers)
{
    mo_compiler *c = context->c;
    for (int i = first; i < clause->branches.count; i++) {
        const mo_branch *branch = &clause->branches.items[i];
        mo_node *condition = c->graph.one;
        if (triggers) {
            condition = triggers[i];
        } else if (branch->condition) {
            condition = mo_condition(context, branch->condition);
        }
        if (mo_is(condition, 0)) {
            continue;
        }

        mo_context taken = mo_guarded(context, condition);
        taken.in_when |= triggers != NULL;
        taken.no_event |= triggers != NULL;
        if (mo_is_number(condition)) {
            execute(&taken, frame, branch->body);
            return;
        }

        // The condition is not known: try both ways, and merge what they store.
        int mark = frame->undo.count;
        frame->trials++;
        mo_descend(c);
        execute(&taken, frame, branch->body);
        mo_writes if_true = undo_stores(frame, mark);

        mo_context passed = mo_guarded(context, mo_unary(c, MO_NOT, condition));
        execute_branches(&passed, frame, clause, i + 1, triggers);
        mo_writes if_false = undo_stores(frame, mark);

        mo_ascend(c);
        frame->trials--;
        merge(frame, condition, if_true, if_false);
        return;
    }
}

static void execute_when(const mo_context *context, mo_frame *frame, const mo_clause *clause)
{
    mo_node **triggers = MO_NEW(context->c, mo_node *, clause->branches.count);
    for (int i = 0; i < clause->branches.count; i++) {
        triggers[i] = mo_trigger(context, clause->branches.items[i].condition);
    }
    execute_branches(context, frame, clause, 0, triggers);
}

// A `while`, or one level of a `for` over a range whose bounds are not known.
typedef struct {
    const mo_clause *clause;
    int level;
    mo_kind kind;
    mo_node *counter, *step, *last; // NULL in a `while`.
} open_loop;

static void iterate(const mo_context *context, mo_frame *frame, const mo_clause *clause, int level);

static mo_node *loop_condition(const mo_context *context, const mo_frame *frame,
                               const open_loop *loop)
{
    mo_compiler *c = context->c;
    mo_context quiet = mo_guarded(context, mo_running(frame));
    quiet.no_event = true;

    mo_node *condition;
    if (loop->counter) {
        // 0 <= (last - counter) step, which holds for either sign of the step.
        mo_node *remaining = mo_binary(c, MO_MINUS, loop->last, loop->counter);
        condition =
            mo_binary(c, MO_AT_MOST, c->graph.zero, mo_binary(c, MO_TIMES, remaining, loop->step));
    } else {
        condition = mo_condition(&quiet, loop->clause->branches.items[0].condition);
    }
    return mo_binary(c, MO_AND, mo_running(frame), condition);
}

static void execute_body(const mo_context *context, mo_frame *frame, open_loop *loop)
{
    mo_context inside = *context;
    inside.no_event = true;
    if (!loop->counter) {
        execute(&inside, frame, loop->clause->branches.items[0].body);
        return;
    }

    mo_index index = {context->indices, loop->clause->iterators.items[loop->level].name,
                      mo_scalar(context->c, loop->kind, loop->counter)};
    inside.indices = &index;
    iterate(&inside, frame, loop->clause, loop->level + 1);
    mo_store(frame, &loop->counter, mo_binary(context->c, MO_PLUS, loop->counter, loop->step));
}

// The loop carries one flag and the first failed message, which are asserted after its end.
void mo_assert_in_loop(mo_frame *frame, mo_node *holds, mo_node *message, mo_effect effect)
{
    mo_compiler *c = frame->c;
    if (effect != MO_FAILS) {
        mo_unsupported(c, "a warning or terminate() in a loop whose length depends on a variable");
    }
    if (!mo_is_number(message)) {
        message = mo_string(c, "an assertion in this loop does not hold");
    }

    mo_store(frame, &frame->message, mo_select(c, frame->holds, message, frame->message));
    mo_store(frame, &frame->holds, mo_binary(c, MO_AND, frame->holds, holds));
}

// Makes one MO_LOOP node. The body is executed with a carried leaf in each slot that is known to
// change, and again with more leaves, until no other slot changes.
static void loop_at_run_time(const mo_context *context, mo_frame *frame, open_loop *loop)
{
    mo_compiler *c = context->c;
    mo_writes carried = {0};
    mo_node **args = NULL;
    mo_context inside = *context;
    inside.loop = frame;
    frame->trials++;

    for (int known = -1; known < carried.count;) {
        int mark = frame->undo.count;
        known = carried.count;

        // The operands are the condition, the leaves, their first values and their next values.
        args = MO_NEW(c, mo_node *, 1 + 3 * known);
        for (int i = 0; i < known; i++) {
            args[1 + i] = carried.items[i].value;
            args[1 + known + i] = *carried.items[i].slot;
            mo_store(frame, carried.items[i].slot, carried.items[i].value);
        }

        inside.guard = context->guard;
        args[0] = mo_binary(c, MO_AND, context->guard, loop_condition(&inside, frame, loop));
        inside.guard = args[0];
        execute_body(&inside, frame, loop);
        for (int i = 0; i < known; i++) {
            args[1 + 2 * known + i] = *carried.items[i].slot;
        }

        // Any other slot that this pass changed must be carried too.
        mo_writes changed = undo_stores(frame, mark);
        for (int i = 0; i < known; i++) {
            sst_map_at(&c->seen, SST_KEY(carried.items[i].slot), 0)->number = 0;
        }
        for (int i = 0; i < changed.count; i++) {
            if (sst_map_get(&c->seen, SST_KEY(changed.items[i].slot), 0).number) {
                mo_node *leaf = mo_carried(c);
                MO_ADD(c, &carried, (mo_write){changed.items[i].slot, leaf});
            }
        }
    }

    // Each slot now holds a result of the loop.
    frame->trials--;
    mo_node *node = mo_make(c, MO_LOOP, 0, args, 1 + 3 * carried.count);
    for (int i = 0; i < carried.count; i++) {
        if (carried.items[i].slot != &loop->counter) {
            mo_store(frame, carried.items[i].slot, mo_make(c, MO_RESULT, i, &node, 1));
        }
    }

    // Only the outermost such loop makes the assertion.
    if (context->loop != frame && !mo_is(frame->holds, 1)) {
        mo_node *holds = frame->holds;
        mo_node *message = frame->message;
        mo_store(frame, &frame->holds, c->graph.one);
        c->where = loop->clause->where;
        mo_assert(context, holds, message, MO_FAILS);
    }
}

static void repeat(const mo_context *context, mo_frame *frame, open_loop *loop)
{
    for (int passes = 0;; passes++) {
        mo_node *condition = loop_condition(context, frame, loop);
        if (mo_is(condition, 0)) {
            return;
        }
        if (!mo_is_number(condition) || passes == MOST_UNROLLED) {
            loop_at_run_time(context, frame, loop);
            return;
        }
        execute_body(context, frame, loop);
    }
}

// False where the bounds are known, so that the loop can unroll.
static bool count_at_run_time(const mo_context *context, mo_frame *frame, const mo_clause *clause,
                              int level)
{
    const mo_expression *range = clause->iterators.items[level].range;
    if (!range || range->form != MO_RANGE) {
        return false;
    }

    mo_values bounds = mo_evaluate_all(context, range->items);
    open_loop loop = {.clause = clause, .level = level, .kind = MO_INTEGER};
    bool known = true;
    for (int i = 0; i < bounds.count; i++) {
        if (!mo_is_numeric(bounds.items[i]) || bounds.items[i].rank) {
            return false;
        }
        known = known && mo_is_number(bounds.items[i].cells[0].node);
        loop.kind = SST_MIN(loop.kind, bounds.items[i].kind);
    }

    if (!known) {
        loop.counter = bounds.items[0].cells[0].node;
        loop.step = bounds.count == 3 ? bounds.items[1].cells[0].node : context->c->graph.one;
        loop.last = bounds.items[bounds.count - 1].cells[0].node;
        loop_at_run_time(context, frame, &loop);
    }
    return !known;
}

static void iterate(const mo_context *context, mo_frame *frame, const mo_clause *clause, int level)
{
    const mo_clauses *body = &clause->branches.items[0].body;
    mo_descend(context->c);
    if (level == clause->iterators.count) {
        execute(context, frame, *body);
    } else if (!count_at_run_time(context, frame, clause, level)) {
        const mo_iterator *iterator = &clause->iterators.items[level];
        mo_value values = mo_range_of(context, iterator, NULL, body);
        for (int i = 0; i < values.count && !mo_is(mo_running(frame), 0); i++) {
            mo_index index = {context->indices, iterator->name, mo_element_at(values, i)};
            mo_context inside = *context;
            inside.indices = &index;
            iterate(&inside, frame, clause, level + 1);
        }
    }
    mo_ascend(context->c);
}

static void run_loop(const mo_context *context, mo_frame *frame, const mo_clause *clause)
{
    mo_node *unbroken = frame->unbroken; // A `break` ends this loop alone.
    frame->loops++;
    if (clause->form == MO_FOR) {
        iterate(context, frame, clause, 0);
    } else {
        repeat(context, frame, &(open_loop){.clause = clause});
    }
    frame->loops--;
    if (frame->unbroken != unbroken) {
        mo_store(frame, &frame->unbroken, unbroken);
    }
}

static void assign(const mo_context *context, mo_frame *frame, const mo_clause *clause)
{
    if (clause->left->form != MO_TUPLE) {
        mo_assign(context, frame, clause->left, mo_evaluate(context, clause->right));
        return;
    }

    mo_values outputs = mo_outputs_for(context, clause);
    for (int i = 0; i < clause->left->items.count; i++) {
        if (clause->left->items.items[i]) {
            mo_assign(context, frame, clause->left->items.items[i], outputs.items[i]);
        }
    }
}

static void leave(const mo_context *context, mo_frame *frame, bool returns)
{
    mo_compiler *c = context->c;
    if (!returns) {
        if (!frame->loops) {
            mo_fail(c, &mo_rule_equation, "`break` belongs in a loop");
        }
        mo_store(frame, &frame->unbroken, c->graph.zero);
        return;
    }

    if (!context->scope->instance->caller) {
        mo_fail(c, &mo_rule_equation, "`return` belongs in a function");
    }

    // Where an earlier `break` has been taken, this `return` is not reached.
    mo_store(frame, &frame->unreturned,
             mo_binary(c, MO_AND, frame->unreturned, mo_unary(c, MO_NOT, frame->unbroken)));
}

static void execute(const mo_context *context, mo_frame *frame, mo_clauses clauses)
{
    mo_descend(context->c);
    for (int i = 0; i < clauses.count && !mo_is(mo_running(frame), 0); i++) {
        const mo_clause *clause = &clauses.items[i];
        mo_context reached = mo_guarded(context, mo_running(frame));
        context->c->where = clause->where;
        switch (clause->form) {
        case MO_ASSIGN:
            assign(&reached, frame, clause);
            break;
        case MO_IF:
            execute_branches(&reached, frame, clause, 0, NULL);
            break;
        case MO_WHEN:
            execute_when(&reached, frame, clause);
            break;
        case MO_FOR:
        case MO_WHILE:
            run_loop(&reached, frame, clause);
            break;
        case MO_BREAK:
        case MO_RETURN:
            leave(context, frame, clause->form == MO_RETURN);
            break;
        default:
            mo_invoke(&reached, clause->left);
        }
    }
    mo_ascend(context->c);
}

void mo_execute(const mo_context *context, mo_clauses clauses)
{
    mo_node *one = context->c->graph.one;
    mo_frame frame = {.c = context->c,
                      .unbroken = one,
                      .unreturned = one,
                      .holds = one,
                      .message = context->c->graph.zero};
    execute(context, &frame, clauses);
}
