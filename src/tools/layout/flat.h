// A flattened stage that is being converted: which spec stands for each prim, and changing values.
#pragma once

#include "base/math.h"
#include "geometry/dimensions.h"
#include "physics/usd/author.h"

// The prim keeps the composed values as they were before the conversion, and the spec is changed.
typedef struct {
    const sst_prim *prim;
    sst_spec *spec;
} sst_flat_prim;

// Borrows the stage and the layer, and owns the list and the map.
typedef struct {
    sst_stage *stage;
    sst_layer *layer;
    sst_units units;
    SST_VECTOR(sst_flat_prim) prims; // Depth first. What instances share is listed once.
    sst_map specs;                   // By prim.
} sst_flat;

static inline bool sst_flat_needs_scaling(const sst_flat *flat)
{
    return flat->units.metres != 1 || flat->units.kilograms != 1;
}

static inline bool sst_flat_is_y_up(const sst_flat *flat)
{
    return flat->units.up == 1;
}

// `layer` is the stage, flattened. False after reporting that the stage is too large.
bool sst_flat_open(sst_flat *flat, sst_stage *stage, sst_layer *layer);
void sst_flat_close(sst_flat *flat);

sst_spec *sst_flat_spec(const sst_flat *flat, const sst_prim *prim);

// NULL where the property is not authored.
sst_spec *sst_flat_property(const sst_flat *flat, const sst_spec *prim, const char *name);

// Whether the attribute has a default that is not blocked.
bool sst_flat_has_default(const sst_flat *flat, const sst_spec *prim, const char *name);

// Each of the next four changes the values of an attribute, which may be NULL.

// Multiplies the numbers that have the dimension. Limits that mean "none" stay as they are.
void sst_flat_scale(const sst_flat *flat, sst_spec *attribute, sst_dimension of, double factor);

// Turns vectors and quaternions by a rotation that only swaps axes.
void sst_flat_turn(const sst_flat *flat, sst_spec *attribute, sst_mat3 rotation);

// The same for an array of boxes, each as its low and its high corner, which are then also moved.
void sst_flat_turn_boxes(const sst_flat *flat, sst_spec *attribute, sst_affine move);

// Swaps the second and third bits of integers, which stand for the y and z axes.
void sst_flat_swap_axis_bits(const sst_flat *flat, sst_spec *attribute);

// Whether any of an attribute's numbers would differ in other units. All would, except for zero and
// "no limit".
bool sst_depends_on_unit(const sst_spec *attribute);
