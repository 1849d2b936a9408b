// Arrays of numbers on prims, and primvars. Results are in the arena or in the stage.
#pragma once

#include "base/math.h"
#include "usd/stage/resolve/resolve.h"

typedef struct {
    const double *items;
    size_t count; // Of items, each of which has the width that was asked for.
} sst_numbers;

// The result is empty where there is no value, or after reporting that its items have another
// width.
sst_numbers sst_prim_numbers(const sst_prim *prim, const char *name, double time, size_t width,
                             sst_arena *arena);

typedef struct {
    const uint32_t *items;
    size_t count;
} sst_counts;

// Reads counts or indices likewise. A negative number becomes too large to be a count or an index.
sst_counts sst_prim_counts(const sst_prim *prim, const char *name, double time, sst_arena *arena);

bool sst_counts_below(sst_counts counts, size_t limit);
uint64_t sst_counts_sum(sst_counts counts);
bool sst_numbers_in_range(const double *numbers, size_t count); // Each fits a float, with room.

// The place of a token among `words`, which end with NULL. The first is the fallback, and stands
// for any other token after a report.
int sst_prim_choice(const sst_prim *prim, const char *name, double time, const char *const *words);

typedef enum {
    SST_CONSTANT,
    SST_UNIFORM,
    SST_VARYING,
    SST_VERTEX,
    SST_FACE_VARYING,
    SST_INTERPOLATIONS
} sst_interpolation;

typedef struct {
    sst_name name; // Without "primvars:".
    sst_interpolation interpolation;
    size_t width; // The numbers in an item: at most four.
    size_t count; // Of items.
    const double *values;
    const uint32_t *indices; // The item of each element; NULL where element i is item i.
} sst_primvar;

typedef struct {
    sst_primvar *items;
    size_t count;
} sst_primvars;

static inline const double *sst_primvar_at(const sst_primvar *primvar, size_t element)
{
    return primvar->values +
           primvar->width * (primvar->indices ? primvar->indices[element] : element);
}

// An element as three numbers. A single number stands for all three, and a missing third is zero.
static inline void sst_primvar_triple(const sst_primvar *primvar, size_t element, double value[3])
{
    const double *item = sst_primvar_at(primvar, element);
    if (primvar->width == 1) {
        value[0] = value[1] = value[2] = item[0];
        return;
    }
    value[0] = item[0];
    value[1] = item[1];
    value[2] = primvar->width > 2 ? item[2] : 0;
}

// How many elements a shape has for each interpolation. Where that is zero, primvars with that
// interpolation are passed over.
typedef struct {
    size_t of[SST_INTERPOLATIONS];
} sst_elements;

// The numeric primvars of a prim, with `normals` and `widths` among them. One that does not fit is
// reported and left out.
sst_primvars sst_primvars_read(const sst_prim *prim, double time, sst_elements elements,
                               sst_arena *arena);

// Reads one primvar attribute whatever its interpolation, and marks it as constant. Returns how
// many elements it has: 0 where the prim has no such primvar, or after a report.
size_t sst_primvar_read_whole(const sst_prim *prim, const char *attribute, double time,
                              sst_arena *arena, sst_primvar *primvar);

// NULL where there is none.
const sst_primvar *sst_primvars_find(sst_primvars primvars, const char *name);

// Removes a primvar from the list, and says whether it was there with that width.
bool sst_primvars_take(sst_primvars *primvars, const char *name, size_t width, sst_primvar *taken);
