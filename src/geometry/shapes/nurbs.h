// B-spline bases, and the trimming of a patch's domain.
#pragma once

#include "geometry/shapes/box_tree.h"
#include "geometry/shapes/builder.h"

// Span i runs from knots[i] to knots[i + 1], for i from order - 1 to count - 1.
typedef struct {
    size_t order;        // The degree plus one.
    size_t count;        // Of control points.
    const double *knots; // There are order + count of them.
    double low, high;    // The range of the parameter that is used.
} sst_basis;

// Sets the range to all that the knots allow, or to `range` where that is given and not empty.
// Returns what is wrong with the basis, in words, or NULL.
const char *sst_basis_prepare(sst_basis *basis, size_t knot_count, const double range[2],
                              sst_arena *arena);

// The part of a span that is in the range; false where there is none.
bool sst_basis_span(const sst_basis *basis, size_t span, double *from, double *to);

// The weights of the `order` control points up to number `span`, and their derivatives.
void sst_basis_evaluate(const sst_basis *basis, size_t span, double t, double *weights,
                        double *slopes);

// The stencil of a point on a curve whose first control point is `first`. `weights` is NULL for a
// curve that is not rational.
void sst_basis_stencil(const sst_basis *basis, size_t span, double t, size_t first,
                       const double *weights, sst_stencil *stencil);

// The prim's pointWeights, or NULL if it has none. False after reporting bad ones.
bool sst_weights_read(sst_builder *builder, size_t point_count, const double **weights);

// Into how many equal parts, at most `most`, to cut a stretch of a curve, so that it keeps within
// `tolerance` of each chord and turns by little along it.
typedef sst_vec3 sst_curve_point(void *curve, double t);
size_t sst_curve_parts(sst_curve_point *point, void *curve, double from, double to,
                       double tolerance, size_t most);

// Trimming works in the plane z = 0, with the patch's domain as the unit square.
typedef struct {
    sst_vec3 from, to;
} sst_trim_edge;

typedef struct {
    SST_VECTOR(sst_trim_edge) edges;
    sst_box_tree tree;
    sst_indices found;
} sst_trim;

// The trim has no edges where the prim authors no loops, or after a report.
sst_trim sst_trim_read(const sst_prim *prim, double time, const sst_basis bases[2]);
void sst_trim_free(sst_trim *trim);

// Visits convex polygons that together make up what is left of an anticlockwise triangle.
typedef void sst_polygon_visitor(void *user, const sst_vec3 *corners, size_t count);
void sst_trim_cut(sst_trim *trim, const sst_vec3 triangle[3], sst_polygon_visitor *visit,
                  void *user);
