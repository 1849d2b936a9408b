// Whether a prim is hidden, by UsdGeom's rule of visibility.
#pragma once

#include "usd/stage/resolve/resolve.h"

// True where the prim or any of its ancestors has the visibility "invisible" at that time code.
bool sst_prim_is_invisible(const sst_prim *prim, double time);
