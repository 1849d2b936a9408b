// Which file a twin:// address names. src/serve/twin has all else about twins.
#pragma once

#include "base/memory.h"

// The nearest folder above an absolute path that has a twin.toml; NULL where there is none.
const char *sst_nearest_twin(sst_arena *arena, const char *file);

// "twin://name/path", in the twin around `from`. The file need not exist. NULL leaves in *problem
// the rest of a sentence about the address.
const char *sst_twin_file(sst_arena *arena, const char *from, const char *address,
                          const char **problem);
