// Gives the parts of a scenery their materials.
#pragma once

#include "geometry/scenery/scenery.h"

// A PointInstancer whose prototypes are being read. It lives in the scenery's arena.
typedef struct sst_instancer_scope sst_instancer_scope;
struct sst_instancer_scope {
    const sst_instancer_scope *outer; // The instancer that places this one, or NULL.
    const sst_prim *prim;
    sst_primvars primvars;
    int depth;
};

// Fills a part's material slots. The part's figure must already be tessellated. `scope` is NULL
// outside any instancer.
void sst_part_assign_materials(sst_scenery *scenery, sst_part *part,
                               const sst_instancer_scope *scope);

// The nearest value of an attribute, at the prim or above it. An array gives its first item. The
// value has no type where nothing authors it.
sst_value sst_inherited_value(const sst_prim *prim, const char *name, double time,
                              sst_arena *arena);
