// Convex polygons, anticlockwise, and the shapes that sections are drawn with. Sizes are in mm.
#pragma once

#include "base/math.h"
#include "base/memory.h"

typedef struct {
    double x, y;
} sst_point;

// The points are in an arena. `low` and `high` are the corners of the bounding box.
typedef struct {
    const sst_point *points;
    size_t count;
    sst_point low, high;
} sst_polygon;

typedef SST_VECTOR(sst_polygon) sst_contours;

// A rectangle with its corners cut or rounded, which covers circles and stadiums too.
typedef struct {
    sst_point centre, size;
    double radius, top_chamfer, low_chamfer;
    double slant; // Radians by which the sides lean in, toward the bottom.
} sst_rounded_box;

static inline bool sst_outline_is_circle(const sst_rounded_box *outline)
{
    return outline->size.x == outline->size.y && outline->radius == outline->size.x / 2;
}

// Copies the points, leaving out any that add no corner. The polygon is empty if it has no area.
sst_polygon sst_polygon_of(const sst_point *points, size_t count, sst_arena *arena);

// The polygon's arcs are nowhere further than `tolerance` inside the true ones. With a tolerance of
// 0, a circle has 32 sides.
sst_polygon sst_outline_polygon(const sst_rounded_box *outline, double tolerance, sst_arena *arena);

// Moves the upright sides out by `by.x` and the level sides by `by.y`, with mitred corners.
sst_polygon sst_polygon_offset(const sst_polygon *polygon, sst_point by, sst_arena *arena);
sst_polygon sst_polygon_rotated(const sst_polygon *polygon, double angle, sst_arena *arena);
sst_polygon sst_polygon_intersection(const sst_polygon *a, const sst_polygon *b, sst_arena *arena);
bool sst_polygon_contains(const sst_polygon *polygon, sst_point point);

static inline bool sst_polygons_near(const sst_polygon *a, const sst_polygon *b)
{
    return a->low.x <= b->high.x && b->low.x <= a->high.x && a->low.y <= b->high.y &&
           b->low.y <= a->high.y;
}

// The outward unit normal of the side that starts at corner number `side`.
sst_point sst_polygon_normal(const sst_polygon *polygon, size_t side);

// The integrals of 1, x, y, x^2, y^2 and x y over an area.
typedef struct {
    double area, x, y, xx, yy, xy;
} sst_moments;

void sst_moments_add(sst_moments *sum, const sst_polygon *polygon);
