// Whether a cable's numbers could be those of a real one. A number in the wrong unit seldom can.
// `generate` judges a catalog by these, and `check` a pack.
#pragma once

#include "base/memory.h"

// All is SI. The section is that of the wire, where the cable is coiled. Each gives the rest of a
// sentence about the number, in the arena; or NULL where the number is plausible.
const char *sst_linear_density_fault(double density, double width, double height, sst_arena *arena);
const char *sst_modulus_fault(double modulus, sst_arena *arena);
