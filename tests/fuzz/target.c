// The libFuzzer target, built once for each FORMAT. It works in the current folder.
#include <stdint.h>

#include "support/exercise.h"

#ifndef FORMAT
#define FORMAT "usda"
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    exercise("input." FORMAT, bytes, size);
    return 0;
}
