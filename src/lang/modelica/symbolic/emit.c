// From steps to bytecode. A node is computed once, into its own register, where it is first needed.
#include "lang/modelica/symbolic/system.h"

typedef struct {
    mo_plan *plan;
    mo_nodes computed; // In order, so that the nodes of code that may not run can be forgotten.
} code_emitter;

static int add(mo_compiler *c, const code_emitter *emitter, mo_instruction instruction)
{
    MO_ADD(c, &emitter->plan->code, instruction);
    return emitter->plan->code.count - 1;
}

static void copy(mo_compiler *c, const code_emitter *emitter, const mo_node *to,
                 const mo_node *from)
{
    add(c, emitter, (mo_instruction){.op = MO_COPY, .to = to->id, .a = from->id});
}

static void forget_since(code_emitter *emitter, int mark)
{
    for (; emitter->computed.count > mark; emitter->computed.count--) {
        emitter->computed.items[emitter->computed.count - 1]->mark = 0;
    }
}

static void compute(mo_compiler *c, code_emitter *emitter, mo_node *root);

// A register for one of the values that a loop carries, which outlasts the loop.
static mo_node *result_of(mo_compiler *c, mo_node *loop, int index)
{
    return mo_make(c, MO_RESULT, index, &loop, 1);
}

// A loop becomes this code:
//
//       result := first values
// top:  carried := result
//       unless condition, jump to end
//       result := next values
//       jump back to top
// end:
static void emit_loop(mo_compiler *c, code_emitter *emitter, mo_node *loop)
{
    int count = loop->count / 3;
    mo_node *const *carried = loop->args + 1;
    mo_descend(c);
    for (int i = 0; i < count; i++) {
        compute(c, emitter, carried[count + i]);
    }
    for (int i = 0; i < count; i++) {
        copy(c, emitter, result_of(c, loop, i), carried[count + i]);
    }

    int mark = emitter->computed.count;
    int top = emitter->plan->code.count;
    for (int i = 0; i < count; i++) {
        copy(c, emitter, carried[i], result_of(c, loop, i));
    }

    compute(c, emitter, loop->args[0]);
    int exit = add(c, emitter, (mo_instruction){.op = MO_JUMP_UNLESS, .b = loop->args[0]->id});
    for (int i = 0; i < count; i++) {
        compute(c, emitter, carried[2 * count + i]);
        copy(c, emitter, result_of(c, loop, i), carried[2 * count + i]);
    }

    int last = add(c, emitter, (mo_instruction){.op = MO_JUMP_BACK, .a = top});
    emitter->plan->code.items[exit].a = last + 1;
    forget_since(emitter, mark);
    mo_ascend(c);
}

static void emit_node(mo_compiler *c, mo_node *node, void *user)
{
    code_emitter *emitter = user;
    if (node->op == MO_LOOP) {
        emit_loop(c, emitter, node);
    } else if (node->count && node->op != MO_RESULT) {
        mo_instruction instruction = {.op = node->op,
                                      .to = node->id,
                                      .a = node->args[0]->id,
                                      .b = node->args[node->count > 1]->id,
                                      .c = node->args[node->count - 1]->id};
        if (node->op == MO_DELAY) {
            instruction.c = (int)node->number; // Which delay it is.
        }
        add(c, emitter, instruction);
    }
    MO_ADD(c, &emitter->computed, node);
}

static void compute(mo_compiler *c, code_emitter *emitter, mo_node *root)
{
    mo_walk(c, root, MO_SKIP_HELD | MO_SKIP_BODIES, emit_node, emitter);
}

// Ends a piece of code, and gives the place of the next.
static int stop(mo_compiler *c, const code_emitter *emitter)
{
    return add(c, emitter, (mo_instruction){.op = MO_STOP}) + 1;
}

static void emit_assignment(mo_compiler *c, code_emitter *emitter, const mo_step *step)
{
    compute(c, emitter, step->value);
    copy(c, emitter, step->variable->node, step->value);
    MO_ADD(c, &emitter->plan->solved, step->variable);
}

// MO_SOLVE is followed by the code of the residuals and of the Jacobian, which it calls and skips.
static void emit_block(mo_compiler *c, code_emitter *emitter, mo_block *block)
{
    mo_plan *plan = emitter->plan;
    int solve = add(c, emitter, (mo_instruction){.op = MO_SOLVE, .c = plan->blocks.count});
    MO_ADD(c, &plan->blocks, block);
    block->residual_code = solve + 1;
    for (int i = 0; i < block->torn.count; i++) {
        MO_ADD(c, &plan->solved, block->torn.items[i]);
    }

    for (int i = 0; i < block->steps.count; i++) {
        emit_assignment(c, emitter, &block->steps.items[i]);
    }
    for (int i = 0; i < block->residuals.count; i++) {
        compute(c, emitter, block->residuals.items[i]);
    }

    block->jacobian_code = stop(c, emitter);
    int mark = emitter->computed.count;
    for (int i = 0; i < block->pattern.starts[block->pattern.size]; i++) {
        compute(c, emitter, block->partials[i]);
    }
    forget_since(emitter, mark);
    int after = stop(c, emitter);
    plan->code.items[solve].a = after;
}

// Emits the steps that the states' derivatives need, or else the others.
static void emit_steps(mo_compiler *c, code_emitter *emitter, mo_steps steps, bool moves_states)
{
    for (int i = 0; i < steps.count; i++) {
        const mo_step *step = &steps.items[i];
        if (step->moves_states != moves_states) {
            continue;
        }
        if (step->block) {
            emit_block(c, emitter, step->block);
        } else {
            emit_assignment(c, emitter, step);
        }
    }
}

void mo_emit(mo_compiler *c, mo_plan *plan, mo_steps steps, mo_nodes watched)
{
    code_emitter emitter = {.plan = plan};
    mo_begin_walk(c);

    plan->dynamics = plan->code.count;
    emit_steps(c, &emitter, steps, true);
    plan->outputs = stop(c, &emitter);
    emit_steps(c, &emitter, steps, false);
    plan->watches = stop(c, &emitter);

    // The watched nodes also run alone, on start values, so they reuse nothing from above.
    mo_begin_walk(c);
    for (int i = 0; i < watched.count; i++) {
        compute(c, &emitter, watched.items[i]);
    }

    // A message is computed only when its assertion fails.
    plan->messages = MO_NEW(c, int, c->flat.assertions.count);
    for (int i = 0; i < c->flat.assertions.count; i++) {
        int mark = emitter.computed.count;
        plan->messages[i] = stop(c, &emitter);
        compute(c, &emitter, c->flat.assertions.items[i].message);
        forget_since(&emitter, mark);
    }
    stop(c, &emitter);
}
