// From steps to bytecode. A node is computed once, into its own register, where it is first needed.
#include "lang/modelica/symbolic/system.h"

typedef struct {
    mo_plan *plan;
    mo_nodes computed; // So that code which may not run can be forgotten again.
} emitter;

static int add(mo_compiler *c, const emitter *it, mo_instruction instruction)
{
    MO_ADD(c, &it->plan->code, instruction);
    return it->plan->code.count - 1;
}

static void copy(mo_compiler *c, const emitter *it, const mo_node *to, const mo_node *from)
{
    add(c, it, (mo_instruction){.op = MO_COPY, .to = to->id, .a = from->id});
}

static void forget_since(emitter *it, int mark)
{
    for (; it->computed.count > mark; it->computed.count--) {
        it->computed.items[it->computed.count - 1]->mark = 0;
    }
}

static void compute(mo_compiler *c, emitter *it, mo_node *root);

// A register for one of the values that a loop carries, which outlasts the loop.
static mo_node *result_of(mo_compiler *c, mo_node *loop, int index)
{
    return mo_make(c, MO_RESULT, index, &loop, 1);
}

static void emit_loop(mo_compiler *c, emitter *it, mo_node *loop)
{
    int count = loop->count / 3;
    mo_node *const *carried = loop->args + 1;
    mo_descend(c);
    for (int i = 0; i < count; i++) {
        compute(c, it, carried[count + i]);
    }

    for (int i = 0; i < count; i++) {
        copy(c, it, result_of(c, loop, i), carried[count + i]);
    }
    int mark = it->computed.count;
    int top = it->plan->code.count;
    for (int i = 0; i < count; i++) {
        copy(c, it, carried[i], result_of(c, loop, i));
    }

    compute(c, it, loop->args[0]);
    int exit = add(c, it, (mo_instruction){.op = MO_JUMP_UNLESS, .b = loop->args[0]->id});
    for (int i = 0; i < count; i++) {
        compute(c, it, carried[2 * count + i]);
        copy(c, it, result_of(c, loop, i), carried[2 * count + i]);
    }

    int last = add(c, it, (mo_instruction){.op = MO_JUMP_BACK, .a = top});
    it->plan->code.items[exit].a = last + 1;
    forget_since(it, mark);
    c->depth--;
}

static void emit_node(mo_compiler *c, mo_node *node, void *user)
{
    emitter *it = user;
    if (node->op == MO_LOOP) {
        emit_loop(c, it, node);
    } else if (node->count && node->op != MO_RESULT) {
        add(c, it,
            (mo_instruction){.op = node->op,
                             .to = node->id,
                             .a = node->args[0]->id,
                             .b = node->args[node->count > 1]->id,
                             .c = node->op == MO_DELAY ? (int)node->number
                                                       : node->args[node->count - 1]->id});
    }
    MO_ADD(c, &it->computed, node);
}

static void compute(mo_compiler *c, emitter *it, mo_node *root)
{
    mo_walk(c, root, MO_SKIP_HELD | MO_SKIP_BODIES, emit_node, it);
}

static int stop(mo_compiler *c, const emitter *it)
{
    return add(c, it, (mo_instruction){.op = MO_STOP}) + 1;
}

static void emit_assignment(mo_compiler *c, emitter *it, const mo_step *step)
{
    compute(c, it, step->value);
    copy(c, it, step->variable->node, step->value);
    MO_ADD(c, &it->plan->solved, step->variable);
}

static void emit_block(mo_compiler *c, emitter *it, mo_block *block)
{
    mo_plan *plan = it->plan;
    int solve = add(c, it, (mo_instruction){.op = MO_SOLVE, .c = plan->blocks.count});
    MO_ADD(c, &plan->blocks, block);
    block->residual_code = solve + 1;
    for (int i = 0; i < block->torn.count; i++) {
        MO_ADD(c, &plan->solved, block->torn.items[i]);
    }

    for (int i = 0; i < block->steps.count; i++) {
        emit_assignment(c, it, &block->steps.items[i]);
    }
    for (int i = 0; i < block->residuals.count; i++) {
        compute(c, it, block->residuals.items[i]);
    }

    block->slope_code = stop(c, it);
    int mark = it->computed.count;
    for (int i = 0; i < block->pattern.starts[block->pattern.size]; i++) {
        compute(c, it, block->slopes[i]);
    }
    forget_since(it, mark);
    int after = stop(c, it);
    plan->code.items[solve].a = after;
}

void mo_emit(mo_compiler *c, mo_plan *plan, mo_steps steps, mo_nodes watched)
{
    emitter it = {.plan = plan};
    mo_begin_walk(c);
    for (int dynamics = 1; dynamics >= 0; dynamics--) {
        *(dynamics ? &plan->dynamics : &plan->outputs) = plan->code.count;
        for (int i = 0; i < steps.count; i++) {
            const mo_step *step = &steps.items[i];
            if (step->moves_states == dynamics && step->block) {
                emit_block(c, &it, step->block);
            } else if (step->moves_states == dynamics) {
                emit_assignment(c, &it, step);
            }
        }
        plan->watches = stop(c, &it);
    }

    mo_begin_walk(c); // These also run alone, on start values.
    for (int i = 0; i < watched.count; i++) {
        compute(c, &it, watched.items[i]);
    }

    plan->messages = MO_NEW(c, int, c->flat.assertions.count);
    for (int i = 0; i < c->flat.assertions.count; i++) {
        int mark = it.computed.count;
        plan->messages[i] = stop(c, &it);
        compute(c, &it, c->flat.assertions.items[i].message);
        forget_since(&it, mark);
    }
    stop(c, &it);
}
