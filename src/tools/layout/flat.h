// A flattened stage that is being converted: which spec stands for each prim, and changing values.
#pragma once

#include "base/math.h"
#include "geometry/dimensions.h"
#include "physics/usd/author.h"

// The prim gives the composed values as they were, and its spec takes the changes.
typedef struct {
    const sst_prim *prim;
    sst_spec *spec;
} sst_flat_prim;

typedef struct {
    sst_stage *stage;
    sst_layer *layer;
    sst_units units;
    SST_VECTOR(sst_flat_prim) prims; // Depth first. What instances share is listed once.
    sst_map specs;                   // By prim.
} sst_flat;

// `layer` is the stage, flattened. False after reporting that the stage is too large.
bool sst_flat_open(sst_flat *flat, sst_stage *stage, sst_layer *layer);
void sst_flat_close(sst_flat *flat);

sst_spec *sst_flat_spec(const sst_flat *flat, const sst_prim *prim);

// NULL where it is not authored.
sst_spec *sst_flat_property(const sst_flat *flat, const sst_spec *prim, const char *name);

// Whether the attribute has a default that is not blocked.
bool sst_flat_has_default(const sst_flat *flat, const sst_spec *prim, const char *name);

// Each changes the default, the samples and the spline of an attribute, which may be NULL.

// Multiplies the numbers that have the dimension. Limits that mean "none" stay as they are.
void sst_flat_scale(const sst_flat *flat, sst_spec *attribute, sst_dimension of, double factor);

// Turns vectors and quaternions by a rotation that only swaps axes.
void sst_flat_turn(const sst_flat *flat, sst_spec *attribute, sst_mat3 rotation);

// The same for an array of boxes, each as its low and its high corner.
void sst_flat_turn_boxes(const sst_flat *flat, sst_spec *attribute, sst_mat3 rotation);

// Swaps the second and third bits of integers, which stand for the y and z axes.
void sst_flat_swap_axis_bits(const sst_flat *flat, sst_spec *attribute);

// Whether any of its numbers would be another in other units: all but zero and "no limit" would.
bool sst_depends_on_unit(const sst_spec *attribute);
