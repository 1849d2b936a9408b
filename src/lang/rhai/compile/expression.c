// Code for expressions, conditions and assignments.
#include "lang/rhai/compile/compiler.h"

enum { LONGEST_PATH = 64 };

// Counts a level of nesting, and places any error at the node. False once there is an error.
static bool descend(rhai_compiler *compiler, const rhai_node *node)
{
    compiler->parser->lexer.token.offset = compiler->offset = node->offset;
    sst_rhai_descend(compiler->parser);
    return !compiler->parser->lexer.failed;
}

static void emit_at(rhai_compiler *compiler, const rhai_node *node, rhai_opcode op, unsigned flag,
                    uint32_t a, uint32_t b, uint32_t third)
{
    compiler->offset = node->offset;
    sst_rhai_emit(compiler, op, flag, a, b, third);
}

static uint32_t name_constant(rhai_compiler *compiler, const rhai_node *node)
{
    return sst_rhai_constant(compiler, rhai_string_value(node->name->text));
}

static bool is_plain_variable(const rhai_node *node)
{
    return node->kind == NODE_VARIABLE && !node->variable->is_shared;
}

// Whether the node's value is already in a constant or a register.
static bool needs_no_code(const rhai_node *node)
{
    return node->kind == NODE_LITERAL || node->kind == NODE_CELL || is_plain_variable(node);
}

// Compiles the node into a new register, and returns that register as an operand.
static uint32_t compile_temporary(rhai_compiler *compiler, const rhai_node *node)
{
    uint32_t place = sst_rhai_new_register(compiler);
    sst_rhai_compile_value(compiler, node, place);
    return rhai_register_operand(place) | RHAI_TEMPORARY;
}

uint32_t sst_rhai_compile_operand(rhai_compiler *compiler, const rhai_node *node)
{
    if (!needs_no_code(node)) {
        return compile_temporary(compiler, node);
    }
    if (node->kind == NODE_LITERAL) {
        return sst_rhai_constant(compiler, node->value);
    }
    return rhai_register_operand(node->variable->place);
}

// A variable is copied if the right side may change it.
static uint32_t left_operand(rhai_compiler *compiler, const rhai_node *node)
{
    if (node->right_may_assign && node->left->kind == NODE_VARIABLE) {
        return compile_temporary(compiler, node->left);
    }
    return sst_rhai_compile_operand(compiler, node->left);
}

// The opcodes from OP_ADD to OP_MODULO are in the order of their operators.
static rhai_opcode opcode_of(unsigned op)
{
    op = rhai_plain_operator(op);
    return op <= RHAI_MODULO ? OP_ADD + op : OP_BINARY;
}

static void compile_comparison(rhai_compiler *compiler, const rhai_node *node, bool wanted,
                               rhai_jumps *jumps)
{
    uint32_t left = left_operand(compiler, node);
    uint32_t right = sst_rhai_compile_operand(compiler, node->right);

    // The machine has ==, < and <=. So a != b is !(a == b), a > b is b < a, and a >= b is b <= a.
    switch (node->op) {
    case RHAI_EQUAL:
        emit_at(compiler, node, OP_IF_EQUAL, RHAI_EQUAL, wanted, left, right);
        break;
    case RHAI_NOT_EQUAL:
        emit_at(compiler, node, OP_IF_EQUAL, RHAI_EQUAL, !wanted, left, right);
        break;
    case RHAI_LESS:
        emit_at(compiler, node, OP_IF_LESS, RHAI_LESS, wanted, left, right);
        break;
    case RHAI_GREATER:
        emit_at(compiler, node, OP_IF_LESS, RHAI_LESS, wanted, right, left);
        break;
    case RHAI_LESS_EQUAL:
        emit_at(compiler, node, OP_IF_LESS_EQUAL, RHAI_LESS_EQUAL, wanted, left, right);
        break;
    default:
        SST_ASSERT(node->op == RHAI_GREATER_EQUAL);
        emit_at(compiler, node, OP_IF_LESS_EQUAL, RHAI_LESS_EQUAL, wanted, right, left);
        break;
    }
    sst_rhai_add_jump(compiler, jumps);
}

static bool is_logical(const rhai_node *node)
{
    return node->kind == NODE_BINARY && (node->op == RHAI_AND || node->op == RHAI_OR);
}

void sst_rhai_compile_test(rhai_compiler *compiler, const rhai_node *node, bool wanted,
                           rhai_jumps *jumps)
{
    uint32_t top = compiler->top;
    if (!descend(compiler, node)) {
        return;
    }

    if (node->kind == NODE_UNARY && node->op == RHAI_NOT) {
        sst_rhai_compile_test(compiler, node->operand, !wanted, jumps);
    } else if (is_logical(node)) {
        // A true left side decides `||`, and a false one decides `&&`.
        bool decisive = node->op == RHAI_OR;
        rhai_jumps skip = 0;
        sst_rhai_compile_test(compiler, node->left, decisive, decisive == wanted ? jumps : &skip);
        sst_rhai_compile_test(compiler, node->right, wanted, jumps);
        sst_rhai_patch_here(compiler, skip);
    } else if (node->kind == NODE_BINARY && rhai_is_comparison(node->op)) {
        compile_comparison(compiler, node, wanted, jumps);
    } else {
        emit_at(compiler, node, OP_IF, 0, wanted, sst_rhai_compile_operand(compiler, node), 0);
        sst_rhai_add_jump(compiler, jumps);
    }

    compiler->top = top;
    compiler->parser->depth--;
}

// Emits the code for the keys of `a.b[i]`, from the left, and returns the words of the path. A root
// that is not a variable counts as a constant.
static const rhai_instruction *prepare_path(rhai_compiler *compiler, const rhai_node *node)
{
    const rhai_node *steps[LONGEST_PATH];
    uint16_t count = 0;
    for (; rhai_is_path_step(node); node = node->object) {
        if (count == LONGEST_PATH) {
            sst_rhai_syntax_error(&compiler->parser->lexer, node->offset,
                                  "a chain of properties and indices has at most %d", LONGEST_PATH);
            break;
        }
        steps[count++] = node;
    }

    rhai_instruction *path = SST_NEW(&compiler->parser->arena, rhai_instruction, count + 1U);
    rhai_instruction *word = path;
    *word = (rhai_instruction){.op = RHAI_ROOT_VALUE, .a = count};
    if (node->kind == NODE_THIS) {
        word->op = RHAI_ROOT_THIS;
        compiler->function->changes_this = true;
    } else if (node->kind == NODE_VARIABLE) {
        word->op = node->variable->is_shared ? RHAI_ROOT_CELL : RHAI_ROOT_VALUE;
        word->flag = node->variable->is_constant;
        word->b = rhai_register_operand(node->variable->place);
    } else {
        word->flag = true;
        word->b = compile_temporary(compiler, node);
    }

    while (count) {
        const rhai_node *step = steps[--count];
        word++;
        word->flag = step->is_optional;
        if (step->kind == NODE_PROPERTY) {
            word->op = OP_PROPERTY;
            word->b = name_constant(compiler, step);
            word->c = sst_rhai_site(compiler, step);
        } else {
            word->op = OP_INDEX;
            word->b = sst_rhai_compile_operand(compiler, step->index);
        }
    }
    return path;
}

static void emit_path(rhai_compiler *compiler, const rhai_instruction *words)
{
    for (const rhai_instruction *word = words; word <= words + words->a; word++) {
        sst_rhai_emit(compiler, word->op, word->flag, word->a, word->b, word->c);
    }
}

static void compile_arguments(rhai_compiler *compiler, const rhai_node *node)
{
    for (const rhai_node *argument = node->list; argument; argument = argument->next) {
        compile_temporary(compiler, argument);
    }
}

static void emit_call(rhai_compiler *compiler, const rhai_node *node, rhai_opcode op, unsigned flag,
                      uint32_t base, uint32_t to)
{
    emit_at(compiler, node, op, flag, base, (uint32_t)node->count, sst_rhai_site(compiler, node));
    compiler->code.items[compiler->code.count - 1].d = (int32_t)to;
}

static void compile_method(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    uint32_t base = compiler->top;

    // A receiver that is computed has a path of no steps, whose root is the first register of the
    // call.
    const rhai_instruction *receiver = &(rhai_instruction){.b = rhai_register_operand(base)};
    if (rhai_is_stored(rhai_path_root(node->object))) {
        receiver = prepare_path(compiler, node->object);
        base = sst_rhai_new_register(compiler);
    } else {
        compile_temporary(compiler, node->object);
    }

    compile_arguments(compiler, node);
    emit_call(compiler, node, OP_METHOD, node->op, base, to);
    emit_path(compiler, receiver);
}

static void compile_call(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    uint32_t base = compiler->top;
    if (node->kind == NODE_EVAL) {
        compile_temporary(compiler, node->scope);
    } else if (node->module) {
        compile_temporary(compiler, node->module);
    }
    compile_arguments(compiler, node);

    if (node->kind == NODE_EVAL) {
        compiler->function->changes_this = true;
        emit_call(compiler, node, OP_EVAL, node->has_bang, base, to);
    } else {
        emit_call(compiler, node, node->module ? OP_CALL_EXPORT : OP_CALL, 0, base, to);
    }
}

// `a in b` is contains(b, a).
static void compile_membership(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    uint32_t base = sst_rhai_new_register(compiler);
    compile_temporary(compiler, node->left);
    sst_rhai_compile_value(compiler, node->right, base);

    rhai_node call = {.offset = node->offset, .count = 2, .name = compiler->parser->vm->contains};
    emit_call(compiler, &call, OP_CALL, 0, base, to);
    if (node->op == RHAI_NOT_IN) {
        sst_rhai_emit(compiler, OP_UNARY, RHAI_NOT, to, rhai_register_operand(to), 0);
    }
}

static void compile_binary(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    rhai_jumps done = 0;
    if (node->op < RHAI_AND) {
        uint32_t left = left_operand(compiler, node);
        emit_at(compiler, node, opcode_of(node->op), node->op, to, left,
                sst_rhai_compile_operand(compiler, node->right));
    } else if (node->op == RHAI_COALESCE) {
        sst_rhai_compile_value(compiler, node->left, to);
        sst_rhai_emit(compiler, OP_IF_SOME, 0, to, 0, 0);
        sst_rhai_add_jump(compiler, &done);
        sst_rhai_compile_value(compiler, node->right, to);
    } else if (is_logical(node)) {
        rhai_jumps fails = 0;
        sst_rhai_compile_test(compiler, node, false, &fails);
        sst_rhai_deliver(compiler, sst_rhai_constant(compiler, sst_rhai_bool(true)), to);
        sst_rhai_jump(compiler, &done);
        sst_rhai_patch_here(compiler, fails);
        sst_rhai_deliver(compiler, sst_rhai_constant(compiler, sst_rhai_bool(false)), to);
    } else {
        compile_membership(compiler, node, to);
    }
    sst_rhai_patch_here(compiler, done);
}

// `opcode` makes the empty collection.
static void start_collection(rhai_compiler *compiler, const rhai_node *node, rhai_opcode opcode,
                             size_t most_items, uint32_t to)
{
    if (node->count > most_items) {
        sst_rhai_syntax_error(&compiler->parser->lexer, node->offset,
                              "this passes the limit of %zu items", most_items);
    }
    sst_rhai_emit(compiler, opcode, 0, to, (uint32_t)node->count, 0);
}

// `opcode` appends one item.
static void compile_items(rhai_compiler *compiler, const rhai_node *node, rhai_opcode opcode,
                          uint32_t to)
{
    uint32_t top = compiler->top;
    for (const rhai_node *item = node->list; item; item = item->next) {
        emit_at(compiler, item, opcode, 0, to, sst_rhai_compile_operand(compiler, item), 0);
        compiler->top = top;
    }
}

static void compile_array(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    start_collection(compiler, node, OP_NEW_ARRAY, compiler->parser->vm->options.limits.array_size,
                     to);
    compile_items(compiler, node, OP_PUSH, to);
}

static void compile_text(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    start_collection(compiler, node, OP_NEW_TEXT, SIZE_MAX, to);
    compile_items(compiler, node, OP_WRITE, to);
}

static void compile_map(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    start_collection(compiler, node, OP_NEW_MAP, compiler->parser->vm->options.limits.map_size, to);

    uint32_t top = compiler->top;
    for (const rhai_node *pair = node->list; pair; pair = pair->next) {
        uint32_t value = sst_rhai_compile_operand(compiler, pair->operand);
        emit_at(compiler, pair, OP_PUT, 0, to, value, name_constant(compiler, pair));
        compiler->top = top;
    }
}

static void compile_closure(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    sst_rhai_compile_function(compiler->parser, node);
    if (node->captures->count) {
        compile_array(compiler, node->captures, to);
    } else {
        sst_rhai_deliver(compiler, sst_rhai_constant(compiler, sst_rhai_unit()), to);
    }
    sst_rhai_emit(compiler, OP_CLOSURE, 0, to, 0, node->function_index);
}

// Whether the node's code writes to its register only at the very end. If so, the register may be a
// variable that the node also reads.
static bool writes_once(const rhai_node *node)
{
    switch (node->kind) {
    case NODE_LITERAL:
    case NODE_VARIABLE:
    case NODE_GLOBAL:
    case NODE_THIS:
    case NODE_UNARY:
    case NODE_INDEX:
    case NODE_PROPERTY:
    case NODE_CALL:
    case NODE_METHOD:
        return true;
    case NODE_BINARY:
        return node->op != RHAI_COALESCE;
    default:
        return false;
    }
}

static void compile_into_register(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    switch (node->kind) {
    case NODE_VARIABLE:
        SST_ASSERT(node->variable->is_shared);
        sst_rhai_emit(compiler, OP_GET_CELL, 0, to, rhai_register_operand(node->variable->place),
                      0);
        break;
    case NODE_GLOBAL:
        sst_rhai_emit(compiler, OP_GET_GLOBAL, node->is_module, to, 0,
                      sst_rhai_site(compiler, node));
        break;
    case NODE_THIS:
        sst_rhai_emit(compiler, OP_GET_THIS, 0, to, 0, 0);
        break;
    case NODE_EXPORTED:
        sst_rhai_compile_value(compiler, node->module, to);
        emit_at(compiler, node, OP_GET_EXPORT, node->is_module, to, 0,
                sst_rhai_site(compiler, node));
        break;
    case NODE_UNARY:
        emit_at(compiler, node, OP_UNARY, node->op, to,
                sst_rhai_compile_operand(compiler, node->operand), 0);
        break;
    case NODE_BINARY:
        compile_binary(compiler, node, to);
        break;
    case NODE_INDEX: {
        uint32_t container = sst_rhai_compile_operand(compiler, node->object);
        emit_at(compiler, node, OP_INDEX, node->is_optional, to, container,
                sst_rhai_compile_operand(compiler, node->index));
        break;
    }
    case NODE_PROPERTY: {
        uint32_t object = sst_rhai_compile_operand(compiler, node->object);
        emit_at(compiler, node, OP_PROPERTY, node->is_optional, to, object,
                sst_rhai_site(compiler, node));
        break;
    }
    case NODE_CALL:
    case NODE_EVAL:
        compile_call(compiler, node, to);
        break;
    case NODE_METHOD:
        compile_method(compiler, node, to);
        break;
    case NODE_FUNCTION:
        compile_closure(compiler, node, to);
        break;
    case NODE_ARRAY:
        compile_array(compiler, node, to);
        break;
    case NODE_MAP:
        compile_map(compiler, node, to);
        break;
    default:
        SST_ASSERT(node->kind == NODE_TEXT);
        compile_text(compiler, node, to);
        break;
    }
}

void sst_rhai_compile_value(rhai_compiler *compiler, const rhai_node *node, uint32_t to)
{
    uint32_t top = compiler->top;
    if (!descend(compiler, node)) {
        return;
    }

    if (node->kind >= NODE_BLOCK) {
        sst_rhai_compile_statement(compiler, node, to);
    } else if (needs_no_code(node) || to == RHAI_RETURNED || to == RHAI_DISCARDED) {
        sst_rhai_deliver(compiler, sst_rhai_compile_operand(compiler, node), to);
    } else {
        compile_into_register(compiler, node, to);
    }

    compiler->top = top;
    compiler->parser->depth--;
}

void sst_rhai_compile_assignment(rhai_compiler *compiler, const rhai_node *node)
{
    if (is_plain_variable(node->left)) {
        uint32_t place = node->left->variable->place;
        if (node->op != RHAI_ASSIGN) {
            emit_at(compiler, node, opcode_of(node->op), node->op, place,
                    rhai_register_operand(place), sst_rhai_compile_operand(compiler, node->right));
        } else if (writes_once(node->right)) {
            sst_rhai_compile_value(compiler, node->right, place);
        } else {
            sst_rhai_deliver(compiler, compile_temporary(compiler, node->right), place);
        }
        return;
    }

    uint32_t value = sst_rhai_compile_operand(compiler, node->right);
    const rhai_instruction *target = prepare_path(compiler, node->left);

    // The machine has a shortcut for a single step from a variable that is neither shared nor
    // constant.
    bool has_shortcut = target->a == 1 && target->op != RHAI_ROOT_CELL && !target->flag;
    emit_at(compiler, node, OP_STORE, node->op, has_shortcut, value, 0);
    emit_path(compiler, target);
}
