// Putting a function's instructions, constants and sites together.
#include "lang/rhai/compile/compiler.h"

enum { MOST_REGISTERS = 1 << 15 };

void sst_rhai_emit(rhai_compiler *compiler, rhai_opcode op, unsigned flag, uint32_t a, uint32_t b,
                   uint32_t third)
{
    SST_PUSH(&compiler->code,
             (rhai_instruction){(uint8_t)op, (uint8_t)flag, (uint16_t)a, b, third, 0});
    SST_PUSH(&compiler->offsets, compiler->offset);
}

void sst_rhai_add_jump(rhai_compiler *compiler, rhai_jumps *jumps)
{
    SST_ASSERT(compiler->code.count > 0);
    compiler->code.items[compiler->code.count - 1].d = (int32_t)*jumps;
    *jumps = (rhai_jumps)compiler->code.count;
}

void sst_rhai_jump(rhai_compiler *compiler, rhai_jumps *jumps)
{
    sst_rhai_emit(compiler, OP_JUMP, 0, 0, 0, 0);
    sst_rhai_add_jump(compiler, jumps);
}

void sst_rhai_patch_jumps(rhai_compiler *compiler, rhai_jumps jumps, size_t target)
{
    SST_ASSERT(jumps <= compiler->code.count && target <= compiler->code.count);
    while (jumps) {
        int32_t at = (int32_t)jumps - 1;
        jumps = (rhai_jumps)compiler->code.items[at].d;
        compiler->code.items[at].d = (int32_t)target - at;
    }
}

void sst_rhai_patch_here(rhai_compiler *compiler, rhai_jumps jumps)
{
    sst_rhai_patch_jumps(compiler, jumps, compiler->code.count);
}

uint32_t sst_rhai_new_register(rhai_compiler *compiler)
{
    if (compiler->top == MOST_REGISTERS) {
        sst_rhai_syntax_error(&compiler->parser->lexer, compiler->offset,
                              "a function may have at most %d variables", MOST_REGISTERS);
    }
    compiler->function->register_count =
        SST_MAX(compiler->function->register_count, compiler->top + 1);
    return compiler->top++;
}

uint32_t sst_rhai_constant(rhai_compiler *compiler, rhai_value value)
{
    SST_PUSH(&compiler->constants, sst_rhai_retain(value));
    return rhai_register_operand((uint32_t)compiler->constants.count - 1) | RHAI_CONSTANT;
}

uint32_t sst_rhai_site(rhai_compiler *compiler, const rhai_node *node)
{
    SST_PUSH(&compiler->sites, (rhai_site){.name = node->name, .qualified = node->qualified});
    return (uint32_t)compiler->sites.count - 1;
}

void sst_rhai_emit_clear(rhai_compiler *compiler, uint32_t first)
{
    if (compiler->top > first) {
        sst_rhai_emit(compiler, OP_CLEAR, 0, first, compiler->top - first, 0);
    }
}

void sst_rhai_deliver(rhai_compiler *compiler, uint32_t operand, uint32_t to)
{
    if (to == RHAI_RETURNED) {
        sst_rhai_emit(compiler, OP_RETURN, 0, compiler->top, operand, 0);
    } else if (to != RHAI_DISCARDED) {
        sst_rhai_emit(compiler, OP_MOVE, 0, to, operand, 0);
    } else if (operand & RHAI_TEMPORARY) {
        sst_rhai_emit(compiler, OP_CLEAR, 0, operand >> RHAI_OPERAND_SHIFT, 1, 0);
    }
}

void sst_rhai_finish_function(rhai_compiler *compiler)
{
    sst_rhai_function *function = compiler->function;
    sst_arena *arena = &function->script->arena;
    function->code = SST_KEEP(arena, &compiler->code);
    function->offsets = SST_KEEP(arena, &compiler->offsets);
    function->constants = SST_KEEP(arena, &compiler->constants);
    function->sites = SST_KEEP(arena, &compiler->sites);
    function->handlers = SST_KEEP(arena, &compiler->handlers);
    function->code_count = compiler->code.count;
    function->constant_count = compiler->constants.count;
    function->handler_count = compiler->handlers.count;

    free(compiler->code.items);
    free(compiler->offsets.items);
    free(compiler->constants.items);
    free(compiler->sites.items);
    free(compiler->handlers.items);
}
