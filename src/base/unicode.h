// UTF-8, and the characters that Unicode allows in identifiers.
#pragma once

#include "base/memory.h"

// The length of the character at `text`, which ends with a NUL; 0 where it is not valid UTF-8.
size_t sst_utf8_decode(const char *text, uint32_t *code);

// The first byte before `end` that is a NUL or not valid UTF-8; `end` where there is none.
// The text must have a NUL at or after `end`.
const char *sst_utf8_validate(const char *text, const char *end);

// The end of the run of XID_Continue characters at `text`.
const char *sst_skip_word(const char *text);

// The end of the identifier, (`_` | XID_Start) XID_Continue*, at `text`; `text` if there is none.
const char *sst_skip_identifier(const char *text);

bool sst_is_identifier(const char *text);
