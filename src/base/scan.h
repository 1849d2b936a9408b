// Passes over text, 16 bytes at a time where the processor can.
#pragma once

#include <stddef.h>

size_t sst_count_byte(const char *text, size_t size, char byte);

// The first byte that is one of the four in `set`; `end` where there is none.
const char *sst_find_any(const char *text, const char *end, const char set[4]);
