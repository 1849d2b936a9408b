// Code for blocks, branches, loops and whole functions.
#include "lang/rhai/compile/compiler.h"

static void deliver_unit(rhai_compiler *compiler, uint32_t to)
{
    if (to != RHAI_DISCARDED) {
        sst_rhai_deliver(compiler, sst_rhai_constant(compiler, sst_rhai_unit()), to);
    }
}

// `node` may be NULL, for ().
static void compile_optional(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    if (node) {
        sst_rhai_compile_value(compiler, node, to);
    } else {
        deliver_unit(compiler, to);
    }
}

// Jumps from the end of a branch to `done`, unless the branch has returned.
static void leave_branch(rhai_compiler *compiler, uint32_t to, rhai_jumps *done)
{
    if (to != RHAI_RETURNED) {
        sst_rhai_jump(compiler, done);
    }
}

// Gives a variable its register, and puts its value in a cell if a closure will capture it.
static void bind_variable(rhai_compiler *compiler, rhai_variable *variable, uint32_t place)
{
    variable->place = place;
    if (variable->is_shared && !variable->outer) {
        sst_rhai_emit(compiler, OP_BOX, 0, place, 0, 0);
    }
}

// The variable's register stays taken until the block ends.
static void compile_let(rhai_compiler *compiler, const rhai_node *node)
{
    uint32_t place = sst_rhai_new_register(compiler);
    sst_rhai_compile_value(compiler, node->operand, place);
    bind_variable(compiler, node->variable, place);

    if (node->is_global) {
        sst_rhai_script *script = compiler->function->script;
        sst_word *slot = sst_map_at(&script->globals, SST_KEY(node->name), 0);
        if (!slot->number) {
            slot->number = ++script->global_count;
        }
        sst_rhai_emit(compiler, OP_SET_GLOBAL, 0, 0, rhai_register_operand(place),
                      (uint32_t)slot->number - 1);
    }
}

static void compile_export(rhai_compiler *compiler, const rhai_node *node)
{
    uint32_t top = compiler->top;
    uint32_t value = sst_rhai_compile_operand(compiler, node->operand);
    sst_rhai_emit(compiler, OP_EXPORT, 0, 0, value,
                  sst_rhai_constant(compiler, rhai_string_value(node->name->text)));
    compiler->top = top;
}

// The value of a block is that of its last statement, with or without a ';'.
static void compile_block(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    uint32_t first = compiler->top;
    const rhai_node *last = NULL;
    for (const rhai_node *statement = node->list; statement; statement = statement->next) {
        if (!rhai_is_definition(statement)) {
            last = statement;
        }
    }

    for (const rhai_node *statement = node->list; statement; statement = statement->next) {
        compiler->offset = statement->offset;
        if (rhai_is_definition(statement)) {
            sst_rhai_compile_function(compiler->parser, statement);
        } else if (statement->kind == NODE_LET) {
            compile_let(compiler, statement);
        } else if (statement->kind == NODE_EXPORT) {
            if (statement->declaration) {
                compile_let(compiler, statement->declaration);
            }
            compile_export(compiler, statement);
        } else {
            sst_rhai_compile_value(compiler, statement, statement == last ? to : RHAI_DISCARDED);
        }
    }

    if (!last || last->kind == NODE_LET || last->kind == NODE_EXPORT) {
        deliver_unit(compiler, to);
    }

    // A module exports the values that its variables have at its end, so each is exported again.
    for (const rhai_node *statement = node->list; statement; statement = statement->next) {
        if (statement->kind == NODE_EXPORT) {
            compile_export(compiler, statement);
        }
    }
    if (to != RHAI_RETURNED) {
        sst_rhai_emit_clear(compiler, first);
    }
}

static void compile_if(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    rhai_jumps fails = 0;
    rhai_jumps done = 0;
    sst_rhai_compile_test(compiler, node->condition, false, &fails);
    sst_rhai_compile_value(compiler, node->then_block, to);
    if (node->else_block || to != RHAI_DISCARDED) {
        leave_branch(compiler, to, &done);
    }

    sst_rhai_patch_here(compiler, fails);
    compile_optional(compiler, node->else_block, to);
    sst_rhai_patch_here(compiler, done);
}

static void compile_switch(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    uint32_t subject = sst_rhai_new_register(compiler);
    sst_rhai_compile_value(compiler, node->subject, subject);

    rhai_jumps done = 0;
    for (const rhai_node *arm = node->list; arm; arm = arm->next) {
        // The default case has no patterns, and falls through to its body.
        rhai_jumps matches = 0;
        rhai_jumps fails = 0;
        for (const rhai_node *pattern = arm->list; pattern; pattern = pattern->next) {
            sst_rhai_emit(compiler, OP_IF_CASE, 0, subject,
                          sst_rhai_compile_operand(compiler, pattern), 0);
            sst_rhai_add_jump(compiler, &matches);
            compiler->top = subject + 1;
        }

        if (arm->list) {
            sst_rhai_jump(compiler, &fails);
        }
        sst_rhai_patch_here(compiler, matches);
        if (arm->condition) {
            sst_rhai_compile_test(compiler, arm->condition, false, &fails);
        }

        sst_rhai_compile_value(compiler, arm->body, to);
        leave_branch(compiler, to, &done);
        sst_rhai_patch_here(compiler, fails);
    }

    deliver_unit(compiler, to);
    sst_rhai_patch_here(compiler, done);
    sst_rhai_emit_clear(compiler, subject);
}

// Compiles the body of a loop, and returns the loop with the breaks that are still to be patched.
static rhai_loop compile_body(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    rhai_loop loop = {.outer = compiler->loop, .result = to, .first = compiler->top};
    compiler->loop = &loop;
    sst_rhai_compile_value(compiler, node->body, RHAI_DISCARDED);
    compiler->loop = loop.outer;
    compiler->offset = node->offset;
    sst_rhai_patch_here(compiler, loop.continues);
    return loop;
}

// Makes the last instruction jump to `target`.
static void jump_back(rhai_compiler *compiler, size_t target)
{
    rhai_jumps jump = 0;
    sst_rhai_add_jump(compiler, &jump);
    sst_rhai_patch_jumps(compiler, jump, target);
}

static void compile_while(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    size_t start = compiler->code.count;
    rhai_jumps ends = 0;
    if (node->condition && !node->tests_last) {
        sst_rhai_compile_test(compiler, node->condition, false, &ends);
    }

    rhai_loop loop = compile_body(compiler, node, to);
    if (node->tests_last) {
        sst_rhai_compile_test(compiler, node->condition, false, &ends);
    }

    sst_rhai_emit(compiler, OP_LOOP, 0, 0, 0, 0);
    jump_back(compiler, start);
    sst_rhai_patch_here(compiler, ends);
    deliver_unit(compiler, to);
    sst_rhai_patch_here(compiler, loop.breaks);
}

// All iterations of a loop share its variables, so the closures that are made in it share them too.
static void declare_for_loop(rhai_compiler *compiler, rhai_variable *variable)
{
    uint32_t place = sst_rhai_new_register(compiler);
    deliver_unit(compiler, place);
    bind_variable(compiler, variable, place);
}

static void set_variable(rhai_compiler *compiler, const rhai_variable *variable, uint32_t operand)
{
    if (variable->is_shared) {
        sst_rhai_emit(compiler, OP_STORE, RHAI_ASSIGN, 0, operand, 0);
        sst_rhai_emit(compiler, (rhai_opcode)RHAI_ROOT_CELL, 0, 0,
                      rhai_register_operand(variable->place), 0);
    } else {
        sst_rhai_deliver(compiler, operand, variable->place);
    }
}

// The registers of a loop are two for its state, and then its variables. A loop over a range that
// is written in place counts through it, and makes no range value.
static void compile_for(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    const rhai_node *source = node->subject;
    bool counting = rhai_is_range_node(source);
    uint32_t state = sst_rhai_new_register(compiler);
    sst_rhai_compile_value(compiler, counting ? source->left : source, state);
    sst_rhai_new_register(compiler);
    if (counting) {
        sst_rhai_compile_value(compiler, source->right, state + 1);
    }

    // An item goes straight into the variable, unless the variable is a cell.
    declare_for_loop(compiler, node->variable);
    uint32_t item = node->variable->place;
    if (node->variable->is_shared) {
        item = sst_rhai_new_register(compiler);
    }

    uint32_t count = 0;
    if (node->counter) {
        count = sst_rhai_new_register(compiler);
        sst_rhai_deliver(compiler, sst_rhai_constant(compiler, sst_rhai_int(0)), count);
        declare_for_loop(compiler, node->counter->variable);
    }

    // The loop starts with a jump to its test, which follows the body.
    rhai_jumps first = 0;
    compiler->offset = source->offset;
    sst_rhai_emit(compiler, counting ? OP_RANGE_START : OP_EACH_START,
                  source->op == RHAI_INCLUSIVE_RANGE, state, 0, 0);
    sst_rhai_add_jump(compiler, &first);

    size_t start = compiler->code.count;
    if (node->variable->is_shared) {
        set_variable(compiler, node->variable, rhai_register_operand(item) | RHAI_TEMPORARY);
    }
    if (node->counter) {
        set_variable(compiler, node->counter->variable, rhai_register_operand(count));
        sst_rhai_emit(compiler, OP_ADD, RHAI_ADD, count, rhai_register_operand(count),
                      sst_rhai_constant(compiler, sst_rhai_int(1)));
    }

    rhai_loop loop = compile_body(compiler, node, to);
    sst_rhai_patch_here(compiler, first);
    sst_rhai_emit(compiler, counting ? OP_RANGE_NEXT : OP_EACH_NEXT, 0, state, item, 0);
    jump_back(compiler, start);

    deliver_unit(compiler, to);
    sst_rhai_patch_here(compiler, loop.breaks);
    sst_rhai_emit_clear(compiler, state);
}

// The value is that of the `try` block, or () if the `catch` block runs.
static void compile_try(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    rhai_handler handler = {.start = (uint32_t)compiler->code.count, .first = compiler->top};
    rhai_jumps done = 0;
    sst_rhai_compile_value(compiler, node->try_block, to);
    leave_branch(compiler, to, &done);
    handler.end = handler.target = (uint32_t)compiler->code.count;
    SST_PUSH(&compiler->handlers, handler);

    // The machine puts the error in the first free register.
    uint32_t outer = compiler->caught;
    compiler->caught = sst_rhai_new_register(compiler) + 1;
    if (node->variable) {
        uint32_t place = sst_rhai_new_register(compiler);
        sst_rhai_deliver(compiler, rhai_register_operand(handler.first), place);
        bind_variable(compiler, node->variable, place);
    }

    sst_rhai_compile_value(compiler, node->catch_block, RHAI_DISCARDED);
    compiler->caught = outer;
    sst_rhai_emit_clear(compiler, handler.first);
    deliver_unit(compiler, to);
    sst_rhai_patch_here(compiler, done);
}

static void compile_loop_jump(rhai_compiler *compiler, const rhai_node *node)
{
    rhai_loop *loop = compiler->loop;
    SST_ASSERT(loop); // The parser refuses a jump outside a loop.
    if (node->kind == NODE_BREAK) {
        compile_optional(compiler, node->operand, loop->result);
    }
    sst_rhai_emit_clear(compiler, loop->first);
    sst_rhai_jump(compiler, node->kind == NODE_BREAK ? &loop->breaks : &loop->continues);
}

static void compile_throw(rhai_compiler *compiler, const rhai_node *node)
{
    uint32_t value;
    if (node->operand) {
        value = sst_rhai_compile_operand(compiler, node->operand);
    } else if (compiler->caught) { // In a catch block, `throw;` throws the same error again.
        value = rhai_register_operand(compiler->caught - 1);
    } else {
        value = sst_rhai_constant(compiler, sst_rhai_unit());
    }

    compiler->offset = node->offset;
    sst_rhai_emit(compiler, OP_THROW, 0, 0, value, 0);
}

static void compile_import(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    uint32_t module = sst_rhai_new_register(compiler);
    sst_rhai_compile_value(compiler, node->operand, module);
    sst_rhai_emit(compiler, OP_IMPORT, 0, module, 0, 0);

    uint32_t operand = rhai_register_operand(module) | RHAI_TEMPORARY;
    if (node->has_alias) {
        sst_rhai_deliver(compiler, operand, to);
    } else {
        sst_rhai_deliver(compiler, operand, RHAI_DISCARDED);
        deliver_unit(compiler, to);
    }
}

void sst_rhai_compile_statement(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    switch (node->kind) {
    case NODE_BLOCK:
        compile_block(compiler, node, to);
        break;
    case NODE_IF:
        compile_if(compiler, node, to);
        break;
    case NODE_SWITCH:
        compile_switch(compiler, node, to);
        break;
    case NODE_WHILE:
        compile_while(compiler, node, to);
        break;
    case NODE_FOR:
        compile_for(compiler, node, to);
        break;
    case NODE_TRY:
        compile_try(compiler, node, to);
        break;
    case NODE_BREAK:
    case NODE_CONTINUE:
        compile_loop_jump(compiler, node);
        break;
    case NODE_RETURN:
        compile_optional(compiler, node->operand, RHAI_RETURNED);
        break;
    case NODE_THROW:
        compile_throw(compiler, node);
        break;
    case NODE_LET: // The whole body of a closure, so nothing can read the variable.
        sst_rhai_compile_value(compiler, node->operand, RHAI_DISCARDED);
        deliver_unit(compiler, to);
        break;
    case NODE_ASSIGNMENT:
        sst_rhai_compile_assignment(compiler, node);
        deliver_unit(compiler, to);
        break;
    default:
        SST_ASSERT(node->kind == NODE_IMPORT);
        compile_import(compiler, node, to);
        break;
    }
}

void sst_rhai_compile_function(rhai_parser *parser, const rhai_node *node)
{
    sst_rhai_function *function = node->function;
    rhai_compiler compiler = {.parser = parser, .function = function, .offset = node->offset};
    function->arity = node->count;
    function->parameters = SST_NEW(&function->script->arena, rhai_symbol *, node->count);
    for (const rhai_node *parameter = node->list; parameter; parameter = parameter->next) {
        function->parameters[compiler.top] = parameter->variable->name;
        bind_variable(&compiler, parameter->variable, sst_rhai_new_register(&compiler));
    }

    if (function->name) {
        sst_rhai_compile_value(&compiler, node->function_body, RHAI_RETURNED);
    } else { // The top level has its exports to make after its last statement.
        sst_rhai_deliver(&compiler, sst_rhai_compile_operand(&compiler, node->function_body),
                         RHAI_RETURNED);
    }
    sst_rhai_finish_function(&compiler);
}
