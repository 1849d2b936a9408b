// What the calls that measure a world share.
#pragma once

#include "engine/planning/planning.h"
#include "sim/world/world.h"

// Where a prim is in the body that carries it. False after reporting that there is no such prim.
bool sst_world_find_frame(sst_world *world, const char *prim, sst_body_frame *frame);
