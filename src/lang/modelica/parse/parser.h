// What the parts of the parser share. Comments give rules of the Modelica 3.6 grammar.
#pragma once

#include "lang/modelica/parse/syntax.h"

typedef enum {
    MO_AT_END,
    MO_AT_SYMBOL, // A keyword or punctuation.
    MO_AT_NAME,
    MO_AT_INTEGER,
    MO_AT_REAL,
    MO_AT_STRING
} mo_token_kind;

typedef struct {
    mo_token_kind kind;
    const char *text;
    double number;
    uint32_t offset;
} mo_token;

typedef struct {
    mo_compiler *c;
    const sst_source *source;
    const char *next; // The text after the current token.
    mo_token token;
    uint32_t consumed; // The end of the token before.
    int nesting;
} mo_parser;

void mo_advance(mo_parser *parser);
mo_token mo_peek(const mo_parser *parser); // The token after the current one.

static inline bool mo_token_is(const mo_token *token, const char *symbol)
{
    return token->kind == MO_AT_SYMBOL && token->text[0] == symbol[0] &&
           sst_equal(token->text, symbol);
}

static inline bool mo_at(const mo_parser *parser, const char *symbol)
{
    return mo_token_is(&parser->token, symbol);
}

static inline sst_location mo_here(const mo_parser *parser)
{
    return (sst_location){parser->source, parser->token.offset};
}

// Takes the token if it is this symbol, and says whether it did.
bool mo_accept(mo_parser *parser, const char *symbol);
void mo_expect(mo_parser *parser, const char *symbol);
sst_name mo_expect_name(mo_parser *parser);
_Noreturn void mo_expected(mo_parser *parser, const char *what);

// These two bracket each level of nesting in the text.
void mo_nest(mo_parser *parser);

static inline void mo_unnest(mo_parser *parser)
{
    SST_ASSERT(parser->nesting > 0);
    parser->nesting--;
}

mo_expression *mo_parse_expression(mo_parser *parser);
mo_expression *mo_parse_simple(mo_parser *parser);
mo_expressions mo_parse_subscripts(mo_parser *parser); // Empty unless a [ follows.
mo_iterators mo_parse_iterators(mo_parser *parser);
mo_path mo_parse_name(mo_parser *parser);
mo_clauses mo_parse_clauses(mo_parser *parser, bool statements);
void mo_skip_description(mo_parser *parser);
