// Putting a function's instructions, constants and sites together.
#include "lang/rhai/compile/compiler.h"

enum { MOST_REGISTERS = 1 << 15 };

void sst_rhai_emit(rhai_compiler *c, rhai_opcode op, unsigned flag, uint32_t a, uint32_t b,
                   uint32_t third)
{
    SST_PUSH(&c->code, (rhai_instruction){(uint8_t)op, (uint8_t)flag, (uint16_t)a, b, third, 0});
    SST_PUSH(&c->offsets, c->offset);
}

void sst_rhai_link_jump(rhai_compiler *c, rhai_jumps *jumps)
{
    c->code.items[c->code.count - 1].d = (int32_t)*jumps;
    *jumps = (rhai_jumps)c->code.count;
}

void sst_rhai_jump(rhai_compiler *c, rhai_jumps *jumps)
{
    sst_rhai_emit(c, OP_JUMP, 0, 0, 0, 0);
    sst_rhai_link_jump(c, jumps);
}

void sst_rhai_land(rhai_compiler *c, rhai_jumps jumps, size_t target)
{
    while (jumps) {
        int32_t at = (int32_t)jumps - 1;
        jumps = (rhai_jumps)c->code.items[at].d;
        c->code.items[at].d = (int32_t)target - at;
    }
}

uint32_t sst_rhai_new_register(rhai_compiler *c)
{
    if (c->top == MOST_REGISTERS) {
        sst_rhai_syntax_error(&c->parser->lexer, c->offset,
                              "a function may have at most %d variables", MOST_REGISTERS);
    }
    c->function->register_count = SST_MAX(c->function->register_count, c->top + 1);
    return c->top++;
}

uint32_t sst_rhai_constant(rhai_compiler *c, rhai_value value)
{
    SST_PUSH(&c->constants, sst_rhai_retain(value));
    return rhai_register_operand((uint32_t)c->constants.count - 1) | RHAI_CONSTANT;
}

uint32_t sst_rhai_site(rhai_compiler *c, const rhai_node *node)
{
    SST_PUSH(&c->sites, (rhai_site){.name = node->name, .qualified = node->qualified});
    return (uint32_t)c->sites.count - 1;
}

void sst_rhai_emit_clear(rhai_compiler *c, uint32_t first)
{
    if (c->top > first) {
        sst_rhai_emit(c, OP_CLEAR, 0, first, c->top - first, 0);
    }
}

void sst_rhai_deliver(rhai_compiler *c, uint32_t operand, uint32_t to)
{
    if (to == RHAI_RETURNED) {
        sst_rhai_emit(c, OP_RETURN, 0, c->top, operand, 0);
    } else if (to != RHAI_DISCARDED) {
        sst_rhai_emit(c, OP_MOVE, 0, to, operand, 0);
    } else if (operand & RHAI_TEMPORARY) {
        sst_rhai_emit(c, OP_CLEAR, 0, operand >> RHAI_OPERAND_SHIFT, 1, 0);
    }
}

void sst_rhai_finish_function(rhai_compiler *c)
{
    sst_rhai_function *function = c->function;
    sst_arena *arena = &function->script->arena;
    function->code = SST_KEEP(arena, &c->code);
    function->offsets = SST_KEEP(arena, &c->offsets);
    function->constants = SST_KEEP(arena, &c->constants);
    function->sites = SST_KEEP(arena, &c->sites);
    function->handlers = SST_KEEP(arena, &c->handlers);
    function->code_count = c->code.count;
    function->constant_count = c->constants.count;
    function->handler_count = c->handlers.count;
    free(c->code.items);
    free(c->offsets.items);
    free(c->constants.items);
    free(c->sites.items);
    free(c->handlers.items);
}
