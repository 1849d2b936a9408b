// What the fuzzers and the damage sweeps do with one input.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Writes the bytes to `file`, then reads, composes, flattens and re-encodes them. Returns whether
// they were a layer. Aborts where a refusal comes with no error, or our own output does not parse.
bool exercise(const char *file, const void *bytes, size_t size);
