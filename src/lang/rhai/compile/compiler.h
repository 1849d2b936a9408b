// From a tree to bytecode. Registers are used as a stack: variables, and above them temporaries.
#pragma once

#include "lang/rhai/parse/syntax.h"

// Where a value goes: a register, or one of these.
enum { RHAI_DISCARDED = UINT32_MAX, RHAI_RETURNED = UINT32_MAX - 1 };

// Jumps that await their target: the last one's index + 1, which links to the one before in its d.
typedef uint32_t rhai_jumps;

typedef struct rhai_loop {
    struct rhai_loop *outer;
    uint32_t result, first; // Its value's place, and the first register of its body.
    rhai_jumps breaks, continues;
} rhai_loop;

typedef struct {
    rhai_parser *parser;
    sst_rhai_function *function;
    SST_VECTOR(rhai_instruction) code;
    SST_VECTOR(uint32_t) offsets;
    SST_VECTOR(rhai_value) constants;
    SST_VECTOR(rhai_site) sites;
    SST_VECTOR(rhai_handler) handlers;
    uint32_t top;    // The first free register.
    uint32_t caught; // The register + 1 of the error that `throw;` throws again.
    uint32_t offset; // In the source, of what is being emitted.
    rhai_loop *loop;
} rhai_compiler;

static inline uint32_t rhai_register_operand(uint32_t place)
{
    return place << RHAI_OPERAND_SHIFT;
}

// ---- emit.c ----

void sst_rhai_emit(rhai_compiler *c, rhai_opcode op, unsigned flag, uint32_t a, uint32_t b,
                   uint32_t third);
void sst_rhai_link_jump(rhai_compiler *c, rhai_jumps *jumps); // The last instruction.
void sst_rhai_jump(rhai_compiler *c, rhai_jumps *jumps);
void sst_rhai_land(rhai_compiler *c, rhai_jumps jumps, size_t target);
uint32_t sst_rhai_new_register(rhai_compiler *c);
uint32_t sst_rhai_constant(rhai_compiler *c, rhai_value value); // Its operand.
uint32_t sst_rhai_site(rhai_compiler *c, const rhai_node *node);
void sst_rhai_emit_clear(rhai_compiler *c, uint32_t first); // Up to the top.
void sst_rhai_deliver(rhai_compiler *c, uint32_t operand, uint32_t to);
void sst_rhai_finish_function(rhai_compiler *c);

// ---- compile_expression.c ----

// A register that is given as `to` is not a variable's, so it may be used along the way.
void sst_rhai_compile_value(rhai_compiler *c, const rhai_node *node, uint32_t to);

// A constant, a variable or a new temporary.
uint32_t sst_rhai_compile_operand(rhai_compiler *c, const rhai_node *node);

// Jumps if the node is `wanted`.
void sst_rhai_compile_test(rhai_compiler *c, const rhai_node *node, bool wanted, rhai_jumps *jumps);
void sst_rhai_compile_assignment(rhai_compiler *c, const rhai_node *node);

// ---- compile_statement.c ----

// Any node from NODE_BLOCK on.
void sst_rhai_compile_statement(rhai_compiler *c, const rhai_node *node, uint32_t to);
