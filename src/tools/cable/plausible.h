// Whether a cable's numbers could be those of a real one. A number in the wrong unit seldom can.
// `generate` applies these tests to a catalog, and `check` applies them to a pack.
#pragma once

#include "base/memory.h"

// Units are SI. For a coiled cable, the section is that of the wire. Each returns the rest of a
// sentence about the number, in the arena, or NULL if the number is plausible.
const char *sst_linear_density_fault(double density, double width, double height, sst_arena *arena);
const char *sst_modulus_fault(double modulus, sst_arena *arena);
