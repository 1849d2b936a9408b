// Finding the parts that are authored and act on nothing.
#pragma once

#include "sim/scene/runtime.h"

// Reports those among the entities from `first` on, once their vehicles have been read.
void sst_idle_parts_audit(sst_runtime *runtime, size_t first);

// Whether the entity is in a file that holds only a part, for another file to mount.
bool sst_is_loose_part(const sst_entity *entity);
