// What the parts of the tessellator share: gathering vertices and triangles into a surface.
#pragma once

#include "base/assert.h"
#include "geometry/shapes/surface.h"

enum { SST_MAX_ORDER = 16 };

// A weighted sum of authored elements.
typedef struct {
    size_t count;
    uint32_t elements[SST_MAX_ORDER * SST_MAX_ORDER];
    double weights[SST_MAX_ORDER * SST_MAX_ORDER];
} sst_stencil;

static inline void sst_stencil_add(sst_stencil *stencil, size_t element, double weight)
{
    SST_ASSERT(stencil->count < SST_COUNT(stencil->elements));
    stencil->elements[stencil->count] = (uint32_t)element;
    stencil->weights[stencil->count++] = weight;
}

sst_vec3 sst_stencil_point(const sst_stencil *stencil, const sst_vec3 *points);

// Where a vertex lies on an authored shape: the stencils that interpolate its primvars there.
typedef struct {
    uint32_t face;
    sst_stencil varying, vertex;
} sst_face_point;

void sst_site_value(const sst_face_point *site, const sst_primvar *primvar, double value[4]);

typedef SST_VECTOR(double) sst_reals;

// Gathers the vertices and triangles of one prim. It owns them until sst_builder_finish.
typedef struct {
    const sst_prim *prim; // May be NULL where only the mesh is wanted.
    double time;
    sst_arena scratch;
    sst_primvars primvars; // The authored primvars. Set them before adding the first vertex.
    size_t face_count;
    SST_VECTOR(sst_vec3) points, normals;
    SST_VECTOR(uint32_t) corners, faces;
    sst_reals st;
    sst_reals *carried; // For each primvar, its values at the vertices.
} sst_builder;

// `site` may be NULL where there are no primvars. Returns the vertex's index.
uint32_t sst_builder_vertex(sst_builder *builder, sst_vec3 point, sst_vec3 normal, double s,
                            double t, const sst_face_point *site);

// The corners run anticlockwise, seen from outside. A triangle with no area is passed over.
void sst_builder_triangle(sst_builder *builder, uint32_t face, uint32_t a, uint32_t b, uint32_t c);

// Joins two rows of vertices, each of `count` quadrilaterals, that start at `low` and `high`.
void sst_builder_strip(sst_builder *builder, uint32_t face, uint32_t low, uint32_t high,
                       size_t count);

// Copies the surface into the arena, and releases the builder.
sst_surface sst_builder_finish(sst_builder *builder, sst_arena *arena);

// Reads the prim's points. There are none after a report, under `rule`, that they are missing or
// not finite.
sst_numbers sst_points_read(const sst_prim *prim, double time, const sst_rule *rule,
                            sst_arena *arena);

bool sst_prim_is_left_handed(const sst_prim *prim, double time);

// Each builds one kind of prim.
void sst_build_primitive(sst_builder *builder);
void sst_build_patch(sst_builder *builder);
void sst_build_curves(sst_builder *builder);
void sst_build_points(sst_builder *builder);

// A shape along z, with half sizes as in sst_geometry; `top` is its radius at the top.
void sst_build_form(sst_builder *builder, sst_form form, sst_vec3 half, double top);
