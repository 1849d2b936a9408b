// Code for blocks, branches, loops and whole functions.
#include "lang/rhai/compile/compiler.h"

static void deliver_unit(rhai_compiler *c, uint32_t to)
{
    if (to != RHAI_DISCARDED) {
        sst_rhai_deliver(c, sst_rhai_constant(c, sst_rhai_unit()), to);
    }
}

// `node` may be NULL, for ().
static void compile_optional(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    if (node) {
        sst_rhai_compile_value(c, node, to);
    } else {
        deliver_unit(c, to);
    }
}

// Leaves a branch that has delivered its value.
static void leave(rhai_compiler *c, uint32_t to, rhai_jumps *done)
{
    if (to != RHAI_RETURNED) {
        sst_rhai_jump(c, done);
    }
}

static void bind(rhai_compiler *c, rhai_variable *variable, uint32_t place)
{
    variable->place = place;
    if (variable->is_shared && !variable->outer) {
        sst_rhai_emit(c, OP_BOX, 0, place, 0, 0);
    }
}

// Its register stays taken until the block ends.
static void compile_let(rhai_compiler *c, const rhai_node *node)
{
    uint32_t place = sst_rhai_new_register(c);
    sst_rhai_compile_value(c, node->a, place);
    bind(c, node->variable, place);
    if (node->flag) {
        sst_rhai_script *script = c->function->script;
        sst_word *slot = sst_map_at(&script->globals, SST_KEY(node->name), 0);
        slot->number = slot->number ? slot->number : ++script->global_count;
        sst_rhai_emit(c, OP_SET_GLOBAL, 0, 0, rhai_register_operand(place),
                      (uint32_t)slot->number - 1);
    }
}

static void compile_export(rhai_compiler *c, const rhai_node *node)
{
    uint32_t top = c->top;
    uint32_t value = sst_rhai_compile_operand(c, node->a);
    sst_rhai_emit(c, OP_EXPORT, 0, 0, value,
                  sst_rhai_constant(c, rhai_string_value(node->name->text)));
    c->top = top;
}

static bool is_definition(const rhai_node *node)
{
    return node->kind == NODE_FUNCTION && !node->function->is_closure;
}

// The value of a block is that of its last statement, with or without a ';'.
static void compile_block(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    uint32_t first = c->top;
    const rhai_node *last = NULL;
    for (const rhai_node *it = node->list; it; it = it->next) {
        last = is_definition(it) ? last : it;
    }

    for (const rhai_node *it = node->list; it; it = it->next) {
        c->offset = it->offset;
        if (is_definition(it)) {
            sst_rhai_compile_function(c->parser, it);
        } else if (it->kind == NODE_LET) {
            compile_let(c, it);
        } else if (it->kind == NODE_EXPORT) {
            if (it->b) {
                compile_let(c, it->b);
            }
            compile_export(c, it);
        } else {
            sst_rhai_compile_value(c, it, it == last ? to : RHAI_DISCARDED);
        }
    }

    if (!last || last->kind == NODE_LET || last->kind == NODE_EXPORT) {
        deliver_unit(c, to);
    }

    // A module exports what its variables hold in the end.
    for (const rhai_node *it = node->list; it; it = it->next) {
        if (it->kind == NODE_EXPORT) {
            compile_export(c, it);
        }
    }
    if (to != RHAI_RETURNED) {
        sst_rhai_emit_clear(c, first);
    }
}

static void compile_if(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    rhai_jumps fails = 0;
    rhai_jumps done = 0;
    sst_rhai_compile_test(c, node->a, false, &fails);
    sst_rhai_compile_value(c, node->b, to);
    if (node->c || to != RHAI_DISCARDED) {
        leave(c, to, &done);
    }
    sst_rhai_land(c, fails, c->code.count);
    compile_optional(c, node->c, to);
    sst_rhai_land(c, done, c->code.count);
}

static void compile_switch(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    uint32_t subject = sst_rhai_new_register(c);
    sst_rhai_compile_value(c, node->a, subject);
    rhai_jumps done = 0;
    for (const rhai_node *it = node->list; it; it = it->next) {
        rhai_jumps matches = 0;
        rhai_jumps fails = 0;
        for (const rhai_node *pattern = it->list; pattern; pattern = pattern->next) {
            sst_rhai_emit(c, OP_IF_CASE, 0, subject, sst_rhai_compile_operand(c, pattern), 0);
            sst_rhai_link_jump(c, &matches);
            c->top = subject + 1;
        }

        if (it->list) {
            sst_rhai_jump(c, &fails);
        }
        sst_rhai_land(c, matches, c->code.count);
        if (it->a) {
            sst_rhai_compile_test(c, it->a, false, &fails);
        }
        sst_rhai_compile_value(c, it->b, to);
        leave(c, to, &done);
        sst_rhai_land(c, fails, c->code.count);
    }
    deliver_unit(c, to);
    sst_rhai_land(c, done, c->code.count);
    sst_rhai_emit_clear(c, subject);
}

static rhai_loop compile_body(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    rhai_loop loop = {.outer = c->loop, .result = to, .first = c->top};
    c->loop = &loop;
    sst_rhai_compile_value(c, node->b, RHAI_DISCARDED);
    c->loop = loop.outer;
    c->offset = node->offset;
    sst_rhai_land(c, loop.continues, c->code.count);
    return loop;
}

static void jump_back(rhai_compiler *c, size_t target)
{
    rhai_jumps jump = 0;
    sst_rhai_link_jump(c, &jump);
    sst_rhai_land(c, jump, target);
}

static void compile_while(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    size_t start = c->code.count;
    rhai_jumps ends = 0;
    if (node->a && !node->flag) {
        sst_rhai_compile_test(c, node->a, false, &ends);
    }

    rhai_loop loop = compile_body(c, node, to);
    if (node->flag) {
        sst_rhai_compile_test(c, node->a, false, &ends);
    }

    sst_rhai_emit(c, OP_LOOP, 0, 0, 0, 0);
    jump_back(c, start);
    sst_rhai_land(c, ends, c->code.count);
    deliver_unit(c, to);
    sst_rhai_land(c, loop.breaks, c->code.count);
}

// All turns of a loop share its variables, so that closures made in it do too.
static void declare_for_loop(rhai_compiler *c, rhai_variable *variable)
{
    uint32_t place = sst_rhai_new_register(c);
    deliver_unit(c, place);
    bind(c, variable, place);
}

static void set_variable(rhai_compiler *c, const rhai_variable *variable, uint32_t operand)
{
    if (variable->is_shared) {
        sst_rhai_emit(c, OP_STORE, RHAI_REPLACE, 0, operand, 0);
        sst_rhai_emit(c, (rhai_opcode)RHAI_ROOT_CELL, 0, 0, rhai_register_operand(variable->place),
                      0);
    } else {
        sst_rhai_deliver(c, operand, variable->place);
    }
}

static void compile_for(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    const rhai_node *source = node->a;
    bool counting =
        source->kind == NODE_BINARY && (source->op == RHAI_UP_TO || source->op == RHAI_THROUGH);
    uint32_t state = sst_rhai_new_register(c);
    sst_rhai_compile_value(c, counting ? source->a : source, state);
    sst_rhai_new_register(c);
    if (counting) {
        sst_rhai_compile_value(c, source->b, state + 1);
    }

    declare_for_loop(c, node->variable);
    uint32_t item = node->variable->is_shared ? sst_rhai_new_register(c) : node->variable->place;
    uint32_t count = node->c ? sst_rhai_new_register(c) : 0;
    if (node->c) {
        sst_rhai_deliver(c, sst_rhai_constant(c, sst_rhai_int(0)), count);
        declare_for_loop(c, node->c->variable);
    }

    rhai_jumps first = 0;
    c->offset = source->offset;
    sst_rhai_emit(c, counting ? OP_RANGE_START : OP_EACH_START, source->op == RHAI_THROUGH, state,
                  0, 0);
    sst_rhai_link_jump(c, &first);
    size_t start = c->code.count;
    if (node->variable->is_shared) {
        set_variable(c, node->variable, rhai_register_operand(item) | RHAI_TEMPORARY);
    }
    if (node->c) {
        set_variable(c, node->c->variable, rhai_register_operand(count));
        sst_rhai_emit(c, OP_ADD, RHAI_ADD, count, rhai_register_operand(count),
                      sst_rhai_constant(c, sst_rhai_int(1)));
    }

    rhai_loop loop = compile_body(c, node, to);
    sst_rhai_land(c, first, c->code.count);
    sst_rhai_emit(c, counting ? OP_RANGE_NEXT : OP_EACH_NEXT, 0, state, item, 0);
    jump_back(c, start);
    deliver_unit(c, to);
    sst_rhai_land(c, loop.breaks, c->code.count);
    sst_rhai_emit_clear(c, state);
}

// A `catch` has no value.
static void compile_try(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    rhai_handler handler = {.start = (uint32_t)c->code.count, .first = c->top};
    rhai_jumps done = 0;
    sst_rhai_compile_value(c, node->a, to);
    leave(c, to, &done);
    handler.end = handler.target = (uint32_t)c->code.count;
    SST_PUSH(&c->handlers, handler);
    uint32_t outer = c->caught;
    c->caught = sst_rhai_new_register(c) + 1;
    if (node->variable) {
        uint32_t place = sst_rhai_new_register(c);
        sst_rhai_deliver(c, rhai_register_operand(handler.first), place);
        bind(c, node->variable, place);
    }

    sst_rhai_compile_value(c, node->b, RHAI_DISCARDED);
    c->caught = outer;
    sst_rhai_emit_clear(c, handler.first);
    deliver_unit(c, to);
    sst_rhai_land(c, done, c->code.count);
}

static void compile_loop_jump(rhai_compiler *c, const rhai_node *node)
{
    rhai_loop *loop = c->loop;
    if (node->kind == NODE_BREAK) {
        compile_optional(c, node->a, loop->result);
    }
    sst_rhai_emit_clear(c, loop->first);
    sst_rhai_jump(c, node->kind == NODE_BREAK ? &loop->breaks : &loop->continues);
}

static void compile_throw(rhai_compiler *c, const rhai_node *node)
{
    uint32_t value = node->a     ? sst_rhai_compile_operand(c, node->a)
                     : c->caught ? rhai_register_operand(c->caught - 1)
                                 : sst_rhai_constant(c, sst_rhai_unit());
    c->offset = node->offset;
    sst_rhai_emit(c, OP_THROW, 0, 0, value, 0);
}

static void compile_import(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    uint32_t module = sst_rhai_new_register(c);
    sst_rhai_compile_value(c, node->a, module);
    sst_rhai_emit(c, OP_IMPORT, 0, module, 0, 0);
    sst_rhai_deliver(c, rhai_register_operand(module) | RHAI_TEMPORARY,
                     node->flag ? to : RHAI_DISCARDED);
    deliver_unit(c, node->flag ? RHAI_DISCARDED : to);
}

void sst_rhai_compile_statement(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    static void (*const with_value[])(rhai_compiler *, const rhai_node *, uint32_t) = {
        [NODE_BLOCK] = compile_block,  [NODE_IF] = compile_if,   [NODE_SWITCH] = compile_switch,
        [NODE_WHILE] = compile_while,  [NODE_FOR] = compile_for, [NODE_TRY] = compile_try,
        [NODE_IMPORT] = compile_import};
    switch (node->kind) {
    case NODE_BREAK:
    case NODE_CONTINUE:
        compile_loop_jump(c, node);
        break;
    case NODE_RETURN:
        compile_optional(c, node->a, RHAI_RETURNED);
        break;
    case NODE_THROW:
        compile_throw(c, node);
        break;
    case NODE_LET: // Alone, as the body of a closure.
        sst_rhai_compile_value(c, node->a, RHAI_DISCARDED);
        deliver_unit(c, to);
        break;
    case NODE_ASSIGNMENT:
        sst_rhai_compile_assignment(c, node);
        deliver_unit(c, to);
        break;
    default:
        with_value[node->kind](c, node, to);
        break;
    }
}

void sst_rhai_compile_function(rhai_parser *p, const rhai_node *node)
{
    sst_rhai_function *function = node->function;
    rhai_compiler c = {.parser = p, .function = function, .offset = node->offset};
    function->arity = node->count;
    function->parameters = SST_NEW(&function->script->arena, rhai_symbol *, node->count);
    for (const rhai_node *it = node->list; it; it = it->next) {
        function->parameters[c.top] = it->variable->name;
        bind(&c, it->variable, sst_rhai_new_register(&c));
    }

    if (function->name) {
        sst_rhai_compile_value(&c, node->a, RHAI_RETURNED);
    } else { // The top level has its exports to make after its last statement.
        sst_rhai_deliver(&c, sst_rhai_compile_operand(&c, node->a), RHAI_RETURNED);
    }
    sst_rhai_finish_function(&c);
}
