// The grammar of expressions.
#include "lang/rhai/parse/syntax.h"

// A higher number binds more tightly.
static const uint8_t precedences[RHAI_ASSIGN] = {[RHAI_OR] = 1,
                                                 [RHAI_BIT_OR] = 1,
                                                 [RHAI_BIT_XOR] = 1,
                                                 [RHAI_AND] = 2,
                                                 [RHAI_BIT_AND] = 2,
                                                 [RHAI_EQUAL] = 3,
                                                 [RHAI_NOT_EQUAL] = 3,
                                                 [RHAI_IN] = 4,
                                                 [RHAI_NOT_IN] = 4,
                                                 [RHAI_LESS] = 5,
                                                 [RHAI_LESS_EQUAL] = 5,
                                                 [RHAI_GREATER] = 5,
                                                 [RHAI_GREATER_EQUAL] = 5,
                                                 [RHAI_COALESCE] = 6,
                                                 [RHAI_EXCLUSIVE_RANGE] = 7,
                                                 [RHAI_INCLUSIVE_RANGE] = 7,
                                                 [RHAI_ADD] = 8,
                                                 [RHAI_SUBTRACT] = 8,
                                                 [RHAI_MULTIPLY] = 9,
                                                 [RHAI_DIVIDE] = 9,
                                                 [RHAI_MODULO] = 9,
                                                 [RHAI_POWER] = 10,
                                                 [RHAI_SHIFT_LEFT] = 11,
                                                 [RHAI_SHIFT_RIGHT] = 11};

static rhai_node *literal(rhai_parser *parser, rhai_value value)
{
    rhai_node *node = sst_rhai_node(parser, NODE_LITERAL);
    node->value = value;
    return node;
}

// items: (expression ',')* expression? closer
static rhai_node *parse_items(rhai_parser *parser, rhai_node *owner, rhai_token_kind closer)
{
    rhai_chain items = {.owner = owner};
    while (sst_rhai_has_next_item(parser, owner, closer)) {
        sst_rhai_chain_append(&items, sst_rhai_parse_expression(parser));
    }
    return owner;
}

// map: '#{' ((name | string) ':' expression ',')* '}'
static rhai_node *parse_map(rhai_parser *parser)
{
    rhai_chain pairs = {.owner = sst_rhai_node(parser, NODE_MAP)};
    sst_map seen = {0};
    sst_rhai_advance(&parser->lexer);
    while (sst_rhai_has_next_item(parser, pairs.owner, TOKEN_CLOSE_BRACE)) {
        rhai_node *pair = sst_rhai_node(parser, NODE_PAIR);
        pair->name = sst_rhai_accept_quoted_name(parser);
        if (!pair->name) {
            pair->name = sst_rhai_parse_name(parser);
        }
        if (!sst_map_add(&seen, SST_KEY(pair->name), 0)) {
            sst_rhai_syntax_error(&parser->lexer, pair->offset, "the map has '%s' twice",
                                  rhai_name(pair->name));
        }

        sst_rhai_expect(parser, TOKEN_COLON, "after the name of a property");
        pair->operand = sst_rhai_parse_expression(parser);
        sst_rhai_chain_append(&pairs, pair);
    }
    sst_map_free(&seen);
    return pairs.owner;
}

// text: '`' (characters '${' statements '}')* characters '`'
static rhai_node *parse_text(rhai_parser *parser)
{
    rhai_chain parts = {.owner = sst_rhai_node(parser, NODE_TEXT)};
    for (bool more = true; more && !parser->lexer.failed;) {
        more = rhai_at(parser, TOKEN_TEXT_BEFORE_BLOCK);
        if (parser->lexer.token.value.string->size) {
            sst_rhai_chain_append(&parts, literal(parser, parser->lexer.token.value));
        }

        sst_rhai_advance(&parser->lexer);
        if (more) {
            rhai_node *block = sst_rhai_parse_statements(parser);
            bool is_expression = block->count == 1 && block->list->kind < NODE_BLOCK;
            sst_rhai_chain_append(&parts, is_expression ? block->list : block);
            sst_rhai_resume_text(&parser->lexer);
        }
    }
    return parts.owner;
}

static bool is_named(const rhai_node *node, const char *name)
{
    return sst_equal(rhai_name(node->name), name);
}

// Rewrites f(x, ...) as x.f(...), which lets f change x.
static rhai_node *as_method(rhai_node *call, rhai_call_style style)
{
    call->kind = NODE_METHOD;
    call->op = style;
    call->object = call->list;
    call->list = call->list->next;
    call->count--;
    return call;
}

// Whether some native function of this name changes its first argument.
static bool changes_first(const rhai_symbol *name)
{
    const rhai_native *native = name->natives;
    while (native && !native->changes_first) {
        native = native->next;
    }
    return native;
}

// The answer to is_shared(node), as a literal.
static rhai_node *sharing_of(rhai_parser *parser, const rhai_node *node)
{
    return literal(parser, sst_rhai_bool(node->kind == NODE_VARIABLE && node->variable->is_shared));
}

static bool is_changeable(const rhai_node *node)
{
    return node->kind == NODE_THIS || (node->kind == NODE_VARIABLE && !node->variable->is_constant);
}

// Rewrites the calls that need the caller's variables, which no native function can reach.
static rhai_node *refine_call(rhai_parser *parser, rhai_node *call)
{
    if (call->has_bang || (is_named(call, "eval") && call->count == 1)) {
        call->kind = NODE_EVAL;
        call->scope = sst_rhai_scope_map(parser, true);
        return call;
    }

    rhai_node *first = call->list;
    if (!first) {
        return call;
    }

    // is_def_var(name) becomes `name in scope`, where the scope is a map.
    if (is_named(call, "is_def_var") && call->count == 1) {
        call->kind = NODE_BINARY;
        call->op = RHAI_IN;
        call->left = first;
        call->right = sst_rhai_scope_map(parser, false);
        return call;
    }

    if (is_named(call, "is_shared") && call->count == 1) {
        return sharing_of(parser, first);
    }
    if (call->name == parser->vm->call) {
        return as_method(call, RHAI_DOTTED);
    }
    if (changes_first(call->name) && is_changeable(first)) {
        parser->changes++;
        return as_method(call, RHAI_AS_FUNCTION);
    }
    return call;
}

// Parses the rest of `a::b::name`, and puts `name` in the node. Returns the node of the module
// `a::b`, or NULL for `global::name`.
static rhai_node *parse_modules(rhai_parser *parser, rhai_node *node)
{
    rhai_node *module = NULL;
    sst_text path = {0};
    sst_text_add(&path, rhai_name(node->name));
    if (is_named(node, "global") && sst_rhai_accept(parser, TOKEN_DOUBLE_COLON)) {
        node->name = sst_rhai_parse_name(parser);
        path.count = 0;
        sst_text_add(&path, rhai_name(node->name));
    }

    rhai_node *first = NULL;
    while (sst_rhai_accept(parser, TOKEN_DOUBLE_COLON)) {
        rhai_symbol *name = sst_rhai_module_name(parser, node->name);
        rhai_node *inner;
        if (module) {
            inner = sst_rhai_node(parser, NODE_EXPORTED);
        } else {
            inner = sst_rhai_reference(parser, name, node->offset);
            first = inner;
        }
        inner->name = name;
        inner->module = module;
        inner->is_module = true;
        module = inner;

        node->name = sst_rhai_parse_name(parser);
        sst_text_format(&path, "::%s", rhai_name(node->name));
    }

    if (first) {
        first->qualified = node->qualified = sst_rhai_symbol(parser->vm, path.items, path.count);
    }
    free(path.items);
    return module;
}

// named: (name '::')* name ('!'? '(' items)?
static rhai_node *parse_named(rhai_parser *parser)
{
    rhai_node *node = sst_rhai_node(parser, NODE_CALL);
    node->name = sst_rhai_parse_name(parser);
    bool qualified = rhai_at(parser, TOKEN_DOUBLE_COLON);
    if (qualified) {
        node->module = parse_modules(parser, node);
    } else {
        node->has_bang = sst_rhai_accept(parser, TOKEN_BANG);
    }

    if (node->has_bang || rhai_at(parser, TOKEN_OPEN_PAREN)) {
        sst_rhai_expect(parser, TOKEN_OPEN_PAREN, "after '!'");
        parse_items(parser, node, TOKEN_CLOSE_PAREN);
        if (qualified) {
            return node;
        }
        return refine_call(parser, node);
    }

    // Without arguments, the name is that of a value.
    if (qualified) {
        node->kind = node->module ? NODE_EXPORTED : NODE_GLOBAL;
        return node;
    }
    if (sst_rhai_is_reserved(rhai_view_of(node->name->text))) {
        sst_rhai_expect(parser, TOKEN_OPEN_PAREN, "after the name of a function");
    }
    return sst_rhai_reference(parser, node->name, node->offset);
}

// primary: named | text | map | closure | literal | 'this' | '[' items | '(' expression? ')' |
// control
static rhai_node *parse_primary(rhai_parser *parser)
{
    const rhai_token *token = &parser->lexer.token;
    if (token->kind == TOKEN_NAME) {
        return parse_named(parser);
    }
    if (token->kind == TOKEN_TEXT_BEFORE_BLOCK) {
        return parse_text(parser);
    }
    if (rhai_at(parser, TOKEN_OPEN_MAP)) {
        return parse_map(parser);
    }
    if (rhai_at(parser, TOKEN_BAR) || rhai_at_operator(parser, RHAI_OR)) {
        return sst_rhai_parse_closure(parser);
    }

    rhai_node *node = literal(parser, token->value);
    if (token->kind == TOKEN_LITERAL) {
        sst_rhai_advance(&parser->lexer);
    } else if (sst_rhai_accept(parser, TOKEN_THIS)) {
        node->kind = NODE_THIS;
        if (!parser->scope->has_this) {
            sst_rhai_syntax_error(&parser->lexer, node->offset, "`this` belongs inside a function");
        }
    } else if (sst_rhai_accept(parser, TOKEN_OPEN_BRACKET)) {
        node->kind = NODE_ARRAY;
        parse_items(parser, node, TOKEN_CLOSE_BRACKET);
    } else if (sst_rhai_accept(parser, TOKEN_OPEN_PAREN)) {
        if (!rhai_at(parser, TOKEN_CLOSE_PAREN)) {
            node = sst_rhai_parse_expression(parser);
        }
        sst_rhai_expect(parser, TOKEN_CLOSE_PAREN, "to match '('");
    } else {
        rhai_node *control = sst_rhai_parse_control(parser);
        if (control) {
            return control;
        }
        sst_rhai_expected(parser, "a value");
    }
    return node;
}

// postfix: primary ('?'? '[' expression ']' | '?'? '.' name ('(' items)?)*
static rhai_node *parse_postfix(rhai_parser *parser)
{
    rhai_node *node = parse_primary(parser);
    bool optional = false; // After '?.' or '?[', every later step is optional too.
    for (;;) {
        optional |= rhai_at(parser, TOKEN_OPTIONAL_DOT) || rhai_at(parser, TOKEN_OPTIONAL_BRACKET);
        bool indexed = sst_rhai_accept(parser, TOKEN_OPEN_BRACKET) ||
                       sst_rhai_accept(parser, TOKEN_OPTIONAL_BRACKET);
        if (!indexed && !sst_rhai_accept(parser, TOKEN_DOT) &&
            !sst_rhai_accept(parser, TOKEN_OPTIONAL_DOT)) {
            return node;
        }

        rhai_node *step = sst_rhai_node(parser, indexed ? NODE_INDEX : NODE_PROPERTY);
        step->object = node;
        step->is_optional = optional;
        if (indexed) {
            step->index = sst_rhai_parse_expression(parser);
            sst_rhai_expect(parser, TOKEN_CLOSE_BRACKET, "after the index");
        } else {
            step->name = sst_rhai_parse_name(parser);
        }

        if (!indexed && sst_rhai_accept(parser, TOKEN_OPEN_PAREN)) {
            step->kind = NODE_METHOD;
            step->op = optional ? RHAI_DOTTED_IF_SOME : RHAI_DOTTED;
            parse_items(parser, step, TOKEN_CLOSE_PAREN);
            parser->changes++;
            if (is_named(step, "is_shared") && !step->count) {
                step = sharing_of(parser, node);
            }
        }
        node = step;
    }
}

// unary: ('-' | '+' | '!')* postfix. A sign is part of a number: -2.abs() is 2.
static rhai_node *parse_unary(rhai_parser *parser)
{
    rhai_unary_operator op;
    if (rhai_at(parser, TOKEN_BANG)) {
        op = RHAI_NOT;
    } else if (rhai_at_operator(parser, RHAI_ADD)) {
        op = RHAI_UNARY_PLUS;
    } else if (rhai_at_operator(parser, RHAI_SUBTRACT) && !sst_rhai_join_sign(&parser->lexer)) {
        op = RHAI_NEGATE;
    } else {
        return parse_postfix(parser);
    }

    rhai_node *node = sst_rhai_node(parser, NODE_UNARY);
    node->op = op;
    sst_rhai_advance(&parser->lexer);

    sst_rhai_descend(parser);
    node->operand = parse_unary(parser);
    parser->depth--;
    return node;
}

static bool at_range(const rhai_parser *parser)
{
    return rhai_at_operator(parser, RHAI_EXCLUSIVE_RANGE) ||
           rhai_at_operator(parser, RHAI_INCLUSIVE_RANGE);
}

// binary: unary (operator unary)*, with operators of at least the precedence `least`.
// A range may leave out its start or its end.
static rhai_node *parse_binary(rhai_parser *parser, unsigned least)
{
    const rhai_token *token = &parser->lexer.token;
    sst_rhai_descend(parser);
    rhai_node *left;
    if (at_range(parser)) {
        left = literal(parser, sst_rhai_int(0));
    } else {
        left = parse_unary(parser);
    }

    while (rhai_is_binary_operator(token) && precedences[token->op] >= least) {
        rhai_node *node = sst_rhai_node(parser, NODE_BINARY);
        node->op = token->op;
        node->left = left;
        sst_rhai_advance(&parser->lexer);

        size_t changes = parser->changes;
        if (rhai_is_range_node(node) &&
            (sst_rhai_at_terminator(parser) || rhai_at(parser, TOKEN_ARROW))) {
            node->right = literal(parser, sst_rhai_int(INT64_MAX));
        } else if (node->op == RHAI_POWER) { // Only `**` groups to the right.
            node->right = parse_binary(parser, precedences[node->op]);
        } else {
            node->right = parse_binary(parser, precedences[node->op] + 1U);
        }
        node->right_may_assign = parser->changes != changes;
        left = node;
    }
    parser->depth--;
    return left;
}

rhai_node *sst_rhai_parse_expression(rhai_parser *parser)
{
    return parse_binary(parser, 1);
}

rhai_node *sst_rhai_parse_pattern(rhai_parser *parser)
{
    return parse_binary(parser, precedences[RHAI_BIT_OR] + 1U);
}
