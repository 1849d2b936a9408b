// Giving the parts of a scenery their materials.
#pragma once

#include "geometry/scenery/scenery.h"

// A PointInstancer whose prototypes are being read, and the one around it.
typedef struct sst_nest sst_nest;
struct sst_nest {
    const sst_nest *outer;
    const sst_prim *prim;
    sst_primvars primvars;
    int depth;
};

// Once the figure is tessellated. `nest` is NULL outside any instancer.
void sst_part_dress(sst_scenery *scenery, sst_part *part, const sst_nest *nest);

// The nearest value of an attribute, at the prim or above it; none where there is none.
sst_value sst_inherited_value(const sst_prim *prim, const char *name, double time,
                              sst_arena *arena);
