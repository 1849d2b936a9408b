// Finding the parts that are authored and act on nothing.
#pragma once

#include "sim/scene/state.h"

// Reports those among the entities from `first` on, once their vehicles have been read.
void sst_idle_parts_audit(sst_runtime *runtime, size_t first);
