// Invariants. An assertion is for a bug of ours, never for bad input. Builds with the tests or a
// sanitizer check assertions. Other builds compile the condition and do not evaluate it.
#pragma once

#ifdef SST_ASSERTIONS
#include <assert.h>
#define SST_ASSERT(condition) assert(condition)
#else
#define SST_ASSERT(condition) ((void)sizeof(!(condition)))
#endif
