// What the grammar rules share: tokens, lists and scopes.
#include "lang/rhai/parse/syntax.h"

enum { MOST_NAME_STEPS = 200000000 };

rhai_node *sst_rhai_node(rhai_parser *p, rhai_node_kind kind)
{
    rhai_node *node = SST_NEW(&p->arena, rhai_node, 1);
    node->kind = kind;
    node->offset = p->lexer.token.offset;
    return node;
}

void sst_rhai_link(rhai_chain *chain, rhai_node *node)
{
    *(chain->last ? &chain->last->next : &chain->owner->list) = node;
    chain->last = node;
    chain->owner->count++;
}

static rhai_view token_text(const rhai_parser *p)
{
    return (rhai_view){p->lexer.text + p->lexer.token.offset, p->lexer.token.size};
}

bool sst_rhai_at(const rhai_parser *p, const char *word)
{
    rhai_view text = token_text(p);
    return *text.bytes == *word && text.size == strlen(word) &&
           p->lexer.token.kind != TOKEN_LITERAL && p->lexer.token.kind != TOKEN_TEXT_BEFORE_BLOCK &&
           memcmp(text.bytes, word, text.size) == 0;
}

bool sst_rhai_accept(rhai_parser *p, const char *word)
{
    bool found = sst_rhai_at(p, word);
    if (found) {
        sst_rhai_advance(&p->lexer);
    }
    return found;
}

void sst_rhai_expected(rhai_parser *p, const char *what)
{
    rhai_view text = token_text(p);
    if (text.size) {
        sst_rhai_syntax_error(&p->lexer, p->lexer.token.offset, "expected %s, not '%.*s'", what,
                              (int)SST_MIN(text.size, 40), text.bytes);
    } else {
        sst_rhai_syntax_error(&p->lexer, p->lexer.token.offset, "expected %s before the text ends",
                              what);
    }
}

void sst_rhai_expect(rhai_parser *p, const char *word, const char *why)
{
    if (!sst_rhai_accept(p, word)) {
        sst_rhai_expected(p, sst_arena_format(&p->arena, "'%s' %s", word, why));
    }
}

bool sst_rhai_more(rhai_parser *p, const rhai_node *owner, const char *closer)
{
    if (owner->count && !sst_rhai_at(p, closer) && !sst_rhai_accept(p, ",")) {
        sst_rhai_expected(p, sst_arena_format(&p->arena, "',' or '%s'", closer));
    }
    if (owner->count > RHAI_MOST_ARGUMENTS && (*closer == ')' || *closer == '|')) {
        sst_rhai_syntax_error(&p->lexer, owner->offset, "a function takes at most %d arguments",
                              RHAI_MOST_ARGUMENTS);
    }
    return !p->lexer.failed && !sst_rhai_accept(p, closer);
}

void sst_rhai_descend(rhai_parser *p)
{
    if (++p->depth > RHAI_DEEPEST_SYNTAX) {
        sst_rhai_syntax_error(&p->lexer, p->lexer.token.offset,
                              "this is nested more than %d levels deep", RHAI_DEEPEST_SYNTAX);
    }
}

rhai_symbol *sst_rhai_parse_name(rhai_parser *p)
{
    if (p->lexer.token.kind != TOKEN_NAME) {
        sst_rhai_expected(p, "a name");
    }
    rhai_view text = token_text(p);
    sst_rhai_advance(&p->lexer);
    return sst_rhai_symbol(p->vm, text.bytes, text.size);
}

rhai_symbol *sst_rhai_parse_new_name(rhai_parser *p)
{
    rhai_view text = token_text(p);
    if (sst_rhai_is_reserved(text)) {
        sst_rhai_syntax_error(&p->lexer, p->lexer.token.offset, "'%.*s' is a reserved word",
                              (int)text.size, text.bytes);
    }
    return sst_rhai_parse_name(p);
}

rhai_symbol *sst_rhai_module_name(rhai_parser *p, const rhai_symbol *name)
{
    const char *text = sst_arena_format(&p->arena, "%s::", rhai_name(name));
    return sst_rhai_symbol(p->vm, text, strlen(text));
}

rhai_variable *sst_rhai_declare_variable(rhai_parser *p, rhai_symbol *name, bool is_constant)
{
    rhai_variable *variable = SST_NEW(&p->arena, rhai_variable, 1);
    *variable =
        (rhai_variable){.name = name, .previous = p->scope->visible, .is_constant = is_constant};
    p->scope->visible = variable;
    return variable;
}

// A constant is captured by value.
static rhai_node *share(rhai_parser *p, rhai_variable *variable)
{
    variable->is_shared = !variable->is_constant;
    rhai_node *cell = sst_rhai_node(p, NODE_CELL);
    cell->variable = variable;
    return cell;
}

static rhai_variable *find_variable(rhai_parser *p, rhai_scope *scope, rhai_symbol *name)
{
    for (rhai_variable *it = scope->visible; it; it = it->previous, p->names++) {
        if (it->name == name) {
            return it;
        }
    }

    if (!scope->outer) {
        return NULL;
    }
    for (rhai_node *it = scope->captures.owner->list; it; it = it->next, p->names++) {
        if (it->variable->name == name) {
            return it->variable;
        }
    }

    rhai_variable *outer = find_variable(p, scope->outer, name);
    if (!outer) {
        return NULL;
    }

    sst_rhai_link(&scope->captured, share(p, outer));
    rhai_node *capture = sst_rhai_node(p, NODE_LET);
    capture->variable = sst_arena_copy(&p->arena, outer, sizeof *outer);
    capture->variable->outer = outer;
    sst_rhai_link(&scope->captures, capture);
    return capture->variable;
}

static void bound_names(rhai_parser *p)
{
    if (p->names > MOST_NAME_STEPS) {
        sst_rhai_syntax_error(&p->lexer, p->lexer.token.offset,
                              "too many variables are in scope; move some into functions");
    }
}

rhai_node *sst_rhai_reference(rhai_parser *p, rhai_symbol *name, uint32_t offset)
{
    rhai_variable *variable = find_variable(p, p->scope, name);
    bound_names(p);
    rhai_node *node = sst_rhai_node(p, variable ? NODE_VARIABLE : NODE_GLOBAL);
    node->offset = offset;
    node->name = name;
    node->variable = variable;
    return node;
}

rhai_node *sst_rhai_scope_map(rhai_parser *p, bool shared)
{
    rhai_chain map = {.owner = sst_rhai_node(p, NODE_MAP)};
    sst_map seen = {0};
    const rhai_node *capture = p->scope->outer ? p->scope->captures.owner->list : NULL;
    for (rhai_variable *local = p->scope->visible; local || capture; p->names += 1000) {
        rhai_variable *it = local ? local : capture->variable;
        if (local) {
            local = local->previous;
        } else {
            capture = capture->next;
        }
        if (sst_map_add(&seen, SST_KEY(it->name), 0)) {
            rhai_node *pair = sst_rhai_node(p, NODE_PAIR);
            pair->name = it->name;
            pair->a = shared ? share(p, it) : sst_rhai_node(p, NODE_LITERAL);
            sst_rhai_link(&map, pair);
        }
    }
    sst_map_free(&seen);
    bound_names(p);
    return map.owner;
}
