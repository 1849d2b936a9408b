// Tokens, read one at a time so that the parser can step in and out of interpolated strings.
#pragma once

#include "lang/rhai/engine.h"

typedef enum {
    TOKEN_END, // Also all that follows an error.
    TOKEN_NAME,
    TOKEN_LITERAL,
    TOKEN_TEXT_BEFORE_BLOCK, // Part of a `string`, up to and with "${".
    TOKEN_OPERATOR,
    TOKEN_ASSIGNMENT,
    TOKEN_WORD // A keyword or punctuation.
} rhai_token_kind;

typedef struct {
    rhai_token_kind kind;
    uint32_t offset, size;
    rhai_value value; // Of a literal; the lexer owns it.
    unsigned op;      // Of an operator or an assignment.
} rhai_token;

typedef struct {
    sst_rhai_script *script;
    const char *text, *at, *end;
    rhai_token token;
    bool failed;
    sst_text buffer;
    SST_VECTOR(rhai_value) strings;
} rhai_lexer;

// Reads the first token at or after `offset`.
void sst_rhai_lexer_start(rhai_lexer *lexer, sst_rhai_script *script, uint32_t offset);
void sst_rhai_lexer_free(rhai_lexer *lexer);
void sst_rhai_advance(rhai_lexer *lexer);

// With `}` as the token, reads on in the string that it returns to.
void sst_rhai_resume_text(rhai_lexer *lexer);

// With `-` as the token, makes it part of a number that follows directly, if one does.
bool sst_rhai_join_sign(rhai_lexer *lexer);

// Only the first counts.
void sst_rhai_syntax_error(rhai_lexer *lexer, uint32_t offset, const char *format, ...)
    SST_PRINTF(3, 4);

// Whether `words`, which starts and ends with a space, holds the word.
bool sst_rhai_among(const char *words, rhai_view word);

// Whether a name is kept from scripts' variables and functions.
bool sst_rhai_is_reserved(rhai_view name);
