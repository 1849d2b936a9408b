// Which file a twin:// address names. Everything else about twins is in src/serve/twin.
#pragma once

#include "base/memory.h"

// The nearest folder above an absolute path that has a twin.toml; NULL where there is none.
const char *sst_nearest_twin(sst_arena *arena, const char *file);

// The file of "twin://name/path", in the twin around `from`. The file need not exist. On failure
// the result is NULL, and *problem is the rest of a sentence about the address.
const char *sst_twin_file(sst_arena *arena, const char *from, const char *address,
                          const char **problem);
