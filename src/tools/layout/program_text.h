// The tokens of a program's text, from which a layout sees what the program names. Nothing is
// parsed.
#pragma once

#include "usd/stage/resolve/resolve.h"

typedef enum { SST_IN_RHAI, SST_IN_XML, SST_IN_MODELICA } sst_text_language;

typedef enum { SST_TOKEN_WORD, SST_TOKEN_STRING, SST_TOKEN_SIGN } sst_program_token_kind;

// A string is given without its quotes, and a sign is one byte of punctuation.
typedef struct {
    sst_program_token_kind kind;
    const char *start;
    size_t length;
} sst_program_token;

typedef SST_VECTOR(sst_program_token) sst_program_tokens;

// Leaves out comments. The tokens point into `text`. Release them with free(tokens.items).
sst_program_tokens sst_program_tokenize(const char *text, sst_text_language language);

// Whether there is a token at that index, and it is one of the space-separated words or signs.
bool sst_program_token_is(const sst_program_tokens *tokens, size_t index, const char *words);

// Whether a file is named as a Rhai script or a tree. If it is, *language is set.
bool sst_is_script_file(const char *file, sst_text_language *language);

// The inline source of a program's prim, and its language; NULL where it has none.
sst_name sst_inline_source(const sst_prim *prim, sst_text_language *language);
