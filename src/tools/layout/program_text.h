// The words and strings of a program, for a layout to see what the program names. Nothing is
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

typedef SST_VECTOR(sst_program_token) sst_pieces;

// Leaves out comments. The pieces point into `text`; release them with free(pieces.items).
sst_pieces sst_pieces_of(const char *text, sst_text_language language);

// Whether there is a piece at that index, and it is one of the words or signs, between spaces.
bool sst_piece_is(const sst_pieces *pieces, size_t index, const char *words);

// The inline source of a program's prim, and its language; NULL where it has none.
const char *sst_inline_source(const sst_prim *prim, sst_text_language *language);
