// What the parts of the parser share. Comments give rules of the Modelica 3.6 grammar.
#pragma once

#include "lang/modelica/parse/syntax.h"

typedef struct {
    // A symbol is a keyword or punctuation.
    enum { MO_AT_END, MO_AT_SYMBOL, MO_AT_NAME, MO_AT_INTEGER, MO_AT_REAL, MO_AT_STRING } kind;
    const char *text;
    double number;
    uint32_t offset;
} mo_token;

typedef struct {
    mo_compiler *c;
    const sst_source *source;
    const char *next;
    mo_token token;
    uint32_t consumed; // The end of the token before.
    int nesting;
} mo_parser;

void mo_advance(mo_parser *p);
mo_token mo_peek(const mo_parser *p); // The token after the current one.

static inline bool mo_token_is(const mo_token *token, const char *symbol)
{
    return token->kind == MO_AT_SYMBOL && token->text[0] == symbol[0] &&
           sst_equal(token->text, symbol);
}

static inline bool mo_at(const mo_parser *p, const char *symbol)
{
    return mo_token_is(&p->token, symbol);
}

static inline sst_location mo_here(const mo_parser *p)
{
    return (sst_location){p->source, p->token.offset};
}

bool mo_accept(mo_parser *p, const char *symbol);
void mo_expect(mo_parser *p, const char *symbol);
sst_name mo_expect_name(mo_parser *p);
_Noreturn void mo_expected(mo_parser *p, const char *what);
void mo_nest(mo_parser *p); // `p->nesting--` ends it.

mo_expression *mo_parse_expression(mo_parser *p);
mo_expression *mo_parse_simple(mo_parser *p);
mo_expressions mo_parse_subscripts(mo_parser *p); // Empty unless a [ follows.
mo_iterators mo_parse_iterators(mo_parser *p);
mo_path mo_parse_name(mo_parser *p);
mo_clauses mo_parse_clauses(mo_parser *p, bool statements);
void mo_skip_description(mo_parser *p);
