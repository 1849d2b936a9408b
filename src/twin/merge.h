// Merging two changes to one text, line by line.
#pragma once

#include "base/text.h"

// Appends to `merged` the base with both changes. False where they differ about one line of it;
// *line is then that line of `theirs`, from 1. Where both add at one place, theirs comes first.
bool sst_merge(const sst_text *base, const sst_text *ours, const sst_text *theirs, sst_text *merged,
               size_t *line);
