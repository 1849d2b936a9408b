// Executes statements on symbolic values (Modelica 3.6, chapter 11).
//
// Where a condition is known, only its branch runs, and a loop unrolls. Where it is not, both
// branches run and their stores are merged by selection; and a loop becomes one MO_LOOP node.
#include "lang/modelica/flatten/frame.h"

enum { MOST_UNROLLED = 100000 }; // Passes of a `while`; the rest are left to run time.

static void execute(const mo_context *at, mo_frame *frame, mo_clauses clauses);

// Takes back the stores since `mark`, and gives the last value of each slot. `c->seen` counts them.
static mo_writes take_back(mo_frame *frame, int mark)
{
    mo_compiler *c = frame->c;
    mo_writes last = {0};
    sst_map_clear(&c->seen);
    for (; frame->undo.count > mark; frame->undo.count--) {
        mo_write it = frame->undo.items[frame->undo.count - 1];
        if (!sst_map_at(&c->seen, SST_KEY(it.slot), 0)->number++) {
            MO_ADD(c, &last, (mo_write){it.slot, *it.slot});
        }
        *it.slot = it.value;
    }
    return last;
}

static void merge(mo_frame *frame, mo_node *condition, mo_writes taken, mo_writes passed)
{
    mo_compiler *c = frame->c;
    sst_map_clear(&c->seen);
    for (int i = 0; i < passed.count; i++) {
        sst_map_at(&c->seen, SST_KEY(passed.items[i].slot), 0)->pointer = passed.items[i].value;
    }

    for (int i = 0; i < taken.count; i++) {
        mo_write it = taken.items[i];
        mo_node *other = sst_map_get(&c->seen, SST_KEY(it.slot), 0).pointer;
        sst_map_at(&c->seen, SST_KEY(it.slot), 0)->pointer = NULL;
        mo_store(frame, it.slot, mo_select(c, condition, it.value, other ? other : *it.slot));
    }

    for (int i = 0; i < passed.count; i++) {
        mo_write it = passed.items[i];
        if (sst_map_get(&c->seen, SST_KEY(it.slot), 0).pointer) {
            mo_store(frame, it.slot, mo_select(c, condition, *it.slot, it.value));
        }
    }
}

// `triggers` are the conditions of a `when`; NULL for an `if`.
static void branch(const mo_context *at, mo_frame *frame, const mo_clause *clause, int first,
                   mo_node **triggers)
{
    mo_compiler *c = at->c;
    for (int i = first; i < clause->branches.count; i++) {
        const mo_branch *it = &clause->branches.items[i];
        mo_node *condition = triggers        ? triggers[i]
                             : it->condition ? mo_condition(at, it->condition)
                                             : c->graph.one;
        if (mo_is(condition, 0)) {
            continue;
        }

        mo_context taken = mo_guarded(at, condition);
        taken.in_when |= triggers != NULL;
        taken.no_event |= triggers != NULL;
        if (mo_is_number(condition)) {
            execute(&taken, frame, it->body);
            return;
        }

        int mark = frame->undo.count;
        frame->trials++;
        mo_descend(c);
        execute(&taken, frame, it->body);
        mo_writes if_true = take_back(frame, mark);
        mo_context passed = mo_guarded(at, mo_unary(c, MO_NOT, condition));
        branch(&passed, frame, clause, i + 1, triggers);
        mo_writes if_false = take_back(frame, mark);
        c->depth--;
        frame->trials--;
        merge(frame, condition, if_true, if_false);
        return;
    }
}

static void when(const mo_context *at, mo_frame *frame, const mo_clause *clause)
{
    mo_node **triggers = MO_NEW(at->c, mo_node *, clause->branches.count);
    for (int i = 0; i < clause->branches.count; i++) {
        triggers[i] = mo_trigger(at, clause->branches.items[i].condition);
    }
    branch(at, frame, clause, 0, triggers);
}

// A `while`, or one level of a `for` over a range whose bounds are not known.
typedef struct {
    const mo_clause *clause;
    int level;
    mo_kind kind;
    mo_node *counter, *step, *last;
} loop;

static void iterate(const mo_context *at, mo_frame *frame, const mo_clause *clause, int level);

static mo_node *goes_on(const mo_context *at, const mo_frame *frame, const loop *it)
{
    mo_compiler *c = at->c;
    mo_context quiet = mo_guarded(at, mo_running(frame));
    quiet.no_event = true;
    mo_node *condition =
        it->counter ? mo_binary(c, MO_AT_MOST, c->graph.zero,
                                mo_binary(c, MO_TIMES,
                                          mo_binary(c, MO_MINUS, it->last, it->counter), it->step))
                    : mo_condition(&quiet, it->clause->branches.items[0].condition);
    return mo_binary(c, MO_AND, mo_running(frame), condition);
}

static void pass(const mo_context *at, mo_frame *frame, loop *it)
{
    mo_context inside = *at;
    inside.no_event = true;
    if (!it->counter) {
        execute(&inside, frame, it->clause->branches.items[0].body);
        return;
    }
    mo_index index = {at->indices, it->clause->iterators.items[it->level].name,
                      mo_scalar(at->c, it->kind, it->counter)};
    inside.indices = &index;
    iterate(&inside, frame, it->clause, it->level + 1);
    mo_store(frame, &it->counter, mo_binary(at->c, MO_PLUS, it->counter, it->step));
}

void mo_assert_in_loop(mo_frame *frame, mo_node *holds, mo_node *message, unsigned effect)
{
    mo_compiler *c = frame->c;
    if (effect != MO_FAILS) {
        mo_unsupported(c, "a warning or terminate() in a loop whose length depends on a variable");
    }
    message =
        mo_is_number(message) ? message : mo_string(c, "an assertion in this loop does not hold");
    mo_store(frame, &frame->message, mo_select(c, frame->holds, message, frame->message));
    mo_store(frame, &frame->holds, mo_binary(c, MO_AND, frame->holds, holds));
}

// Runs one pass with a leaf in each slot that is known to change, until no other slot changes.
static void loop_at_run_time(const mo_context *at, mo_frame *frame, loop *it)
{
    mo_compiler *c = at->c;
    mo_writes carried = {0};
    mo_node **args = NULL;
    mo_context inside = *at;
    inside.loop = frame;
    frame->trials++;
    for (int known = -1; known < carried.count;) {
        int mark = frame->undo.count;
        known = carried.count;
        args = MO_NEW(c, mo_node *, 1 + 3 * known);
        for (int i = 0; i < known; i++) {
            args[1 + i] = carried.items[i].value;
            args[1 + known + i] = *carried.items[i].slot;
            mo_store(frame, carried.items[i].slot, carried.items[i].value);
        }

        inside.guard = at->guard;
        args[0] = mo_binary(c, MO_AND, at->guard, goes_on(&inside, frame, it));
        inside.guard = args[0];
        pass(&inside, frame, it);
        for (int i = 0; i < known; i++) {
            args[1 + 2 * known + i] = *carried.items[i].slot;
        }

        mo_writes changed = take_back(frame, mark);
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

    frame->trials--;
    mo_node *node = mo_make(c, MO_LOOP, 0, args, 1 + 3 * carried.count);
    for (int i = 0; i < carried.count; i++) {
        if (carried.items[i].slot != &it->counter) {
            mo_store(frame, carried.items[i].slot, mo_make(c, MO_RESULT, i, &node, 1));
        }
    }

    if (at->loop != frame && !mo_is(frame->holds, 1)) {
        mo_node *holds = frame->holds;
        mo_node *message = frame->message;
        mo_store(frame, &frame->holds, c->graph.one);
        c->where = it->clause->where;
        mo_assert(at, holds, message, MO_FAILS);
    }
}

static void repeat(const mo_context *at, mo_frame *frame, loop *it)
{
    for (int passes = 0;; passes++) {
        mo_node *condition = goes_on(at, frame, it);
        if (mo_is(condition, 0)) {
            return;
        }
        if (!mo_is_number(condition) || passes == MOST_UNROLLED) {
            loop_at_run_time(at, frame, it);
            return;
        }
        pass(at, frame, it);
    }
}

// False where the bounds are known, so that the loop can unroll.
static bool count_at_run_time(const mo_context *at, mo_frame *frame, const mo_clause *clause,
                              int level)
{
    const mo_expression *range = clause->iterators.items[level].range;
    if (!range || range->form != MO_RANGE) {
        return false;
    }

    mo_values bounds = mo_evaluate_all(at, range->items);
    loop it = {.clause = clause, .level = level, .kind = MO_INTEGER};
    bool known = true;
    for (int i = 0; i < bounds.count; i++) {
        if (!mo_is_numeric(bounds.items[i]) || bounds.items[i].rank) {
            return false;
        }
        known = known && mo_is_number(bounds.items[i].cells[0].node);
        it.kind = SST_MIN(it.kind, bounds.items[i].kind);
    }

    if (!known) {
        it.counter = bounds.items[0].cells[0].node;
        it.step = bounds.count == 3 ? bounds.items[1].cells[0].node : at->c->graph.one;
        it.last = bounds.items[bounds.count - 1].cells[0].node;
        loop_at_run_time(at, frame, &it);
    }
    return !known;
}

static void iterate(const mo_context *at, mo_frame *frame, const mo_clause *clause, int level)
{
    const mo_clauses *body = &clause->branches.items[0].body;
    mo_descend(at->c);
    if (level == clause->iterators.count) {
        execute(at, frame, *body);
    } else if (!count_at_run_time(at, frame, clause, level)) {
        const mo_iterator *iterator = &clause->iterators.items[level];
        mo_value values = mo_range_of(at, iterator, NULL, body);
        for (int i = 0; i < values.count && !mo_is(mo_running(frame), 0); i++) {
            mo_index index = {at->indices, iterator->name, mo_element_at(values, i)};
            mo_context inside = *at;
            inside.indices = &index;
            iterate(&inside, frame, clause, level + 1);
        }
    }
    at->c->depth--;
}

static void run_loop(const mo_context *at, mo_frame *frame, const mo_clause *clause)
{
    mo_node *unbroken = frame->unbroken; // A `break` ends this loop alone.
    frame->loops++;
    if (clause->form == MO_FOR) {
        iterate(at, frame, clause, 0);
    } else {
        repeat(at, frame, &(loop){.clause = clause});
    }
    frame->loops--;
    if (frame->unbroken != unbroken) {
        mo_store(frame, &frame->unbroken, unbroken);
    }
}

static void assign(const mo_context *at, mo_frame *frame, const mo_clause *clause)
{
    if (clause->left->form != MO_TUPLE) {
        mo_assign(at, frame, clause->left, mo_evaluate(at, clause->right));
        return;
    }
    mo_values outputs = mo_outputs_for(at, clause);
    for (int i = 0; i < clause->left->items.count; i++) {
        if (clause->left->items.items[i]) {
            mo_assign(at, frame, clause->left->items.items[i], outputs.items[i]);
        }
    }
}

static void leave(const mo_context *at, mo_frame *frame, bool returns)
{
    mo_compiler *c = at->c;
    if (returns ? !at->scope->self->caller : !frame->loops) {
        mo_fail(c, &mo_rule_equation,
                returns ? "`return` belongs in a function" : "`break` belongs in a loop");
    }
    // Where an earlier `break` has been taken, this `return` is not reached.
    mo_store(frame, returns ? &frame->unreturned : &frame->unbroken,
             returns ? mo_binary(c, MO_AND, frame->unreturned, mo_unary(c, MO_NOT, frame->unbroken))
                     : c->graph.zero);
}

static void execute(const mo_context *at, mo_frame *frame, mo_clauses clauses)
{
    mo_descend(at->c);
    for (int i = 0; i < clauses.count && !mo_is(mo_running(frame), 0); i++) {
        const mo_clause *it = &clauses.items[i];
        mo_context reached = mo_guarded(at, mo_running(frame));
        at->c->where = it->where;
        switch (it->form) {
        case MO_ASSIGN:
            assign(&reached, frame, it);
            break;
        case MO_IF:
            branch(&reached, frame, it, 0, NULL);
            break;
        case MO_WHEN:
            when(&reached, frame, it);
            break;
        case MO_FOR:
        case MO_WHILE:
            run_loop(&reached, frame, it);
            break;
        case MO_BREAK:
        case MO_RETURN:
            leave(at, frame, it->form == MO_RETURN);
            break;
        default:
            mo_invoke(&reached, it->left);
        }
    }
    at->c->depth--;
}

void mo_execute(const mo_context *at, mo_clauses clauses)
{
    mo_node *one = at->c->graph.one;
    mo_frame frame = {
        .c = at->c, .unbroken = one, .unreturned = one, .holds = one, .message = at->c->graph.zero};
    execute(at, &frame, clauses);
}
