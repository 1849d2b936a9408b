// What the numbers of an attribute measure. The readers and `convert --layout` both take their
// units from here, so a scene means the same before and after its units are changed.
#pragma once

#include "geometry/units.h"

#define SST_NO_LIMIT 1e37 // Exporters write the largest float for "no limit", in any unit.

// Exponents of a stage's units. Time is in seconds on every stage, so it has none.
typedef struct {
    int length, mass, degrees;

    // One bit for each number of a tuple, matrix or plain array that has this dimension, where the
    // others have none. Zero means that all have it.
    unsigned components;

    bool negative_is_unset; // A negative value is a mark, such as -1 for "no limit".
} sst_dimension;

// False where the attribute is unknown, or where its prim does not say what it measures.
bool sst_dimension_of(const sst_prim *prim, const char *name, sst_dimension *dimension);

// One unit of an attribute in metres, kilograms and radians; NaN where its dimension is unknown.
double sst_si_unit(sst_units units, const sst_prim *prim, const char *name);

// The rest of a name after a prefix, in which a * stands for the instance of a schema; NULL where
// the name does not start so. *instance is where that instance starts in the name, or is empty.
const char *sst_after_prefix(const char *name, const char *prefix, const char **instance);

// Whether a prim is a joint of UsdPhysics or PhysX.
bool sst_prim_is_joint(const sst_prim *prim);
