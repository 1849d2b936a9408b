// Code for expressions, conditions and assignments.
#include "lang/rhai/compile/compiler.h"

enum { LONGEST_PATH = 64 };

static bool descend(rhai_compiler *c, const rhai_node *node)
{
    c->parser->lexer.token.offset = c->offset = node->offset;
    sst_rhai_descend(c->parser);
    return !c->parser->lexer.failed;
}

static void emit_at(rhai_compiler *c, const rhai_node *node, rhai_opcode op, unsigned flag,
                    uint32_t a, uint32_t b, uint32_t third)
{
    c->offset = node->offset;
    sst_rhai_emit(c, op, flag, a, b, third);
}

static uint32_t name_constant(rhai_compiler *c, const rhai_node *node)
{
    return sst_rhai_constant(c, rhai_string_value(node->name->text));
}

static bool is_plain_variable(const rhai_node *node)
{
    return node->kind == NODE_VARIABLE && !node->variable->is_shared;
}

static bool is_at_hand(const rhai_node *node)
{
    return node->kind == NODE_LITERAL || node->kind == NODE_CELL || is_plain_variable(node);
}

static uint32_t temporary(rhai_compiler *c, const rhai_node *node)
{
    uint32_t place = sst_rhai_new_register(c);
    sst_rhai_compile_value(c, node, place);
    return rhai_register_operand(place) | RHAI_TEMPORARY;
}

uint32_t sst_rhai_compile_operand(rhai_compiler *c, const rhai_node *node)
{
    if (!is_at_hand(node)) {
        return temporary(c, node);
    }
    return node->kind == NODE_LITERAL ? sst_rhai_constant(c, node->value)
                                      : rhai_register_operand(node->variable->place);
}

// A variable is copied if the right side may change it.
static uint32_t left_operand(rhai_compiler *c, const rhai_node *node)
{
    return node->flag && node->a->kind == NODE_VARIABLE ? temporary(c, node->a)
                                                        : sst_rhai_compile_operand(c, node->a);
}

static rhai_opcode opcode_of(unsigned op)
{
    op &= ~(unsigned)RHAI_COMPOUND;
    return op <= RHAI_MODULO ? OP_ADD + op : OP_BINARY;
}

static void compile_comparison(rhai_compiler *c, const rhai_node *node, bool wanted,
                               rhai_jumps *jumps)
{
    uint32_t left = left_operand(c, node);
    uint32_t right = sst_rhai_compile_operand(c, node->b);
    if (node->op == RHAI_EQUAL || node->op == RHAI_UNEQUAL) {
        emit_at(c, node, OP_IF_EQUAL, RHAI_EQUAL, wanted == (node->op == RHAI_EQUAL), left, right);
    } else {
        bool strict = node->op == RHAI_LESS || node->op == RHAI_GREATER;
        bool swapped = node->op >= RHAI_GREATER;
        emit_at(c, node, strict ? OP_IF_LESS : OP_IF_AT_MOST, strict ? RHAI_LESS : RHAI_AT_MOST,
                wanted, swapped ? right : left, swapped ? left : right);
    }
    sst_rhai_link_jump(c, jumps);
}

static bool is_logical(const rhai_node *node)
{
    return node->kind == NODE_BINARY && (node->op == RHAI_AND || node->op == RHAI_OR);
}

void sst_rhai_compile_test(rhai_compiler *c, const rhai_node *node, bool wanted, rhai_jumps *jumps)
{
    uint32_t top = c->top;
    if (!descend(c, node)) {
        return;
    }
    if (node->kind == NODE_UNARY && node->op == '!') {
        sst_rhai_compile_test(c, node->a, !wanted, jumps);
    } else if (is_logical(node)) {
        bool decisive = node->op == RHAI_OR;
        rhai_jumps skip = 0;
        sst_rhai_compile_test(c, node->a, decisive, decisive == wanted ? jumps : &skip);
        sst_rhai_compile_test(c, node->b, wanted, jumps);
        sst_rhai_land(c, skip, c->code.count);
    } else if (node->kind == NODE_BINARY && node->op >= RHAI_EQUAL && node->op < RHAI_AND) {
        compile_comparison(c, node, wanted, jumps);
    } else {
        emit_at(c, node, OP_IF, 0, wanted, sst_rhai_compile_operand(c, node), 0);
        sst_rhai_link_jump(c, jumps);
    }
    c->top = top;
    c->parser->depth--;
}

// Computes the keys of `a.b[i]`, from the left. A root that is no variable counts as a constant.
static const rhai_instruction *prepare_path(rhai_compiler *c, const rhai_node *node)
{
    const rhai_node *steps[LONGEST_PATH];
    uint16_t count = 0;
    for (; node->kind == NODE_INDEX || node->kind == NODE_PROPERTY; node = node->a) {
        if (count == LONGEST_PATH) {
            sst_rhai_syntax_error(&c->parser->lexer, node->offset,
                                  "a chain of properties and indices has at most %d", LONGEST_PATH);
            break;
        }
        steps[count++] = node;
    }

    rhai_instruction *path = SST_NEW(&c->parser->arena, rhai_instruction, count + 1U);
    rhai_instruction *word = path;
    *word = (rhai_instruction){.op = RHAI_ROOT_VALUE, .a = count};
    if (node->kind == NODE_THIS) {
        word->op = RHAI_ROOT_THIS;
        c->function->changes_this = true;
    } else if (node->kind == NODE_VARIABLE) {
        word->op = node->variable->is_shared ? RHAI_ROOT_CELL : RHAI_ROOT_VALUE;
        word->flag = node->variable->is_constant;
        word->b = rhai_register_operand(node->variable->place);
    } else {
        word->flag = true;
        word->b = temporary(c, node);
    }

    while (count) {
        const rhai_node *step = steps[--count];
        bool named = step->kind == NODE_PROPERTY;
        *++word = (rhai_instruction){.op = named ? OP_PROPERTY : OP_INDEX,
                                     .flag = step->flag,
                                     .b = named ? name_constant(c, step)
                                                : sst_rhai_compile_operand(c, step->b),
                                     .c = named ? sst_rhai_site(c, step) : 0};
    }
    return path;
}

static void emit_path(rhai_compiler *c, const rhai_instruction *words)
{
    for (const rhai_instruction *it = words; it <= words + words->a; it++) {
        sst_rhai_emit(c, it->op, it->flag, it->a, it->b, it->c);
    }
}

static void compile_arguments(rhai_compiler *c, const rhai_node *node)
{
    for (const rhai_node *it = node->list; it; it = it->next) {
        temporary(c, it);
    }
}

static void emit_call(rhai_compiler *c, const rhai_node *node, rhai_opcode op, unsigned flag,
                      uint32_t base, uint32_t to)
{
    emit_at(c, node, op, flag, base, (uint32_t)node->count, sst_rhai_site(c, node));
    c->code.items[c->code.count - 1].d = (int32_t)to;
}

static bool is_stored(const rhai_node *node)
{
    while (node->kind == NODE_INDEX || node->kind == NODE_PROPERTY) {
        node = node->a;
    }
    return node->kind == NODE_VARIABLE || node->kind == NODE_THIS || node->kind == NODE_GLOBAL;
}

static void compile_method(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    uint32_t base = c->top;
    const rhai_instruction *receiver = &(rhai_instruction){.b = rhai_register_operand(base)};
    if (is_stored(node->a)) {
        receiver = prepare_path(c, node->a);
        base = sst_rhai_new_register(c);
    } else {
        temporary(c, node->a);
    }
    compile_arguments(c, node);
    emit_call(c, node, OP_METHOD, node->op, base, to);
    emit_path(c, receiver);
}

static void compile_call(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    uint32_t base = c->top;
    if (node->a) {
        temporary(c, node->a);
    }
    compile_arguments(c, node);
    c->function->changes_this |= node->kind == NODE_EVAL;
    rhai_opcode op = node->kind == NODE_EVAL ? OP_EVAL : node->a ? OP_CALL_EXPORT : OP_CALL;
    emit_call(c, node, op, node->flag, base, to);
}

// `a in b` is contains(b, a).
static void compile_membership(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    uint32_t base = sst_rhai_new_register(c);
    temporary(c, node->a);
    sst_rhai_compile_value(c, node->b, base);
    rhai_node call = {.offset = node->offset, .count = 2, .name = c->parser->vm->contains};
    emit_call(c, &call, OP_CALL, 0, base, to);
    if (node->op == RHAI_NOT_IN) {
        sst_rhai_emit(c, OP_UNARY, '!', to, rhai_register_operand(to), 0);
    }
}

static void compile_binary(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    rhai_jumps done = 0;
    if (node->op < RHAI_AND) {
        uint32_t left = left_operand(c, node);
        emit_at(c, node, opcode_of(node->op), node->op, to, left,
                sst_rhai_compile_operand(c, node->b));
    } else if (node->op == RHAI_OTHERWISE) {
        sst_rhai_compile_value(c, node->a, to);
        sst_rhai_emit(c, OP_IF_SOME, 0, to, 0, 0);
        sst_rhai_link_jump(c, &done);
        sst_rhai_compile_value(c, node->b, to);
    } else if (is_logical(node)) {
        rhai_jumps fails = 0;
        sst_rhai_compile_test(c, node, false, &fails);
        sst_rhai_deliver(c, sst_rhai_constant(c, sst_rhai_bool(true)), to);
        sst_rhai_jump(c, &done);
        sst_rhai_land(c, fails, c->code.count);
        sst_rhai_deliver(c, sst_rhai_constant(c, sst_rhai_bool(false)), to);
    } else {
        compile_membership(c, node, to);
    }
    sst_rhai_land(c, done, c->code.count);
}

static void compile_collection(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    bool map = node->kind == NODE_MAP;
    bool text = node->kind == NODE_TEXT;
    const sst_rhai_limits *limits = &c->parser->vm->options.limits;
    size_t most = map ? limits->map_size : limits->array_size;
    if (!text && node->count > most) {
        sst_rhai_syntax_error(&c->parser->lexer, node->offset, "this passes the limit of %zu items",
                              most);
    }

    sst_rhai_emit(c,
                  map    ? OP_NEW_MAP
                  : text ? OP_NEW_TEXT
                         : OP_NEW_ARRAY,
                  0, to, (uint32_t)node->count, 0);
    uint32_t top = c->top;
    for (const rhai_node *it = node->list; it; it = it->next, c->top = top) {
        uint32_t item = sst_rhai_compile_operand(c, map ? it->a : it);
        emit_at(c, it,
                map    ? OP_PUT
                : text ? OP_WRITE
                       : OP_PUSH,
                0, to, item, map ? name_constant(c, it) : 0);
    }
}

static void compile_closure(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    sst_rhai_compile_function(c->parser, node);
    if (node->b->count) {
        compile_collection(c, node->b, to);
    } else {
        sst_rhai_deliver(c, sst_rhai_constant(c, sst_rhai_unit()), to);
    }
    sst_rhai_emit(c, OP_CLOSURE, 0, to, 0, node->op);
}

// Whether the code writes its register only as its last act, so that it may be a variable's.
static bool writes_once(const rhai_node *node)
{
    return node->kind <= NODE_THIS || (node->kind >= NODE_UNARY && node->kind <= NODE_METHOD &&
                                       (node->kind != NODE_BINARY || node->op != RHAI_OTHERWISE));
}

static void compile_into_register(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    switch (node->kind) {
    case NODE_VARIABLE:
        sst_rhai_emit(c, OP_GET_CELL, 0, to, rhai_register_operand(node->variable->place), 0);
        break;
    case NODE_GLOBAL:
        sst_rhai_emit(c, OP_GET_GLOBAL, node->flag, to, 0, sst_rhai_site(c, node));
        break;
    case NODE_THIS:
        sst_rhai_emit(c, OP_GET_THIS, 0, to, 0, 0);
        break;
    case NODE_EXPORTED:
        sst_rhai_compile_value(c, node->a, to);
        emit_at(c, node, OP_GET_EXPORT, node->flag, to, 0, sst_rhai_site(c, node));
        break;
    case NODE_UNARY:
        emit_at(c, node, OP_UNARY, node->op, to, sst_rhai_compile_operand(c, node->a), 0);
        break;
    case NODE_BINARY:
        compile_binary(c, node, to);
        break;
    case NODE_INDEX: {
        uint32_t container = sst_rhai_compile_operand(c, node->a);
        emit_at(c, node, OP_INDEX, node->flag, to, container, sst_rhai_compile_operand(c, node->b));
        break;
    }
    case NODE_PROPERTY: {
        uint32_t object = sst_rhai_compile_operand(c, node->a);
        emit_at(c, node, OP_PROPERTY, node->flag, to, object, sst_rhai_site(c, node));
        break;
    }
    case NODE_CALL:
    case NODE_EVAL:
        compile_call(c, node, to);
        break;
    case NODE_METHOD:
        compile_method(c, node, to);
        break;
    case NODE_FUNCTION:
        compile_closure(c, node, to);
        break;
    default:
        compile_collection(c, node, to);
        break;
    }
}

void sst_rhai_compile_value(rhai_compiler *c, const rhai_node *node, uint32_t to)
{
    uint32_t top = c->top;
    if (!descend(c, node)) {
        return;
    }
    if (node->kind >= NODE_BLOCK) {
        sst_rhai_compile_statement(c, node, to);
    } else if (is_at_hand(node) || to >= RHAI_RETURNED) {
        sst_rhai_deliver(c, sst_rhai_compile_operand(c, node), to);
    } else {
        compile_into_register(c, node, to);
    }
    c->top = top;
    c->parser->depth--;
}

void sst_rhai_compile_assignment(rhai_compiler *c, const rhai_node *node)
{
    if (is_plain_variable(node->a)) {
        uint32_t place = node->a->variable->place;
        if (node->op != RHAI_REPLACE) {
            emit_at(c, node, opcode_of(node->op), node->op, place, rhai_register_operand(place),
                    sst_rhai_compile_operand(c, node->b));
        } else if (writes_once(node->b)) {
            sst_rhai_compile_value(c, node->b, place);
        } else {
            sst_rhai_deliver(c, temporary(c, node->b), place);
        }
        return;
    }

    uint32_t value = sst_rhai_compile_operand(c, node->b);
    const rhai_instruction *target = prepare_path(c, node->a);
    bool simple = target->a == 1 && target->op != RHAI_ROOT_CELL && !target->flag;
    emit_at(c, node, OP_STORE, node->op, simple, value, 0);
    emit_path(c, target);
}
