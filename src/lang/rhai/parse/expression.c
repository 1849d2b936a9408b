// The grammar of expressions.
#include "lang/rhai/parse/syntax.h"

static const uint8_t precedences[RHAI_REPLACE] = {
    [RHAI_OR] = 1,       [RHAI_BIT_OR] = 1,    [RHAI_BIT_XOR] = 1,     [RHAI_AND] = 2,
    [RHAI_BIT_AND] = 2,  [RHAI_EQUAL] = 3,     [RHAI_UNEQUAL] = 3,     [RHAI_IN] = 4,
    [RHAI_NOT_IN] = 4,   [RHAI_LESS] = 5,      [RHAI_AT_MOST] = 5,     [RHAI_GREATER] = 5,
    [RHAI_AT_LEAST] = 5, [RHAI_OTHERWISE] = 6, [RHAI_UP_TO] = 7,       [RHAI_THROUGH] = 7,
    [RHAI_ADD] = 8,      [RHAI_SUBTRACT] = 8,  [RHAI_MULTIPLY] = 9,    [RHAI_DIVIDE] = 9,
    [RHAI_MODULO] = 9,   [RHAI_POWER] = 10,    [RHAI_SHIFT_LEFT] = 11, [RHAI_SHIFT_RIGHT] = 11};

static rhai_node *literal(rhai_parser *p, rhai_value value)
{
    rhai_node *node = sst_rhai_node(p, NODE_LITERAL);
    node->value = value;
    return node;
}

// items: (expression ',')* expression? closer
static rhai_node *parse_items(rhai_parser *p, rhai_node *owner, const char *closer)
{
    rhai_chain items = {.owner = owner};
    while (sst_rhai_more(p, owner, closer)) {
        sst_rhai_link(&items, sst_rhai_parse_expression(p));
    }
    return owner;
}

// map: '#{' ((name | string) ':' expression ',')* '}'
static rhai_node *parse_map(rhai_parser *p)
{
    rhai_chain pairs = {.owner = sst_rhai_node(p, NODE_MAP)};
    sst_map seen = {0};
    sst_rhai_advance(&p->lexer);
    while (sst_rhai_more(p, pairs.owner, "}")) {
        rhai_node *pair = sst_rhai_node(p, NODE_PAIR);
        rhai_value key = p->lexer.token.value;
        if (p->lexer.token.kind == TOKEN_LITERAL && key.type == SST_RHAI_STRING) {
            pair->name = sst_rhai_symbol(p->vm, key.string->bytes, key.string->size);
            sst_rhai_advance(&p->lexer);
        } else {
            pair->name = sst_rhai_parse_name(p);
        }
        if (!sst_map_add(&seen, SST_KEY(pair->name), 0)) {
            sst_rhai_syntax_error(&p->lexer, pair->offset, "the map has '%s' twice",
                                  rhai_name(pair->name));
        }
        sst_rhai_expect(p, ":", "after the name of a property");
        pair->a = sst_rhai_parse_expression(p);
        sst_rhai_link(&pairs, pair);
    }
    sst_map_free(&seen);
    return pairs.owner;
}

// text: '`' (characters '${' statements '}')* characters '`'
static rhai_node *parse_text(rhai_parser *p)
{
    rhai_chain parts = {.owner = sst_rhai_node(p, NODE_TEXT)};
    for (bool more = true; more && !p->lexer.failed;) {
        more = p->lexer.token.kind == TOKEN_TEXT_BEFORE_BLOCK;
        if (p->lexer.token.value.string->size) {
            sst_rhai_link(&parts, literal(p, p->lexer.token.value));
        }

        sst_rhai_advance(&p->lexer);
        if (more) {
            rhai_node *block = sst_rhai_parse_statements(p);
            bool plain = block->count == 1 && block->list->kind < NODE_BLOCK;
            sst_rhai_link(&parts, plain ? block->list : block);
            sst_rhai_resume_text(&p->lexer);
        }
    }
    return parts.owner;
}

static bool is_named(const rhai_node *node, const char *name)
{
    return sst_equal(rhai_name(node->name), name);
}

// f(x, ...) as x.f(...), which lets f change x.
static rhai_node *as_method(rhai_node *call, rhai_call_style style)
{
    call->kind = NODE_METHOD;
    call->op = style;
    call->a = call->list;
    call->list = call->list->next;
    call->count--;
    return call;
}

static bool changes_first(const rhai_symbol *name)
{
    const rhai_native *native = name->natives;
    while (native && !native->changes_first) {
        native = native->next;
    }
    return native;
}

static rhai_node *sharing_of(rhai_parser *p, const rhai_node *node)
{
    return literal(p, sst_rhai_bool(node->kind == NODE_VARIABLE && node->variable->is_shared));
}

// Some functions are about the caller's variables, so that no native function can serve them.
static rhai_node *refine_call(rhai_parser *p, rhai_node *call)
{
    rhai_node *first = call->list;
    if (call->flag || (is_named(call, "eval") && call->count == 1)) {
        call->kind = NODE_EVAL;
        call->a = sst_rhai_scope_map(p, true);
    } else if (!first) {
        return call;
    } else if (is_named(call, "is_def_var") && call->count == 1) {
        call->kind = NODE_BINARY;
        call->op = RHAI_IN;
        call->a = first;
        call->b = sst_rhai_scope_map(p, false);
    } else if (is_named(call, "is_shared") && call->count == 1) {
        return sharing_of(p, first);
    } else if (call->name == p->vm->call) {
        return as_method(call, RHAI_DOTTED);
    } else if (changes_first(call->name) &&
               (first->kind == NODE_THIS ||
                (first->kind == NODE_VARIABLE && !first->variable->is_constant))) {
        p->changes++;
        return as_method(call, RHAI_AS_FUNCTION);
    }
    return call;
}

// The module of `a::b::name`, leaving `name` in the node. NULL for `global::name`.
static rhai_node *parse_modules(rhai_parser *p, rhai_node *node)
{
    rhai_node *module = NULL;
    sst_text path = {0};
    sst_text_add(&path, rhai_name(node->name));
    if (is_named(node, "global") && sst_rhai_accept(p, "::")) {
        node->name = sst_rhai_parse_name(p);
        path.count = 0;
        sst_text_add(&path, rhai_name(node->name));
    }

    rhai_node *first = NULL;
    while (sst_rhai_accept(p, "::")) {
        rhai_symbol *name = sst_rhai_module_name(p, node->name);
        rhai_node *inner = module ? sst_rhai_node(p, NODE_EXPORTED)
                                  : (first = sst_rhai_reference(p, name, node->offset));
        inner->name = name;
        inner->a = module;
        inner->flag = true;
        module = inner;
        node->name = sst_rhai_parse_name(p);
        sst_text_format(&path, "::%s", rhai_name(node->name));
    }

    if (first) {
        first->qualified = node->qualified = sst_rhai_symbol(p->vm, path.items, path.count);
    }
    free(path.items);
    return module;
}

// named: (name '::')* name ('!'? '(' items)?
static rhai_node *parse_named(rhai_parser *p)
{
    rhai_node *node = sst_rhai_node(p, NODE_CALL);
    node->name = sst_rhai_parse_name(p);
    bool qualified = sst_rhai_at(p, "::");
    node->a = qualified ? parse_modules(p, node) : NULL;
    node->flag = !qualified && sst_rhai_accept(p, "!");
    if (node->flag || sst_rhai_at(p, "(")) {
        sst_rhai_expect(p, "(", "after '!'");
        parse_items(p, node, ")");
        return qualified ? node : refine_call(p, node);
    }
    if (qualified) {
        node->kind = node->a ? NODE_EXPORTED : NODE_GLOBAL;
        return node;
    }
    if (sst_rhai_is_reserved(rhai_view_of(node->name->text))) {
        sst_rhai_expect(p, "(", "after the name of a function");
    }
    return sst_rhai_reference(p, node->name, node->offset);
}

static rhai_node *parse_primary(rhai_parser *p)
{
    const rhai_token *token = &p->lexer.token;
    if (token->kind == TOKEN_NAME) {
        return parse_named(p);
    }
    if (token->kind == TOKEN_TEXT_BEFORE_BLOCK) {
        return parse_text(p);
    }
    if (sst_rhai_at(p, "#{")) {
        return parse_map(p);
    }
    if (sst_rhai_at(p, "|") || sst_rhai_at(p, "||")) {
        return sst_rhai_parse_closure(p);
    }

    rhai_node *node = literal(p, token->value);
    if (token->kind == TOKEN_LITERAL) {
        sst_rhai_advance(&p->lexer);
    } else if (sst_rhai_accept(p, "this")) {
        node->kind = NODE_THIS;
        if (!p->scope->has_this) {
            sst_rhai_syntax_error(&p->lexer, node->offset, "`this` belongs inside a function");
        }
    } else if (sst_rhai_accept(p, "[")) {
        node->kind = NODE_ARRAY;
        parse_items(p, node, "]");
    } else if (sst_rhai_accept(p, "(")) {
        node = sst_rhai_at(p, ")") ? node : sst_rhai_parse_expression(p);
        sst_rhai_expect(p, ")", "to match '('");
    } else {
        rhai_node *control = sst_rhai_parse_control(p);
        if (control) {
            return control;
        }
        sst_rhai_expected(p, "a value");
    }
    return node;
}

// postfix: primary ('?'? '[' expression ']' | '?'? '.' name ('(' items)?)*
static rhai_node *parse_postfix(rhai_parser *p)
{
    rhai_node *node = parse_primary(p);
    for (bool optional = false;;) {
        optional |= sst_rhai_at(p, "?.") || sst_rhai_at(p, "?[");
        bool indexed = sst_rhai_accept(p, "[") || sst_rhai_accept(p, "?[");
        if (!indexed && !sst_rhai_accept(p, ".") && !sst_rhai_accept(p, "?.")) {
            return node;
        }

        rhai_node *step = sst_rhai_node(p, indexed ? NODE_INDEX : NODE_PROPERTY);
        step->a = node;
        step->flag = optional;
        if (indexed) {
            step->b = sst_rhai_parse_expression(p);
            sst_rhai_expect(p, "]", "after the index");
        } else {
            step->name = sst_rhai_parse_name(p);
        }
        if (!indexed && sst_rhai_accept(p, "(")) {
            step->kind = NODE_METHOD;
            step->op = optional ? RHAI_DOTTED_IF_SOME : RHAI_DOTTED;
            parse_items(p, step, ")");
            p->changes++;
            step = is_named(step, "is_shared") && !step->count ? sharing_of(p, node) : step;
        }
        node = step;
    }
}

// unary: ('-' | '+' | '!')* postfix. A sign is part of a number: -2.abs() is 2.
static rhai_node *parse_unary(rhai_parser *p)
{
    if (!sst_rhai_at(p, "!") && !sst_rhai_at(p, "+") &&
        (!sst_rhai_at(p, "-") || sst_rhai_join_sign(&p->lexer))) {
        return parse_postfix(p);
    }
    rhai_node *node = sst_rhai_node(p, NODE_UNARY);
    node->op = (uint8_t)p->lexer.text[node->offset];
    sst_rhai_advance(&p->lexer);
    sst_rhai_descend(p);
    node->a = parse_unary(p);
    p->depth--;
    return node;
}

static bool at_range(const rhai_parser *p)
{
    return sst_rhai_at(p, "..") || sst_rhai_at(p, "..=");
}

// Operators of at least that precedence. A range may leave out its start or its end.
static rhai_node *parse_binary(rhai_parser *p, unsigned least)
{
    const rhai_token *token = &p->lexer.token;
    sst_rhai_descend(p);
    rhai_node *left = at_range(p) ? literal(p, sst_rhai_int(0)) : parse_unary(p);
    while (token->kind == TOKEN_OPERATOR && precedences[token->op] >= least) {
        rhai_node *node = sst_rhai_node(p, NODE_BINARY);
        bool range = at_range(p);
        size_t changes = p->changes;
        node->op = token->op;
        node->a = left;
        sst_rhai_advance(&p->lexer);
        bool open = range && (!token->size || strchr("]),;}", p->lexer.text[token->offset]) ||
                              sst_rhai_at(p, "=>"));
        node->b = open ? literal(p, sst_rhai_int(INT64_MAX))
                       : parse_binary(p, precedences[node->op] + (node->op != RHAI_POWER ? 1U : 0));
        node->flag = p->changes != changes;
        left = node;
    }
    p->depth--;
    return left;
}

rhai_node *sst_rhai_parse_expression(rhai_parser *p)
{
    return parse_binary(p, 1);
}

rhai_node *sst_rhai_parse_pattern(rhai_parser *p)
{
    return parse_binary(p, precedences[RHAI_BIT_OR] + 1U);
}
