// Tokens, read one at a time so that the parser can step in and out of interpolated strings.
#pragma once

#include "lang/rhai/engine.h"

typedef enum {
    TOKEN_END, // The end of the text. Every token after an error is this too.
    TOKEN_NAME,
    TOKEN_LITERAL,
    TOKEN_TEXT_BEFORE_BLOCK, // Part of a `string`, up to and with "${".
    TOKEN_ASSIGNMENT,        // '=', or a compound assignment such as '+='.

    // Binary operators. The two that also serve as punctuation have kinds of their own.
    TOKEN_OPERATOR,
    TOKEN_BAR,
    TOKEN_IN,

    // Keywords.
    TOKEN_AS,
    TOKEN_BREAK,
    TOKEN_CATCH,
    TOKEN_CONST,
    TOKEN_CONTINUE,
    TOKEN_DO,
    TOKEN_ELSE,
    TOKEN_EXPORT,
    TOKEN_FN,
    TOKEN_FOR,
    TOKEN_IF,
    TOKEN_IMPORT,
    TOKEN_LET,
    TOKEN_LOOP,
    TOKEN_PRIVATE,
    TOKEN_RETURN,
    TOKEN_SWITCH,
    TOKEN_THIS,
    TOKEN_THROW,
    TOKEN_TRY,
    TOKEN_UNTIL,
    TOKEN_WHILE,

    // Punctuation.
    TOKEN_OPEN_MAP,
    TOKEN_OPTIONAL_DOT,
    TOKEN_OPTIONAL_BRACKET,
    TOKEN_DOUBLE_COLON,
    TOKEN_ARROW,
    TOKEN_OPEN_PAREN,
    TOKEN_CLOSE_PAREN,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_OPEN_BRACE,
    TOKEN_CLOSE_BRACE,
    TOKEN_COMMA,
    TOKEN_SEMICOLON,
    TOKEN_COLON,
    TOKEN_DOT,
    TOKEN_BANG,

    TOKEN_KIND_COUNT,
    TOKEN_FIRST_KEYWORD = TOKEN_AS,
    TOKEN_FIRST_PUNCTUATION = TOKEN_OPEN_MAP
} rhai_token_kind;

// NULL for a kind that has several spellings.
extern const char *const sst_rhai_token_spellings[TOKEN_KIND_COUNT];

typedef struct {
    rhai_token_kind kind;
    uint32_t offset, size;
    rhai_value value; // Of a literal; the lexer owns it.
    unsigned op;      // The rhai_operator of a binary operator or an assignment.
} rhai_token;

static inline bool rhai_is_binary_operator(const rhai_token *token)
{
    return token->kind == TOKEN_OPERATOR || token->kind == TOKEN_BAR || token->kind == TOKEN_IN;
}

// A parser owns its lexer, which reads the source of `script`.
typedef struct {
    sst_rhai_script *script;
    const char *text, *at, *end;
    rhai_token token;
    bool failed;
    sst_text buffer;                // The characters of the literal that is being read.
    SST_VECTOR(rhai_value) strings; // Every string literal so far, to be released at the end.
} rhai_lexer;

// Reads the first token at or after `offset`.
void sst_rhai_lexer_start(rhai_lexer *lexer, sst_rhai_script *script, uint32_t offset);
void sst_rhai_lexer_free(rhai_lexer *lexer);
void sst_rhai_advance(rhai_lexer *lexer);

// When the token is the `}` that ends a "${" block, reads the next part of the enclosing string.
void sst_rhai_resume_text(rhai_lexer *lexer);

// When the token is `-` and a digit follows directly, reads both as a negative number.
bool sst_rhai_join_sign(rhai_lexer *lexer);

// Raises a syntax error unless one has been raised already, and skips to the end of the text.
void sst_rhai_syntax_error(rhai_lexer *lexer, uint32_t offset, const char *format, ...)
    SST_PRINTF(3, 4);

// Whether scripts are barred from giving this name to a variable or a function.
bool sst_rhai_is_reserved(rhai_view name);
