// All that can be seen of a stage at one time: triangles, materials, lights and cameras. It belongs
// to no renderer. Reading it reports every fault of those things.
#pragma once

#include "geometry/materials/binding.h"
#include "geometry/scenery/optics.h"
#include "geometry/shapes/surface.h"

// Triangles, which the prims that tessellate alike share.
typedef struct {
    sst_surface surface;
    const uint32_t *subsets; // Which coat each face has; NULL where all have the first.
    sst_bounds bounds;
    const sst_prim *prim; // The first that has it.
    bool animated;
} sst_figure;

// Where an input of a material finds its primvar. An element is a corner of a triangle, unless:
typedef struct {
    sst_primvar primvar;
    bool constant, per_instance;
} sst_feed;

// A material as one prim, or one subset of it, wears it.
typedef struct {
    const sst_prim *prim;
    const sst_prim *material;          // NULL where none is bound.
    const sst_preview *preview;        // Only with `shading`, like the next.
    const sst_feed *feeds[SST_INPUTS]; // NULL where the input's value stands.
} sst_coat;

// A Gprim.
typedef struct {
    const sst_prim *prim;
    const sst_prim *instancer; // The outermost PointInstancer that places it, or NULL.
    sst_figure *figure;
    sst_coat *coats; // Its own, and then one for each subset.
    uint32_t coat_count;
    bool shown; // Visible, of a purpose that was asked for, and no mere prototype.
    bool double_sided, casts_shadows, additive;
} sst_part;

// A part in the world. Those of one PointInstancer are many.
typedef struct {
    sst_affine world; // From the figure's space to metres.
    const sst_part *part;
    uint32_t instance, outer_instance; // Its index in the innermost instancer, and the outermost.
} sst_placement;

enum { SST_FOR_RENDER = 1, SST_FOR_PROXY = 2, SST_FOR_GUIDE = 4 };

typedef struct {
    bool shading;        // Also normals, primvars, previews and lights.
    bool hidden;         // Also the parts that are not shown.
    unsigned purposes;   // Which to show beside the default one.
    const sst_prim *top; // Only what is at and under this prim; NULL for all.
} sst_scenery_options;

typedef struct {
    const sst_stage *stage;
    sst_scenery_options options;
    sst_units units;
    double time;
    SST_VECTOR(sst_placement) placements; // In the order of the prims.
    SST_VECTOR(sst_light) lights;
    SST_VECTOR(const sst_prim *) cameras; // See sst_viewpoint_read.
    const sst_coat *sky;                  // Of the last prim with lunco:surface:skybox, or NULL.
    sst_image_files images;               // Their numbers hold from one time to the next.

    // The rest is private.
    sst_bindings bindings;
    sst_map lasting_figures, figures, previews;
    sst_arena lasting, arena;
} sst_scenery;

enum { SST_MOST_PLACEMENTS = 1 << 23 };

// An empty one. The stage must outlive it, and have had its instances expanded.
sst_scenery *sst_scenery_create(const sst_stage *stage, sst_scenery_options options);
void sst_scenery_destroy(sst_scenery *scenery); // Accepts NULL.

// Fills it for a time code, tessellating again only what is animated. What is at fault is reported
// and left out.
void sst_scenery_read(sst_scenery *scenery, double time);

// Of a figure's box, and so not tight once that is turned; and of all those that are shown.
sst_bounds sst_placement_bounds(const sst_placement *placement);
sst_bounds sst_scenery_bounds(const sst_scenery *scenery);

static inline const sst_coat *sst_coat_of(const sst_part *part, size_t triangle)
{
    const sst_figure *figure = part->figure;
    return part->coats + (figure->subsets ? figure->subsets[figure->surface.faces[triangle]] : 0);
}
