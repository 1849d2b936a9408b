// Value resolution: the values, targets and metadata that a prim's opinions compose to.
#pragma once

#include <math.h>

#include "usd/stage/stage.h"

typedef struct {
    const sst_name *items;
    size_t count;
} sst_names;

typedef struct {
    const sst_path *const *items;
    size_t count;
} sst_paths;

// The result of each function here is owned by the given arena or by the stage.

// The authored properties, from the weakest opinion's first to the strongest's last.
sst_names sst_prim_properties(const sst_prim *prim, sst_arena *arena);

// The strongest spec of a property; NULL where it is not authored.
const sst_spec *sst_prim_property(const sst_prim *prim, const char *name);

// Whether an attribute has an authored value that is not blocked.
bool sst_prim_has_value(const sst_prim *prim, const char *name);

// The value at a time code of the stage, from samples, a spline, a default, clips, or else the
// fallback of one of the prim's schemas. None where there is no value.
sst_value sst_prim_value(const sst_prim *prim, const char *name, double time, sst_arena *arena);

// The value as exactly `count` numbers of any numeric type (quaternions as w, x, y, z). False, with
// `numbers` untouched, where there is no such value. An authored value of another kind is reported.
bool sst_prim_reals(const sst_prim *prim, const char *name, double time, double *numbers,
                    size_t count);

// The value as one number, or as a token, string or asset path; `otherwise` where there is none.
double sst_prim_real(const sst_prim *prim, const char *name, double time, double otherwise);
const char *sst_prim_text(const sst_prim *prim, const char *name, double time,
                          const char *otherwise);

// What animates an attribute, in the stage's time: samples (baked from clips if need be) or a
// spline. None where a default or nothing decides its value.
sst_value sst_prim_animation(const sst_prim *prim, const char *name, sst_arena *arena);

// A relationship's targets or an attribute's connections, as paths of the stage.
sst_paths sst_prim_targets(const sst_prim *prim, const char *name, sst_arena *arena);

// Metadata of a property, or of the prim where `property` is NULL. Dictionaries are merged, and
// list ops applied to give an explicit one. None where it is not authored.
sst_value sst_prim_metadata(const sst_prim *prim, const char *property, const char *key,
                            sst_arena *arena);
