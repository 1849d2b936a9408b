// Merging two changes to one layer, by prim, property and field. Statements are matched by name, so
// neither their order nor their spelling can move a change or put two changes in conflict.
#pragma once

#include <jansson.h>

#include "base/text.h"

typedef enum { SST_BASE, SST_MINE, SST_THEIRS, SST_SIDES } sst_side;

// Returns the base with the changes of both sides, laid out as their side is; the caller frees it.
// Where both sides change one value differently, the result has the `winner`'s value. `conflicts`,
// which may be NULL, gets a {path, field, mine, theirs} for each such value. Texts that cannot be
// merged into a layer are one conflict at "/".
sst_text sst_merge(const sst_text *base, const sst_text *mine, const sst_text *theirs,
                   sst_side winner, json_t *conflicts);
