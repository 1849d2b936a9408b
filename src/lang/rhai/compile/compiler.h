// From a tree to bytecode. Registers are used as a stack: variables, and above them temporaries.
#pragma once

#include "lang/rhai/parse/syntax.h"

// Where a value goes is a register or one of these.
enum { RHAI_DISCARDED = UINT32_MAX, RHAI_RETURNED = UINT32_MAX - 1 };

// A list of jumps whose target is not known yet. It is the last jump's index + 1, or 0 if the list
// is empty. Each jump's d holds the rest of the list.
typedef uint32_t rhai_jumps;

// A loop that is being compiled.
typedef struct rhai_loop {
    struct rhai_loop *outer;
    uint32_t result, first; // Where its value goes, and the first register of its body.
    rhai_jumps breaks, continues;
} rhai_loop;

// Lasts while one function is compiled.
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

// ---- emit.c ----

// `third` is the instruction's field c.
void sst_rhai_emit(rhai_compiler *compiler, rhai_opcode op, unsigned flag, uint32_t a, uint32_t b,
                   uint32_t third);
void sst_rhai_add_jump(rhai_compiler *compiler, rhai_jumps *jumps); // Adds the last instruction.
void sst_rhai_jump(rhai_compiler *compiler, rhai_jumps *jumps);     // Emits a JUMP, and adds it.
void sst_rhai_patch_jumps(rhai_compiler *compiler, rhai_jumps jumps, size_t target);
void sst_rhai_patch_here(rhai_compiler *compiler, rhai_jumps jumps); // To the next instruction.

uint32_t sst_rhai_new_register(rhai_compiler *compiler);
uint32_t sst_rhai_constant(rhai_compiler *compiler, rhai_value value); // Returns an operand.
uint32_t sst_rhai_site(rhai_compiler *compiler, const rhai_node *node);
void sst_rhai_emit_clear(rhai_compiler *compiler,
                         uint32_t first); // Empties the registers from `first`.

// Moves, returns or discards an operand, as `to` says.
void sst_rhai_deliver(rhai_compiler *compiler, uint32_t operand, uint32_t to);

// Moves what has been emitted into the function.
void sst_rhai_finish_function(rhai_compiler *compiler);

// ---- expression.c ----

// The code may keep partial results in `to`, so `to` must not be a variable that the node reads.
void sst_rhai_compile_value(rhai_compiler *compiler, const rhai_node *node, uint32_t to);

// Returns the operand that holds the node's value: a constant, a variable or a new temporary.
uint32_t sst_rhai_compile_operand(rhai_compiler *compiler, const rhai_node *node);

// Emits jumps that are taken if the node's truth is `wanted`, and adds them to `jumps`.
void sst_rhai_compile_test(rhai_compiler *compiler, const rhai_node *node, bool wanted,
                           rhai_jumps *jumps);
void sst_rhai_compile_assignment(rhai_compiler *compiler, const rhai_node *node);

// ---- statement.c ----

// Compiles any kind of node from NODE_BLOCK on.
void sst_rhai_compile_statement(rhai_compiler *compiler, const rhai_node *node, uint32_t to);
