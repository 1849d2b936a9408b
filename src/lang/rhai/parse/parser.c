// What the grammar rules share: tokens, lists and scopes.
#include "lang/rhai/parse/syntax.h"

// Bounds the time that one script may spend on searching scopes.
enum { MOST_NAME_STEPS = 200000000, STEPS_PER_SCOPE_ENTRY = 1000 };

rhai_node *sst_rhai_node(rhai_parser *parser, rhai_node_kind kind)
{
    rhai_node *node = SST_NEW(&parser->arena, rhai_node, 1);
    node->kind = kind;
    node->offset = parser->lexer.token.offset;
    return node;
}

void sst_rhai_chain_append(rhai_chain *chain, rhai_node *node)
{
    if (chain->last) {
        chain->last->next = node;
    } else {
        chain->owner->list = node;
    }
    chain->last = node;
    chain->owner->count++;
}

bool sst_rhai_at_terminator(const rhai_parser *parser)
{
    switch (parser->lexer.token.kind) {
    case TOKEN_END:
    case TOKEN_CLOSE_PAREN:
    case TOKEN_CLOSE_BRACKET:
    case TOKEN_CLOSE_BRACE:
    case TOKEN_COMMA:
    case TOKEN_SEMICOLON:
        return true;
    default:
        return false;
    }
}

bool sst_rhai_accept(rhai_parser *parser, rhai_token_kind kind)
{
    bool found = rhai_at(parser, kind);
    if (found) {
        sst_rhai_advance(&parser->lexer);
    }
    return found;
}

void sst_rhai_expected(rhai_parser *parser, const char *what)
{
    enum { LONGEST_QUOTE = 40 };
    rhai_view text = rhai_token_text(parser);
    if (text.size) {
        sst_rhai_syntax_error(&parser->lexer, parser->lexer.token.offset, "expected %s, not '%.*s'",
                              what, (int)SST_MIN(text.size, LONGEST_QUOTE), text.bytes);
    } else {
        sst_rhai_syntax_error(&parser->lexer, parser->lexer.token.offset,
                              "expected %s before the text ends", what);
    }
}

void sst_rhai_expect(rhai_parser *parser, rhai_token_kind kind, const char *why)
{
    const char *spelling = sst_rhai_token_spellings[kind];
    SST_ASSERT(spelling);
    if (!sst_rhai_accept(parser, kind)) {
        sst_rhai_expected(parser, sst_arena_format(&parser->arena, "'%s' %s", spelling, why));
    }
}

bool sst_rhai_has_next_item(rhai_parser *parser, const rhai_node *owner, rhai_token_kind closer)
{
    if (owner->count && !rhai_at(parser, closer) && !sst_rhai_accept(parser, TOKEN_COMMA)) {
        sst_rhai_expected(parser, sst_arena_format(&parser->arena, "',' or '%s'",
                                                   sst_rhai_token_spellings[closer]));
    }

    bool holds_arguments = closer == TOKEN_CLOSE_PAREN || closer == TOKEN_BAR;
    if (holds_arguments && owner->count > RHAI_MOST_ARGUMENTS) {
        sst_rhai_syntax_error(&parser->lexer, owner->offset,
                              "a function takes at most %d arguments", RHAI_MOST_ARGUMENTS);
    }
    return !parser->lexer.failed && !sst_rhai_accept(parser, closer);
}

void sst_rhai_descend(rhai_parser *parser)
{
    if (++parser->depth > RHAI_DEEPEST_SYNTAX) {
        sst_rhai_syntax_error(&parser->lexer, parser->lexer.token.offset,
                              "this is nested more than %d levels deep", RHAI_DEEPEST_SYNTAX);
    }
}

rhai_symbol *sst_rhai_accept_quoted_name(rhai_parser *parser)
{
    rhai_value quoted = parser->lexer.token.value;
    if (!rhai_at(parser, TOKEN_LITERAL) || quoted.type != SST_RHAI_STRING) {
        return NULL;
    }

    rhai_symbol *name = sst_rhai_symbol(parser->vm, quoted.string->bytes, quoted.string->size);
    sst_rhai_advance(&parser->lexer);
    return name;
}

rhai_symbol *sst_rhai_parse_name(rhai_parser *parser)
{
    if (!rhai_at(parser, TOKEN_NAME)) {
        sst_rhai_expected(parser, "a name");
    }
    rhai_view text = rhai_token_text(parser);
    sst_rhai_advance(&parser->lexer);
    return sst_rhai_symbol(parser->vm, text.bytes, text.size);
}

rhai_symbol *sst_rhai_parse_new_name(rhai_parser *parser)
{
    rhai_view text = rhai_token_text(parser);
    if (sst_rhai_is_reserved(text)) {
        sst_rhai_syntax_error(&parser->lexer, parser->lexer.token.offset,
                              "'%.*s' is a reserved word", (int)text.size, text.bytes);
    }
    return sst_rhai_parse_name(parser);
}

rhai_symbol *sst_rhai_module_name(rhai_parser *parser, const rhai_symbol *name)
{
    const char *text = sst_arena_format(&parser->arena, "%s::", rhai_name(name));
    return sst_rhai_symbol(parser->vm, text, strlen(text));
}

rhai_variable *sst_rhai_declare_variable(rhai_parser *parser, rhai_symbol *name, bool is_constant)
{
    rhai_variable *variable = SST_NEW(&parser->arena, rhai_variable, 1);
    *variable = (rhai_variable){
        .name = name, .previous = parser->scope->visible, .is_constant = is_constant};
    parser->scope->visible = variable;
    return variable;
}

// The node through which a closure captures a variable. A constant is captured by value.
static rhai_node *capture_node(rhai_parser *parser, rhai_variable *variable)
{
    variable->is_shared = !variable->is_constant;
    rhai_node *cell = sst_rhai_node(parser, NODE_CELL);
    cell->variable = variable;
    return cell;
}

// Finds a variable of the function. A closure captures a variable that only an outer function has.
static rhai_variable *find_variable(rhai_parser *parser, rhai_scope *scope, rhai_symbol *name)
{
    for (rhai_variable *local = scope->visible; local;
         local = local->previous, parser->name_steps++) {
        if (local->name == name) {
            return local;
        }
    }

    // A closure may have captured the variable already.
    if (!scope->outer) {
        return NULL;
    }
    for (rhai_node *known = scope->captures.owner->list; known;
         known = known->next, parser->name_steps++) {
        if (known->variable->name == name) {
            return known->variable;
        }
    }

    rhai_variable *outer = find_variable(parser, scope->outer, name);
    if (!outer) {
        return NULL;
    }

    sst_rhai_chain_append(&scope->captured, capture_node(parser, outer));
    rhai_node *capture = sst_rhai_node(parser, NODE_LET);
    capture->variable = sst_arena_copy(&parser->arena, outer, sizeof *outer);
    capture->variable->outer = outer;
    sst_rhai_chain_append(&scope->captures, capture);
    return capture->variable;
}

static void check_name_steps(rhai_parser *parser)
{
    if (parser->name_steps > MOST_NAME_STEPS) {
        sst_rhai_syntax_error(&parser->lexer, parser->lexer.token.offset,
                              "too many variables are in scope; move some into functions");
    }
}

rhai_node *sst_rhai_reference(rhai_parser *parser, rhai_symbol *name, uint32_t offset)
{
    rhai_variable *variable = find_variable(parser, parser->scope, name);
    check_name_steps(parser);

    rhai_node *node = sst_rhai_node(parser, variable ? NODE_VARIABLE : NODE_GLOBAL);
    node->offset = offset;
    node->name = name;
    node->variable = variable;
    return node;
}

static void add_to_scope_map(rhai_parser *parser, rhai_chain *map, sst_map *seen,
                             rhai_variable *variable, bool shared)
{
    parser->name_steps += STEPS_PER_SCOPE_ENTRY;
    if (!sst_map_add(seen, SST_KEY(variable->name), 0)) {
        return; // A later variable shadows this one.
    }

    rhai_node *pair = sst_rhai_node(parser, NODE_PAIR);
    pair->name = variable->name;
    pair->operand = shared ? capture_node(parser, variable) : sst_rhai_node(parser, NODE_LITERAL);
    sst_rhai_chain_append(map, pair);
}

rhai_node *sst_rhai_scope_map(rhai_parser *parser, bool shared)
{
    rhai_chain map = {.owner = sst_rhai_node(parser, NODE_MAP)};
    sst_map seen = {0};
    for (rhai_variable *local = parser->scope->visible; local; local = local->previous) {
        add_to_scope_map(parser, &map, &seen, local, shared);
    }
    if (parser->scope->outer) {
        for (const rhai_node *capture = parser->scope->captures.owner->list; capture;
             capture = capture->next) {
            add_to_scope_map(parser, &map, &seen, capture->variable, shared);
        }
    }

    sst_map_free(&seen);
    check_name_steps(parser);
    return map.owner;
}
