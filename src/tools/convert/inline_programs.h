// An inline program's imports start from its layer, and flattening moves it into another.
#pragma once

#include "usd/stage/stage.h"

// Reports each inline program that would read other files from the file `layer`: as an error where
// it would run other code, and as a warning where it would find none.
void sst_check_inline_programs(const sst_stage *stage, const char *layer);
